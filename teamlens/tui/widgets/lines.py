"""Two scrolling widgets that draw only what is in view, so a key costs the same in a class of any size."""

from collections.abc import Callable
from typing import ClassVar

from rich.segment import Segment
from textual import events
from textual.binding import BindingType
from textual.cache import LRUCache
from textual.content import Content
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style

from teamlens.tui.views.text import ACCENT, BLANK, ink
from teamlens.tui.widgets.keys import key

TALL = 32
"""Rows of a terminal that has room for the timeline, and for evidence in its context."""


class _LineView(ScrollView):
    room = 0
    """The width for text. The scroll bar's column is always left free."""

    def __init__(self, id: str | None) -> None:
        super().__init__(id=id)
        self._strips: LRUCache[object, Strip] = LRUCache(512)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips.clear()

    def on_resize(self) -> None:
        room = max(self.size.width - 1, 0)
        if room != self.room:
            self.room = room
            self._strips.clear()
            self.fit_width()

    def fit_width(self) -> None:
        self.refresh()

    def _strip(self, content: Content, style: Style) -> Strip:
        """Style a line, with a cache: most are the same from key to key, and styling is most of what a key costs."""
        key = (content.plain, tuple(content.spans), style)
        if (strip := self._strips.get(key)) is None:
            pieces = content.truncate(self.room).render(style, "", self.app.stylesheet.parse_style)
            strip = Strip([Segment(text, own.rich_style) for text, own in pieces])
            self._strips[key] = strip = strip.extend_cell_length(self.room + 1, style.rich_style)
        return strip


class Page(_LineView, can_focus=False):
    """Lines to read, laid out anew whenever the width changes."""

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id)
        self.lines: list[Content] = []
        self._build: Callable[[int], list[Content]] = lambda _: []

    def show(self, build: Callable[[int], list[Content]], *, from_top: bool = True) -> None:
        self._build = build
        self.fit_width()
        if from_top:
            self.scroll_to(y=0, animate=False, immediate=True)

    def fit_width(self) -> None:
        self.lines = self._build(self.room) if self.room else []
        self.virtual_size = Size(0, self.height_for(len(self.lines)))
        self.refresh()

    def height_for(self, lines: int) -> int:
        return lines

    def turn(self, pages: int) -> bool:
        """Scroll by pages. False if it is at that end already."""
        before = self.scroll_y
        self.scroll_to(y=before + pages * max(self.size.height - 1, 1), animate=False, immediate=True)
        return self.scroll_y != before

    def read_on(self) -> None:
        """Turn to the next page or, after the last, the first."""
        if not self.turn(1):
            self.turn(-len(self.lines))

    def render_line(self, y: int) -> Strip:
        at = y + self.scroll_offset.y
        return self._strip(self.lines[at] if at < len(self.lines) else BLANK, self.visual_style)


class Rows(_LineView, can_focus=True):
    """A list with a cursor. It calls back at once, where a message could arrive after the next key has acted."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {"rows--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = [
        key("down,j", "step(1)", "Down"),
        key("up,k", "step(-1)", "Up"),
        key("pagedown", "page(1)", "Page down"),
        key("pageup", "page(-1)", "Page up"),
        key("home,g", "step(-1000000)", "First"),
        key("end,G", "step(1000000)", "Last"),
    ]

    def __init__(
        self,
        draw: Callable[[int, int], Content],
        *,
        moved: Callable[[], object] = lambda: None,
        chosen: Callable[[], object] = lambda: None,
        id: str | None = None,
    ) -> None:
        """Make a list. `draw` takes a row's position and a width; `chosen` is for a click on the cursor's row."""
        super().__init__(id)
        self._draw, self._moved, self._chosen = draw, moved, chosen
        self.count = self.cursor = 0
        self._centred = False

    @property
    def row_width(self) -> int:
        return max(self.room - 2, 0)

    def show(self, count: int, cursor: int, *, centre: bool = False) -> None:
        """Draw the rows again, without calling back."""
        self.count, self.cursor = count, max(min(cursor, count - 1), 0)
        self.virtual_size = Size(0, count)
        self._centred = centre
        self._follow()
        self.refresh()

    def _follow(self) -> None:
        margin = self.size.height // 2 if self._centred else min(2, self.size.height // 3)
        around = Region(0, max(self.cursor - margin, 0), 1, min(2 * margin + 1, max(self.size.height, 1)))
        self.scroll_to_region(around, animate=False, immediate=True, force=True, x_axis=False)

    def on_resize(self) -> None:
        self._follow()

    def action_step(self, rows: int) -> None:
        before = self.cursor
        self.show(self.count, before + rows)
        if self.cursor != before:
            self._moved()

    def action_page(self, pages: int) -> None:
        self.action_step(pages * max(self.size.height - 1, 1))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None or (row := offset.y + self.scroll_offset.y) >= self.count:
            return
        if row == self.cursor:
            self._chosen()
        else:
            self.action_step(row - self.cursor)

    def render_line(self, y: int) -> Strip:
        at = y + self.scroll_offset.y
        if at >= self.count or not self.room:
            return self._strip(BLANK, self.visual_style)
        here = at == self.cursor
        row = ink(("› ", f"bold {ACCENT}") if here else "  ", self._draw(at, self.row_width))
        return self._strip(row, self.get_visual_style("rows--cursor") if here else self.visual_style)
