"""What became of each message, for each recipient. An attempt is on record before anything is handed over."""

from contextlib import suppress
from typing import Literal, NamedTuple

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Feedback, Status
from teamlens.store.database import Busy, Database, now
from teamlens.store.messages import SYSTEM, StoredMessages

Result = Literal["sending", "sent", "failed", "unknown", "waiting"]
"""`waiting`: it certainly did not go, and the next send tries again."""

INTERRUPTED = "The send was interrupted, so it may or may not have gone."


class Delivery(NamedTuple):
    feedback: str
    recipient: str
    address: str
    route: str
    at: str
    actor: str
    outcome: Result
    detail: str


class Deliveries:
    def __init__(self, database: Database, messages: StoredMessages) -> None:
        self._db, self._messages = database, messages

    def all(self, feedback: str | None = None) -> list[Delivery]:
        """List the attempts at one message or at all, oldest first."""
        where, values = ("", []) if feedback is None else ("WHERE feedback = ?", [feedback])
        rows = self._db.query(f"SELECT {', '.join(Delivery._fields)} FROM deliveries {where} ORDER BY id", *values)
        return [Delivery(*row) for row in rows]

    def latest(self, feedback: str) -> dict[str, Delivery]:
        """Find the last attempt for each recipient's name."""
        return {delivery.recipient: delivery for delivery in self.all(feedback)}

    def _add(self, delivery: Delivery) -> int:
        return self._db.insert("deliveries", **delivery._asdict())

    def begin(self, seen: Feedback, recipient: str, address: str, route: str, actor: str) -> int | None:
        """Record an attempt, under the `send` lock. None if the message is no longer approved as it was seen."""
        with self._db.transaction():
            try:
                item = self._messages.get(seen.id)
            except TeamLensError:
                return None
            if item.status not in (Status.APPROVED, Status.SENDING) or not item.approval == item.seal() == seen.seal():
                return None
            if (last := self.latest(item.id).get(recipient)) and last.outcome in ("sent", "sending"):
                return None
            if item.status == Status.APPROVED:
                self._messages.change(item, actor, f"send by {route}", status=Status.SENDING, attempted=True)
            return self._add(Delivery(item.id, recipient, address, route, now(), actor, "sending", ""))

    def finish(self, attempt: int, outcome: Result, detail: str) -> None:
        self._db.query("UPDATE deliveries SET outcome = ?, detail = ? WHERE id = ?", outcome, detail, attempt)

    def settle(self) -> None:
        """Give whatever is `sending` the state that its attempts have earned. The `send` lock must be held."""
        with self._db.transaction():
            for item in self._messages.in_state(Status.SENDING):
                self._db.query(
                    "UPDATE deliveries SET outcome = 'unknown', detail = ? WHERE feedback = ? AND outcome = 'sending'",
                    *(INTERRUPTED, item.id),
                )
                self.conclude(item)

    def conclude(self, item: Feedback, actor: str = SYSTEM) -> Feedback:
        """Set a message's state from its attempts: sent once all have it, and still approved while some only wait."""
        latest = self.latest(item.id)
        outcomes = {name: latest[name].outcome if name in latest else "waiting" for name in item.to}
        for outcome, status, note in (
            ("unknown", Status.UNKNOWN, "It may or may not have reached {}. Approve it again only if it did not."),
            ("failed", Status.FAILED, "It did not reach {}. Approve it again for another attempt."),
            ("waiting", Status.APPROVED, "It has yet to go to {}."),
        ):
            if names := [name for name in outcomes if outcomes[name] == outcome]:
                return self._messages.change(item, actor, outcome, status=status, note=note.format(", ".join(names)))
        return self._messages.change(item, actor, "sent", status=Status.SENT, note="")

    def recover(self) -> None:
        """Settle what a dead process left `sending`. A live one holds the lock, and is left alone."""
        if self._messages.in_state(Status.SENDING):
            with suppress(Busy), self._db.exclusively("send", wait=0):
                self.settle()

    def confirm(self, id: str, names: list[str], actor: str) -> Feedback:
        """Record that a message of unknown outcome did arrive: for the named recipients, or for all in doubt."""
        with self._db.transaction():
            item = self._messages.get(id)
            doubts = {name: last for name, last in self.latest(id).items() if last.outcome == "unknown"}
            if item.status != Status.UNKNOWN:
                raise TeamLensError(f"Message {id} is {item.status}. Only an unknown outcome can be marked as arrived.")
            if strangers := [name for name in names if name not in doubts]:
                raise TeamLensError(f"Delivery to {strangers[0]} is not in doubt. Name one of: {', '.join(doubts)}.")
            for name in names or doubts:
                self._add(doubts[name]._replace(at=now(), actor=actor, outcome="sent", detail="Confirmed by hand."))
            return self.conclude(item, actor)
