"""Know each team again under a new name: by its members or, with no roster, by its meetings."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from teamlens.course.registry import KnownTeam, Registry
from teamlens.course.roster import Student
from teamlens.intake.parts import Part


class KnownTeams:
    def __init__(self, registry: Registry, earlier: list[Student], roster: list[Student]) -> None:
        """Compare `roster`, whose rows have the ids that they had among the `earlier` people, with the known teams."""
        self._known, self.undecided = registry.teams, set(registry.undecided)
        names = {team.uid: team.name for team in registry.teams}
        held = {uid: [names[team] for team in teams] for uid, teams in registry.recent_teams.items()}
        self.recent = {p.uid: list(dict.fromkeys([*p.teams, *held.get(p.uid, ())])) for p in earlier}
        """By a student's id: their teams since the last run, as those were called at the last reading."""
        self._listed = {team for person in roster for team in person.teams}
        before = {person.uid: person.team for person in earlier if person.listed and not person.left}
        moves = Counter((old, p.team) for p in roster if p.uid and (old := before.get(p.uid)) and p.team)
        self.renamed: dict[str, str] = {}
        """Each new name, by the name that the team had at the last reading."""
        self._former: dict[str, list[str]] = {}
        self._rename(_mostly_the_same(moves))

    def _rename(self, renamed: dict[str, str]) -> None:
        self.renamed |= renamed
        self._former = {}
        for team in self._known:
            # A team that is no more makes way for the one that has taken its name.
            if team.name not in self.renamed and team.name in self.renamed.values():
                self.renamed[team.name] = f"{team.name} (former, {team.uid})"
            self._former[self.now(team.name)] = [*team.former_names, team.name]

    def follow_meetings(self, parts: Iterable[Part]) -> None:
        """Rename each team that is on no roster and whose meetings have all gone, mostly to one new team."""
        parts = [part for part in parts if part.team]
        present = self._listed | {part.team for part in parts}
        held = {team.name for team in self._known}
        moves = Counter((part.earlier.meeting.team, part.team) for part in parts if part.earlier)
        taken = held | set(self.renamed.values())
        pairs = _mostly_the_same(moves).items()
        self._rename({old: new for old, new in pairs if self.now(old) not in present and new not in taken})

    def now(self, name: str) -> str:
        return self.renamed.get(name, name)

    def recent_teams(self, person: Student) -> list[str]:
        """List a student's teams now, and those that they have had since the last run."""
        return list(dict.fromkeys([*person.teams, *map(self.now, self.recent.get(person.uid, ()))]))

    def are_new(self, names: Iterable[str | None]) -> bool:
        return all(name and name not in self._former for name in names)

    def names(self, team: str) -> list[str]:
        """List all the names that a team has had."""
        return list(dict.fromkeys([team, *self._former.get(team, ())]))

    def by_former_name(self) -> dict[str, str]:
        return {name: team for team, former in self._former.items() for name in former if name != team}

    def register(self, present: Iterable[str], registry: Registry) -> list[KnownTeam]:
        """List every team that the course has had, with an id for each new one among those `present`."""
        uids = {self.now(team.name): team.uid for team in self._known}
        uids |= {name: registry.issue("t") for name in dict.fromkeys(present) if name not in uids}
        return [KnownTeam(uid=uid, name=name, former_names=self.names(name)[1:]) for name, uid in uids.items()]


def _mostly_the_same(moves: dict[tuple[str, str], int]) -> dict[str, str]:
    """Pair an old name with a new one if each has most of what the other has, and nothing stayed under either."""
    left: dict[str, int] = defaultdict(int)
    came: dict[str, int] = defaultdict(int)
    for (old, new), number in moves.items():
        left[old] += number
        came[new] += number
    return {
        old: new
        for (old, new), number in moves.items()
        if 2 * number > max(left[old], came[new]) and (old, old) not in moves and (new, new) not in moves
    }
