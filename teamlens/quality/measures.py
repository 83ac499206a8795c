"""How well predictions of an outcome did."""

from dataclasses import dataclass

import numpy as np

from teamlens.stats import Interval, auroc, team_interval


@dataclass(frozen=True)
class Skill:
    auc: Interval
    mae: Interval
    baseline_mae: float
    """Of always guessing the training teams' median; for yes or no, their share of yes."""
    rows: int
    teams: int

    @property
    def beats_chance(self) -> bool:
        return self.auc.low > 0.5 or self.auc.value == 1


def above_median(values: np.ndarray) -> np.ndarray:
    """The two classes that give a number an AUC. Ties with the median go where they leave the halves more even."""
    median = np.median(values)
    return min(values > median, values >= median, key=lambda high: abs(high.mean() - 0.5))


def mae(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.abs(truth - predicted).mean())


def skill(truth: np.ndarray, predicted: np.ndarray, guess: np.ndarray | float, teams: np.ndarray) -> Skill:
    auc = team_interval(auroc, above_median(truth), predicted, teams=teams).within(0, 1)
    error = team_interval(mae, truth, predicted, teams=teams).within(0, np.inf)
    return Skill(auc, error, mae(truth, np.asarray(guess)), len(truth), len(set(teams)))


def is_binary(outcome: np.ndarray) -> bool:
    return set(outcome.tolist()) == {0, 1}


def guess(outcome: np.ndarray) -> float:
    """What to predict with no model."""
    return float(outcome.mean() if is_binary(outcome) else np.median(outcome))
