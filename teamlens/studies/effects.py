"""The effect of feedback in a course's experiment, by intention to treat."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from markupsafe import Markup

from teamlens.coding.sources import Table
from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.course.text import count, natural_key
from teamlens.output.plots import Mark, forest
from teamlens.readers.formats import naming
from teamlens.store import Store
from teamlens.store.experiment import Assignment
from teamlens.studies.assignment import FEWEST_PER_ARM, first_team, recorded
from teamlens.studies.cohort import Cohort, read_cohort
from teamlens.studies.contrasts import compare_arms
from teamlens.studies.mixed import holm
from teamlens.studies.outcomes import Outcomes, read_outcomes
from teamlens.studies.result import StudyResult


@dataclass(repr=False)
class FeedbackEffects(StudyResult):
    name = "feedback-effects"
    saved = ("effects", "arms", "assignment")

    effects: pd.DataFrame
    """A row for each outcome and comparison, in the outcome's own units."""
    arms: pd.DataFrame
    """For each outcome and arm: the teams assigned, those measured, those that were sent feedback, and their mean."""
    assignment: pd.DataFrame
    seed: int
    covariates: list[str]

    def plot(self) -> Markup:
        panels = {
            str(name): [Mark(*row) for row in rows[["comparison", "estimate", "low", "high"]].to_numpy()]
            for name, rows in self.effects.groupby("outcome", sort=False)
        }
        caption = self.caption("Difference in the outcome's own units, with its 95% interval.")
        return forest(panels, caption, shared=False)


def feedback_effects(
    course: str | Path,
    table: Table,
    *,
    outcomes: Sequence[str] = (),
    covariates: Sequence[str] = (),
    progress: Progress | None = None,
) -> FeedbackEffects:
    """Estimate the effect of each kind of feedback, by intention to treat.

    A student counts with the team that they were assigned with, whatever they were sent and wherever they went.
    The parameters are those of `facet_models`.

    Examples
    --------
    >>> feedback_effects("course", "marks.csv", outcomes=["project"]).effects  # doctest: +SKIP
    """
    with Store(Path(course)) as store:
        record = recorded(store)
        reached, sending = _reached(store, record)
    cohort = read_cohort(Path(course), progress or Progress())[0]
    given = read_outcomes(table, cohort, outcomes, covariates).overall()
    notes = [*given.notes, *sending]
    teams, drawn = _teams(record, cohort, given, notes), pd.Series(record.teams, dtype=object)
    effects, arms = [], []
    for outcome in given.values.columns:
        values = given.values.loc[teams.index, outcome].dropna()
        means = values.groupby(teams).mean()
        controls = given.covariates.loc[values.index].groupby(teams).mean()
        own = drawn[means.index]
        for arm in record.arms:
            assigned, measured = drawn.index[drawn == arm], means[own == arm]
            sizes = {"assigned": len(assigned), "measured": len(measured), "reached": len(reached & set(assigned))}
            arms.append({"outcome": outcome, "arm": arm.value, **sizes, "mean": measured.mean(), "sd": measured.std()})
        if lost := len(drawn) - len(means):
            notes.append(f'{count(lost, "assigned team")} without "{outcome}". That may bias the effect.')
        kept = own.map(own.value_counts()) >= FEWEST_PER_ARM
        if own[kept].nunique() < 2 or means[kept].nunique() < 2:
            raise TeamLensError(
                f'The arms cannot be compared on "{outcome}". It needs values for {FEWEST_PER_ARM} teams in each of '
                "two arms, and the teams' means must not be constant."
            )
        if short := [arm for arm in record.arms if arm not in set(own[kept])]:
            notes.append(f'Left out for "{outcome}", with fewer than {FEWEST_PER_ARM} teams: {", ".join(short)}.')
        # A missing covariate leaves nobody out: the teammates' mean stands in for it, or else the class's.
        with naming(f'The outcome "{outcome}"'):
            fits = compare_arms(means[kept], own[kept], controls.fillna(controls.mean())[kept])
        for name, fit in fits.items():
            figures = {key: getattr(fit, key) for key in ("estimate", "low", "high", "se", "df", "p")}
            effects.append({"outcome": outcome, "comparison": name, **figures, "in_sd": fit.estimate / values.std()})
            if fit.why:
                notes.append(f'No interval for {name} on "{outcome}": {fit.why}.')
    found = pd.DataFrame(effects)
    found["p_holm"] = holm(found["p"])
    listed = assignment_table(record)
    return FeedbackEffects(notes, found, pd.DataFrame(arms), listed, record.seed, list(given.covariates.columns))


def assignment_table(record: Assignment) -> pd.DataFrame:
    rows = [(team, arm.value, draw.at, draw.by) for draw in record.draws for team, arm in draw.teams.items()]
    return pd.DataFrame(sorted(rows, key=lambda row: natural_key(row[0])), columns=["team", "arm", "at", "by"])


def _teams(record: Assignment, cohort: Cohort, given: Outcomes, notes: list[str]) -> pd.Series:
    """Find the drawn team of each row of outcomes that has one."""
    if given.per_team:
        teams = pd.Series({team: record.drawn_as(team) for team in given.values.index})
    else:
        now = {at: {record.drawn_as(team) for team in cohort.teams_of[at]} for at in given.values.index}
        first = {at: first_team(record, cohort, at) for at in now}
        listed = {at: record.drawn_as(cohort.people[at].team or min(now[at], default="")) for at in now}
        teams = pd.Series({at: first[at] or listed[at] for at in now})
        if moved := sum(bool(first[at] and now[at] - {first[at]}) for at in now):
            notes.append(f"{count(moved, 'student')} changed team, and counted with the team of the draw.")
        if joined := sum(not first[at] and record.arm(listed[at]) is not None for at in now):
            notes.append(f"{count(joined, 'student')} joined after the draw, and counted with their team.")
    if outside := int((~(inside := teams.isin(record.teams))).sum()):
        notes.append(f"{count(outside, 'row')} left out, for being in no assigned team.")
    return teams[inside]


def _reached(store: Store, record: Assignment) -> tuple[set[str], list[str]]:
    """Return the teams that were sent feedback since their draw, and notes on where that departs from their arms."""
    messages, arms = {item.id: item for item in store.feedback.all(nudges=True)}, record.teams
    since = {team: draw.at for draw in record.draws for team in draw.teams}
    levels = defaultdict(set)
    for sent in store.deliveries.all():
        item = messages.get(sent.feedback)
        if item and sent.outcome == "sent" and (team := record.drawn_as(item.team)) in since and sent.at >= since[team]:
            levels[team].add(item.level)
    notes = []
    due = {team: set(filter(arm.gets, ("team", "individual"))) for team, arm in arms.items()}
    if missed := sum(bool(due[team] - levels[team]) for team in arms):
        notes.append(f"{count(missed, 'team')} not yet sent all that their arm provides. That weakens any effect.")
    if crossed := sum(any(not arms[team].gets(kind) for kind in levels[team]) for team in arms):
        notes.append(f"{count(crossed, 'team')} sent more than their arm allows. Use outcomes from before that.")
    return {team for team in levels if levels[team]}, notes
