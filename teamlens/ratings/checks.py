"""How far two raters agree, and whether the model has earned its ranking. Intervals are a jackknife over teams."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from teamlens.course.text import count
from teamlens.ratings.model import RatingModel
from teamlens.stats import Measure, kappa, pearson, team_interval

ENOUGH_RATED, ENOUGH_TEAMS = 12, 5
_FOLDS = 10
_EVIDENCE = 10
"""The least Bayes factor. People look after every rating, and an interval alone would soon pass by luck."""
_FAR, _SURPRISING = 1.5, 2
"""A rating is contradicted if it is this many points, and this many standard deviations, from the prediction."""

Range = tuple[float, float]


@dataclass(frozen=True)
class Agreement:
    raters: tuple[str, str]
    both: int
    """How many meetings and windows both have rated."""
    same: float
    within_one: float
    lean: float
    """By how much the first rates higher than the second, on average."""
    kappa: float | None
    """Cohen's, with quadratic weights. None if either rater always gave the same."""
    interval: Range | None
    """95%. None with too few teams, or where no team's absence changes it."""

    def __str__(self) -> str:
        kappa = "no kappa, as the ratings do not vary" if self.kappa is None else f"weighted kappa {self.kappa:z.2f}"
        higher = f" {self.raters[self.lean < 0]} rates {abs(self.lean):.1f} higher." if abs(self.lean) >= 0.25 else ""
        return (
            f"{' and '.join(self.raters)}, on {self.both:,} that both rated: the same on {self.same:.0%}, within one "
            f"point on {self.within_one:.0%}; {kappa}{_bracket(self.interval)}.{higher}"
        )


@dataclass(frozen=True)
class Validation:
    earned: bool
    why: str
    """In sentences for the instructor."""
    correlation: float | None = None
    """Of the ratings with predictions from models that saw none of that team's."""
    interval: Range | None = None
    contradicted: Sequence[int] = ()
    """Positions of the ratings that the model strongly contradicts."""


def agreement(raters: tuple[str, str], first: np.ndarray, second: np.ndarray, teams: Sequence[str]) -> Agreement:
    gap, weighted, interval = first - second, None, None
    if first.std() and second.std():
        weighted, interval = _with_interval(partial(kappa, size=6, ordered=True), first, second, teams)
    same, near = float(np.mean(gap == 0)), float(np.mean(abs(gap) <= 1))
    return Agreement(raters, len(gap), same, near, float(gap.mean()), weighted, interval)


def trust(rows: np.ndarray, ratings: np.ndarray, teams: Sequence[str]) -> Validation:
    """Judge the model.

    Trust is earned if, on teams that it has not seen, the model errs less than the mean rating does, and not by luck.

    One slip can be all that keeps it from that. So a rating counts as contradicted if the others alone earn trust.
    """
    found = _tested(rows, ratings, teams)
    if found.earned or not found.contradicted:
        return found
    others = np.delete(np.arange(len(ratings)), list(found.contradicted)).tolist()
    sound = _tested(rows[others], ratings[others], [teams[n] for n in others]).earned
    return found if sound else replace(found, contradicted=())


def _tested(rows: np.ndarray, ratings: np.ndarray, teams: Sequence[str]) -> Validation:
    names, team = np.unique(np.asarray(teams, str), return_inverse=True)
    if len(ratings) < ENOUGH_RATED or len(names) < ENOUGH_TEAMS:
        needs = f"{ENOUGH_RATED} rated meetings or windows from {ENOUGH_TEAMS} teams"
        return Validation(False, f"The model needs {needs}; it has {len(ratings)} from {count(len(names), 'team')}.")
    if not np.ptp(ratings):
        return Validation(False, f"Every rating is {ratings[0]:g}, so there is nothing to learn from them yet.")
    predicted, spread, usual = np.zeros((3, len(ratings)))
    for fold in range(min(_FOLDS, len(names))):
        unseen = team % _FOLDS == fold
        model = RatingModel().fit(rows[~unseen], ratings[~unseen])
        predicted[unseen], spread[unseen] = model.predict(rows[unseen]), model.spread(rows[unseen])
        usual[unseen] = model.mean_
    correlation, interval = _with_interval(pearson, predicted, ratings, teams)
    errors = abs(predicted - ratings)
    found = f"On teams that it had not seen, its guesses correlate {correlation:z.2f}{_bracket(interval)} with ratings"
    far = np.flatnonzero((errors >= _FAR) & (errors >= _SURPRISING * spread)).tolist()
    better = interval and interval[0] > 0 and errors @ errors < ((usual - ratings) ** 2).sum()
    if not better or RatingModel().fit(rows, ratings).evidence_ < np.log(_EVIDENCE):
        why = f"The model is not yet clearly better than chance. {found}."
        return Validation(False, why, correlation, interval, far)
    return Validation(True, f"{found}, and are off by {errors.mean():.1f} on average.", correlation, interval, far)


def _bracket(interval: Range | None) -> str:
    return " (95% interval {:z.2f} to {:z.2f})".format(*interval) if interval else ""


def _with_interval(
    measure: Measure, first: np.ndarray, second: np.ndarray, teams: Sequence[str]
) -> tuple[float, Range | None]:
    value, low, high = team_interval(measure, first, second, teams=teams, fisher=True)
    return np.nan_to_num(value), None if np.isnan(low) or len(set(teams)) < ENOUGH_TEAMS else (low, high)
