"""The two panes of the queue: the message, which is edited where it stands, and what it rests on."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from teamlens.course.feedback import Feedback
from teamlens.store.messages import LogEntry
from teamlens.tui.dossier import Claim, Dossier, claims_of
from teamlens.tui.views import draft, evidence, meeting
from teamlens.tui.views.text import BLANK, MUTED, ink, sections, wrap
from teamlens.tui.widgets.inputs import Editor
from teamlens.tui.widgets.lines import TALL, Page


class _Steady(Page):
    """It keeps its height for a text that is a little shorter, so the evidence does not jump with every draft."""

    def height_for(self, lines: int) -> int:
        return self.size.height if 0 < self.size.height - lines <= 4 else lines


class DraftPane(Vertical):
    def __init__(self) -> None:
        super().__init__()
        self.page, self._warning, self._editor = _Steady(id="message"), Static(id="warning"), Editor(compact=True)

    def compose(self) -> ComposeResult:
        yield self.page
        yield self._warning
        yield self._editor

    def show(self, item: Feedback, warnings: Sequence[str], *, from_top: bool = True) -> None:
        self.border_title, self.border_subtitle = draft.title(item), draft.state(item)
        self.page.show(lambda width: draft.message(item, warnings, width), from_top=from_top)

    def show_changes(self, item: Feedback, versions: Sequence[Feedback], log: Sequence[LogEntry]) -> None:
        self.border_title, self.border_subtitle = draft.title(item), draft.state(item)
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
    claims: Sequence[Claim] = ()

    def explain(self, item: Feedback | None, dossiers: Sequence[Dossier], *, from_top: bool) -> None:
        self.claims = claims_of(item, dossiers) if item else []
        self.border_title = ink("Evidence")
        self.border_subtitle = ink("1–9 open a claim · space more" if self.claims else "")
        if item and not dossiers:
            self.show(lambda width: wrap(width, ("Its meetings are no longer in the course.", MUTED)))
        else:
            self.show(lambda width: self._lines(dossiers, width), from_top=from_top)

    def _lines(self, dossiers: Sequence[Dossier], width: int) -> list[Content]:
        parts = [evidence.claims(self.claims, dossiers, width, brief=self.app.size.height < TALL)]
        for dossier in reversed(dossiers):
            parts += [[ink((dossier.name, "bold"))]] * (len(dossiers) > 1)
            parts += [
                meeting.side_by_side(dossier, width),
                meeting.summary(dossier, width),
                meeting.limits(dossier.analysis, width),
            ]
        return sections(parts)

    def show_other(self, item: Feedback) -> None:
        """Someone else's wording, in the place of the evidence, while the two are in conflict."""
        self.border_title, self.border_subtitle = ink("Their text"), BLANK
        self.show(lambda width: wrap(width, item.text))
