"""Small dialogs. Each returns a typed result, and Escape always means no."""

from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Input, Static

from teamlens.course.errors import TeamLensError
from teamlens.course.text import matches
from teamlens.tui.views.text import ACCENT, MUTED, WARN, cell, heading, ink, sections, wrap
from teamlens.tui.widgets.inputs import Editor, all_typed
from teamlens.tui.widgets.keys import key
from teamlens.tui.widgets.lines import Page, Rows

T = TypeVar("T")


class Dialog(ModalScreen[T]):
    BINDINGS: ClassVar[list[BindingType]] = [key("escape", "cancel", "Cancel")]

    def frame(self, title: str, keys: str) -> Vertical:
        box = Vertical(classes="dialog")
        box.border_title, box.border_subtitle = ink(title), ink(keys)
        return box

    def action_cancel(self) -> None:
        self.dismiss()


class Confirm(Dialog[bool]):
    AUTO_FOCUS = "#no"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("y", "agree", "Yes"),
        key("n", "cancel", "No"),
        key("left,right", "app.focus_next", "Other button"),
    ]

    def __init__(self, question: str, detail: str, verb: str) -> None:
        super().__init__()
        self.question, self.detail, self._verb = question, detail, verb

    def compose(self) -> ComposeResult:
        with self.frame(self.question, "y yes · n no"):
            yield Static(ink(self.detail))
            with Horizontal(classes="buttons"):
                yield Button("Cancel", id="no", compact=True)
                yield Button(ink(self._verb), id="yes", compact=True)

    def action_agree(self) -> None:
        self.dismiss(True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if self.is_active:
            self.dismiss(event.button.id == "yes")


class Ask(Dialog[str]):
    BINDINGS: ClassVar[list[BindingType]] = [key("enter", "submit", "Go on")]

    def __init__(self, question: str, detail: str) -> None:
        super().__init__()
        self._question, self._detail = question, detail

    def compose(self) -> ComposeResult:
        with self.frame(self._question, "enter continue · esc cancel"):
            yield Static(ink(self._detail))
            yield Input(compact=True)

    async def action_submit(self) -> None:
        await all_typed(box := self.query_one(Input))
        self.dismiss(box.value)


class Write(Dialog[T]):
    """A text of several lines. It closes with what `save` made of the text, and stays open if that is refused."""

    def __init__(self, title: str, detail: str, save: Callable[[str], T]) -> None:
        super().__init__()
        self._title, self._detail, self._save = title, Static(ink(detail)), save
        self.editor = Editor(compact=True)

    def compose(self) -> ComposeResult:
        with self.frame(self._title, "esc save · ctrl+g discard"):
            yield self._detail
            yield self.editor

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "cancel"

    def action_save(self) -> None:
        try:
            saved = self._save(self.editor.text) if self.editor.text.strip() else None
        except TeamLensError as error:
            self._detail.update(ink((f"! Not saved. {error}", f"bold {WARN}")))
        else:
            self.dismiss(saved)

    def action_discard(self) -> None:
        dialog = Confirm("Discard it?", "What you typed is not saved anywhere.", "Discard")
        self.app.push_screen(dialog, lambda yes: self.action_cancel() if yes else None)


class Choose(Dialog[str]):
    BINDINGS: ClassVar[list[BindingType]] = [key("enter", "choose", "Choose")]

    def __init__(self, question: str, options: dict[str, str], current: str = "") -> None:
        """Offer the keys of `options`, each with its few words."""
        super().__init__()
        self._question, self._options, self._current = question, list(options.items()), current
        self._rows = Rows(self._draw, chosen=self.action_choose)

    def compose(self) -> ComposeResult:
        with self.frame(self._question, "enter choose · esc cancel"):
            yield self._rows

    def on_mount(self) -> None:
        at = next((n for n, (name, _) in enumerate(self._options) if name == self._current), 0)
        self._rows.show(len(self._options), at)

    def _draw(self, at: int, _width: int) -> Content:
        name, about = self._options[at]
        return ink(cell(name, max(len(name) for name, _ in self._options) + 2), (about, MUTED))

    def action_choose(self) -> None:
        if self.is_active:
            self.dismiss(self._options[self._rows.cursor][0])


class Palette(Dialog[str]):
    """Finds a command by its words, and returns its action. Textual's own fails on some keys while it is empty."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "choose", "Run"),
        key("down", "step(1)", "Down"),
        key("up", "step(-1)", "Up"),
    ]

    def __init__(self, bindings: Iterable[Binding]) -> None:
        super().__init__()
        self._all = self._found = [binding for binding in bindings if binding.tooltip and not binding.key.isdecimal()]
        self._search = ""
        self._rows = Rows(self._draw, chosen=self._run)
        self._rows.can_focus = False

    def compose(self) -> ComposeResult:
        with self.frame("Commands", "enter run · esc cancel"):
            yield Input(placeholder="Type to narrow them down", compact=True)
            yield self._rows

    def on_mount(self) -> None:
        self._rows.show(len(self._all), 0)

    def _draw(self, at: int, width: int) -> Content:
        binding = self._found[at]
        shortcut = cell(self.app.get_key_display(binding), 6, f"bold {ACCENT}")
        return ink(cell(binding.description, 22, "bold"), shortcut, cell(binding.tooltip, width - 28, MUTED))

    def on_input_changed(self) -> None:
        if (search := self.query_one(Input).value) != self._search:
            found = (binding for binding in self._all if matches(search, binding.description, binding.tooltip))
            self._search, self._found = search, sorted(found, key=lambda one: not matches(search, one.description))
            self._rows.show(len(self._found), 0)

    def action_step(self, rows: int) -> None:
        self._rows.action_step(rows)

    async def action_choose(self) -> None:
        await all_typed(self.query_one(Input))
        self.on_input_changed()
        self._run()

    def _run(self) -> None:
        if self._found and self.is_active:
            self.dismiss(self._found[self._rows.cursor].action)


class Notice(Dialog[None]):
    """Some paragraphs to read."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("question_mark,q,enter", "cancel", "Close"),
        key("space,down,j,pagedown", "turn(1)", "More"),
        key("up,k,pageup", "turn(-1)", "Back"),
    ]

    def __init__(self, title: str, paragraphs: Sequence[str]) -> None:
        super().__init__()
        self._title, self._paragraphs = title, paragraphs

    def compose(self) -> ComposeResult:
        with self.frame(self._title, "space more · esc close"):
            yield Page()

    def on_mount(self) -> None:
        self.query_one(Page).show(self._lines)

    def _lines(self, width: int) -> list[Content]:
        return sections(wrap(width, paragraph) for paragraph in self._paragraphs if paragraph)

    def action_turn(self, pages: int) -> None:
        self.query_one(Page).turn(pages)


class Help(Notice):
    def __init__(self, bindings: Iterable[Binding], legend: str) -> None:
        super().__init__("Help", [legend])
        self._keys: dict[str, list[str]] = {"Move in a list": ["↑ ↓ j k"]}
        for binding in bindings:
            if binding.tooltip:
                self._keys.setdefault(binding.tooltip, []).append(self.app.get_key_display(binding))

    def _lines(self, width: int) -> list[Content]:
        keys = [row for meaning, names in self._keys.items() for row in wrap(width, meaning, lead=_names(names))]
        signs = super()._lines(width)
        return sections([keys, signs and [heading("Symbols", width), *signs]])


def _names(keys: Sequence[str]) -> Content:
    return cell(" ".join(keys) if len(keys) < 4 else f"{keys[0]}–{keys[-1]}", 10, f"bold {ACCENT}")
