"""What the review and the live board share: themes, messages, slow work, help and the command palette."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from textual import events
from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.screen import Screen
from textual.theme import Theme
from textual.widgets import Input, Static, TextArea

from teamlens.course.errors import TeamLensError
from teamlens.course.text import printable
from teamlens.tui.screens.dialogs import Confirm, Dialog, Help, Palette
from teamlens.tui.views.text import Piece, ink
from teamlens.tui.widgets.inputs import Search
from teamlens.tui.widgets.keys import KeyBar, TitleBar, commands, key
from teamlens.tui.widgets.lines import TALL, Page

T = TypeVar("T")

_THEMES = (
    Theme("teamlens-dark", "#6cb6ff", warning="#e8b04b", error="#ff7b72", success="#62c48a", accent="#6cb6ff",
          foreground="#dde3ea", background="#14181f", surface="#1b212b", panel="#252d3a"),
    Theme("teamlens-light", "#0a5cc2", warning="#a86400", error="#c42430", success="#177a3a", accent="#0a5cc2",
          foreground="#1d232b", background="#fbfbf9", surface="#f0f1f2", panel="#dfe3e8", dark=False),
)  # fmt: skip


class BaseApp(App[None]):
    TITLE = "TeamLens"
    CSS_PATH = Path(__file__).with_name("teamlens.tcss")
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide"), (170, "-vast")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (TALL, "-tall")]  # noqa: RUF012
    ALLOW_SELECT = ENABLE_COMMAND_PALETTE = False

    def __init__(self) -> None:
        super().__init__()
        for theme in _THEMES:
            self.register_theme(theme)
        if self.theme == "textual-dark":
            self.theme = _THEMES[0].name
        self.restylings = 0
        self._leaving = False
        self.busy: list[str] = []
        """What the workers are doing."""

    def tell(self, message: str, *, fault: bool = False) -> None:
        self.clear_notifications()
        severity, timeout = ("error", 10) if fault else ("information", 3)
        self.notify(printable(message), markup=False, severity=severity, timeout=timeout)  # type: ignore[arg-type]

    def ask(self, dialog: Dialog[T], then: Callable[[T], object]) -> None:
        """Open a dialog, and give its answer to `then` unless it was cancelled or left empty."""
        self.push_screen(dialog, lambda answer: then(answer) if answer else None)  # type: ignore[arg-type]

    def confirm(self, question: str, detail: str, verb: str, then: Callable[[], object]) -> None:
        self.ask(Confirm(question, detail, verb), lambda _: then())

    @contextmanager
    def refusals(self) -> Iterator[None]:
        """Show a refusal and carry on."""
        try:
            yield
        except TeamLensError as error:
            self.tell(str(error), fault=True)
        except OSError as error:
            self.tell(f"Cannot use {error.filename or 'a file'}: {error.strerror or error}.", fault=True)

    def slowly(self, doing: str, job: Callable[[], T], done: Callable[[T], object]) -> None:
        """Run `job` in a thread, and give its result to `done` unless it is refused."""

        async def work() -> None:
            with self.refusals():
                try:
                    result = await asyncio.to_thread(job)
                finally:
                    self.busy.remove(doing)
                done(result)
            self.redraw()

        self.busy.append(doing)
        self.run_worker(work(), name=doing)
        self.redraw()

    def redraw(self) -> None:
        """Bring the topmost full screen up to date. Those under it catch up when they return."""
        for screen in [screen for screen in self.screen_stack if isinstance(screen, FullScreen)][-1:]:
            if screen.is_mounted:
                screen.redraw()

    async def action_quit(self) -> None:
        if not self.busy:
            self.exit()
            return
        detail = f"{self.busy[0]} is not finished. If you quit, TeamLens finishes it before it closes."
        self.confirm("Quit now?", detail, "Quit", self.exit)

    def exit(self, *args: Any, **kwargs: Any) -> None:
        """Stop the workers and the keys, let a screen that is opening finish, and close.

        Textual goes on for a moment after its own `exit` but mounts nothing, so a new screen would lack its widgets.
        """
        self._leaving = True
        self.workers.cancel_all()
        self.call_next(super().exit, *args, **kwargs)

    async def on_event(self, event: events.Event) -> None:
        if not (self._leaving and isinstance(event, events.InputEvent)):
            await super().on_event(event)

    def farewell(self) -> str:
        """Return what stays in the terminal when the app has closed."""
        return ""

    def action_light_or_dark(self) -> None:
        self.restylings += 1
        self.theme = _THEMES[self.current_theme.dark].name

    def action_help(self) -> None:
        screen = self.screen
        self.push_screen(Help(commands(screen), screen.LEGEND if isinstance(screen, FullScreen) else ""))

    def action_palette(self) -> None:
        screen = self.screen

        others = (binding for binding in commands(screen) if binding.action != "app.palette")
        self.ask(Palette(others), lambda action: self.run_action(action, screen))


class FullScreen(Screen[None]):
    """A title bar, the screen's `body`, and the bar of keys."""

    app: BaseApp
    LEGEND = ""
    """What the screen's symbols mean, for the help."""
    BINDINGS: ClassVar[list[BindingType]] = [
        key("question_mark", "app.help", "Help", "List the keys and the symbols", show=True),
        key("ctrl+p,colon", "app.palette", "Commands", "Find any of these commands by its name", show=True),
        key("t", "app.light_or_dark", "Light or dark", "Switch between light and dark"),
        key("q", "leave", "Quit", "Leave; everything is saved already", show=True),
    ]

    def __init__(self) -> None:
        # Starting with the size classes of the first screen saves laying out and painting this one twice.
        super().__init__(classes=" ".join(self.app.screen_stack[0].classes) if self.app.screen_stack else None)
        self._styled_for = -1

    def compose(self) -> ComposeResult:
        yield TitleBar()
        yield from self.body()
        yield KeyBar()

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def redraw(self) -> None:
        raise NotImplementedError

    def show_title(self, place: str, *status: Piece) -> None:
        self.query_one(TitleBar).show(place, ink(*status))

    def show_banner(self, text: Piece) -> None:
        """Fill the screen's banner, or hide it if there is no text."""
        banner, content = self.query_one(".banner", Static), ink(text)
        banner.update(content)
        banner.display = bool(content)

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        # Styling every widget again is a fifth of what a screen costs to show, and only a new theme calls for it.
        event.refresh_styles, self._styled_for = self._styled_for != self.app.restylings, self.app.restylings
        self.redraw()

    def action_more(self, page: str) -> None:
        self.query_one(page, Page).read_on()

    def action_search(self) -> None:
        self.query_one(Search).open()

    async def action_back(self) -> None:
        """Clear the search or, if there is none, leave the screen."""
        if search := next((box for box in self.query(Search) if box.value), None):
            await search.action_close(clear=True)
        elif len(self.app.screen_stack) > 1:
            self.dismiss()

    async def action_leave(self) -> None:
        await self.app.action_quit()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Let no key be a command while the instructor types."""
        return not isinstance(self.focused, Input | TextArea) or action in ("save", "discard")
