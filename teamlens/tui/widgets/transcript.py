"""A meeting's lines, and the timeline that leads into them."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence

from textual import events
from textual.content import Content

from teamlens.reports.meeting import TranscriptLine
from teamlens.tui.views import meeting
from teamlens.tui.views.text import WARN, ink
from teamlens.tui.views.transcript import TranscriptLayout
from teamlens.tui.widgets.lines import Page, Rows


class TranscriptPane(Rows):
    def __init__(self) -> None:
        super().__init__(self._row)
        self.lines: Sequence[TranscriptLine] = ()
        self._laid_out = TranscriptLayout((), 0)
        self._marked: Collection[int] = ()
        self._wanted = 1

    @property
    def line(self) -> int:
        """The number of the line that has the cursor."""
        return self._laid_out.rows[self.cursor][0].number if self._laid_out.rows else self._wanted

    def load(self, lines: Sequence[TranscriptLine]) -> None:
        self.lines = lines
        self._laid_out = TranscriptLayout(lines if self.row_width else (), self.row_width - 1)
        self.go_to(self._wanted)

    def fit_width(self) -> None:
        self._wanted = self.line
        self.load(self.lines)

    def turn(self, pages: int) -> None:
        """Move the text by whole pages, wherever in view the cursor was."""
        top = max(round(self.scroll_y) + pages * max(self.size.height - 1, 1), 0)
        self.show(self.count, top + self.size.height // 2, centre=True)

    def mark(self, numbers: Collection[int]) -> None:
        self._marked = set(numbers)
        self.refresh()

    def go_to(self, number: int) -> None:
        self._wanted, rows = number, self._laid_out.rows
        self.show(len(rows), bisect_left(rows, number, key=lambda row: row[0].number), centre=True)

    def _row(self, at: int, _width: int) -> Content:
        number, row = self._laid_out.rows[at][0].number, self._laid_out.row(at)
        return ink(("▌", WARN), row.stylize("bold")) if number in self._marked else ink(" ", row)


class Timeline(Page):
    """Who spoke when. A click goes to that moment."""

    def __init__(self, go_to: Callable[[int], object]) -> None:
        super().__init__()
        self._go_to = go_to
        self._spoken: Sequence[TranscriptLine] = ()

    def load(self, lines: Sequence[TranscriptLine], marked: Collection[int]) -> None:
        self._spoken = lines
        self.show(lambda width: meeting.timeline(lines, width, set(marked), most=6) if lines else [])

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is not None and self._spoken:
            column, slots = offset.x - meeting.NAME_WIDTH, meeting.slots(self._spoken, self.room)
            self._go_to(1 + min(range(len(slots)), key=lambda n: abs(slots[n][0] - column)))
