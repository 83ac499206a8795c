"""The rating model: Bayesian ridge regression, which needs few ratings and knows how unsure it is.

It has scikit-learn's shape but not its code: `BayesianRidge` takes no missing values, and with fewer ratings than
features it fits them exactly and reports no doubt.
"""

from typing import Self

import numpy as np
from scipy.special import log_softmax, ndtr

SCALE = {1: "very poorly", 2: "poorly", 3: "adequately", 4: "well", 5: "very well"}
QUESTION = "How well did the team work together?"

_EDGES = np.array([-np.inf, 1.5, 2.5, 3.5, 4.5, np.inf])
_FARTHEST = 3
_PENALTIES = np.geomspace(1 / 32, 32, 21)
"""For each feature. At 1, the features together are expected to explain half of the ratings' variance."""
_LOG_PRIOR = log_softmax(-(np.log(_PENALTIES) ** 2) / 2)


def standardise(features: np.ndarray) -> np.ndarray:
    """Put each column in standard deviations, over rated and unrated rows alike. One that never varies is dropped."""
    columns = np.ma.masked_invalid(features)
    columns = columns[:, columns.std(axis=0).filled(0) > 1e-9]
    return ((columns - columns.mean(axis=0)) / columns.std(axis=0)).filled(np.nan).clip(-_FARTHEST, _FARTHEST)


class RatingModel:
    """`rows` come from `standardise`, with shape (units, features). A NaN moves no prediction, and widens it."""

    def fit(self, rows: np.ndarray, ratings: np.ndarray) -> Self:
        """Fit the model.

        The penalty is the likeliest for these ratings, held near 1 for each feature while they are few.
        """
        self.count_, self.mean_, self.centre_ = len(ratings), ratings.mean(), np.nan_to_num(rows).mean(axis=0)
        centred, deviations = self.centred(rows), ratings - self.mean_
        spreads, axes = np.linalg.eigh(centred.T @ centred)
        along = axes.T @ (centred.T @ deviations)
        penalties = max(rows.shape[1], 1) * _PENALTIES[:, None]
        # Two imagined errors of one point keep a few like ratings from making the model sure of itself.
        squares = 2 + deviations @ deviations - (along**2 / (spreads + penalties)).sum(axis=1)
        misfit = np.log1p(spreads / penalties).sum(axis=1) + (self.count_ + 1) * np.log(squares)
        best = np.argmin(misfit := misfit / 2 - _LOG_PRIOR)
        without = (self.count_ + 1) * np.log(2 + deviations @ deviations) / 2
        self.evidence_ = float(without + np.logaddexp.reduce(-misfit))
        """The log of the Bayes factor against ratings that have nothing to do with the features."""
        self.noise_ = squares[best] / (self.count_ + 1)
        self.coef_ = axes @ (along / (spreads + penalties[best]))
        self.covariance_ = (axes / (spreads + penalties[best])) @ axes.T
        """Of `coef_`, in units of `noise_`."""
        return self

    def centred(self, rows: np.ndarray) -> np.ndarray:
        return np.nan_to_num(rows) - self.centre_

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return np.clip(self._unbounded(rows), min(SCALE), max(SCALE))

    def _unbounded(self, rows: np.ndarray) -> np.ndarray:
        return self.mean_ + self.centred(rows) @ self.coef_

    def spread(self, rows: np.ndarray) -> np.ndarray:
        """Return the standard deviation of the rating that people would give."""
        centred = self.centred(rows)
        unlearnt = 1 / self.count_ + ((centred @ self.covariance_) * centred).sum(axis=1)
        return np.sqrt(self.noise_ * (1 + unlearnt) + np.isnan(rows) @ self.coef_**2)

    def predict_interval(self, rows: np.ndarray) -> np.ndarray:
        """Return shape (units, 2): where 95% of people's ratings should lie."""
        ends = self.predict(rows)[:, None] + np.outer(self.spread(rows), (-1.96, 1.96))
        return np.clip(ends, min(SCALE), max(SCALE))

    def predict_proba(self, rows: np.ndarray) -> np.ndarray:
        """Return shape (units, 5): the chance of each rating."""
        return np.diff(ndtr((_EDGES - self._unbounded(rows)[:, None]) / self.spread(rows)[:, None]))
