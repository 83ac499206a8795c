"""Check and store what the instructor puts right in a meeting, and make the team's tasks and drafts follow it."""

from collections.abc import Sequence
from typing import Any

from teamlens.course.corrections import Correction, LineMark
from teamlens.course.errors import TeamLensError
from teamlens.course.findings import CONCERNS, KINDS, Finding
from teamlens.course.intake import Meeting
from teamlens.course.progress import Progress
from teamlens.course.settings import Settings
from teamlens.feedback.queue import Queue
from teamlens.pipeline.weeks import follow_teams
from teamlens.prompts import Prompts
from teamlens.store import Store


class Corrector:
    """Corrects one meeting. `Course` describes each method. Drafts follow by rules, with no LLM."""

    def __init__(self, store: Store, settings: Settings, meeting: Meeting, actor: str) -> None:
        self._store, self._settings, self._meeting, self._actor = store, settings, meeting, actor
        self._key = meeting.team, meeting.name

    def dismiss(self, finding: Finding, *, dismissed: bool) -> None:
        self._store.meetings.dismiss(*self._key, finding, self._actor, dismissed=dismissed)
        self._queue().refresh(self._meeting.team)

    def correct_task(self, line: int, changes: dict[str, Any], *, remove: bool) -> None:
        correction = _task_correction(self._store, self._meeting, line, changes, removed=remove)
        self._store.corrections.save(*self._key, correction, self._actor)
        self._follow()
        self._queue().corrected(*self._key, line)

    def uncorrect_task(self, line: int) -> None:
        correction = _task_correction(self._store, self._meeting, line, {}, removed=False)
        self._store.corrections.remove(*self._key, correction)
        self._follow()
        self._queue().corrected(*self._key, line)

    def add_finding(self, kind: str, speaker: str | None, lines: Sequence[int]) -> None:
        correction = _finding_correction(self._store, self._meeting, kind, speaker, lines)
        self._store.corrections.save(*self._key, correction, self._actor)
        finding = Finding(kind=kind, speaker=speaker, confidence=1, detail="")
        self._store.meetings.dismiss(*self._key, finding, self._actor, dismissed=False)
        self._follow()
        self._queue().refresh(self._meeting.team)

    def _follow(self) -> None:
        follow_teams(self._store, self._settings, Progress(), only=self._meeting.team)

    def _queue(self) -> Queue:
        return Queue(self._store, self._settings, Prompts(self._store.folder), None)


def _task_correction(
    store: Store, meeting: Meeting, line: int, changes: dict[str, Any], *, removed: bool
) -> Correction:
    """Lay changes to a task's `owner`, `status` or `due` over those that the instructor made before."""
    if unknown := changes.keys() - {"owner", "status", "due"}:
        raise TeamLensError(f"A task has an owner, a status and a due date, but no {', '.join(sorted(unknown))}.")
    _require_member(store, meeting, changes.get("owner"))
    new = Correction(kind="task", lines=_marks(store, meeting, [line]))
    earlier = (
        one for name, one in store.corrections.all(meeting.team) if name == meeting.name and one.item == new.item
    )
    old = next(earlier, new)
    values = {"speaker" if part == "owner" else part: value for part, value in changes.items()}
    try:
        return Correction(**dict(old) | values | {"changes": sorted({*old.changes, *changes}), "removed": removed})
    except ValueError as error:
        raise TeamLensError("A task's status is done, in_progress, not_done or unmentioned.") from error


def _finding_correction(
    store: Store, meeting: Meeting, kind: str, speaker: str | None, lines: Sequence[int]
) -> Correction:
    if kind not in CONCERNS:
        raise TeamLensError(f"There is no concern called {kind}. Choose one of {', '.join(CONCERNS)}.")
    if KINDS[kind].about == ("team" if speaker else "student"):
        raise TeamLensError(
            f"{kind} is about {'the whole team. Name nobody' if speaker else 'one student. Name them'}."
        )
    _require_member(store, meeting, speaker)
    return Correction(kind=kind, speaker=speaker, lines=_marks(store, meeting, lines))


def _marks(store: Store, meeting: Meeting, numbers: Sequence[int]) -> list[LineMark]:
    lines = store.meetings.lines(meeting.team, meeting.name)
    if missing := [number for number in numbers if number not in lines.index]:
        raise TeamLensError(f"{meeting.name} has {len(lines)} lines, so there is no line {missing[0]}.")
    return [LineMark.of(number, lines["text"][number]) for number in numbers]


def _require_member(store: Store, meeting: Meeting, name: str | None) -> None:
    analysis = store.meetings.analysis(meeting.team, meeting.name)
    members = {*meeting.absent, *(person.speaker for person in (analysis.participants if analysis else ()))}
    if name and name not in members:
        raise TeamLensError(f"{name} is not in {meeting.team}. Choose one of {', '.join(sorted(members))}.")
