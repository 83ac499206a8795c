"""Keep the instructor's corrections to tasks and findings, which outlast every run."""

from teamlens.course.corrections import Correction
from teamlens.store.database import Table, now


class Corrections(Table):
    def all(self, team: str) -> list[tuple[str, Correction]]:
        """List a team's corrections, oldest first, each with the name of its meeting."""
        rows = self._db.query("SELECT meeting, record FROM corrections WHERE team = ? ORDER BY rowid", team)
        return [(meeting, self._db.parse(Correction, record)) for meeting, record in rows]

    def save(self, team: str, meeting: str, correction: Correction, actor: str) -> None:
        """Store a correction in place of any earlier one of the same item."""
        with self._db.transaction():
            self.remove(team, meeting, correction)
            values = (team, meeting, correction.speaker or "", correction.model_dump_json(), now(), actor)
            self._db.query("INSERT INTO corrections VALUES (?, ?, ?, ?, ?, ?)", *values)

    def remove(self, team: str, meeting: str, correction: Correction) -> None:
        rows = self._db.query("SELECT rowid, record FROM corrections WHERE team = ? AND meeting = ?", team, meeting)
        for rowid, record in rows:
            if self._db.parse(Correction, record).item == correction.item:
                self._db.query("DELETE FROM corrections WHERE rowid = ?", rowid)
