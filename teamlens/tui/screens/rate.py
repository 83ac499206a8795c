"""Blind rating: a transcript and the scale, with no score, no guess and nobody else's rating."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.screen import Screen

from teamlens.course.text import count
from teamlens.ratings.learner import Offer
from teamlens.ratings.model import QUESTION, SCALE
from teamlens.ratings.panel import Panel
from teamlens.ratings.strategies import ABOUT, DEFAULT
from teamlens.ratings.units import Unit
from teamlens.reports.meeting import TranscriptLine
from teamlens.store.ratings import Rating
from teamlens.tui.base import BaseApp, FullScreen
from teamlens.tui.screens.dialogs import Choose
from teamlens.tui.views.text import ACCENT, MUTED, WARN, ink, wrap
from teamlens.tui.widgets.keys import key
from teamlens.tui.widgets.lines import Page
from teamlens.tui.widgets.transcript import TranscriptPane

_CHOOSING = "Choosing the next"


class RateScreen(FullScreen):
    AUTO_FOCUS = "TranscriptPane"
    LEGEND = (
        "Nothing here shows a score, the model's guess or another person's rating. A meeting that you have rated may "
        "come once more: rate it afresh, and the new rating replaces the old."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        *(key(str(value), f"rate({value})", f"Rate {value}", "Rate it, and go to the next") for value in SCALE),
        key("space", "turn(1)", "More", "Scroll down the transcript", show=True),
        key("b", "turn(-1)", "Less", "Scroll back up"),
        key("n", "skip", "Skip", "Leave it unrated for now", show=True),
        key("u", "undo", "Undo", "Take back the last rating, and show its transcript again", show=True),
        key("w", "windows", "Windows", "Switch between whole meetings and their windows", show=True),
        key("c", "strategy", "Strategy", "Choose how the next one is picked", show=True),
        key("escape", "back", "Done", "Stop rating; everything is saved already", show=True),
    ]

    def __init__(self, panel: Panel, rater: str, *, windows: bool = False, strategy: str | None = None) -> None:
        super().__init__()
        self._panel, self._rater, self._windows, self._strategy = panel, rater, windows, strategy or DEFAULT
        self.offer: Offer | None = None
        """What is on screen. It is None while the next is being chosen, so that a key cannot rate it unseen."""
        self._skipped: set[Unit] = set()
        self._given: list[tuple[Offer, int, Rating]] = []
        self._transcript = TranscriptPane()

    def body(self) -> ComposeResult:
        return self._transcript, Page(id="scale")

    def on_mount(self) -> None:
        self._ask()

    def _ask(self) -> None:
        def choose() -> Offer | None:
            offers = self._panel.ask(self._rater, windows=self._windows, strategy=self._strategy, skip=self._skipped)
            return next(iter(offers), None)

        self._show(choose)

    def _show(self, choose: Callable[[], Offer | None]) -> None:
        def work() -> tuple[Offer | None, list[TranscriptLine]]:
            offer = choose()
            return offer, self._panel.lines(offer.unit) if offer else []

        def done(chosen: tuple[Offer | None, list[TranscriptLine]]) -> None:
            if self.is_attached:
                self.offer, lines = chosen
                self._transcript.load(lines)
                self._transcript.go_to(0)

        self.offer = None
        self._transcript.load([])
        self.app.slowly(_CHOOSING, work, done)

    def redraw(self) -> None:
        unit = self.offer.unit if self.offer else None
        standing = ink((f"{_CHOOSING}…", f"bold {WARN}")) if self._waiting else ink(f"{len(self._given)} rated so far")
        self.show_title(f"Rating as {self._rater}", standing, (f"  strategy: {self._strategy}", MUTED))
        self._transcript.border_title = ink(f"{unit.team} · {unit.name}" if unit else "")
        about = f"{unit.part} · {count(len(self._transcript.lines), 'line')}" if unit else ""
        self._transcript.border_subtitle = ink(about)
        self.query_one("#scale", Page).show(self._scale)

    @property
    def _waiting(self) -> bool:
        return _CHOOSING in self.app.busy

    def _scale(self, width: int) -> list[Content]:
        if not self.offer and not self._waiting:
            left, other = ("window", "whole meetings") if self._windows else ("meeting", "windows")
            skipped = f", but for {len(self._skipped)} skipped" if self._skipped else ""
            return wrap(width, f"No {left} is left for you to rate{skipped}. Press w for {other}, or Escape to stop.")
        steps = (
            ink((f"{value} ", f"bold {ACCENT}"), words).stylize(f"@click=screen.rate({value})") + "   "
            for value, words in SCALE.items()
        )
        return [ink((QUESTION, "bold")), ink(*steps)]

    def action_rate(self, value: int) -> None:
        if offer := self.offer:
            with self.app.refusals():
                self._given.append((offer, *self._panel.rate(offer, value, self._rater)))
            self._ask()

    def action_skip(self) -> None:
        if self.offer:
            self._skipped.add(self.offer.unit)
            self._ask()

    def action_undo(self) -> None:
        if not self._given:
            self.app.tell("There is nothing to undo.")
        elif not self._waiting:
            with self.app.refusals():
                offer, number, rating = self._given[-1]
                self._panel.store.ratings.take_back(number, rating)
                self._given.pop()
                self._show(lambda: offer)

    def action_windows(self) -> None:
        if not self._waiting:
            self._windows, self._skipped = not self._windows, set()
            self._ask()

    def action_strategy(self) -> None:
        def chosen(name: str) -> None:
            self._strategy = name

        self.app.ask(Choose("After this one, pick the next by", ABOUT, self._strategy), chosen)

    def action_turn(self, pages: int) -> None:
        self._transcript.turn(pages)

    async def action_back(self) -> None:
        if len(self.app.screen_stack) > 1:
            self.dismiss()
        else:
            await self.app.action_quit()


class RateApp(BaseApp):
    """Rating alone, for someone who must not see the class's scores first."""

    def __init__(self, panel: Panel, rater: str, *, windows: bool = False, strategy: str | None = None) -> None:
        super().__init__()
        self._open = lambda: RateScreen(panel, rater, windows=windows, strategy=strategy)

    def get_default_screen(self) -> Screen[None]:
        return self._open()
