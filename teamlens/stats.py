"""The statistics that research and evaluation share: one interval, and each measure of agreement or accuracy once.

A measure takes arrays with a row for each line, and gives NaN where it is undefined. The libraries load on first use,
as the review imports this module and must open quickly.
"""

from collections.abc import Callable, Mapping
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

if TYPE_CHECKING:
    import pandas as pd

Key = TypeVar("Key")
Measure = Callable[..., float]

FEW_TEAMS = 10
"""Below this, the spread between teams is itself poorly known."""
MOST_GROUPS = 100


class Interval(NamedTuple):
    """A figure and the ends of its 95% interval. What cannot be known is NaN."""

    value: float
    low: float = np.nan
    high: float = np.nan

    def __str__(self) -> str:
        if np.isnan(self.value):
            return "undefined"
        return f"{self.value:z.2f}" + ("" if np.isnan(self.low) else f" [{self.low:z.2f}, {self.high:z.2f}]")

    def columns(self, name: str) -> dict[str, float]:
        """Return it as the columns `NAME`, `NAME_low` and `NAME_high` of a table."""
        return dict(zip((name, f"{name}_low", f"{name}_high"), self, strict=True))

    def within(self, least: float, most: float) -> "Interval":
        """Cut the interval to the values that the measure can take."""
        return Interval(self.value, *np.clip([self.low, self.high], least, most).tolist())


def with_intervals(table: "pd.DataFrame") -> "pd.DataFrame":
    """Write each figure and its columns `_low` and `_high` as one column of text."""
    shown = table.copy()
    for name in [name for name in table.columns if f"{name}_low" in table]:
        ends = zip(table[name], shown.pop(f"{name}_low"), shown.pop(f"{name}_high"), strict=True)
        shown[name] = ["" if np.isnan(figure[0]) else str(Interval(*figure)) for figure in ends]
    return shown


def t_interval(value: float, error: float, df: float) -> Interval:
    """Return Student's interval for a figure with this standard error."""
    margin = float(stdtrit(df, 0.975) * error)
    return Interval(float(value), float(value - margin), float(value + margin))


def mean_interval(values: ArrayLike) -> Interval:
    """Return the mean of independent values, with Student's interval."""
    known = np.asarray(values, float)
    known = known[~np.isnan(known)]
    if len(known) < 2:
        return Interval(float(known[0]) if len(known) else np.nan)
    return t_interval(known.mean(), known.std(ddof=1) / len(known) ** 0.5, len(known) - 1)


def team_interval(measure: Measure, *columns: ArrayLike, teams: ArrayLike, fisher: bool = False) -> Interval:
    """Compute a measure, with a 95% interval that allows for a team's rows being alike.

    It is the jackknife that leaves out one team at a time, with Student's t, which holds its coverage with as few as
    three teams where a bootstrap's percentiles do not. Over 100 teams are dealt into 100 groups. There is no interval
    for one team, or where leaving out a team never changes the figure or makes it undefined.

    Parameters
    ----------
    measure : callable
        Takes the columns, and returns a number.
    *columns, teams : array-like with a row for each line
    fisher : bool
        Work on Fisher's scale, as suits a correlation.

    Examples
    --------
    >>> str(team_interval(np.mean, [1, 2, 2, 3, 3, 4], teams=list("aabbcc")))
    '2.50 [0.02, 4.98]'
    """
    return team_intervals(lambda *rows: {"": measure(*rows)}, *columns, teams=teams, fisher=fisher)[""]


def team_intervals(
    measures: Callable[..., Mapping[Key, float]], *columns: ArrayLike, teams: ArrayLike, fisher: bool = False
) -> dict[Key, Interval]:
    """Do as `team_interval` for a function that returns several figures by name."""
    arrays = [np.asarray(column) for column in columns]
    group = np.unique(np.asarray(teams, str), return_inverse=True)[1] % MOST_GROUPS
    whole, groups = measures(*arrays), group.max(initial=0) + 1
    if groups < 2:
        return {name: Interval(float(value)) for name, value in whole.items()}
    without = [measures(*(array[group != left_out] for array in arrays)) for left_out in range(groups)]
    found = {}
    for name, value in whole.items():
        values = np.array([value, *(figures.get(name, np.nan) for figures in without)], float)
        values = np.arctanh(values.clip(-0.999999, 0.999999)) if fisher else values
        error = values[1:].std() * np.sqrt(groups - 1)
        ends = np.array(t_interval(values[0], error if error > 1e-9 else np.nan, groups - 1)[1:])
        found[name] = Interval(float(value), *(np.tanh(ends) if fisher else ends).tolist())
    return found


