"""A published figure, with its interval over teams, and the measures that studies use."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from teamlens.stats import Measure, auroc, average_precision, class_scores, team_interval


@dataclass(frozen=True)
class Figure:
    what: str
    measure: str
    value: float
    low: float = np.nan
    high: float = np.nan
    lines: int = 0
    teams: int = 0
    labels: str = ""
    """Who gave the labels that it is measured against: "people" or "model"."""


def measured(what: str, measure: Measure, truth: object, predicted: object, teams: pd.Series, labels: str) -> Figure:
    """Compute `measure` on all the lines, with its 95% interval."""
    given, found = np.asarray(truth), np.asarray(predicted)
    interval = team_interval(measure, given, found, teams=teams).within(0, np.inf if measure is mean_change else 1)
    return Figure(what, measure.__name__, *interval, len(given), teams.nunique(), labels)


def ranked(what: str, truth: pd.Series, chances: pd.Series, teams: pd.Series, labels: str) -> Iterator[Figure]:
    """Yield AUROC, average precision and calibration, on the lines that have both a label and a score."""
    rows = truth.notna() & chances.notna()
    for measure in (auroc, average_precision, calibration_error):
        yield measured(what, measure, truth[rows], chances[rows], teams[rows], labels)


def calibration_error(truth: np.ndarray, chances: np.ndarray) -> float:
    """Return the mean gap between the chance given and the share that came true, in ten bins."""
    return float(np.abs(np.bincount(np.minimum(chances * 10, 9).astype(int), truth - chances)).sum() / len(truth))


def precision(truth: np.ndarray, chances: np.ndarray) -> float:
    """Return the share that is true among the lines scored 0.5 or more."""
    return float(class_scores(truth, chances >= 0.5, [1])[0, 0])


def recall(truth: np.ndarray, chances: np.ndarray) -> float:
    return float(class_scores(truth, chances >= 0.5, [1])[1, 0])


def share(_truth: np.ndarray, marked: np.ndarray) -> float:
    return float(marked.mean())


def mean_change(before: np.ndarray, after: np.ndarray) -> float:
    return float(np.abs(after - before).mean())
