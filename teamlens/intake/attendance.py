"""Who was in a team when it met, and who of them was not heard."""

from collections import defaultdict
from collections.abc import Iterable

from teamlens.course.intake import Meeting
from teamlens.course.registry import KnownMeeting
from teamlens.course.roster import Student
from teamlens.course.text import natural_key
from teamlens.course.utterances import Role
from teamlens.intake.known_teams import KnownTeams
from teamlens.intake.meetings import MeetingFiles


class Membership:
    """The teams as earlier readings had them. A roster says who is in a team now, but not since when."""

    def __init__(self, meetings: list[KnownMeeting], teams: KnownTeams) -> None:
        self._teams = teams
        self._last: dict[str, set[str]] = defaultdict(set)
        for uid, recent in teams.recent.items():
            for team in recent:
                self._last[teams.now(team)].add(uid)
        self._meetings: dict[str, list[KnownMeeting]] = defaultdict(list)
        for known in sorted(meetings, key=lambda known: natural_key(known.meeting.week)):
            if known.expected and known.meeting.week:
                self._meetings[teams.now(known.meeting.team)].append(known)

    def settled(self, sources: MeetingFiles) -> KnownMeeting | None:
        """Return the meeting as an earlier reading had it, if that knew the members of this team."""
        earlier = sources.earlier
        same_team = earlier and earlier.expected and self._teams.now(earlier.meeting.team) == sources.team
        return earlier if same_team else None

    def _next_known(self, sources: MeetingFiles) -> KnownMeeting | None:
        """Find the first meeting that was read in time after a transcript that comes late."""
        later = (k for k in self._meetings[sources.team] if natural_key(k.meeting.week) > natural_key(sources.week))
        return next(later, None) if sources.week else None

    def possible(self, sources: MeetingFiles) -> set[str]:
        """List the ids of those who may have been in the team then, besides its present members."""
        if earlier := self.settled(sources):
            return set(earlier.members)
        later = self._next_known(sources)
        return self._last[sources.team].union(later.members if later else ())

    def record(self, known: KnownMeeting, sources: MeetingFiles, members: list[Student]) -> None:
        """Fix who was in the team, unless that was done before. `members` are the team's people now."""
        if earlier := self.settled(sources):
            known.expected, known.members = earlier.expected, earlier.members
            return
        later = self._next_known(sources)
        listed = (p.uid for p in members if p.listed and not p.left and p.team == sources.team)
        known.expected = [uid for uid in listed if not later or uid in later.expected]
        known.members = sorted(self.possible(sources) | {person.uid for person in members})


def mark_absent(found: list[KnownMeeting], heard: dict[str, set[str]], people: Iterable[Student]) -> None:
    """List each meeting's members who have no line. `heard` has, by a meeting's id, who has one or may have."""
    students = {p.uid: p for p in people if p.role == Role.STUDENT and not p.opted_out and not p.left}
    visits: dict[str, list[Meeting]] = defaultdict(list)
    for known in found:
        for name in heard[known.meeting.uid]:
            visits[name].append(known.meeting)
    for known in found:
        meeting, members = known.meeting, [students[uid] for uid in known.expected if uid in students]
        if heard[meeting.uid].isdisjoint(person.name for person in members):
            continue  # it names no speaker
        meeting.absent = [
            person.name
            for person in members
            if person.name not in heard[meeting.uid] and _was_due(person, meeting, visits[person.name])
        ]


def _was_due(person: Student, meeting: Meeting, visits: list[Meeting]) -> bool:
    """Say whether a student was due at a meeting: not before they joined, nor in a team that listed them by mistake."""
    here = [visit for visit in visits if visit.team == meeting.team]
    elsewhere = [visit for visit in visits if visit.team != meeting.team]
    if any(_not_after(visit, meeting) for visit in here):
        return person.team == meeting.team or not any(_by_week_of(visit, meeting) for visit in elsewhere)
    still_elsewhere = any(_by_week_of(meeting, visit) for visit in elsewhere)
    return not still_elsewhere and (person.team == meeting.team or bool(here))


def _by_week_of(one: Meeting, other: Meeting) -> bool:
    """Say whether a meeting was held before the other, or in the same week."""
    return _not_after(one, other) or bool(one.week and one.week == other.week)


def _not_after(one: Meeting, other: Meeting) -> bool:
    if one.date and other.date:
        return one.date <= other.date
    if one.week and other.week and one.week != other.week:
        return natural_key(one.week) <= natural_key(other.week)
    return natural_key(one.name) <= natural_key(other.name)