def auroc(truth: np.ndarray, scores: np.ndarray) -> float:
    """Return the area under the ROC curve; for several columns, their mean."""
    from sklearn.metrics import roc_auc_score

    both = len(truth) and np.all(truth.min(axis=0) != truth.max(axis=0))
    return float(roc_auc_score(truth.astype(int), scores)) if both and not np.isnan(scores).any() else np.nan


def average_precision(truth: np.ndarray, scores: np.ndarray) -> float:
    from sklearn.metrics import average_precision_score

    return float(average_precision_score(truth.astype(int), scores)) if truth.any() else np.nan


def class_scores(truth: np.ndarray, picked: np.ndarray, labels: Any = None) -> np.ndarray:
    """Return precision, recall and F1, with a column for each class. The inputs are classes, or columns of 0 and 1."""
    from sklearn.metrics import precision_recall_fscore_support as scores

    return np.array(scores(truth.astype(int), picked.astype(int), labels=labels, zero_division=np.nan)[:3])


def macro_f1(truth: np.ndarray, picked: np.ndarray) -> float:
    """Return the mean F1 of the classes that either side used."""
    return float(np.nanmean(class_scores(truth, picked)[2]))


def confusion(first: np.ndarray, second: np.ndarray, size: int) -> np.ndarray:
    """Count each pair of labels, which are numbered from 0 to `size` - 1."""
    return np.bincount(first.astype(int) * size + second.astype(int), minlength=size**2).reshape(size, size)


def kappa(first: np.ndarray, second: np.ndarray, size: int, *, ordered: bool = False) -> float:
    """Return Cohen's kappa for labels numbered from 0. `ordered` labels get quadratic weights."""
    from statsmodels.stats.inter_rater import cohens_kappa

    table = confusion(first, second, size)
    if table.diagonal().max() == len(first):
        return np.nan
    with np.errstate(all="ignore"):
        return float(cohens_kappa(table, wt="quadratic" if ordered else None, return_results=False))


def alpha(labels: np.ndarray, size: int, *, ordered: bool = False) -> float:
    """Return Krippendorff's alpha, nominal or ordinal. `labels` is (lines, coders), numbered from 0, or -1 for none.

    Written out, as the `krippendorff` package is under the GPL and nltk's has no ordinal metric.
    """
    pairs = _coincidences(labels, size)
    totals = pairs.sum(axis=0)
    ranks = totals.cumsum() - totals / 2
    distance = np.subtract.outer(ranks, ranks) ** 2 if ordered else 1 - np.eye(size)
    expected = totals @ distance @ totals
    return float(1 - (totals.sum() - 1) * (pairs * distance).sum() / expected) if expected else np.nan


def same_share(labels: np.ndarray, size: int) -> float:
    """Return the share of pairs of coders that gave a line the same label. `labels` is as for `alpha`."""
    pairs = _coincidences(labels, size)
    return float(pairs.trace() / pairs.sum()) if pairs.any() else np.nan


def reliability(labels: np.ndarray, size: int, *, ordered: bool) -> dict[str, float]:
    """Return the coders' agreement, alpha and kappa. With more than two coders, kappa is the mean over pairs (Light's).

    `labels` is as for `alpha`. An ordered scale also gets `weighted_kappa`, with quadratic weights.
    """
    pairs = [pair[:, (pair >= 0).all(axis=0)] for pair in map(np.array, combinations(labels.T, 2))]
    figures = {"agreement": same_share(labels, size), "alpha": alpha(labels, size, ordered=ordered)}
    for name, weighted in {"kappa": False, "weighted_kappa": True}.items():
        if weighted and not (ordered and size > 2):
            continue
        kappas = [value for pair in pairs if not np.isnan(value := kappa(pair[0], pair[1], size, ordered=weighted))]
        figures[name] = float(np.mean(kappas)) if kappas else np.nan
    return figures


def _coincidences(labels: np.ndarray, size: int) -> np.ndarray:
    counts = (labels[:, :, None] == np.arange(size)).sum(axis=1)
    weighted = counts / np.maximum(counts.sum(axis=1, keepdims=True) - 1, 1)
    return weighted.T @ counts - np.diag(weighted.sum(axis=0))


def pearson(first: np.ndarray, second: np.ndarray) -> float:
    varies = len(first) > 1 and np.ptp(first) > 0 and np.ptp(second) > 0
    return float(np.corrcoef(first, second)[0, 1]) if varies else np.nan


def spearman(first: np.ndarray, second: np.ndarray) -> float:
    from scipy.stats import rankdata

    return pearson(rankdata(first), rankdata(second))
