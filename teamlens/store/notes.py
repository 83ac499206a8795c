"""The instructor's private notes on teams and students. They reach no student and no LLM."""

from typing import NamedTuple

from teamlens.course.errors import TeamLensError
from teamlens.course.text import printable
from teamlens.store.database import Table, now


class Note(NamedTuple):
    id: int
    team: str
    student: str
    """Empty for a note on the whole team."""
    text: str
    at: str
    actor: str


class Notes(Table):
    def all(self) -> list[Note]:
        """Return every note, oldest first."""
        return [Note(*row) for row in self._db.query(f"SELECT {', '.join(Note._fields)} FROM notes ORDER BY id")]

    def add(self, team: str, student: str, text: str, actor: str) -> Note:
        if not (text := printable(text).strip()):
            raise TeamLensError("A note cannot be empty.")
        row = {"team": team, "student": student, "text": text, "at": now(), "actor": actor}
        return Note(self._db.insert("notes", **row), **row)

    def remove(self, note: Note) -> None:
        self._db.query("DELETE FROM notes WHERE id = ?", note.id)
