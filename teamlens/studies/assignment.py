"""Assign teams at random to kinds of feedback. Whoever has the seed and the teams' names can repeat the draw."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Feedback, digest
from teamlens.course.intake import Intake
from teamlens.course.progress import Progress
from teamlens.course.text import as_list, count, natural_key
from teamlens.feedback.team_queue import hold_back
from teamlens.intake.names import is_anonymous
from teamlens.pipeline import login
from teamlens.store import Store
from teamlens.store.database import now
from teamlens.store.experiment import Arm, Assignment, Draw
from teamlens.store.generated import REPORT
from teamlens.store.locks import run_lock
from teamlens.studies.cohort import Cohort, read_cohort

FEWEST_PER_ARM = 2


@dataclass
class AssignmentResult:
    assignment: Assignment
    added: dict[str, Arm]
    """The teams that this call gave an arm."""
    withheld: list[Feedback]
    """The messages that it took out of the queue."""
    notes: list[str]


def draw(teams: Iterable[str], arms: Sequence[Arm], seed: int, earlier: Iterable[Arm] = ()) -> dict[str, Arm]:
    """Assign teams in the order of a hash of seed and name, each to the smallest arm. Another hash breaks ties.

    So arms differ in size by at most one, and every team is as likely to get one arm as another.
    """
    sizes, drawn = Counter(earlier), {}
    for team in sorted(teams, key=lambda team: digest(seed, team)):
        drawn[team] = min((sizes[arm], digest(seed, team, arm.value), arm) for arm in arms)[2]
        sizes[drawn[team]] += 1
    return {team: drawn[team] for team in sorted(drawn, key=natural_key)}


def assign(
    course: str | Path,
    *,
    arms: Sequence[str] = (),
    seed: int | None = None,
    by: str | None = None,
    progress: Progress | None = None,
) -> AssignmentResult:
    """Draw an arm for every team that has none. A team that has one keeps it.

    Parameters
    ----------
    course : path
    arms : sequence of {"none", "team", "individual", "both"}
        Two or more; by default all four.
    seed : int, optional
        By default a random one. It is recorded.
    by : str, optional
        The name for the record; by default the login.

    Examples
    --------
    >>> assign("course", arms=["none", "both"], seed=1).added  # doctest: +SKIP
    """
    folder, chosen = Path(course), _arms(arms)
    cohort, intake, _ = read_cohort(folder, progress or Progress())
    members: dict[str, list[int]] = {meeting.team: [] for meeting in intake.meetings}
    for at in filter(cohort.takes_part, range(len(cohort.people))):
        for team in cohort.teams_of[at]:
            members.setdefault(team, []).append(at)
    with Store(folder, create=True) as store, run_lock(store, "send"), store.database.transaction():
        experiment = store.experiment
        record = _continued(experiment.assignment(), chosen, seed) or _begun(chosen or list(Arm), seed, len(members))
        new = [team for team in sorted(members, key=natural_key) if record.arm(team) is None]
        renamed = {team: old for team in new if (old := _continues(record, cohort, intake, team, members[team]))}
        record.renamed |= renamed
        if drawn := draw(set(new) - set(renamed), record.arms, record.seed, record.teams.values()):
            record.draws.append(Draw(at=now(), by=by or login(), teams=drawn))
        _enrol(record, cohort, intake)
        experiment.save(record)
        withheld = hold_back(store)
        if new:
            # A student's page may hold a message or figures that are now withheld.
            store.generated.remove([p for p in store.generated.paths(REPORT) if p.parent.name == "for-students"])
        notes = [f"{team} carries on from {old}, so it has the same arm." for team, old in renamed.items()]
        if early := {item.team for item in store.feedback.all(nudges=True) if item.attempted} & drawn.keys():
            notes.append(f"{count(len(early), 'team')} had feedback before the draw. The study is of what follows.")
    arm_of = record.teams
    return AssignmentResult(record, {team: arm_of[record.drawn_as(team)] for team in new}, withheld, notes)


def _arms(names: Sequence[str]) -> list[Arm]:
    given = {name.strip().lower() for cell in as_list(names) for name in cell.split(",")}
    if given and (len(given) < 2 or given - set(Arm)):
        raise TeamLensError(f"The arms cannot be {', '.join(sorted(given))}. Choose two or more of {', '.join(Arm)}.")
    return [arm for arm in Arm if arm in given]


def _begun(arms: list[Arm], seed: int | None, teams: int) -> Assignment:
    if teams < FEWEST_PER_ARM * len(arms):
        fewer = " Or use two arms: --arms none,both." if len(arms) > 2 and teams >= 2 * FEWEST_PER_ARM else ""
        raise TeamLensError(
            f"The course has {count(teams, 'team')}, and {len(arms)} arms need {FEWEST_PER_ARM * len(arms)}. "
            f"Put a roster with every team in its folder.{fewer}"
        )
    return Assignment(seed=secrets.randbelow(10**9) if seed is None else seed, arms=arms, salt=secrets.token_hex(16))


def _continued(record: Assignment | None, arms: list[Arm], seed: int | None) -> Assignment | None:
    if record and record.ended:
        raise TeamLensError(f"This course's experiment ended on {record.ended[:10]}, and a course has only one.")
    if record and (seed not in (None, record.seed) or arms not in ([], record.arms)):
        raise TeamLensError(
            f"The teams were assigned on {record.draws[0].at[:10]}, with seed {record.seed} and the arms "
            f"{', '.join(record.arms)}. A second draw would no longer be random, so there is none. To add new teams, "
            "give no seed and no arms."
        )
    return record


def _mark(record: Assignment, *parts: str) -> str:
    return digest(record.salt, *parts)[:16]


def _marks(record: Assignment, cohort: Cohort, at: int) -> Iterator[str]:
    """List what a student is known by, surest first. A label such as P1 means someone only within a team."""
    person = cohort.people[at]
    if person.email:
        yield _mark(record, person.email.casefold())
    yield _mark(record, record.drawn_as(person.team or ""), person.name)
    if cohort.speaker("", person.name) == at and not is_anonymous(person.name):
        yield _mark(record, person.name)


def first_team(record: Assignment, cohort: Cohort, at: int) -> str | None:
    """Find the team that a student was assigned with, by the name that it was drawn under."""
    return next((record.members[mark] for mark in _marks(record, cohort, at) if mark in record.members), None)


def _continues(record: Assignment, cohort: Cohort, intake: Intake, team: str, members: list[int]) -> str | None:
    """Find the assigned team that had most of this one's meetings or members: it was renamed, or it split."""
    meetings = [meeting for meeting in intake.meetings if meeting.team == team and meeting.signature]
    for earlier in (
        [first_team(record, cohort, at) for at in members],
        [record.members.get(_mark(record, meeting.signature)) for meeting in meetings],
    ):
        for old, times in Counter(filter(None, earlier)).most_common(1):
            if 2 * times > len(earlier):
                return old
    return None


def _enrol(record: Assignment, cohort: Cohort, intake: Intake) -> None:
    marks = defaultdict(set)
    for at in filter(cohort.takes_part, range(len(cohort.people))):
        if team := first_team(record, cohort, at) or cohort.people[at].team or min(cohort.teams_of[at], default=""):
            for mark in _marks(record, cohort, at):
                marks[mark].add(record.drawn_as(team))
    for meeting in intake.meetings:
        marks[_mark(record, meeting.signature)].add(record.drawn_as(meeting.team))
    record.members = {mark: teams.pop() for mark, teams in marks.items() if len(teams) == 1} | record.members


def recorded(store: Store) -> Assignment:
    if not (record := store.experiment.assignment()):
        raise TeamLensError(f"{store.folder} has no experiment. Start one with `teamlens experiment assign`.")
    return record


def end_experiment(course: str | Path) -> Assignment:
    """End the experiment. From now on every team can get feedback. The record stays, for the analysis."""
    with Store(Path(course)) as store, store.database.transaction():
        record = recorded(store)
        record.ended = record.ended or now()
        store.experiment.save(record)
    return record
