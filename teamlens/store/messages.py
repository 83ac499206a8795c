"""Stored feedback. Every change of state passes through here, with the rules on approval."""

import secrets
from typing import Any, NamedTuple

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Feedback, Status
from teamlens.course.text import natural_key, printable
from teamlens.store.database import Database, now
from teamlens.store.experiment import Experiment

SYSTEM = "teamlens"
"""The log's name for a change that no person made."""

MAX_CHARACTERS = 20_000
"""A message goes into one cell of a mail merge or a worksheet, and a spreadsheet's cell holds 32,767."""

_OPEN = (Status.DRAFT, Status.APPROVED, Status.REJECTED)
_UNDOABLE = ("edit", "redraft", "approve", "reject")
_REDRAFTED = (
    "text", "drafted_text", "evidence", "claims", "drafted_by", "focus", "concern", "step", "progress", "note", "chosen"
)  # fmt: skip


class LogEntry(NamedTuple):
    at: str
    actor: str
    action: str


class StoredMessages:
    """The messages. A person's action takes one as they saw it, and is refused if it has changed since."""

    def __init__(self, database: Database) -> None:
        self._db = database
        self.worded: dict[str, str] = {}
        """The text that each message was last given through this connection, by its id."""

    def all(self, team: str | None = None, *, nudges: bool = False) -> list[Feedback]:
        """List the messages by team, then addressee, then oldest first. `nudges` adds those too."""
        where, values = ("", []) if team is None else ("WHERE team = ?", [team])
        stored = self._db.records(Feedback, f"SELECT record FROM feedback {where} ORDER BY rowid", *values)
        found = [item for item in stored if nudges or not item.nudge]
        return sorted(found, key=lambda item: (natural_key(item.team), item.team, natural_key(item.addressee)))

    def in_state(self, *states: Status) -> list[Feedback]:
        """List the messages in these states, oldest first, without reading the others."""
        where = f"json_extract(record, '$.status') IN ({', '.join('?' * len(states))})"
        return self._db.records(Feedback, f"SELECT record FROM feedback WHERE {where} ORDER BY rowid", *states)

    def teams(self) -> set[str]:
        return set(self._db.column("SELECT DISTINCT team FROM feedback"))

    def get(self, id: str) -> Feedback:
        if item := self._db.record(Feedback, "SELECT record FROM feedback WHERE id = ?", id):
            return item
        raise TeamLensError(f"There is no draft with the id {id!r}. `teamlens drafts COURSE` lists them.")

    def add(self, draft: Feedback) -> Feedback:
        # The letter keeps spreadsheets and shells from reading an id as a number.
        stored = draft.model_copy(update={"id": "f" + secrets.token_hex(5)})
        self._db.query("INSERT INTO feedback VALUES (?, ?, ?)", stored.id, stored.team, stored.model_dump_json())
        return stored

    def require_current(self, seen: Feedback) -> None:
        if self.get(seen.id).revision != seen.revision:
            raise TeamLensError(f"Draft {seen.id} was changed elsewhere in the meantime. Look at it again first.")

    def change(self, seen: Feedback, actor: str, action: str, **values: Any) -> Feedback:
        """Apply and log one change. An approval that no longer fits the text and recipients is withdrawn."""
        with self._db.transaction():
            self.require_current(seen)
            changed = seen.model_copy(update={**values, "revision": seen.revision + 1})
            if changed.status == Status.APPROVED and changed.approval != changed.seal():
                changed.status = Status.DRAFT
            if changed.status in (Status.DRAFT, Status.REJECTED):
                changed.approval = ""
            self._db.query("UPDATE feedback SET record = ? WHERE id = ?", changed.model_dump_json(), seen.id)
            self._db.insert(
                "log", feedback=seen.id, at=now(), actor=actor, action=action, before=seen.model_dump_json()
            )
        if "text" in values:
            self.worded[seen.id] = changed.text
        return changed

    def edit(self, seen: Feedback, text: str, actor: str) -> Feedback:
        """Save new wording. If a run superseded the draft while it was being edited, the edit brings it back."""
        text = checked_text(text)
        with self._db.transaction():
            current = self.get(seen.id)
            if current.text == seen.text:
                seen = current
            if text == seen.text:
                return seen
            _require(seen, "edited", *_OPEN, Status.SUPERSEDED)
            if seen.status == Status.SUPERSEDED:
                self._displace_successors(seen)
            return self.change(seen, actor, "edit", text=text, status=Status.DRAFT)

    def _displace_successors(self, revived: Feedback) -> None:
        for other in self.all(revived.team):
            if other.handwritten or (other.period, other.addressee) != (revived.period, revived.addressee):
                continue
            if other.untouched:
                self.change(other, SYSTEM, "supersede", status=Status.SUPERSEDED)
            elif other.status != Status.SUPERSEDED:
                raise TeamLensError(f"Draft {revived.id} was replaced by {other.id}. Edit that one instead.")

    def redraft(self, seen: Feedback, draft: Feedback, actor: str) -> Feedback:
        """Put a new draft's wording in the place of the old, which undo brings back."""
        _require(seen, "redrafted", *_OPEN)
        values = {key: getattr(draft, key) for key in _REDRAFTED} | {"chosen": True}
        return self.change(seen, actor, "redraft", status=Status.DRAFT, **values)

    def approve(self, seen: Feedback, actor: str) -> Feedback:
        """Approve a message. For a failed or unknown one, that asks for another attempt."""
        _require(seen, "approved", *_OPEN, Status.FAILED, Status.UNKNOWN)
        if seen.expired:
            raise TeamLensError(f"Nudge {seen.id} has expired: the meeting has moved on.")
        if reason := Experiment(self._db).withholds(seen.team, seen.level):
            raise TeamLensError(f"Draft {seen.id} cannot be approved. {reason}")
        if not seen.recipients:
            raise TeamLensError(f"Draft {seen.id} has nobody to go to. Say who its speakers are, and run again.")
        if seen.status == Status.APPROVED:
            return seen
        return self.change(seen, actor, "approve", status=Status.APPROVED, approval=seen.seal(), chosen=True)

    def reject(self, seen: Feedback, actor: str) -> Feedback:
        _require(seen, "rejected", *_OPEN, Status.FAILED, Status.UNKNOWN)
        return seen if seen.status == Status.REJECTED else self.change(seen, actor, "reject", status=Status.REJECTED)

    def undo(self, seen: Feedback, actor: str) -> Feedback:
        """Take back the last edit, redraft, approval or rejection, unless a run or a send has acted since."""
        _require(seen, "undone", *_OPEN)
        with self._db.transaction():
            rows = self._db.query(
                "SELECT id, action, before FROM log WHERE feedback = ? AND NOT undone AND action != 'undo' "
                "ORDER BY id DESC LIMIT 1",
                seen.id,
            )
            if not rows or rows[0][1] not in _UNDOABLE:
                raise TeamLensError("There is nothing to undo on this draft.")
            entry, _, record = rows[0]
            before = self._db.parse(Feedback, record)
            self._db.query("UPDATE log SET undone = 1 WHERE id = ?", entry)
            status = Status.DRAFT if before.status == Status.SUPERSEDED else before.status
            values = {key: getattr(before, key) for key in (*_REDRAFTED, "approval")}
            return self.change(seen, actor, "undo", status=status, **values)

    def log(self, id: str) -> list[LogEntry]:
        rows = self._db.query("SELECT at, actor, action FROM log WHERE feedback = ? ORDER BY id", id)
        return [LogEntry(*row) for row in rows]

    def versions(self, id: str) -> list[Feedback]:
        """List the message as it stood before each change, oldest first."""
        return self._db.records(Feedback, "SELECT before FROM log WHERE feedback = ? AND before != '' ORDER BY id", id)

    def forget_versions(self, id: str) -> None:
        """Erase the earlier wordings that the log keeps for undo. Who did what, and when, stays."""
        self._db.query("UPDATE log SET before = '', undone = 1 WHERE feedback = ?", id)


def checked_text(text: str) -> str:
    """Return a person's wording as it is stored, or refuse one that cannot be sent."""
    text = printable(text).strip()
    if not text:
        raise TeamLensError("A message cannot be empty. Reject the draft to send nothing.")
    if len(text) > MAX_CHARACTERS:
        raise TeamLensError(f"The message is longer than the limit of {MAX_CHARACTERS:,} characters. Shorten it.")
    return text


def _require(feedback: Feedback, verb: str, *allowed: Status) -> None:
    if feedback.status not in allowed:
        raise TeamLensError(f"Draft {feedback.id} is {feedback.status}, so it cannot be {verb}.")
