"""Key bindings, and the bars of every screen. The key bar, the help and the palette read their words from the keys."""

from typing import Any

from textual.binding import Binding
from textual.content import Content
from textual.reactive import Reactive
from textual.screen import Screen
from textual.widget import Widget

from teamlens.tui.views.text import ACCENT, BLANK, fit, ink

_RANKS = {"back": -1, "write": 1, "note": 1, "app.help": 2, "app.palette": 2, "app.light_or_dark": 2, "leave": 2}


def key(keys: str, action: str, name: str, meaning: str = "", *, show: bool = False) -> Binding:
    # With priority, keys act in the order typed. Otherwise the "a" of a quick "/maya" could approve a draft.
    return Binding(keys, action, name, show=show, tooltip=meaning, priority=True)


def commands(screen: Screen[Any]) -> list[Binding]:
    """List what our keys can do now, each under its first key. Those that most screens have come last."""
    found: dict[str, Binding] = {}
    for active in screen.active_bindings.values():
        if active.binding.priority and active.node is not screen.app:
            found.setdefault(active.binding.action, active.binding)
    return sorted(found.values(), key=lambda binding: _RANKS.get(binding.action, 0))


class TitleBar(Widget):
    """The top line of every screen: where the user is, and the state of the work."""

    _place = _status = BLANK

    def show(self, place: str, status: Content) -> None:
        self._place, self._status = ink(("TeamLens ", f"bold {ACCENT}"), " ", place.replace("\n", " ")), status
        self.refresh()

    def render(self) -> Content:
        return ink(fit(self._place, self.size.width - self._status.cell_length - 1), " ", self._status)


class KeyBar(Widget):
    """As many of the screen's keys as fit, and always the help. It costs a fraction of Textual's footer to open."""

    auto_links = Reactive(False)

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def render(self) -> Content:
        labels = {b.action: self._label(b) for b in commands(self.screen) if b.show}
        last, bar = labels.pop("app.help", BLANK).rstrip(), BLANK
        room = self.size.width - last.cell_length
        for label in labels.values():
            if bar.cell_length + label.cell_length <= room:
                bar += label
        return fit(bar, room) + last

    def _label(self, binding: Binding) -> Content:
        label = ink((self.app.get_key_display(binding), f"bold {ACCENT}"), f" {binding.description}")
        return label.stylize(f"@click=app.simulate_key({binding.key!r})") + "  "
