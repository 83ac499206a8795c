"""Who and what was forgotten, as salted hashes, so that a later run can leave them out without holding their names."""

import re
import secrets
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache

from teamlens.course.feedback import digest
from teamlens.course.intake import Meeting
from teamlens.course.names import fold, name_words
from teamlens.course.roster import Student
from teamlens.course.sketch import SAME_MEETING, SIZE, sketch
from teamlens.store.database import Database

REMOVED = "[removed]"
ERASED = "It was erased with `teamlens forget`."
EVERY_TEAM = "*"

TOKEN = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w.-]*\w|[\w\u0300-\u036f]+")
"""An email address or a word."""
_REPEATS = re.compile(rf"{re.escape(REMOVED)}(?:[ -]{re.escape(REMOVED)})+")


class Forgotten:
    """The marks as they stood when it was made. A mark is a kind and its subject, as in ("label", team, label).

    A hash cannot be renamed, so a team's marks are looked up under all the `names` that it has had.
    """

    def __init__(self, database: Database | None = None) -> None:
        rows = database.query("SELECT mark, salt FROM forgotten") if database else []
        self._marks = {mark for mark, _ in rows}
        self._unsaved: set[str] = set()
        self._salt = rows[0][1] if rows else secrets.token_hex(16)
        self._mark = cache(lambda *parts: digest(self._salt, [unicodedata.normalize("NFC", part) for part in parts]))
        self.stored = len(rows)

    def has(self, *parts: str) -> bool:
        return bool(self._marks) and self._mark(*parts) in self._marks

    def in_team(self, kind: str, names: Iterable[str], *parts: str) -> bool:
        return any(self.has(kind, name, *parts) for name in names)

    def add(self, *parts: str) -> None:
        self._marks.add(mark := self._mark(*parts))
        self._unsaved.add(mark)

    def save(self, database: Database) -> None:
        for mark in self._unsaved:
            database.query("INSERT OR IGNORE INTO forgotten VALUES (?, ?)", mark, self._salt)

    def add_row(self, person: Student, reading: int) -> None:
        """Mark a student's row as the roster had it at that reading, so that it is known after its next change."""
        if person.email:
            self.add("email", person.email.casefold())
            self.add("addressed", person.name_key)
        if person.id:
            self.add("id", person.id, person.plain_name.casefold())
        if person.listed:
            self.add("name", person.name_key)
        if not person.left:
            self.add("row", person.name_key, str(reading))
        self.add("someone")
        self.add("team", person.team or "")

    def has_address(self, person: Student) -> bool:
        """Say whether a roster's row has a forgotten student's address, or id and name."""
        by_id = self.has("id", person.id or "", person.plain_name.casefold())
        return by_id or self.has("email", (person.email or "").casefold())

    def has_name(self, person: Student, team_names: Iterable[str], last_reading: int) -> bool:
        """Say whether a new row is a forgotten student's by its name. Under another address it may be a namesake's."""
        key = person.name_key
        same_team = self.in_team("label", team_names, person.plain_name)
        if person.email and self.has("addressed", key):
            return same_team and self.has("row", key, str(last_reading))
        return same_team or self.has("name", key)

    def has_full_name(self, label: str) -> bool:
        return len(words := name_words(label)) > 1 and self.has("name", " ".join(sorted(words)))

    def is_student(self, person: Student) -> bool:
        return self.has_address(person) or self.has("label", person.team or "", person.name)

    def add_meeting(self, meeting: Meeting, sample: list[int]) -> None:
        """Mark a meeting by its words, so that it is known under any name and after a correction."""
        self.add("words", meeting.signature)
        self.add("named", meeting.team, meeting.name)
        if meeting.date:
            self.add("dated", meeting.team, meeting.name, str(meeting.date))
        for value in sample:
            self.add("sample", str(value))
            self.add("sample", meeting.week or meeting.team, str(value))

    def is_meeting(self, meeting: Meeting, hashes: set[int], team_names: Collection[str]) -> bool:
        """Say whether it has a forgotten meeting's words, or most of them and no other week, or its name and day."""
        if self.has("words", meeting.signature) or self.in_team("meeting", team_names, meeting.name):
            return True
        if meeting.date and self.in_team("dated", team_names, meeting.name, str(meeting.date)):
            return True
        # A transcript that has grown since has few of the old words in its own sample, so all of its words are tried.
        if self.in_team("named", team_names, meeting.name):
            return sum(self.has("sample", str(value)) for value in hashes) >= SAME_MEETING * min(len(hashes), SIZE)
        sample = sketch(hashes)
        shared = [str(value) for value in sample if self.has("sample", str(value))]
        if meeting.week:
            shared = [value for value in shared if self.in_team("sample", [meeting.week, *team_names], value)]
        return bool(shared) and len(shared) >= SAME_MEETING * len(sample)

    def redactor(self, team_names: Sequence[str], others: Collection[str] = ()) -> Callable[[str], str]:
        """Make a function that takes forgotten students' names out of a text of this team.

        Of other teams' students, it leaves the folded words of `others`, which somebody else goes by as well.
        """
        if not self.has("someone"):
            return str

        @cache
        def word(token: str) -> str:
            anywhere = self.has("word", EVERY_TEAM, token) and fold(token) not in others
            return REMOVED if anywhere or self.in_team("word", team_names, token) else token

        return lambda text: _REPEATS.sub(REMOVED, TOKEN.sub(lambda match: word(match[0]), text))

    def mentioned(self, texts: Iterable[str], team_names: Iterable[str]) -> list[str]:
        """Find what is left of forgotten names in redacted texts, such as "grace", which is also a word."""
        teams = [name for name in team_names if self.has("team", name)]
        words = {word.title() for text in texts for word in TOKEN.findall(text)} if teams else set()
        return sorted(word for word in words if self.in_team("word", teams, word))
