"""One record for each student across the term, through any change of team."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from teamlens.course.findings import CONCERNS, SENSITIVE
from teamlens.course.records import MeetingHeadline
from teamlens.course.roster import Student
from teamlens.course.text import count, natural_key
from teamlens.course.utterances import Role
from teamlens.reports.overview import Overview, Period, Reason

NEVER_HEARD = "never_heard"
_FIRST = ("absent", "missed_tasks", *(kind for kind in CONCERNS if kind in SENSITIVE), NEVER_HEARD)
_ORDER = list(dict.fromkeys([*_FIRST, *CONCERNS]))
"""Who is missing or not delivering comes first, as the flags on the class screen already lead to the others."""


class Attended(NamedTuple):
    """A meeting that a student was at, or might have been."""

    period: Period
    headline: MeetingHeadline
    presence: str
    """`present`, `absent`, or `unknown` where a label that is not settled may be theirs."""


@dataclass
class StudentOverview:
    person: Student
    on_roster: bool = True
    meetings: list[Attended] = field(default_factory=list)
    """Oldest first, whichever team they were in."""
    reasons: list[Reason] = field(default_factory=list)
    """The concerns that name them in their team's newest period, the most pressing first."""

    @property
    def name(self) -> str:
        return self.person.name

    @property
    def team(self) -> str:
        return self.person.team or ""

    @property
    def teams(self) -> list[str]:
        """Every team that they have been in, the present one last."""
        earlier = dict.fromkeys(one.headline.meeting.team for one in self.meetings)
        return [team for team in (*(team for team in earlier if team != self.team), self.team) if team]

    @property
    def presence(self) -> Counter[str]:
        return Counter(one.presence for one in self.meetings)

    @property
    def tasks(self) -> Counter[str]:
        """How many of their tasks are in each state."""
        return Counter(task.status for one in self.meetings for task in one.headline.tasks if task.owner == self.name)

    @property
    def attendance(self) -> str:
        if self.person.opted_out:
            return "opted out"
        if not self.meetings:
            return "no meeting yet"
        presence = self.presence
        heard = f"heard in {presence['present']} of {count(len(self.meetings), 'meeting')}"
        heard += f", {presence['unknown']} not known" if presence["unknown"] else ""
        return heard if self.on_roster else f"{heard}, then left the roster"

    @property
    def task_record(self) -> str:
        tasks = self.tasks
        told = {"done": tasks["done"], "under way": tasks["in_progress"], "not done": tasks["not_done"]}
        fates = ", ".join(f"{number} {words}" for words, number in told.items() if number)
        return ": ".join(filter(None, (count(tasks.total(), "task"), fates))) if tasks else "no task"


class StudentDirectory:
    """Everyone on the roster but staff, and those who have left it; those in most need first."""

    def __init__(self, overview: Overview) -> None:
        people = (person for person in (*overview.intake.former, *overview.intake.people) if person.role != Role.STAFF)
        self._by_place = {(p.team or "", p.name): StudentOverview(p, on_roster=not p.left) for p in people}
        namesakes = Counter(name for _, name in self._by_place)
        self._by_name = {name: one for (_, name), one in self._by_place.items() if namesakes[name] == 1}
        for team in overview.teams:
            for period in team.periods:
                for headline in period.meetings:
                    for name, presence in headline.attendance.items():
                        self._record(team.name, name).meetings.append(Attended(period, headline, presence))
            for reason in team.reasons:
                if reason.speaker and (student := self.find(team.name, reason.speaker)):
                    student.reasons.append(reason)
        week: Callable[[str], object] = cache(natural_key)
        for student in self._by_place.values():
            if len(student.teams) > 1:
                student.meetings.sort(key=lambda one: (week(one.period.name), str(one.headline.meeting.date)))
            if student.on_roster and student.meetings and all(one.presence == "absent" for one in student.meetings):
                student.reasons.append(
                    Reason(NEVER_HEARD, "Never heard", "They have not been heard in any meeting so far.")
                )
            student.reasons.sort(key=_urgency)
        self.all = sorted((one for one in self._by_place.values() if one.on_roster or one.meetings), key=_need)

    def find(self, team: str, name: str) -> StudentOverview | None:
        """Find who a speaker of this team's meetings is. Without a roster, each team may have its own "Alex"."""
        return self._by_place.get((team, name)) or self._by_name.get(name)

    def _record(self, team: str, name: str) -> StudentOverview:
        if not (student := self.find(team, name)):
            student = self._by_place[team, name] = StudentOverview(Student(name=name, team=team), on_roster=False)
        return student


def _urgency(reason: Reason) -> tuple[int, int]:
    return _ORDER.index(reason.kind), -reason.running


def _need(student: StudentOverview) -> tuple[object, ...]:
    first = _urgency(student.reasons[0]) if student.reasons else (len(_ORDER), 0)
    return first, -student.tasks["not_done"] - student.presence["absent"], natural_key(student.name)
