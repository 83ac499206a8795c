"""The two panes of the queue: the message, which is edited where it stands, and what it rests on."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from teamlens.course.feedback import Feedback
from teamlens.reports.briefing import Briefings
from teamlens.reports.meeting import MeetingReport
from teamlens.reports.points import Point, draft_points
from teamlens.store.messages import LogEntry
from teamlens.tui.views import draft, meeting, points
from teamlens.tui.views.text import BLANK, MUTED, ink, sections, wrap
from teamlens.tui.widgets.inputs import Editor
from teamlens.tui.widgets.lines import TALL, Page


class _SteadyHeightPage(Page):
    """A page that keeps its height for a slightly shorter text, so the evidence does not jump with every draft."""

    def height_for(self, lines: int) -> int:
        return self.size.height if 0 < self.size.height - lines <= 4 else lines


class DraftPane(Vertical):
    def __init__(self) -> None:
        super().__init__()
        self.page, self._warning, self._editor = (
            _SteadyHeightPage(id="message"),
            Static(id="warning"),
            Editor(compact=True),
        )

    def compose(self) -> ComposeResult:
        yield self.page
        yield self._warning
        yield self._editor

    def show(self, item: Feedback, week: str, warnings: Sequence[str], *, from_top: bool = True) -> None:
        self.border_title, self.border_subtitle = draft.title(item, week), draft.state(item)
        self.page.show(lambda width: draft.message(item, warnings, width), from_top=from_top)

    def show_changes(self, item: Feedback, week: str, versions: Sequence[Feedback], log: Sequence[LogEntry]) -> None:
        self.border_title, self.border_subtitle = draft.title(item, week), draft.state(item)
        self.page.show(lambda width: draft.changes(item, versions, log, width))

    def show_nothing(self, why: str) -> None:
        self.border_title = self.border_subtitle = BLANK
        self.page.show(lambda width: wrap(width, (why, MUTED)))

    @property
    def editing(self) -> bool:
        return self.has_class("-editing")

    @property
    def typed(self) -> str:
        return self._editor.text

    def edit(self, text: str) -> None:
        self._editor.load_text(text)
        self.warn("")
        self.add_class("-editing")
        self.border_subtitle = ink(("editing", "bold"))
        self.screen.set_focus(self._editor)

    def warn(self, warning: str) -> None:
        self._warning.update(ink(f"! Not saved. {warning}"))
        self._warning.display = bool(warning)

    def close_editor(self) -> None:
        self.warn("")
        self.remove_class("-editing")


class EvidencePane(Page):
    points: Sequence[Point] = ()

    def explain(self, item: Feedback | None, briefings: Briefings, *, from_top: bool) -> None:
        found = [briefings.meeting(item.team, name) for name in item.meetings] if item else []
        meetings = [one for one in found if one]
        self.points = draft_points(item, meetings) if item else []
        self.border_title = ink("Evidence")
        self.border_subtitle = ink("1–9 open its lines · space more" if self.points else "")
        if item and not meetings:
            why = "It was written by hand." if item.handwritten else "Its meetings are no longer in the course."
            self.show(lambda width: wrap(width, (why, MUTED)))
        else:
            self.show(lambda width: self._lines(meetings, briefings, width), from_top=from_top)

    def _lines(self, meetings: Sequence[MeetingReport], briefings: Briefings, width: int) -> list[Content]:
        parts = [points.numbered(self.points, briefings, width, brief=self.app.size.height < TALL)]
        for one in reversed(meetings):
            if len(meetings) > 1:
                parts.append([ink((one.label, "bold"))])
            parts += [
                meeting.minutes(one, width),
                meeting.side_by_side(one, width, explained=False),
                meeting.limits(one.analysis, width),
            ]
        return sections(parts)

    def show_other(self, item: Feedback) -> None:
        """Show someone else's wording in the place of the evidence, while the two are in conflict."""
        self.border_title, self.border_subtitle = ink("Their text"), BLANK
        self.show(lambda width: wrap(width, item.text))
