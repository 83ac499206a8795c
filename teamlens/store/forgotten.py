"""Who and what was forgotten, as salted hashes, so that a later run can leave them out without holding their names."""

import re
import secrets
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from teamlens.course.feedback import digest
from teamlens.course.intake import Intake, Meeting, SpeakerQuestion
from teamlens.course.roster import Student
from teamlens.store.database import Database
from teamlens.store.recordings import RECORDING, identify

if TYPE_CHECKING:
    import pandas as pd

REMOVED = "[removed]"

TOKEN = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w.-]*\w|[\w\u0300-\u036f]+")
"""An email address or a word."""


def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", text)


class Forgotten:
    """The marks as they stood when it was made. A mark is a kind and its subject, as in ("meeting", team, name)."""

    def __init__(self, database: Database) -> None:
        self._db = database
        rows = database.query("SELECT mark, salt FROM forgotten")
        self._marks = {mark for mark, _ in rows}
        self._salt = rows[0][1] if rows else secrets.token_hex(16)
        self._mark = cache(lambda *parts: digest(self._salt, [_normal(part) for part in parts]))

    def has(self, *parts: str) -> bool:
        return bool(self._marks) and self._mark(*parts) in self._marks

    def add(self, *parts: str) -> None:
        self._marks.add(mark := self._mark(*parts))
        self._db.query("INSERT OR IGNORE INTO forgotten VALUES (?, ?)", mark, self._salt)

    def add_student(self, person: Student, labels: Iterable[str], words: Iterable[str]) -> None:
        """`labels` are what transcripts call them, and `words` what their teammates do."""
        team = person.team or ""
        if person.email:
            self.add("email", person.email.casefold())
        if person.id:
            self.add("id", person.id, person.name.casefold())
        self.add("someone")
        self.add("team", team)
        for label in labels:
            self.add("label", team, label)
        for word in words:
            self.add("word", team, word)

    def add_meetings(self, meetings: Iterable[Meeting], intake: Intake, course: Path) -> None:
        """By name, by words and, where a file holds nothing else, by that file: a new roster can rename the team."""
        own, recordings = _own_files(intake), {r.path: r.identity for r in intake.files if r.format == RECORDING}
        for meeting in meetings:
            self.add("meeting", meeting.team, meeting.name)
            if meeting.signature:
                self.add("words", meeting.signature)
            for path in own.keys() & meeting.files:
                self.add("file", path, own[path])
            for path in recordings.keys() & meeting.files:
                with suppress(OSError):
                    self.add("recording", recordings[path] or identify(course / path))

    def is_student(self, person: Student) -> bool:
        return (
            self.has("email", (person.email or "").casefold())
            or self.has("id", person.id or "", person.name.casefold())
            or self.has("label", person.team or "", person.name)
        )

    def opt_out(self, roster: Iterable[Student]) -> None:
        """So that the readers also hold back lines which only may be theirs."""
        for person in filter(self.is_student, roster):
            person.opted_out = True

    def redactor(self, team: str) -> Callable[[str], str]:
        """Takes the names of the team's forgotten members out of a text."""

        def redact(text: str) -> str:
            hidden = TOKEN.sub(lambda match: REMOVED if self.has("word", team, match[0]) else match[0], text)
            return re.sub(rf"{re.escape(REMOVED)}(?:[ -]{re.escape(REMOVED)})+", REMOVED, hidden)

        return redact

    def leave_out(self, intake: Intake, table: "pd.DataFrame") -> tuple[Intake, "pd.DataFrame"]:
        """What was read, less all that was forgotten. A student's lines count as withheld."""
        if not self._marks:
            return intake, table
        rostered = [person for person in intake.people if self.is_student(person)]
        # One who is known by their email address or id stays forgotten in a new team too.
        anywhere = {person.name for person in rostered if person.email or person.id}
        here = {(person.team, person.name) for person in rostered}
        namesakes = {(person.team, person.name) for person in intake.people if person not in rostered}

        def gone(team: str, name: str) -> bool:
            moved = name in anywhere and (team, name) not in namesakes
            return moved or (team, name) in here or self.has("label", team, name)

        marked = {path for path, size in _own_files(intake).items() if self.has("file", path, size)}
        meetings = {
            (meeting.team, meeting.name): meeting.model_copy()
            for meeting in intake.meetings
            if not (self.has("meeting", meeting.team, meeting.name) or marked.intersection(meeting.files))
            and not self.has("words", meeting.signature)
        }
        redactors = {team: self.redactor(team) for team, _ in meetings if self.has("team", team)}
        kept, texts = [], []
        for team, name, speaker, text in zip(*(table[c] for c in ("team", "meeting", "speaker", "text")), strict=True):
            meeting = meetings.get((team, name))
            kept.append(meeting is not None and not gone(team, speaker))
            if kept[-1]:
                texts.append(redactors.get(team, str)(text))
            elif meeting:
                meeting.withheld += 1
        table = table.loc[kept].assign(text=texts).reset_index(drop=True)
        left = set(zip(table["team"], table["meeting"], strict=True))
        for meeting in meetings.values():
            meeting.absent = [name for name in meeting.absent if not gone(meeting.team, name)]
        rest = intake.model_copy()
        rest.meetings = [meeting for key, meeting in meetings.items() if key in left]
        rest.people = [person for person in intake.people if person not in rostered]
        # A meeting whose every line is held back is not among them, and its labels must still be asked about.
        read = {(meeting.team, name) for meeting in intake.meetings for name in (meeting.name, "")}
        questions = (self._question(q, table, gone, (q.team, q.meeting) in read) for q in intake.questions)
        rest.questions = list(filter(None, questions))
        self._mark_files(intake, rest.meetings)
        return rest, table

    def _question(
        self, question: SpeakerQuestion, table: "pd.DataFrame", gone: Callable[[str, str], bool], was_read: bool
    ) -> SpeakerQuestion | None:
        team, redact = question.team, self.redactor(question.team)
        own = table[(table["team"] == team) & ((table["meeting"] == question.meeting) | (not question.meeting))]
        if gone(team, question.label) or redact(question.label) != question.label:
            return None
        if own.empty and (was_read or self.has("meeting", team, question.meeting)):
            return None
        said = "\n".join(own["text"])
        candidates = [name for name in question.candidates if not gone(team, name)]
        samples = [text for text in map(redact, question.samples) if text.rstrip("… ") in said]
        return question.model_copy(update={"candidates": candidates, "samples": samples})

    def _mark_files(self, intake: Intake, rest: list[Meeting]) -> None:
        unused = {path for m in intake.meetings for path in m.files} - {path for m in rest for path in m.files}
        redactors = [self.redactor(team) for team in {m.team for m in intake.meetings} if self.has("team", team)]
        for report in intake.files:
            if report.path in unused:
                report.skipped, report.cached = "It was erased with `teamlens forget`.", []
            for redact in redactors:
                report.notes = list(map(redact, report.notes))


def _own_files(intake: Intake) -> dict[str, str]:
    """The files that hold one meeting, each with its length, by which a later file of the same name is told apart."""
    uses = Counter(path for meeting in intake.meetings for path in meeting.files)
    return {report.path: str(report.lines) for report in intake.files if uses[report.path] == 1 and report.lines}
