"""The log of a course: who did what to each message, and what became of it for each recipient."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

from teamlens.store import Store
from teamlens.store.deliveries import Result
from teamlens.store.messages import SYSTEM


class Event(NamedTuple):
    id: str
    team: str
    period: str
    at: str
    actor: str
    action: str
    """What was done to the message or, with a `route`, the outcome for one recipient."""
    recipient: str = ""
    address: str = ""
    route: str = ""
    detail: str = ""
    text: str = ""
    """Of an approval: the wording that was approved, unless it has been erased."""


def history(store: Store, ids: Sequence[str] = ()) -> list[Event]:
    """List the events by message, then oldest first.

    Unless they are named, messages that only runs have touched are left out.
    """
    events = []
    for item in [store.feedback.get(id) for id in ids] or store.feedback.all(nudges=True):
        entries = store.feedback.log(item.id)
        if not ids and all(entry.actor == SYSTEM for entry in entries):
            continue
        about = (item.id, item.team, item.period)
        # Erasing takes the oldest wordings, so those that are left belong to the last entries.
        wordings = [version.text for version in store.feedback.versions(item.id)]
        wordings[:0] = [""] * (len(entries) - len(wordings))
        own = [
            Event(*about, *entry, text=text if entry.action == "approve" else "")
            for entry, text in zip(entries, wordings, strict=True)
            if entry.action not in get_args(Result) and not entry.action.startswith("send")
        ]
        own += [
            Event(*about, sent.at, sent.actor, sent.outcome, sent.recipient, sent.address, sent.route, sent.detail)
            for sent in store.deliveries.all(item.id)
        ]
        events += sorted(own, key=lambda event: event.at)
    return events
