"""What the instructor can do to a point: mark a flag as read, dismiss a finding, correct a task."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from textual.binding import BindingType

from teamlens.course.findings import KINDS, Finding
from teamlens.course.flags import Flag
from teamlens.course.intake import Meeting
from teamlens.course.minutes import Task
from teamlens.reports.points import TASK_STATES, Point
from teamlens.store.notes import Note
from teamlens.tui.screens.dialogs import Ask, Choose
from teamlens.tui.screens.writing import WHOLE_TEAM, WritingScreen
from teamlens.tui.widgets.keys import key

_NOBODY = "No owner"
_FOLLOWS = "Unreviewed drafts have been updated."


class CorrectingScreen(WritingScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("r", "mark_read", "Mark as read", "Mark this flag as read, or as unread again", show=True),
        key("x", "dismiss_point", "Dismiss", "Dismiss a wrong finding or restore it; delete a note", show=True),
        key("c", "correct_task", "Correct task", "Change a task's owner, state or deadline, or remove it", show=True),
    ]

    @property
    def point(self) -> Point | None:
        raise NotImplementedError

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Offer each key only on the kind of point that it is for."""
        kinds = {"mark_read": (Flag,), "dismiss_point": (Finding, Note), "correct_task": (Task,)}.get(action)
        return not kinds or isinstance(self.point and self.point.source, kinds)

    def _meeting(self, point: Point) -> Meeting:
        meeting = self.session.briefings.meeting(point.team, point.meeting)
        return meeting.analysis.meeting if meeting else Meeting(team=point.team, name=point.meeting)

    def _change(self, said: str, method: Callable[..., object], *arguments: object, **values: Any) -> None:
        job = partial(method, *arguments, by=self.session.actor, **values)
        self.app.change_course("Saving", job, lambda _: self.app.tell(said))

    def action_mark_read(self) -> None:
        if (point := self.point) and isinstance(flag := point.source, Flag):
            said = "It is unread again." if flag.read else "Marked as read. Press r to undo."
            self._change(said, self.session.course.mark_read, self._meeting(point), flag, read=not flag.read)

    def action_dismiss_point(self) -> None:
        if (point := self.point) and isinstance(finding := point.source, Finding):
            wrong = not finding.dismissed
            said = "Dismissed. Unreviewed drafts no longer mention it." if wrong else "Restored."
            self._change(said, self.session.course.dismiss, self._meeting(point), finding, dismissed=wrong)
        elif point and isinstance(note := point.source, Note):
            delete = partial(self.app.change_course, "Saving", partial(self.session.store.notes.remove, note))
            self.app.confirm("Delete this note?", note.text, "Delete", delete)

    def action_correct_task(self) -> None:
        if (point := self.point) and isinstance(point.source, Task):
            self.correct_task(self._meeting(point), point.source.line, point.source)

    def correct_task(self, meeting: Meeting, line: int, task: Task | None) -> None:
        """Ask what to change of the task on this line or, if there is none, whose task it is."""
        course, ask = self.session.course, self.app.ask
        # With its owner and deadline, the correction also holds in the minutes that do not have this task.
        shown = {"owner": task.owner, "due": task.due} if task and task.owner in self._people(meeting) else {}
        change = partial(self._change, f"Corrected. {_FOLLOWS}", course.correct_task, meeting, line, **shown)
        states = {words.capitalize(): status for status, words in TASK_STATES.items()}

        def owner() -> None:
            options = dict.fromkeys([*self._people(meeting), _NOBODY], "")
            dialog = Choose(f"Whose task is line {line}?", options, (task and task.owner) or "")
            ask(dialog, lambda name: change(owner=None if name == _NOBODY else name))

        def state() -> None:
            ask(Choose("What became of it?", dict.fromkeys(states, "")), lambda words: change(status=states[words]))

        def due() -> None:
            dialog = Ask("When is it due?", "In your own words. Leave it empty for no deadline.")
            self.app.push_screen(dialog, lambda words: None if words is None else change(due=words.strip() or None))

        if not task:
            owner()
            return
        choices: dict[str, tuple[str, Callable[[], None]]] = {
            "Its owner": (task.owner or "nobody", owner),
            "Its state": (TASK_STATES[task.status], state),
            "Its deadline": (task.due or "none", due),
            "It is not a task": ("remove it from the minutes", partial(change, remove=True)),
        }
        if task.corrected:
            undo = partial(self.app.change_course, "Saving", partial(course.uncorrect_task, meeting, line))
            choices["Undo"] = ("take back your corrections of it", undo)
        dialog = Choose("Correct the task", {name: about for name, (about, _) in choices.items()})
        ask(dialog, lambda name: choices[name][1]())

    def add_finding(self, meeting: Meeting, line: int, speaker: str) -> None:
        """Ask which finding this line shows, and whom it is about."""
        kinds = {kind.title: name for name, kind in KINDS.items() if kind.concern and kind.told_to}

        def add(kind: str, name: str) -> None:
            who = None if name == WHOLE_TEAM else name
            self._change(f"Added. {_FOLLOWS}", self.session.course.add_finding, meeting, kind, who, [line])

        def whom(title: str) -> None:
            people, kind = self._people(meeting), kinds[title]
            names = {"team": [WHOLE_TEAM], "student": people}.get(KINDS[kind].about) or [WHOLE_TEAM, *people]
            self.app.ask(Choose("Whom is it about?", dict.fromkeys(names, ""), speaker), partial(add, kind))

        self.app.ask(Choose(f"What does line {line} show?", dict.fromkeys(kinds, "")), whom)

    def _people(self, meeting: Meeting) -> list[str]:
        report = self.session.briefings.meeting(meeting.team, meeting.name)
        return sorted(report.analysis.attendance) if report else []
