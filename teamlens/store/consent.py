"""Erase the words of students who have opted out."""

from collections import defaultdict
from functools import partial

from teamlens.course.intake import Intake
from teamlens.course.quote import Quote
from teamlens.store import Store
from teamlens.store.erasure import erase_from
from teamlens.store.recordings import RecordingCache


def erase_opted_out(store: Store, intake: Intake) -> None:
    """Their meetings leave the store, to be scored again without them.

    So do the team's prompts, their quotes, the reports, and the outbox's copies of messages to them or quoting them.
    So does all that was made of a recording which may hold them.
    """
    RecordingCache(store.folder).keep_only(intake)
    out = [person for person in intake.people if person.opted_out]
    if not (names := {label for person in out for label in (person.name, *person.aliases)}):
        return
    known = {person.name for person in store.meetings.intake().people if person.opted_out}
    newcomers = {person.name for person in out} - known
    withheld = {(meeting.team, meeting.name): meeting.withheld for meeting in intake.meetings}
    barred = {report.path for report in intake.files if report.withheld}
    erased, messages = False, set()
    mixed: dict[str, set[str]] = defaultdict(set)
    with store.database.transaction():
        for analysis in store.meetings.analyses():
            meeting = analysis.meeting
            newly = withheld.get((meeting.team, meeting.name), 0) > meeting.withheld
            if barred.intersection(meeting.files) and (meeting.by_voice or meeting.signals):
                mixed[meeting.team] |= {meeting.name} if meeting.by_voice else set()
                newly = True
            if newly or any(person.speaker in names for person in analysis.participants):
                store.meetings.remove(meeting.team, meeting.name)
                store.calls.remove(meeting.team)
                erased = True
        for item in store.feedback.all(nudges=True):
            changed = erase_from(store, item, partial(_is_theirs, names, mixed[item.team]))
            erased |= changed
            if changed or newcomers & set(item.to):
                messages.add(item.id)
        if erased or newcomers:
            store.generated.withdraw(messages)
    if erased:
        store.database.shred()


def _is_theirs(names: set[str], mixed: set[str], quote: Quote) -> bool:
    """In a meeting whose speakers were told apart by their voices, any line may be."""
    return quote.speaker in names or quote.meeting in mixed
