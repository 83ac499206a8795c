"""What the instructor writes herself: notes, and messages that rest on no meeting but are approved like any draft."""

import datetime
from collections.abc import Iterable

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import BY_HAND, Feedback, Recipient
from teamlens.course.intake import Intake
from teamlens.course.roster import Student
from teamlens.course.utterances import Role
from teamlens.course.weeks import week_key
from teamlens.store import Store
from teamlens.store.messages import checked_text
from teamlens.store.notes import Note


def reachable(people: Iterable[Student]) -> list[Recipient]:
    """Make recipients of those who have neither opted out nor left."""
    return [Recipient(name=p.name, email=p.email, id=p.id, uid=p.uid) for p in people if not (p.opted_out or p.left)]


def roster_recipients(intake: Intake, team: str, addressee: str) -> list[Recipient]:
    """Return the named student, or else the team's students, as the roster now has them, heard or not."""
    members = [person for person in intake.people if person.team == team and person.role == Role.STUDENT]
    people = filter(None, [intake.student(team, addressee)]) if addressee else members
    return reachable(sorted(people, key=lambda person: person.name))


def write_message(store: Store, team: str, addressee: str, text: str, actor: str) -> Feedback:
    """Queue a new message to a student or, with no addressee, to the team. It waits for approval."""
    if not (recipients := roster_recipients(store.meetings.intake(), team, addressee)):
        raise TeamLensError(f"There is nobody to write to: {addressee or team} is not in the course, or has opted out.")
    text = checked_text(text)
    message = Feedback(
        team=team,
        period=week_key(datetime.date.today()),
        meetings=[],
        level="individual" if addressee else "team",
        recipients=recipients,
        addressee=addressee,
        text=text,
        drafted_text=text,
        drafted_by=BY_HAND,
        chosen=True,
    )
    with store.database.transaction():
        return store.feedback.change(store.feedback.add(message), actor, "write")


def keep_note(store: Store, team: str, student: str, text: str, actor: str) -> Note:
    """Store a private note. One on an unknown name is refused, as no screen would show it and no erasure find it."""
    intake = store.meetings.intake()
    teams = {"", *(person.team for person in intake.people), *(meeting.team for meeting in intake.meetings)}
    if team not in teams or not (intake.student(team, student) if student else team):
        raise TeamLensError(f"There is no {student or team!r} in the course to keep a note on. Give the full name.")
    return store.notes.add(team, student, text, actor)
