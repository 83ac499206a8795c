"""The studies' statistics on simulated classes: do they recover a planted effect, and find none where there is none?"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from teamlens.eval.bench import Bench
from teamlens.eval.figures import Figure
from teamlens.stats import mean_interval
from teamlens.store.experiment import Arm
from teamlens.studies.assignment import draw
from teamlens.studies.contrasts import compare_arms
from teamlens.studies.mixed import NOT_CONVERGED, SINGULAR, Fit, fit_mixed
from teamlens.studies.simulation import nested

CLASSES = 1000
SLOPE, EFFECT = 0.3, 0.8


def _class(rng: np.random.Generator, teams: int) -> np.ndarray:
    """Draw each student's team. Teams have from two to six members."""
    return np.repeat(range(teams), rng.integers(2, 7, teams))


def one_model(rng: np.random.Generator, teams: int, icc: float, slope: float) -> Fit:
    """Fit one simulated class. Teammates are alike in the facet, which goes with a covariate that has an effect."""
    team = _class(rng, teams)
    covariate = nested(rng, team, 0.2)
    facet = 0.4 * covariate + np.sqrt(1 - 0.4**2) * nested(rng, team, 0.6)
    outcome = slope * facet + 0.4 * covariate + 0.8 * nested(rng, team, icc)
    return fit_mixed(outcome, np.column_stack([facet, covariate]), team)


def one_experiment(
    rng: np.random.Generator, teams: int, arms: Sequence[Arm], effect: float, *, hard: bool = False
) -> tuple[Fit, float]:
    """Simulate an experiment; return both kinds against none, and the p of a t test over students.

    In a `hard` one the outcome is skewed, it is twice as spread with feedback, and a pretest is controlled for.
    """
    team, drawn = _class(rng, teams), draw(map(str, range(teams)), arms, int(rng.integers(10**9)))
    own = pd.Series([drawn[str(n)] for n in range(teams)], dtype=object)
    treated, control = ((own == arm).to_numpy()[team] for arm in (Arm.BOTH, Arm.NONE))
    noise, pretest = nested(rng, team, 0.3), nested(rng, team, 0.2)
    if hard:
        noise = (stats.gamma.ppf(stats.norm.cdf(noise), 4) - 4) / 2 * (0.5 + 0.5 * treated) + 0.6 * pretest
    means = pd.DataFrame({"outcome": effect * treated + noise, "pretest": pretest}).groupby(team).mean()
    fits = compare_arms(means["outcome"], own, means[["pretest"] if hard else []])
    return fits["both vs none"], stats.ttest_ind(effect + noise[treated], noise[control]).pvalue


def facet_models(bench: Bench) -> Iterator[Figure]:
    settings = [(6, 0.3), (12, 0.0), (12, 0.3), (30, 0.3)]
    bench.progress.stage("Simulating classes", 2 * CLASSES * len(settings))
    for n, (teams, icc) in enumerate(settings):
        rng, fits = np.random.default_rng(n), []
        for slope in [0.0] * CLASSES + [SLOPE] * CLASSES:
            fits.append(one_model(rng, teams, icc, slope))
            bench.progress.advance()
        what, table = f"simulated, {teams} teams, icc {icc:g}", pd.DataFrame(fits)
        null = table[:CLASSES]
        yield from _figures(what, teams, null, table[CLASSES:], SLOPE)
        yield _rate(what, "false_positives_by_z", (null["estimate"] / null["se"]).abs() > stats.norm.ppf(0.975), teams)
        yield _rate(what, "singular", table["status"] == SINGULAR, teams)
        yield _rate(what, "not_converged", table["status"] == NOT_CONVERGED, teams)


def experiments(bench: Bench) -> Iterator[Figure]:
    two, four = [Arm.NONE, Arm.BOTH], list(Arm)
    settings = [
        (6, two, False),
        (8, four, False),
        (12, four, False),
        (12, two, True),
        (12, four, True),
        (40, four, False),
    ]
    bench.progress.stage("Simulating experiments", 2 * CLASSES * len(settings))
    for n, (teams, arms, hard) in enumerate(settings):
        rng, runs = np.random.default_rng(n), []
        for effect in [0.0] * CLASSES + [EFFECT] * CLASSES:
            runs.append(one_experiment(rng, teams, arms, effect, hard=hard))
            bench.progress.advance()
        what = f"simulated, {teams} teams in {len(arms)} arms" + (", skewed and uneven" if hard else "")
        table = pd.DataFrame([fit for fit, _ in runs])
        yield from _figures(what, teams, table[:CLASSES], table[CLASSES:], EFFECT)
        yield _rate(what, "false_positives_by_student", pd.Series([p < 0.05 for _, p in runs[:CLASSES]]), teams)


def _figures(what: str, teams: int, null: pd.DataFrame, planted: pd.DataFrame, truth: float) -> Iterator[Figure]:
    """Summarise the fits. One that gave no interval counts as missing the truth."""
    yield _rate(what, "false_positives", null["p"] < 0.05, teams)
    yield _rate(what, "coverage", (planted["low"] <= truth) & (truth <= planted["high"]), teams)
    yield _rate(what, "power", planted["low"] > 0, teams)
    yield Figure(what, f"estimate_of_{truth:g}", *mean_interval(planted["estimate"]), teams=teams, labels="simulated")


def _rate(what: str, measure: str, hits: pd.Series, teams: int) -> Figure:
    low, high = stats.binomtest(int(hits.sum()), len(hits)).proportion_ci()
    return Figure(what, measure, hits.mean(), low, high, teams=teams, labels="simulated")
