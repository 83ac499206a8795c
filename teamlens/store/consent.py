"""Erase the words of students who have opted out."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial

from teamlens.course.intake import Intake
from teamlens.course.quote import Quote
from teamlens.store import Store
from teamlens.store.erasure import erase_from


@dataclass
class Withdrawal:
    """What was taken back."""

    erased: bool = False
    """Whether words left the store, which must then be shredded."""
    quoting: list[str] = field(default_factory=list)
    """The messages, each by id and addressee, that held their words and had copies in the outbox."""
    outbox_files: int = 0
    """How many were deleted or lost rows."""
    reports: int = 0


def erase_opted_out(store: Store, earlier: Intake, intake: Intake) -> Withdrawal:
    """Take their meetings out of the store, to be scored again without them.

    The team's prompts go too, as do their quotes and the reports. Of the outbox, only the messages that hold their
    words go, and their own copies of the others.
    """
    out, done = [person for person in intake.people if person.opted_out], Withdrawal()
    if not (names := {label for person in out for label in (person.name, *person.aliases)}):
        return done
    known = {person.uid or person.name for person in earlier.people if person.opted_out}
    newcomers = {person.name: person for person in out if known.isdisjoint((person.uid, person.name))}
    with store.database.transaction():
        mixed = _remove_meetings(store, intake, names, done)
        for item in store.feedback.all(nudges=True):
            done.erased |= erase_from(store, item, partial(_is_theirs, names, mixed[item.team]))
            if not item.attempted:
                continue
            if store.feedback.get(item.id).text != item.text and (files := store.generated.withdraw({item.id})):
                done.quoting.append(f"{item.id} (to {item.addressee or item.team})")
                done.outbox_files += files
            for name in newcomers.keys() & item.to:
                addresses = {one.address for one in store.deliveries.all(item.id) if one.recipient == name}
                done.outbox_files += store.generated.withdraw_copy(item.id, [name, *newcomers[name].aliases], addresses)
        if done.erased or newcomers:
            done.reports = store.generated.withdraw_reports()
    return done


def _remove_meetings(store: Store, intake: Intake, names: set[str], done: Withdrawal) -> dict[str, set[str]]:
    """Return, by team, those of the removed meetings whose speakers were told apart by their voices."""
    now = {(meeting.team, meeting.name): meeting.withheld for meeting in intake.meetings}
    barred = {report.path for report in intake.files if report.withheld}
    mixed: dict[str, set[str]] = defaultdict(set)
    for analysis in store.meetings:
        meeting = analysis.meeting
        newly = now.get((meeting.team, meeting.name), 0) > meeting.withheld
        if barred.intersection(meeting.files) and (meeting.by_voice or meeting.signals):
            newly = True
            if meeting.by_voice:
                mixed[meeting.team].add(meeting.name)
        if newly or any(person.speaker in names for person in analysis.participants):
            store.meetings.remove(meeting.team, meeting.name)
            store.calls.remove(meeting.team)
            done.erased = True
    return mixed


def _is_theirs(names: set[str], mixed: set[str], quote: Quote) -> bool:
    """Say whether a quote may be theirs. Where speakers were told apart by their voices, any may be."""
    return quote.speaker in names or quote.meeting in mixed
