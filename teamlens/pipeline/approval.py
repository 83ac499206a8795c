"""Approve drafts by their ids alone, where nothing shows which wording the approver has read."""

from collections.abc import Iterable

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Feedback, Status, digest
from teamlens.store import Store
from teamlens.store.messages import SYSTEM

_DONE = {"edit": "edited", "redraft": "redrafted", "reject": "rejected", "undo": "changed"}


def version(item: Feedback) -> str:
    """Hash what a reader sees of a message."""
    return digest(item.id, item.text, item.status)[:16]


def note_shown(store: Store, items: Iterable[Feedback], login: str) -> None:
    """Record that this user was shown these messages in full."""
    with store.database.transaction():
        for item in items:
            store.database.query("REPLACE INTO shown VALUES (?, ?, ?)", item.id, login, version(item))


def approve(store: Store, ids: Iterable[str], actor: str, login: str, seen: set[str]) -> list[Feedback]:
    """Approve all or none. One that a colleague changed last is refused, unless it was `seen` or shown since."""
    with store.database.transaction():
        seen = seen | {mark for (mark,) in store.database.query("SELECT version FROM shown WHERE login = ?", login)}
        approved = []
        for item in map(store.feedback.get, dict.fromkeys(ids)):
            last = next((entry for entry in reversed(store.feedback.log(item.id)) if entry.actor != SYSTEM), None)
            by_colleague = last and last.actor != actor and last.action in _DONE
            read = version(item) in seen or (
                item.status == Status.DRAFT and store.feedback.worded.get(item.id) == item.text
            )
            if last and by_colleague and item.status in (Status.DRAFT, Status.REJECTED) and not read:
                raise TeamLensError(
                    f"Draft {item.id} was {_DONE[last.action]} by {last.actor}. Nothing was approved. "
                    "Read it in the review or with `teamlens drafts COURSE --full`, then approve it if you agree."
                )
            approved.append(store.feedback.approve(item, actor))
        return approved
