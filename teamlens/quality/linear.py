"""The regularised linear models."""

import numpy as np
import pandas as pd
from scipy import linalg, optimize, sparse
from scipy.special import logit
from sklearn.linear_model import ElasticNetCV, LogisticRegression, Ridge

from teamlens.quality.blocks import Sample, pooling
from teamlens.quality.design import DesignMatrix
from teamlens.quality.fitted import FittedModel
from teamlens.quality.folds import team_folds
from teamlens.quality.measures import is_binary

_TUNING_ROWS = 600
_SHARE, _DOUBT = 0.01, 2.0
"""Before the data, a block explains this share of the outcome's variance, give or take this much on a log scale."""
_L1 = 0.7
_NET_TERMS = 2000


def fit_ridge(sample: Sample) -> FittedModel:
    """Fit ridge regression, logistic for yes or no, with a penalty for each block and an intercept for each team.

    The penalties are those under which the outcomes are likeliest, so no data is set aside for choosing them.
    scikit-learn fits it; its own searches know only one penalty for all features.
    """
    design, teams = DesignMatrix.fit(sample), pd.factorize(sample.teams)[0]
    if not design.parts or not sample.outcome.std():
        return _linear(design, np.zeros(len(design.usual)), sample.outcome.mean())
    matrices = design.matrices(sample.blocks, len(sample))
    if teams.max() + 1 < len(teams):
        matrices.append(pooling(teams, teams.max() + 1).T.tocsr())
    *shares, noise = _variances(matrices, sample.outcome)
    factors = np.sqrt(shares)
    matrix = sparse.hstack([block * factor for block, factor in zip(matrices, factors, strict=True)], format="csr")
    design = design.weighted(factors[: len(design.parts)])
    if is_binary(sample.outcome):
        # Near the mean, log-odds are the chance over its variance. That sets the penalty, and the scale of the scores.
        mean, variance = sample.outcome.mean(), sample.outcome.var()
        odds = LogisticRegression(C=1 / (noise * variance), max_iter=1000).fit(matrix, sample.outcome)
        intercept = mean + variance * (odds.intercept_[0] - logit(mean))
        return _linear(design, variance * odds.coef_[0, : len(design.usual)], intercept)
    ridge = Ridge(noise, solver="sparse_cg", tol=1e-6).fit(matrix, sample.outcome)
    return _linear(design, ridge.coef_[: len(design.usual)], ridge.intercept_)


def fit_elastic_net(sample: Sample) -> FittedModel:
    """Fit an elastic net.

    It keeps few features, and suits an outcome that rests on few. Its penalty is cross-validated by team.
    """
    design = DesignMatrix.fit(sample, _NET_TERMS)
    if not design.parts or not sample.outcome.std():
        return _linear(design, np.zeros(len(design.usual)), sample.outcome.mean())
    matrix = design.matrix(sample.blocks, len(sample)).toarray()
    scale = sample.outcome.std()
    outcome = (sample.outcome - sample.outcome.mean()) / scale
    strongest = max(np.abs(outcome @ matrix).max() / len(outcome) / _L1, 1e-6)
    net = ElasticNetCV(l1_ratio=_L1, alphas=strongest * np.geomspace(1, 0.02, 10), cv=team_folds(sample, 4), tol=1e-2)
    net.fit(matrix, outcome)
    return _linear(design, net.coef_ * scale, net.intercept_ * scale + sample.outcome.mean())


def _linear(design: DesignMatrix, weights: np.ndarray, intercept: float) -> FittedModel:
    return FittedModel(design, [(weights[:, None], np.array([intercept + design.usual @ weights]))])


def _variances(matrices: list[sparse.csr_array], outcome: np.ndarray) -> np.ndarray:
    """Estimate the share of the variance that each block explains, and last that of noise, by restricted likelihood."""
    rows = np.sort(np.random.default_rng(0).permutation(len(outcome))[:_TUNING_ROWS])
    values = (outcome[rows] - outcome[rows].mean()) / outcome.std()
    kernels = np.array([*(_gram(matrix[rows]) for matrix in matrices), np.eye(len(rows))])
    prior = np.log([*[_SHARE] * len(matrices), 0.7])

    def cost(logs: np.ndarray) -> tuple[float, np.ndarray]:
        # A constant in the covariance leaves the mean free.
        factor = linalg.cho_factor(np.tensordot(np.exp(logs), kernels, 1) + 100)
        inverse = linalg.cho_solve(factor, np.eye(len(rows)))
        dual, away = inverse @ values, (logs - prior) / _DOUBT
        slope = np.exp(logs) * np.tensordot(kernels, inverse - np.outer(dual, dual), 2) / 2
        return (values @ dual + away @ away) / 2 + np.log(np.diag(factor[0])).sum(), slope + away / _DOUBT

    bounds = [(-9, 3)] * len(prior)
    return np.exp(optimize.minimize(cost, prior, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-5).x)


def _gram(matrix: sparse.csr_array) -> np.ndarray:
    dense = matrix.toarray()
    dense -= dense.mean(axis=0)
    return dense @ dense.T
