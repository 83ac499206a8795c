"""People's ratings of meetings and windows, and the rows of the sheets that are out to be rated."""

import re
import secrets
from collections import Counter, defaultdict
from collections.abc import Iterable

from pydantic import BaseModel

from teamlens.course.intake import Meeting
from teamlens.store.database import Table

Span = tuple[float, float]

_LETTERS = "bcdfghjkmnpqrstvwxz"
ID = re.compile(f"[{_LETTERS}]{{8}}")
"""Of a sheet's row. With no digit and no vowel, a spreadsheet takes it for no number, date or misspelt word."""


class Subject(BaseModel):
    """What a rater was shown, with enough to know it again after a file, a meeting or a team was renamed."""

    team: str
    meeting: str
    signature: str = ""
    marks: list[int] = []
    span: Span | None = None
    """A window's start and end in seconds; None for the whole meeting."""

    @classmethod
    def of(cls, meeting: Meeting, span: Span | None = None) -> "Subject":
        return cls(team=meeting.team, meeting=meeting.name, signature=meeting.signature, marks=meeting.marks, span=span)


class Rating(BaseModel):
    subject: Subject
    rater: str
    value: int
    at: str
    second_look: bool = False
    """It was given after the model had contradicted an earlier one, so it is not offered again."""


class SheetRow(BaseModel):
    subject: Subject
    rater: str
    second_look: bool = False


class Finder:
    """Finds the meeting that a subject has become."""

    def __init__(self, meetings: Iterable[Meeting]) -> None:
        self._named = {(meeting.team, meeting.name): meeting for meeting in meetings}
        self._worded: dict[str, list[Meeting]] = defaultdict(list)
        self._marked: dict[int, list[tuple[str, str]]] = defaultdict(list)
        for key, meeting in self._named.items():
            self._worded[meeting.signature].append(meeting)
            for mark in meeting.marks:
                self._marked[mark].append(key)

    def find(self, subject: Subject) -> Meeting | None:
        """Find the one with the same words, or a corrected version of them. Never another that took its name."""
        named = self._named.get((subject.team, subject.meeting))
        if named and named.signature == subject.signature:
            return named
        if subject.signature and len(same := self._worded.get(subject.signature, [])) == 1:
            return same[0]
        # Any two meetings may share a mark, as for "Yeah." and then "Okay."
        shared = Counter(key for mark in subject.marks for key in self._marked.get(mark, ()))
        if shared[subject.team, subject.meeting] >= 2:
            return named
        alike = [key for key, marks in shared.items() if marks >= 5]
        return self._named[alike[0]] if len(alike) == 1 else None


class Ratings(Table):
    """The stored ratings, which are only added to. Of a rater's ratings of one thing, the newest stands."""

    def all(self) -> dict[int, Rating]:
        """Return the ratings by number, oldest first."""
        rows = self._db.query("SELECT id, record FROM ratings ORDER BY id")
        return {number: self._db.parse(Rating, record) for number, record in rows}

    def count(self) -> int:
        return int(self._db.query("SELECT count(*) FROM ratings")[0][0])

    def add(self, rating: Rating) -> int:
        return self._db.insert("ratings", record=rating.model_dump_json())

    def take_back(self, number: int, rating: Rating) -> None:
        """Delete a rating, so that the rater's earlier one stands again. SQLite reuses the number of an erased row."""
        self._db.query("DELETE FROM ratings WHERE id = ? AND record = ?", number, rating.model_dump_json())

    def holds(self, team: str, meeting: str) -> bool:
        return bool(self._db.query("SELECT 1 FROM meetings WHERE team = ? AND meeting = ?", team, meeting))

    def versions(self) -> list[tuple[str, str, str, str]]:
        """List each stored meeting's team and name, and two values of which one changes whenever its figures do."""
        return self._db.query("SELECT team, meeting, glance, json_extract(analysis, '$.fingerprint') FROM meetings")

    def hand_out(self, row: SheetRow) -> str:
        """Record a row of a sheet that goes out to a rater; return its id."""
        id = "".join(secrets.choice(_LETTERS) for _ in range(8))
        self._db.query("INSERT INTO sheet_rows VALUES (?, ?)", id, row.model_dump_json())
        return id

    def handed_out(self) -> dict[str, SheetRow]:
        return {id: self._db.parse(SheetRow, row) for id, row in self._db.query("SELECT * FROM sheet_rows")}

    def erase(self, team: str, meeting: str | None = None) -> None:
        """Erase the ratings and sheet rows of a team's meetings, or of one, while those are still in the store."""
        if not self._db.query("SELECT 1 FROM ratings UNION ALL SELECT 1 FROM sheet_rows LIMIT 1"):
            return
        finder = Finder(self._db.records(Meeting, "SELECT json_extract(glance, '$.meeting') FROM meetings"))
        for table in ("ratings", "sheet_rows"):
            for id, record in self._db.query(f"SELECT id, json_extract(record, '$.subject') FROM {table}"):
                subject = self._db.parse(Subject, record)
                found = finder.find(subject)
                its_team, its_name = (found.team, found.name) if found else (subject.team, subject.meeting)
                if its_team == team and meeting in (None, its_name):
                    self._db.query(f"DELETE FROM {table} WHERE id = ?", id)
