"""A team at a glance, or a student across the term. Each point shows its lines, and opens them in the transcript."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.widgets import Static

from teamlens.reports.briefing import Section
from teamlens.reports.points import Point
from teamlens.tui.screens.correcting import CorrectingScreen
from teamlens.tui.screens.dialogs import Choose
from teamlens.tui.views import points
from teamlens.tui.views.text import MUTED, ink, sections, wrap
from teamlens.tui.widgets.keys import key
from teamlens.tui.widgets.lines import Page, Rows


class RecordScreen(CorrectingScreen):
    AUTO_FOCUS = "#points"
    LEGEND = f"{points.LEGEND}\n» a message   ✎ a private note   ▌ a line given as evidence"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("escape", "back", "Back", "Go back", show=True),
        key("enter,m", "open", "Transcript", "Open these lines in the whole transcript", show=True),
        key("d", "drafts", "Drafts", "Review the team's drafts", show=True),
        key("p", "member", "Student", "See a member's record", show=True),
        key("i", "team", "Team", "See their team at a glance", show=True),
        key("space", "more('#context')", "More", "Scroll the lines"),
    ]

    def __init__(self, team: str, student: str) -> None:
        super().__init__()
        self._team, self._student = team, student
        self._entries: list[tuple[Section, Point | None]] = []
        self._rows = Rows(self._draw, moved=self._show_point, chosen=self.action_open, id="points")

    def body(self) -> ComposeResult:
        return Static(classes="banner"), self._rows, Page(id="context")

    @property
    def point(self) -> Point | None:
        return self._entries[self._rows.cursor][1] if self._entries else None

    @property
    def subject(self) -> tuple[str, str]:
        return self._team, self._student or (self.point.student if self.point else "")

    def _read(self) -> tuple[str, list[Section]]:
        session = self.session
        if self._student and (student := session.briefings.students.find(self._team, self._student)):
            self._team = student.team
            about = (" → ".join(student.teams) or "in no team", student.attendance, student.task_record)
            return " · ".join(about), session.briefings.student(student)
        if not self._student and (team := session.teams.get(self._team)):
            return ", ".join(self.members(team.name)), session.briefings.team(team)
        return f"{self._student or self._team} is not in the course under that name.", []

    def redraw(self) -> None:
        about, found = self._read()
        before = self.point
        self.show_place(self._student or self._team)
        self.show_banner(about)
        self._entries = [(section, point) for section in found for point in tuple(section.points) or (None,)]
        same = (n for n, (_, point) in enumerate(self._entries) if point and before and point.is_about(before))
        at = min(same, key=lambda n: abs(n - self._rows.cursor), default=self._rows.cursor)
        self._rows.show(len(self._entries), at)
        self._show_point()

    def _draw(self, at: int, width: int) -> Content:
        section, point = self._entries[at]
        label = "" if at and self._entries[at - 1][0] is section else section.title
        return points.labelled(label, points.row(point) if point else ink((section.remark, MUTED)), width)

    def _show_point(self) -> None:
        self.refresh_bindings()
        self.query_one("#context", Page).show(self._point_in_context)

    def _point_in_context(self, width: int) -> list[Content]:
        if not self._entries:
            return []
        section, point = self._entries[self._rows.cursor]
        remark = wrap(width, (section.remark, MUTED)) if section.remark else []
        if not point:
            return remark
        lines = points.in_context(point, self.session.briefings, width, most=6, around=2 if point.kind == "flag" else 1)
        return sections([points.paragraph(point, width, detail=point.kind != "flag"), lines, remark])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != ("member" if self._student else "team") and super().check_action(action, parameters)

    def action_open(self) -> None:
        if self.point:
            self.app.open_point(self.point)

    def action_drafts(self) -> None:
        self.app.open_queue(self._team)

    def action_team(self) -> None:
        self.app.open_record(self._team)

    def action_member(self) -> None:
        if names := self.members(self._team):
            dialog = Choose("Which student?", dict.fromkeys(names, ""), self.subject[1])
            self.app.ask(dialog, lambda name: self.app.open_record(self._team, name))
