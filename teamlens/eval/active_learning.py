"""Learning curves of the rating model under each strategy, with real outcomes standing in for people's ratings."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from teamlens.analysis.meeting import analyse
from teamlens.course.intake import Meeting
from teamlens.course.utterances import Medium, Role
from teamlens.eval.bench import Bench
from teamlens.eval.figures import Figure
from teamlens.output import plots
from teamlens.ratings.checks import ENOUGH_RATED, trust
from teamlens.ratings.model import RatingModel, standardise
from teamlens.ratings.strategies import STRATEGIES, WARM_UP, Strategy
from teamlens.ratings.units import Unit, units_of
from teamlens.stats import mean_interval
from teamlens.training import corpora

SEEDS, BUDGET = 200, 80
_WINDOW_MINUTES, _LABELLED_LINES = 2, 10


@dataclass(frozen=True)
class KnownOutcome:
    name: str
    rows: np.ndarray
    ratings: np.ndarray
    teams: np.ndarray

    @classmethod
    def of(cls, name: str, values: dict[Unit, float]) -> "KnownOutcome":
        """Turn values into ratings by their fifths. Equal values get the same rating."""
        ratings = np.ceil(5 * (rankdata(np.round(list(values.values()), 3)) - 0.5) / len(values))
        rows = standardise(np.array([unit.features for unit in values]))
        return cls(name, rows, ratings, np.array([unit.team for unit in values]))

    def split(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the positions that may be asked about, shuffled, and those of the third of teams kept for testing."""
        rng, teams = np.random.default_rng(seed), np.unique(self.teams)
        tested = np.isin(self.teams, rng.permutation(teams)[: len(teams) // 3])
        return rng.permutation(np.flatnonzero(~tested)), np.flatnonzero(tested)


def active_learning(bench: Bench) -> Iterator[Figure]:
    yield from study(list(_outcomes(bench)), bench)


def study(outcomes: list[KnownOutcome], bench: Bench, seeds: int = SEEDS) -> Iterator[Figure]:
    curves, gains = {}, {name: np.zeros(seeds) for name in STRATEGIES}
    bench.progress.stage("Simulating raters", len(outcomes) * len(STRATEGIES))
    for outcome in outcomes:
        splits = [outcome.split(seed) for seed in range(seeds)]
        budget = min(BUDGET, *(len(pool) for pool, _ in splits)) // 2 * 2
        runs = {}
        for name, strategy in STRATEGIES.items():
            runs[name] = np.array([simulate(outcome, strategy, *split, budget) for split in splits])
            bench.progress.advance()
        curves[outcome.name] = {name: run[..., 0] for name, run in runs.items()}
        for name, run in runs.items():
            gain = (run - runs["random"])[..., 0].mean(axis=1)
            gains[name] += gain / len(outcomes)
            yield from _figures(f"{outcome.name}: {name}", run, runs["random"], gain, outcome)
        if budget == BUDGET:
            yield from _trusted(outcome, splits)
    for name, gain in gains.items():
        yield Figure(f"all outcomes: {name}", "mean_gain_over_random", *mean_interval(gain), labels="people")
    bench.work.mkdir(parents=True, exist_ok=True)
    (path := bench.work / "active-learning.svg").write_text(_plot(curves), encoding="utf-8")
    bench.progress.say(f"The learning curves are in {path}.")


def simulate(
    outcome: KnownOutcome, strategy: Strategy, pool: np.ndarray, tested: np.ndarray, budget: int
) -> np.ndarray:
    """Return a row for each number of ratings from `WARM_UP` on: rank correlation, mean error and coverage."""
    asked, rest = pool[:WARM_UP].tolist(), pool[WARM_UP:].tolist()
    rows, truth, predicted, covered = outcome.rows[tested], outcome.ratings[tested], [], []
    while True:
        model = RatingModel().fit(outcome.rows[asked], outcome.ratings[asked])
        low, high = model.predict_interval(rows).T
        predicted.append(model.predict(rows))
        covered.append(np.mean((low <= truth) & (truth <= high)))
        if len(asked) == budget:
            break
        asked.append(rest.pop(next(strategy(model, outcome.rows[rest]))))
    guessed, real = (rankdata(values, axis=-1) - (len(truth) + 1) / 2 for values in (predicted, truth))
    spearman = guessed @ real / np.maximum(np.linalg.norm(guessed, axis=1) * np.linalg.norm(real), 1e-12)
    return np.column_stack([spearman, abs(np.array(predicted) - truth).mean(axis=1), covered])


def _figures(
    what: str, run: np.ndarray, random: np.ndarray, gain: np.ndarray, outcome: KnownOutcome
) -> Iterator[Figure]:
    budget = WARM_UP + run.shape[1] - 1
    # A curve that only touches the mark, and falls back, has not reached it.
    floor = np.minimum.accumulate(run[:, ::-1, 0].mean(axis=0))[::-1]
    reached = np.flatnonzero(floor >= random[:, -1, 0].mean() - 1e-9)
    figures = {
        f"spearman_at_{budget // 2}": mean_interval(run[:, budget // 2 - WARM_UP, 0]),
        f"spearman_at_{budget}": mean_interval(run[:, -1, 0]),
        f"error_at_{budget}": mean_interval(run[:, -1, 1]),
        f"in_95_range_at_{budget}": mean_interval(run[:, -1, 2]),
        f"ratings_to_match_random_at_{budget}": (WARM_UP + reached[0] if len(reached) else np.nan, np.nan, np.nan),
        "mean_gain_over_random": mean_interval(gain),
    }
    for measure, values in figures.items():
        yield Figure(what, measure, *values, len(outcome.teams), len(set(outcome.teams)), "people")


def _trusted(outcome: KnownOutcome, splits: list[tuple[np.ndarray, np.ndarray]]) -> Iterator[Figure]:
    """Measure how often a ranking is shown, from ratings of random meetings: real ones, and shuffled ones."""
    counts = range(ENOUGH_RATED, BUDGET + 1, 4)
    for kind in ("real", "shuffled"):
        earned = np.zeros((len(splits), len(counts)))
        for seed, (pool, _) in enumerate(splits):
            teams = outcome.teams[pool].tolist()
            ratings = outcome.ratings[pool if kind == "real" else np.random.default_rng([1, seed]).permutation(pool)]
            earned[seed] = [trust(outcome.rows[pool[:n]], ratings[:n], teams[:n]).earned for n in counts]
        what = f"{outcome.name}: {kind} ratings"
        yield Figure(what, f"trusted_at_{BUDGET}", *mean_interval(earned[:, -1]))
        yield Figure(what, f"trusted_at_any_of_{len(counts)}_looks", *mean_interval(earned.max(axis=1)))


def _outcomes(bench: Bench) -> Iterator[KnownOutcome]:
    groups = [units[0] for units, _ in _analysed(bench, corpora.delidata(bench.data), Medium.CHAT)]
    solved = pd.read_csv(bench.data / "delidata" / "outcomes.csv", index_col="team")
    finals, gains = solved["final_score"], solved["final_score"] - solved["first_score"]
    yield KnownOutcome.of("DeliData final score", {unit: finals[unit.team] for unit in groups})
    yield KnownOutcome.of("DeliData gain", {unit: gains[unit.team] for unit in groups})

    games = list(_analysed(bench, corpora.multicat(bench.data), Medium.SPEECH))
    scores = pd.read_csv(bench.data / "multicat" / "utterances.csv").groupby("meeting")["score"].first()
    yield KnownOutcome.of("MultiCAT game score", {units[0]: scores[units[0].name] for units, _ in games})
    moods = {}
    for units, lines in games:
        mood = lines["multicat_sentiment:positive"] - lines["multicat_sentiment:negative"]
        for unit in units:
            if unit.span and (own := mood[lines["start"].between(*unit.span, "left")]).count() >= _LABELLED_LINES:
                moods[unit] = own.mean()
    yield KnownOutcome.of("MultiCAT window sentiment", moods)


def _analysed(bench: Bench, corpus: pd.DataFrame, medium: Medium) -> Iterator[tuple[list[Unit], pd.DataFrame]]:
    """Yield each meeting as a course would analyse it, with its labelled lines."""
    scored = bench.score(corpus).assign(role=Role.STUDENT, medium=medium)
    for (team, name), lines in scored.groupby(["team", "meeting"]):
        numbered = lines.set_axis(range(1, len(lines) + 1))
        meeting = Meeting(team=str(team), name=str(name))
        analysis = analyse(meeting, numbered, numbered[:0], window_minutes=_WINDOW_MINUTES)
        if analysis.scored:
            yield units_of(analysis), corpus.loc[lines.index]


def _plot(curves: dict[str, dict[str, np.ndarray]]) -> str:
    """Draw the learning curves. Each outcome and strategy has a row for each seed."""
    panels: dict[str, dict[str, plots.Curve]] = {outcome: {} for outcome in curves}
    for outcome, runs in curves.items():
        for strategy, run in runs.items():
            panels[outcome][strategy] = plots.Curve(*zip(*map(mean_interval, run.T), strict=True))
    caption = f"Rank correlation on unseen teams, by the number of ratings: mean of {len(run)} seeds, with its 95% band"
    longest = max(run.shape[1] for runs in curves.values() for run in runs.values())
    return plots.standalone(plots.curves(panels, range(WARM_UP, WARM_UP + longest), caption))
