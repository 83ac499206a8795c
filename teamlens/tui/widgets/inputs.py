"""The places where the instructor types."""

import asyncio
import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, ClassVar

from textual.app import App, SuspendNotSupported
from textual.binding import BindingType
from textual.widget import Widget
from textual.widgets import Input, TextArea

from teamlens.course.errors import TeamLensError
from teamlens.course.settings import decode
from teamlens.tui.widgets.keys import key


async def all_typed(box: Widget) -> None:
    """Wait for the letters that are still on their way into a box. On a slow link many arrive with the next key."""
    done = asyncio.Event()
    if box.call_later(done.set):
        await done.wait()


class Search(Input):
    """A search box, hidden until it is opened. It stays in view for as long as it narrows the list."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter,down", "close", "Keep", show=True),
        key("escape", "close(True)", "Clear", show=True),
    ]

    def __init__(self, placeholder: str, changed: Callable[[], object]) -> None:
        super().__init__(placeholder=placeholder, compact=True, select_on_focus=False)
        self._changed, self._applied = changed, ""
        self.display = False

    def open(self) -> None:
        self.display = True
        self.screen.set_focus(self)

    def on_input_changed(self) -> None:
        self._apply()

    def _apply(self) -> None:
        if self.value != self._applied:
            self._applied = self.value
            self._changed()

    async def action_close(self, clear: bool = False) -> None:
        await all_typed(self)
        if clear:
            self.value = ""
        self._apply()
        self.screen.set_focus(self.screen.query("Rows").first())
        self.display = bool(self.value)


class Editor(TextArea):
    """An editor that saves on leaving, as undo can take an edit back and nothing brings back what was thrown away."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("escape,ctrl+s", "leave('save')", "Save and close", show=True),
        key("ctrl+g", "leave('discard')", "Discard", show=True),
    ]

    async def action_leave(self, how: str) -> None:
        await all_typed(self)
        await self.run_action(f"screen.{how}")


def _words(command: str) -> list[str]:
    """Split a command. On Windows a backslash is no escape, and `shlex` then leaves the quotes round a path."""
    return [word.strip('"') for word in shlex.split(command, posix=False)] if os.name == "nt" else shlex.split(command)


def edit_outside(app: App[Any], text: str, folder: Path) -> str:
    """Return the text as the user's own editor leaves it. The file lies in `folder`, which only they can read.

    Click's `edit` would put the student's message in the system's temporary folder, and drop it on any exit status.
    """
    command = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not command:
        raise TeamLensError("No editor is set. Set EDITOR (to nano, for example), or press e to edit here.")
    with tempfile.TemporaryDirectory(dir=folder) as temporary, ExitStack() as terminal:
        path = Path(temporary) / "feedback.txt"
        path.write_text(f"{text}\n", encoding="utf-8")
        with suppress(SuspendNotSupported):
            terminal.enter_context(app.suspend())
        # An exception that passes through `suspend` would leave the terminal as the editor had it.
        try:
            code = subprocess.run([*_words(command), str(path)], check=False).returncode
            edited, fault = decode(path.read_bytes()), f"it ended with status {code}" if code else ""
        except (OSError, ValueError) as error:
            edited, fault = None, str(getattr(error, "strerror", error))
    # Vim ends with a fault after any mistyped command, so what was written counts all the same.
    if edited is None or (fault and edited.strip() == text):
        raise TeamLensError(
            f"The editor ({command}) gave no text: {fault or 'what it saved is not text'}. Check EDITOR."
        )
    return edited.replace("\r\n", "\n")
