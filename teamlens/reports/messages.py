"""What was written to a team or a student, and when and how it went."""

from datetime import datetime

from teamlens.course.feedback import BY_HAND, RULES, Feedback, Status
from teamlens.reports.points import Place, Point
from teamlens.store import Store
from teamlens.store.notes import Note

_STATES = {
    Status.DRAFT: "waits for review",
    Status.APPROVED: "approved, not yet sent",
    Status.REJECTED: "rejected",
    Status.SUPERSEDED: "replaced",
    Status.SENDING: "being sent",
    Status.SENT: "sent to the others",
    Status.FAILED: "failed",
    Status.UNKNOWN: "may have gone",
}
_OUTCOMES = {"sent": "sent", "failed": "failed", "unknown": "may have gone", "sending": "being sent"}


def day_of(timestamp: str) -> str:
    """Word a stored time as the local day, such as "21 Sep"."""
    moment = datetime.fromisoformat(timestamp).astimezone()
    return f"{moment.day} {moment:%b}"


def authorship(item: Feedback) -> str:
    named = {RULES: "drafted by rules, no LLM", BY_HAND: "written by hand"}
    return named.get(item.drafted_by, f"drafted by {item.drafted_by}")


def fate(store: Store, item: Feedback, recipient: str = "") -> str:
    """Say what became of a message, for one recipient or for all: "sent on 21 Sep by email"."""
    attempts = store.deliveries.latest(item.id).values() if item.attempted else ()
    went: dict[str, list[str]] = {}
    for attempt in attempts:
        if attempt.outcome in _OUTCOMES and recipient in ("", attempt.recipient):
            words = f"{_OUTCOMES[attempt.outcome]} on {day_of(attempt.at)} by {attempt.route}"
            went.setdefault(words, []).append(attempt.recipient)
    if len(went) == 1 and (recipient or item.status == Status.SENT):
        return next(iter(went))
    return "; ".join(f"{words} to {', '.join(names)}" for words, names in went.items()) or _STATES[item.status]


def has_arrived(store: Store, item: Feedback, recipient: str = "") -> bool:
    attempts = store.deliveries.all(item.id) if item.attempted else ()
    return any(attempt.outcome == "sent" and recipient in ("", attempt.recipient) for attempt in attempts)


def message_point(store: Store, item: Feedback, week: str, recipient: str = "") -> Point:
    quoted = [*(quote for claim in item.claims for quote in claim.lines), *item.quotes]
    places = tuple(sorted({Place(quote.meeting, quote.line) for quote in quoted}))
    title = f"To {item.addressee or item.team}, {week}, {fate(store, item, recipient)}"
    return Point("message", item.team, item.meeting, title, item.text, places, student=item.addressee, source=item)


def note_point(note: Note) -> Point:
    about = f", on {note.student}" if note.student else ""
    title = f"{note.actor}, {day_of(note.at)}{about}"
    return Point("note", note.team, "", title, note.text, student=note.student, source=note)
