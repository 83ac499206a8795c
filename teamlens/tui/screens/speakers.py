"""The labels that only the instructor can put a name to."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.content import Content
from textual.widgets import Static

from teamlens.course.intake import SpeakerQuestion
from teamlens.intake import who_is_who
from teamlens.tui.screens.dialogs import Ask
from teamlens.tui.screens.review import ReviewScreen
from teamlens.tui.views.text import ACCENT, GOOD, MUTED, cell, heading, ink, sections, wrap
from teamlens.tui.widgets.keys import key
from teamlens.tui.widgets.lines import Page, Rows

_OTHERS = {
    "s": (who_is_who.STAFF, "Staff or a bot: no feedback, and no share of the talk"),
    "l": (who_is_who.PEER_LEADER, "A peer leader, who is never called dominant"),
    "o": (who_is_who.NOBODY, "Not one person, such as a shared microphone"),
}


class SpeakersScreen(ReviewScreen):
    AUTO_FOCUS = "#labels"
    LEGEND = f"? waits   ✓ done\nAnswers are kept in {who_is_who.ANSWERS_FILE}, where you can change them later."
    BINDINGS: ClassVar[list[BindingType]] = [
        *(key(str(n + 1), f"candidate({n})", f"Candidate {n + 1}", "Choose that student") for n in range(9)),
        key("n", "name", "Another name", "Type a name from the roster", show=True),
        *(key(k, f"answer({answer!r})", answer.capitalize(), meaning) for k, (answer, meaning) in _OTHERS.items()),
        key("u", "undo", "Undo", "Take back the last answer", show=True),
        key("space", "more('#question')", "More", "Scroll the sample lines"),
        key("escape", "back", "Done", "Go back, and bring the drafts up to date", show=True),
    ]

    def __init__(self, questions: list[SpeakerQuestion]) -> None:
        super().__init__()
        self._questions = questions
        self._answers: dict[int, str] = {}
        """By the question's position, the latest last."""
        self._rows = Rows(self._draw, moved=self.redraw, id="labels")

    def body(self) -> ComposeResult:
        return Static(classes="banner"), Container(self._rows, Page(id="question"), classes="pair")

    def redraw(self) -> None:
        self.show_place("Speakers")
        left = len(self._questions) - len(self._answers)
        standing = f"{left} to identify. Until you do, their lines are not counted for any student."
        self.show_banner(standing if left else "All done. Escape updates the drafts.")
        self._rows.show(len(self._questions), self._rows.cursor)
        question, page = self._questions[self._rows.cursor], self.query_one("#question", Page)
        page.border_title = ink(f"Who is “{question.label}”?")
        page.show(lambda width: self._lines(question, width))

    def _draw(self, at: int, width: int) -> Content:
        question, sign = self._questions[at], ("✓ ", GOOD) if at in self._answers else "? "
        return ink(sign, cell(f"{question.label} ({question.team})", width - 2))

    def _lines(self, question: SpeakerQuestion, width: int) -> list[Content]:
        scope = f"in {question.meeting} only" if question.meeting else "in all its meetings"
        about = wrap(width, question.reason, (f" Your answer applies to {question.team}, {scope}.", MUTED))
        if answer := self._answers.get(self._rows.cursor):
            about += wrap(width, (f"✓ {answer}", f"bold {GOOD}"))
        options = [
            ink((f"{n + 1} ", f"bold {ACCENT}"), name).stylize(f"@click=screen.candidate({n})")
            for n, name in enumerate(question.candidates[:9])
        ]
        for letter, (answer, meaning) in _OTHERS.items():
            rows = wrap(width, meaning, lead=(f"{letter} ", f"bold {ACCENT}"))
            options += [row.stylize(f"@click=screen.answer({answer!r})") for row in rows]
        samples = [row for sample in question.samples for row in wrap(width, (f"“{sample}”", "italic"), lead="· ")]
        return sections([about, options, samples and [heading("They said", width), *samples]])

    def action_candidate(self, n: int) -> None:
        if chosen := self._questions[self._rows.cursor].candidates[n : n + 1]:
            self.action_answer(chosen[0])

    def action_name(self) -> None:
        dialog = Ask("Who is it?", "Their name as the roster has it.")
        self.app.ask(dialog, lambda name: self.action_answer(name) if name.strip() else None)

    def action_answer(self, answer: str) -> None:
        at, size = self._rows.cursor, len(self._questions)
        with self.app.refusals():
            who_is_who.settle(self.session.course.folder, self._questions[at], answer)
            self._answers.pop(at, None)
            self._answers[at] = answer
            self._rows.show(size, next((n for n in (*range(at, size), *range(at)) if n not in self._answers), at))
            self.redraw()

    def action_undo(self) -> None:
        with self.app.refusals():
            if self._answers:
                at = list(self._answers)[-1]
                who_is_who.settle(self.session.course.folder, self._questions[at], "")
                del self._answers[at]
                self._rows.show(len(self._questions), at)
                self.redraw()

    async def action_leave(self) -> None:
        """Quit or, if there are answers, go back first: they take effect only with a run."""
        if self._answers:
            await self.action_back()
        else:
            await super().action_leave()

    async def action_back(self) -> None:
        self.dismiss()
        if self._answers:
            self.app.action_run_again()
