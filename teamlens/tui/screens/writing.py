"""What the instructor writes herself, from any screen that is about a team or a student."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from textual.binding import BindingType

from teamlens.course.feedback import Feedback
from teamlens.feedback.handwritten import roster_recipients
from teamlens.tui.screens.dialogs import Ask, Choose, Confirm, Write
from teamlens.tui.screens.review import ReviewScreen
from teamlens.tui.widgets.keys import key

WHOLE_TEAM = "The whole team"


class WritingScreen(ReviewScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("W", "write", "Write", "Write a new message to the team or a student", show=True),
        key("N", "note", "Note", "Keep a private note on the team or a student", show=True),
    ]

    @property
    def subject(self) -> tuple[str, str] | None:
        """The team that is shown and, if it is about one, the student."""
        raise NotImplementedError

    def members(self, team: str) -> list[str]:
        return [person.name for person in roster_recipients(self.session.overview.intake, team, "")]

    def _ask_whom(self, question: str, then: Callable[[str, str], None]) -> None:
        if not self.subject:
            return
        team, student = self.subject
        names = filter(None, (*self.members(team), student))
        dialog = Choose(question, {WHOLE_TEAM: team, **dict.fromkeys(names, "")}, student)
        self.app.ask(dialog, lambda name: then(team, "" if name == WHOLE_TEAM else name))

    def action_write(self) -> None:
        session = self.session

        def write(team: str, student: str) -> None:
            save = partial(session.course.write, team, student=student, by=session.actor)
            detail = "It is sent exactly as you type it, so add a greeting and your name."
            self.app.ask(Write(f"New message to {student or team}", detail, save), written)

        def written(item: Feedback) -> None:
            detail = f"It is for {', '.join(item.to)}. You can also approve it later. Nothing is sent yet."
            self.app.push_screen(Confirm("Saved. Approve it now?", detail, "Approve"), partial(decided, item))

        def decided(item: Feedback, approve: bool | None) -> None:
            def job() -> object:
                return approve and session.store.feedback.approve(item, session.actor)

            said = (
                "Approved. It will go out the next time you send." if approve else "It is saved with the other drafts."
            )
            self.app.change_course("Saving", job, lambda _: self.app.tell(said))

        self._ask_whom("Write to", write)

    def action_note(self) -> None:
        def ask(team: str, student: str) -> None:
            detail = "Only you and the other reviewers see it. It is never shown to a student or an LLM."
            self.app.ask(Ask(f"Private note on {student or team}", detail), partial(keep, team, student))

        def keep(team: str, student: str, text: str) -> None:
            job = partial(self.session.course.note, team, text, student=student, by=self.session.actor)
            self.app.change_course("Saving", job, lambda _: self.app.tell("The note is kept."))

        self._ask_whom("Keep a note on", ask)
