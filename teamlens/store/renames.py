"""Carry every stored row through a new name of its team, meeting or student.

Tables are keyed by name. Any table with a `team` column is followed, by the names of its columns and of the keys in
its JSON records, so a new table needs nothing here if it uses those names.
"""

import json
from dataclasses import dataclass
from typing import Any

from teamlens.course.feedback import Feedback, Status
from teamlens.course.names import name_words
from teamlens.course.registry import Renames
from teamlens.store import Store
from teamlens.store.messages import SYSTEM

PERSON_KEYS = ("speaker", "student", "owner", "addressee")
_RECORDS = ("record", "glance", "analysis", "judgment")
_KEYED_BY_PERSON = ("attendance", "answers")


@dataclass(frozen=True)
class _Renamer:
    """Renames what one row holds. `team` is the row's as stored, and `new_team` the one that it goes to."""

    renames: Renames
    team: str
    new_team: str

    def field(self, key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [self.field(key, one) for one in value]
        if isinstance(value, dict):
            return self._record(key, value)
        if not isinstance(value, str):
            return value
        if key == "team":
            return self.new_team
        if key in ("meeting", "meetings", "period"):
            return self.renames.meeting(self.team, value)[1]
        return self.renames.student(self.team, value) if key in (*PERSON_KEYS, "absent") else value

    def _record(self, key: str, record: dict[str, Any]) -> dict[str, Any]:
        if key in _KEYED_BY_PERSON:
            return {self.field("speaker", name): self.field("", value) for name, value in record.items()}
        name = {"meeting": "meeting", "recipients": "speaker"}.get(key, "name")
        return {inner: self.field(name if inner == "name" else inner, value) for inner, value in record.items()}

    def cell(self, table: str, column: str, value: Any) -> Any:
        if (table, column) == ("meetings", "lines"):
            lines = json.loads(value)
            lines["data"] = [list(map(self.field, lines["columns"], row)) for row in lines["data"]]
            return _json(lines)
        if column in _RECORDS and value:
            return _json(self.field("", json.loads(value)))
        return self.field(column, value)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def carry(store: Store, renames: Renames) -> None:
    """Rename all at once, so that two may swap their names."""
    if not renames:
        return
    with store.database.transaction():
        _carry_messages(store, renames)
        for table, columns in store.database.team_tables().items():
            if table != "feedback":
                _carry_table(store, renames, table, columns)
        if record := store.experiment.assignment():
            drawn = {new: record.drawn_as(old) for old, new in renames.teams.items() if record.arm(old)}
            store.experiment.save(record.model_copy(update={"renamed": record.renamed | drawn}))


def _carry_table(store: Store, renames: Renames, table: str, columns: list[str]) -> None:
    query, changed = store.database.query, {}
    teams = {*renames.teams, *(team for team, _ in renames.meetings)}
    names = [_json(name)[1:-1] for _, name in renames.students] + [name for _, name in renames.students]
    for rowid, team in query(f"SELECT rowid, team FROM {table}"):
        if team not in teams and not names:
            continue
        row = dict(zip(columns, query(f"SELECT * FROM {table} WHERE rowid = ?", rowid)[0], strict=True))
        if team in teams or any(name in cell for cell in row.values() if isinstance(cell, str) for name in names):
            renamer = _Renamer(renames, team, renames.meeting(team, row.get("meeting", ""))[0])
            changed[rowid] = [renamer.cell(table, column, value) for column, value in row.items()]
    for rowid in changed:
        query(f"UPDATE {table} SET team = ? WHERE rowid = ?", f"\n{rowid}", rowid)  # out of each other's way
    assignments = ", ".join(f"{column} = ?" for column in columns)
    for rowid, values in changed.items():
        query(f"UPDATE OR REPLACE {table} SET {assignments} WHERE rowid = ?", *values, rowid)


def _carry_messages(store: Store, renames: Renames) -> None:
    query = store.database.query
    for old in store.feedback.all(nudges=True):
        renamer = _Renamer(renames, old.team, renames.meeting(old.team, old.meeting)[0])
        new = Feedback.model_validate(renamer.field("", old.model_dump(mode="json")))
        for rowid, name in query("SELECT id, recipient FROM deliveries WHERE feedback = ?", old.id):
            if renamer.field("speaker", name) != name:
                query("UPDATE deliveries SET recipient = ? WHERE id = ?", renamer.field("speaker", name), rowid)
        if new == old:
            continue
        new.revision += 1
        if old.approval == old.seal():
            new.approval = new.seal()  # they are the same people at the same addresses
        query("UPDATE feedback SET team = ?, record = ? WHERE id = ?", new.team, new.model_dump_json(), old.id)
        for rowid, before in query("SELECT id, before FROM log WHERE feedback = ? AND before != ''", old.id):
            query("UPDATE log SET before = ? WHERE id = ?", renamer.cell("log", "record", before), rowid)
        if new.status == Status.APPROVED and _uses_an_old_name(old, new):
            note = "Its text has a name that has changed. Check it, then approve it."
            store.feedback.change(new, SYSTEM, "flag", status=Status.DRAFT, note=note)


def _uses_an_old_name(old: Feedback, new: Feedback) -> bool:
    dropped = {word for name in old.to for word in name_words(name)} - {w for name in new.to for w in name_words(name)}
    said = {word for token in old.text.split() for word in name_words(token)}
    return bool(dropped & said) or (old.team != new.team and old.team in old.text)
