"""Whose meeting each part is: the table's team, else the team whose members speak, else the sub-folder."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from teamlens.course.registry import KnownMeeting
from teamlens.course.roster import Student
from teamlens.intake import paths
from teamlens.intake.known_teams import KnownTeams
from teamlens.intake.names import is_anonymous, is_bot, is_numbered, title_role
from teamlens.intake.parts import Part
from teamlens.intake.speakers import Speakers

UNNAMED = "Unnamed team"


class Teams:
    def __init__(self, speakers: Speakers, earlier: dict[str, str], known: KnownTeams) -> None:
        """Index the roster's teams. `earlier` holds the team that the last run gave each file."""
        self._speakers, self._earlier, self.known = speakers, earlier, known
        self.undecided: set[str] = set()
        """The signatures of the parts whose team only the instructor can say."""
        self._former = known.by_former_name()
        self._listed = {team for person in speakers.people for team in person.teams}
        self._spellings: dict[tuple[str, ...], str] = {}
        self._by_key: dict[tuple[str, ...], set[str]] = defaultdict(set)
        for team in self._listed:
            for name in (team, *team.split(":", 1)):
                self._by_key[paths.team_key(name)].add(team)

    def assign(self, part: Part) -> bool:
        """Set the part's team if anything shows it. False if its speakers are from several teams and none prevails."""
        part.filed_under = part.team or paths.team_folder(part.path)
        if part.earlier and self._stays(part, part.earlier):
            part.team = self.known.now(part.earlier.meeting.team)
            return True
        if part.team:
            part.team = self._listed_as(part.team) or self._spellings.setdefault(("", part.team.casefold()), part.team)
            return True
        places = [part.channel, *reversed(paths.folders(part.path)), paths.team_in_name(part.path)]
        named = [team for place in places if place and (team := self._listed_as(place))]
        earlier = self.earlier_team(part) if part.whole else ""
        votes, leaders = self._votes(part, lambda person: person.teams)
        recent = self._votes(part, self.known.recent_teams)[1]
        if not part.earlier and self._is_undecided(part, leaders, recent):
            part.team = next(iter(named), "")
            if not part.team:
                self.undecided.add(part.signature)
            return bool(part.team)
        if len(leaders) != 1 and len(recent) == 1:
            leaders = recent  # it was held before the roster's latest change
        if len(leaders) == 1:
            part.team = leaders[0]
        elif hinted := [team for team in (*named, earlier) if team in (leaders or self._listed)]:
            part.team = hinted[0]
        elif len(votes) > 1 and (part.channel or not paths.team_folder(part.path)):
            if not part.earlier:
                return False
            part.team = self.earlier_team(part)
        else:
            part.team = self._place(part)
        return True

    def _is_undecided(self, part: Part, leaders: list[str], recent: list[str]) -> bool:
        """Say whether its speakers fit two teams equally, one before the roster's latest change and one after."""
        rivals = len(leaders) == 1 and self._listed.intersection(recent) - set(leaders)
        return part.whole and bool(part.labels) and (bool(rivals) or part.signature in self.known.undecided)

    def earlier_team(self, part: Part) -> str:
        """Find the team that the last run gave this meeting or, failing that, its file."""
        return self.known.now(part.earlier.meeting.team if part.earlier else self._earlier.get(str(part.path), ""))

    def _stays(self, part: Part, earlier: KnownMeeting) -> bool:
        """Say whether a meeting stays with the team that held it, wherever its speakers have gone since."""
        refiled = earlier.filed_under not in ("", part.filed_under)
        if refiled and (part.team or self._listed_as(part.filed_under)):
            return False
        found = [who for label in part.labels if (who := self._speakers.possible(label, str(part.path))[0])]
        teams = {self._speakers.people[at].team for who in found for at in who}
        if self.known.now(earlier.meeting.team) not in self._listed and len(teams) == 1 and self.known.are_new(teams):
            return False  # the first roster had no real teams, but sections, say
        then = earlier.members if earlier.expected else []
        members = sum(any(self._speakers.people[at].uid in then for at in who) for who in found)
        return members > 0 and 2 * members >= len(found)

    def _listed_as(self, name: str) -> str:
        """Find the roster's spelling of a team, which a file may still call by a former name."""
        found = {name} if name in self._listed else self._by_key.get(paths.team_key(name), set())
        found = found or {self._former.get(name, "")} & self._listed
        return next(iter(found)) if len(found) == 1 else ""

    def _votes(self, part: Part, teams_of: Callable[[Student], list[str]]) -> tuple[Counter[str], list[str]]:
        """Count the speakers who could be in each team, and find the teams that have the most and more than half."""
        people, labels = self._speakers.people, part.labels
        if part.transcript.channel:
            # Two teammates who talk in the whole class's channel are not holding a team meeting.
            labels = part.transcript.labels
        found = [self._speakers.possible(label, str(part.path)) for label in labels]
        voters = {
            frozenset(who): teams
            for who, _ in found
            if (teams := {team for at in who for team in teams_of(people[at])})
        }
        strangers = sum(not who and not is_anonymous(label) for label, (who, _) in zip(labels, found, strict=True))
        if len(voters) == 1 and strangers > 1 and not any(sure for _, sure in found):
            return Counter(), []  # One familiar first name among strangers is chance.
        votes = Counter(team for teams in voters.values() for team in teams)
        most = max(votes.values(), default=0)
        return votes, [team for team, count in votes.items() if count == most and count * 2 > len(voters)]

    def _place(self, part: Part) -> str:
        """Name a team after the part's channel, folder or file."""
        folder, own = paths.team_folder(part.path), paths.team_in_name(part.path.parent)
        inner = part.channel in part.path.parts or not part.transcript.channel
        channel = part.channel if inner and not own and not paths.is_generic(part.channel) else ""
        place = channel or folder or part.channel or paths.team_in_name(part.path)
        return place and self._spellings.setdefault(paths.team_key(place), place)

    def name_the_rest(self, meetings: list[list[Part]]) -> None:
        """Make up teams for the meetings that have none. Those with mostly the same speakers belong together."""
        rest = [parts for parts in meetings if not parts[0].team]
        voices: dict[str, set[str]] = defaultdict(set)
        for parts in meetings if rest else ():
            if parts[0].team and parts[0].team not in self._listed:
                voices[parts[0].team] |= {label for label in _voices(parts) if not is_anonymous(label)}
        earlier = {id(parts): self._earlier_unnamed(parts) for parts in rest}
        taken = {*earlier.values(), *(parts[0].team for parts in meetings)}
        for parts in sorted(rest, key=lambda parts: not earlier[id(parts)]):
            heard = _voices(parts)
            shared = (team for team, known in voices.items() if len(heard & known) * 2 > len(heard))
            fresh = (name for number in range(1, len(taken) + 2) if (name := f"{UNNAMED} {number}") not in taken)
            team = earlier[id(parts)] or next(shared, "") or next(fresh)
            taken.add(team)
            voices[team] |= heard
            for part in parts:
                part.team = team
            parts[0].reports[0].notes.append(
                "TeamLens cannot tell which team it is from. Put it in a folder named after the team."
            )

    def _earlier_unnamed(self, parts: Iterable[Part]) -> str:
        return next((team for p in parts if (team := self.earlier_team(p)).startswith(UNNAMED)), "")


def _voices(parts: list[Part]) -> set[str]:
    labels = {label for part in parts for label in part.labels}
    return {label for label in labels if not (is_numbered(label) or is_bot(label) or title_role(label))}
