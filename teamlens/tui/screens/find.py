"""Search every transcript, as the instructor types."""

import re
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.widgets import Input

from teamlens.course.text import count
from teamlens.reports.points import Place, Point
from teamlens.store.search import Hit, TranscriptSearch
from teamlens.tui.screens.review import ReviewScreen
from teamlens.tui.views import points
from teamlens.tui.views.text import ACCENT, MUTED, WARN, cell, fit, ink
from teamlens.tui.widgets.inputs import all_typed
from teamlens.tui.widgets.keys import key
from teamlens.tui.widgets.lines import Page, Rows

_MOST = 1000


class FindScreen(ReviewScreen):
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("escape", "back", "Class", "Go back to the class", show=True),
        key("enter", "open", "Transcript", "Open this line in the whole transcript", show=True),
        key("down", "step(1)", "Next", "Go to the next line found", show=True),
        key("up", "step(-1)", "Previous"),
        key("pagedown", "step(10)", "Page down"),
        key("pageup", "step(-10)", "Page up"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.hits: list[Hit] = []
        self._index: TranscriptSearch | None = None
        self._weeks: dict[tuple[str, str], str] = {}
        self._sought: str | None = None
        self._box = Input(placeholder="Words that someone said", compact=True, id="phrase")
        self._rows = Rows(self._draw, moved=self._show_context, chosen=self._open, id="hits")
        self._rows.can_focus = False

    def body(self) -> ComposeResult:
        return self._box, self._rows, Page(id="context")

    def on_mount(self) -> None:
        teams = [team for team in self.session.overview.teams if self.session.shows(team.name)]
        held = [(headline.meeting, period.tick) for t in teams for period in t.periods for headline in period.meetings]
        self._weeks = {(meeting.team, meeting.name): label for meeting, label in held}
        meetings = [meeting for meeting, _ in held]
        self.app.slowly("Reading the transcripts", lambda: self.session.store.meetings.search(meetings), self._loaded)

    def _loaded(self, index: TranscriptSearch) -> None:
        self._index = index

    def on_input_changed(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        self.show_place("Search your teams' transcripts" if self.session.narrowed else "Search all transcripts")
        if self._index and self._box.value != self._sought:
            self._sought = self._box.value
            self.hits = self._index.find(self._sought, _MOST)
            found = f"The first {_MOST:,} lines" if len(self.hits) == _MOST else count(len(self.hits), "line")
            self._rows.border_title = ink(f"{found}, the newest first" if self._sought.strip() else "")
            self._rows.show(len(self.hits), 0)
            self._show_context()

    def _draw(self, at: int, width: int) -> Content:
        hit = self.hits[at]
        speaker, text = self.session.store.meetings.said(*hit)
        week = cell(self._weeks[hit[:2]], 8, MUTED)
        where = ink(cell(hit.team, 12, "bold"), " ", week, cell(speaker, 14, ACCENT), " ")
        said, phrase = ink(" ".join(text.split())), re.compile(re.escape(self._box.value.strip()), re.IGNORECASE)
        if found := phrase.search(said.plain):
            said = said.stylize(f"bold {WARN}", *found.span())
            if found.end() > width - where.cell_length - 10:
                said = ink("…", said[max(found.start() - 15, 0) :])
        return fit(where + said, width)

    @property
    def _point(self) -> Point | None:
        if not self.hits:
            return None
        hit = self.hits[self._rows.cursor]
        found = tuple(Place(other.meeting, other.line) for other in self.hits if other[:2] == hit[:2])
        return Point("fact", hit.team, hit.meeting, f"Found: {self._sought}", "", found, (Place(*hit[1:]),))

    def _show_context(self) -> None:
        point, briefings = self._point, self.session.briefings
        page = self.query_one("#context", Page)
        page.show(lambda width: points.in_context(point, briefings, width, most=1, around=2) if point else [])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Allow only the keys that are no letters, as the instructor is always typing here."""
        return action in ("back", "open", "step")

    def action_step(self, rows: int) -> None:
        self._rows.action_step(rows)

    async def action_open(self) -> None:
        await all_typed(self._box)
        self.redraw()
        self._open()

    def _open(self) -> None:
        if point := self._point:
            self.app.open_point(point)
