"""One meeting: every claim about it, each leading to its lines; and its figures."""

from functools import partial
from typing import ClassVar, Self

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container, Vertical
from textual.content import Content

from teamlens.course.flags import FLAG_LIMITS
from teamlens.reports.briefing import looked_for
from teamlens.reports.meeting import MeetingReport
from teamlens.reports.points import Place, Point, meeting_points
from teamlens.tui.screens.correcting import CorrectingScreen
from teamlens.tui.views import engagement, meeting, points
from teamlens.tui.views.text import MUTED, fit, heading, ink, sections, wrap
from teamlens.tui.widgets.keys import key
from teamlens.tui.widgets.lines import Page, Rows
from teamlens.tui.widgets.transcript import Timeline, TranscriptPane

_ON_LINES = ("next_line", "mark_read", "dismiss_point", "correct_task", "task_here", "finding_here")


class MeetingScreen(CorrectingScreen):
    AUTO_FOCUS = "#claims"
    LEGEND = (
        f"{points.LEGEND}\n"
        "▌ marks the evidence, and ▲ its place on the timeline. ‹+gives_reasons› is an indicator that the "
        "classifiers see in a line; one with a minus counts against its facet."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        key("escape", "back", "Back", "Go back", show=True),
        key("n,enter", "next_line(1)", "Next line", "Go to the next line of evidence", show=True),
        key("p", "next_line(-1)", "Previous line", "Go to the previous line of evidence"),
        key("o", "figures", "Figures", "Switch between the lines and the minutes, participation and scores", show=True),
        key("tab", "app.focus_next", "Transcript", "Move between the list and the transcript", show=True),
        key("T", "task_here", "Task here", "Make the line at the transcript's cursor a task", show=True),
        key("F", "finding_here", "Finding here", "Add a finding on the line at the transcript's cursor", show=True),
        key("space", "turn(1)", "More", "Scroll down the transcript or the figures"),
        key("b", "turn(-1)", "Less", "Scroll back up"),
        key("left_square_bracket", "other(-1)", "Earlier", "Open the team's previous meeting", show=True),
        key("right_square_bracket", "other(1)", "Later", "Open the team's next meeting", show=True),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._team = self._meeting_name = ""
        self._asked: Point | None = None
        self._report: MeetingReport | None = None
        self._open: MeetingReport | None = None
        """The meeting whose transcript is shown. A claim across weeks leads into others."""
        self.points: list[Point] = []
        self._rows = Rows(self._draw, moved=self._show_point, chosen=partial(self.action_next_line, 1), id="claims")
        self._transcript, self._figures = TranscriptPane(), Page(id="figures")
        self._timeline = Timeline(self._transcript.go_to)

    def at(self, team: str, name: str, point: Point | None) -> Self:
        """Turn to this meeting. The screen is kept, as building it takes longer than filling it."""
        self._team, self._meeting_name, self._asked = team, name, point
        self._report, self.points = None, []
        if self.is_mounted:
            self.remove_class("-figures")
            self.set_focus(self._rows)
            self.redraw()
        return self

    def body(self) -> ComposeResult:
        both = Container(self._rows, Vertical(Page(id="claim"), self._transcript), id="claims-and-lines")
        return Vertical(self._timeline, both, id="lines"), self._figures

    @property
    def point(self) -> Point | None:
        return self.points[self._rows.cursor] if self.points else None

    @property
    def subject(self) -> tuple[str, str]:
        return self._team, self.point.student if self.point else ""

    def _names(self) -> list[str]:
        team = self.session.teams.get(self._team)
        return [headline.meeting.name for headline in team.meetings] if team else []

    def redraw(self) -> None:
        report, before = self.session.briefings.meeting(self._team, self._meeting_name), self._report
        label = report.label if report else self._meeting_name
        self.show_place(" · ".join(dict.fromkeys((self._team, label, self._meeting_name))))
        if report and report == before:
            return
        self._report, asked, wanted = report, self._asked, self._asked or self.point
        known = self.points
        self.points = meeting_points(report, followed=self._names()[-1:] != [self._meeting_name]) if report else []
        new = [point for point in self.points if before and not any(map(point.is_about, known))]
        wanted = new[0] if len(new) == 1 else wanted
        at = next((n for n, point in enumerate(self.points) if wanted and point.is_about(wanted)), None)
        if asked and report and at is None:
            self.points.insert(0, asked)
        self._rows.border_title = ink("What was found")
        self._rows.show(len(self.points), at or 0, centre=True)
        self._show_figures()
        self._show_point()
        if asked and asked.first:
            self._go_to(asked.first)
        self._asked = None

    def _show_figures(self) -> None:
        report = self._report if self.has_class("-figures") else None
        self._figures.show(lambda width: _figures(report, width) if report else [])

    def _draw(self, at: int, width: int) -> Content:
        return fit(points.row(self.points[at]), width)

    def _show_point(self) -> None:
        point, report = self.point, self._report
        about = ink(f"Nothing found. {looked_for([report])}" if report else "This meeting is no longer in the course.")
        if point:
            detail = FLAG_LIMITS if point.kind == "flag" else " ".join(point.detail.split())
            gap = ". " if detail and point.kind != "claim" else " "
            about = ink((point.title, "bold"), gap, detail, (f"  {points.support(point)}", MUTED))
        self.query_one("#claim", Page).show(lambda width: wrap(width, about))
        self._go_to((point and point.first) or Place(self._meeting_name, 1))
        self.refresh_bindings()

    def _go_to(self, place: Place) -> None:
        report = self.session.briefings.meeting(self._team, place.meeting)
        lines, marked = report.lines if report else [], self.point.lines_in(place.meeting) if self.point else []
        self._open = report
        if lines != self._transcript.lines:
            self._transcript.load(lines)
        self._transcript.border_title = ink(report.label if report else "")
        self._timeline.load(lines, marked)
        self._transcript.mark(marked)
        self._transcript.go_to(place.line)

    def action_next_line(self, step: int) -> None:
        """Go to the next line of evidence, in whichever meeting. From the last it goes round to the first."""
        order = {name: n for n, name in enumerate(self._names())}
        here = (order.get(self._open.name, 0) if self._open else 0, self._transcript.line)
        places = {(order.get(p.meeting, 0), p.line): p for p in (self.point.places if self.point else ())}
        if keys := sorted(places)[::step]:
            self._go_to(places[next((at for at in keys if (at > here if step > 0 else at < here)), keys[0])])

    def action_task_here(self) -> None:
        if (report := self._open) and report.lines:
            task = next((task for task in report.summary.tasks if task.line == self._transcript.line), None)
            self.correct_task(report.analysis.meeting, self._transcript.line, task)

    def action_finding_here(self) -> None:
        if (report := self._open) and report.lines:
            line = report.lines[self._transcript.line - 1]
            self.add_finding(report.analysis.meeting, line.number, line.speaker)

    def action_figures(self) -> None:
        self.toggle_class("-figures")
        self._show_figures()
        self.set_focus(None if self.has_class("-figures") else self._rows)

    def on_key(self, event: events.Key) -> None:
        if self.has_class("-figures") and event.key in ("down", "j", "up", "k"):
            self._figures.scroll_relative(y=1 if event.key in ("down", "j") else -1, animate=False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self.has_class("-figures") and action in _ON_LINES:
            return False
        return super().check_action(action, parameters)

    def action_turn(self, pages: int) -> None:
        if self.has_class("-figures"):
            self._figures.turn(pages)
        else:
            self._transcript.action_page(pages)

    def action_other(self, step: int) -> None:
        names = self._names()
        if self._meeting_name in names and 0 <= (at := names.index(self._meeting_name) + step) < len(names):
            self._meeting_name, self._report, self.points = names[at], None, []
            self.redraw()
        else:
            self.app.tell(f"The team has no {'later' if step > 0 else 'earlier'} meeting.")


def _figures(report: MeetingReport, width: int) -> list[Content]:
    return sections(
        [
            meeting.participation(report.analysis, width),
            [heading("Who spoke when", width), *meeting.timeline(report.lines, width)],
            meeting.minutes(report, width),
            meeting.side_by_side(report, width),
            engagement.windows(report.analysis, width),
            meeting.limits(report.analysis, width),
        ]
    )
