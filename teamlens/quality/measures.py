"""How well predictions of an outcome did."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from teamlens.stats import Interval, auroc, team_interval


@dataclass(frozen=True)
class Skill:
    auc: Interval
    mae: Interval
    baseline_mae: float
    """Of always guessing the training teams' median. For yes or no, both are NaN."""
    rows: int
    teams: int
    brier: Interval | None = None
    baseline_brier: float | None = None
    """Of always giving the training teams' share of yes."""

    @property
    def error(self) -> tuple[str, Interval, float]:
        """The name of the measure of error that suits the outcome, its value, and its value with no model."""
        return ("brier", self.brier, self.baseline_brier or 0) if self.brier else ("mae", self.mae, self.baseline_mae)

    @property
    def beats_chance(self) -> bool:
        return self.auc.low > 0.5 or self.auc.value == 1


def above_median(values: np.ndarray) -> np.ndarray:
    """Return the two classes that give a number an AUC.

    Ties with the median go where they leave the halves more even.
    """
    median = np.median(values)
    return min(values > median, values >= median, key=lambda high: abs(high.mean() - 0.5))


def mae(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.abs(truth - predicted).mean())


def brier(truth: np.ndarray, chances: np.ndarray) -> float:
    return float(np.mean((truth - chances) ** 2))


def skill(
    truth: np.ndarray, predicted: np.ndarray, guess: np.ndarray | float, teams: np.ndarray, *, binary: bool
) -> Skill:
    """Measure predictions: numbers by their absolute error, and chances of yes by the Brier score."""
    auc = team_interval(auroc, above_median(truth), predicted, teams=teams).within(0, 1)
    measure, sizes = brier if binary else mae, (len(truth), len(set(teams)))
    error = team_interval(measure, truth, predicted, teams=teams).within(0, np.inf)
    baseline = measure(truth, np.asarray(guess))
    if binary:
        return Skill(auc, Interval(np.nan), np.nan, *sizes, error, baseline)
    return Skill(auc, error, baseline, *sizes)


def calibrate(truth: np.ndarray, unseen: np.ndarray) -> tuple[tuple[float, float], list[list[float]]]:
    """Fit Platt's scaling, with its covariance. The slope stays positive: scores that run the wrong way are chance."""
    from sklearn.linear_model import LogisticRegression

    # On this scale, scores that are already calibrated have a slope near 1.
    scale, centre = 1 / truth.var(), unseen.mean()
    terms = np.column_stack([np.ones(len(truth)), (unseen - centre) * scale])
    model = LogisticRegression().fit(terms[:, 1:], truth)
    chance = model.predict_proba(terms[:, 1:])[:, 1]
    covariance = np.linalg.inv(terms.T * (chance * (1 - chance)) @ terms + np.diag([0, 1]))
    back = np.array([[1, -centre * scale], [0, scale]])
    intercept, slope = (back @ [model.intercept_[0], max(model.coef_[0, 0], 0.1)]).tolist()
    return (intercept, slope), (back @ covariance @ back.T).tolist()


def chance_of(line: tuple[float, float], scores: np.ndarray) -> np.ndarray:
    return expit(line[0] + line[1] * scores)


def is_binary(outcome: np.ndarray) -> bool:
    return set(outcome.tolist()) == {0, 1}


def guess(outcome: np.ndarray) -> float:
    """Return what to predict with no model."""
    return float(outcome.mean() if is_binary(outcome) else np.median(outcome))
