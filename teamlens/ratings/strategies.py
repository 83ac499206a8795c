"""Which meeting to ask about next. A strategy takes the model and the candidates' rows, and orders them."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import entr

from teamlens.course.errors import TeamLensError
from teamlens.ratings.model import RatingModel

Strategy = Callable[[RatingModel, np.ndarray], Iterator[int]]

WARM_UP = 5
"""With fewer ratings the model has nothing to ask by, and every strategy chooses at random."""


def random(_model: RatingModel, rows: np.ndarray) -> Iterator[int]:
    """Keep the order. Candidates arrive shuffled."""
    return iter(range(len(rows)))


def least_confidence(model: RatingModel, rows: np.ndarray) -> Iterator[int]:
    return iter(np.argsort(model.predict_proba(rows).max(axis=1), kind="stable").tolist())


def entropy(model: RatingModel, rows: np.ndarray) -> Iterator[int]:
    return iter(np.argsort(-entr(model.predict_proba(rows)).sum(axis=1), kind="stable").tolist())


def variance(model: RatingModel, rows: np.ndarray) -> Iterator[int]:
    """Yield first the one whose rating would most narrow the predictions for all the others.

    How much it narrows them does not depend on the rating given, so each later choice allows for the earlier ones,
    and a sheet is not filled with meetings that are all alike.
    """
    centred, covariance = model.centred(rows), model.covariance_
    scatter, taken = centred.T @ centred, np.zeros(len(rows), bool)
    for _ in range(len(rows)):
        reach = centred @ covariance
        doubt = 1 + (reach * centred).sum(axis=1)
        best = int(np.where(taken, -1, ((reach @ scatter) * reach).sum(axis=1) / doubt).argmax())
        yield best
        taken[best] = True
        covariance = covariance - np.outer(reach[best], reach[best]) / doubt[best]


STRATEGIES: dict[str, Strategy] = {
    "random": random,
    "least-confidence": least_confidence,
    "entropy": entropy,
    "variance": variance,
}
ABOUT = {
    "random": "any that is unrated",
    "least-confidence": "the one whose likeliest rating is least likely",
    "entropy": "the one whose five chances are most even",
    "variance": "the one that would tell most about the others",
}
DEFAULT = "variance"
"""The winner of `teamlens eval --study active-learning`."""


def strategy_named(name: str | None) -> Strategy:
    if (key := "-".join((name or DEFAULT).casefold().replace("_", " ").split())) not in STRATEGIES:
        raise TeamLensError(f"There is no strategy {name!r}. Choose from {', '.join(STRATEGIES)}.")
    return STRATEGIES[key]
