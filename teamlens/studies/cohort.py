"""The teams and students that a study is about, and which of them a row of a table means."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from teamlens.course.errors import TeamLensError
from teamlens.course.intake import Intake
from teamlens.course.progress import Progress
from teamlens.course.roster import Student
from teamlens.course.settings import Settings
from teamlens.course.text import natural_key
from teamlens.course.utterances import Role
from teamlens.intake.course import read_course
from teamlens.intake.names import Directory
from teamlens.intake.paths import team_key
from teamlens.pipeline import Course
from teamlens.store import Store
from teamlens.store.forgotten import Forgotten
from teamlens.store.known import recall


class UnmatchedRow(TeamLensError):
    """A row names nobody, or more than one. The message completes "Row 7 ..."."""


class Cohort:
    """A student is a position in `people`. `heard` has a (team, name) for each team that someone spoke in."""

    def __init__(
        self,
        people: Sequence[Student],
        heard: Iterable[tuple[str, str]],
        is_forgotten: Callable[[Student], bool] = lambda _: False,
    ) -> None:
        self.people, self.is_forgotten = people, is_forgotten
        self._directory = Directory(people)
        self._named: dict[str, list[int]] = defaultdict(list)
        for at, person in enumerate(people):
            self._named[person.name].append(at)
        self._own = {(person.team, person.name): at for at, person in enumerate(people)}
        self.teams_of = [{*person.teams, *filter(None, [person.team])} for person in people]
        teams = set().union(*self.teams_of)
        for team, name in heard:
            teams.add(team)
            if (found := self.speaker(team, name)) is not None:
                self.teams_of[found].add(team)
        self.teams = sorted(teams, key=natural_key)
        staying = set().union(*(own for at, own in enumerate(self.teams_of) if self.takes_part(at)))
        left = set().union(*(own for person, own in zip(people, self.teams_of, strict=True) if person.opted_out))
        self.withdrawn = left - staying
        """The teams whose students have all opted out."""
        self._spellings: dict[object, set[str]] = defaultdict(set)
        for team in teams:
            self._spellings[team].add(team)
            self._spellings[team_key(team)].add(team)

    def takes_part(self, at: int) -> bool:
        return self.people[at].role == Role.STUDENT and not self.people[at].opted_out

    def speaker(self, team: str, name: str) -> int | None:
        """Find who a speaker is. Without a roster, one name can be a different person in each team."""
        named = self._named.get(name, [])
        return named[0] if len(named) == 1 else self._own.get((team, name))

    def team(self, written: str) -> str:
        found = self._spellings.get(written) or self._spellings.get(team_key(written), set())
        if len(found) != 1:
            listed = ", ".join(self.teams[:12]) + (", ..." if len(self.teams) > 12 else "")
            raise UnmatchedRow(f'names an unknown team, "{written[:60]}" (the teams are {listed})')
        return next(iter(found))

    def find(self, row: Student) -> int:
        """Find a student by address, whole name or id; by a part of the name only where the row gives the team."""
        team = self.team(row.team) if row.team else None
        named = self._directory.match(row.name)
        by_email, by_id = (self._directory.match(label or "").full for label in (row.email, row.id))
        # An id means different things to different systems, so it only tells namesakes apart.
        found = by_email or named.full & by_id or named.full or (named.partial - named.nicknamed if team else set())
        who = f'"{row.name[:60]}"'
        if not found:
            raise UnmatchedRow(f"names an unknown student, {who}")
        within = [at for at in found if not team or team in self.teams_of[at] or not self.teams_of[at]]
        if not within:
            raise UnmatchedRow(f"puts {who} in {team}, which has no such student")
        if len(within) > 1:
            raise UnmatchedRow(
                f"names {who}, who could be any of {len(within)} students (give the team or the address)"
            )
        return within[0]


def read_cohort(folder: Path, progress: Progress, *, scored: bool = False) -> tuple[Cohort, Intake, Settings]:
    """Return the course as its folder now stands, read with the last run's options, so that a new opt-out holds.

    Unless the meetings must be `scored`, a course that has only its roster will do.
    """
    with Course.as_last_run(folder) as course:
        if not scored and not (Store.exists(folder) and course.store.meetings.intake().meetings):
            read = read_course(folder, course.settings, recall(folder))
            spoke = {(m.team, speaker) for m in read.intake.meetings for speaker, *_ in read.lines.rows(m)}
            return Cohort(read.intake.everyone, spoke), read.intake, course.settings
        intake = course.refresh(progress)
        heard = {(a.meeting.team, person.speaker) for a in course.meetings() for person in a.participants}
        forgotten = Forgotten(course.store.database)
        cohort = Cohort(intake.everyone, heard, lambda row: _is_forgotten(forgotten, row, cohort.teams))
        return cohort, intake, course.settings


def _is_forgotten(forgotten: Forgotten, row: Student, teams: list[str]) -> bool:
    by_address = forgotten.has("email", row.name.casefold())
    return by_address or forgotten.is_student(row) or any(forgotten.has("label", team, row.name) for team in teams)
