"""Whether the indicators hang together as the three facets say they should."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.decomposition import FactorAnalysis
from sklearn.exceptions import ConvergenceWarning

from teamlens.course.cps import FACET_KEYS, FACETS, INDICATORS

STRETCH = 10
"""One line shows one or two indicators and so excludes the rest. A row is therefore this many lines of one student."""
FEWEST_LINES = 20
FEWEST_INDICATORS, ROWS_PER_INDICATOR = 6, 5
_SHUFFLES, _REGROUPINGS, _ITERATIONS = 100, 2000, 5000
FACET_OF = {subfacet.key: facet.key for facet in FACETS for subfacet in facet.subfacets}


def facet_of(code: str, subfacet: str, codes: pd.DataFrame) -> str:
    """Return the sub-facet's facet; for a code with none, the one facet that is marked wherever it is, if any."""
    if subfacet:
        return FACET_OF[subfacet]
    shares = codes.loc[codes[code] == 1].reindex(columns=list(FACET_KEYS)).mean()
    return str(shares.idxmax()) if (shares >= 0.95).sum() == 1 else ""


def stretches(indicators: pd.DataFrame, students: pd.Series) -> pd.DataFrame:
    """Compute each indicator's rate in every full stretch. A reverse-coded one is turned round."""
    indicators = indicators.dropna()
    own = students[indicators.index]
    groups = indicators.groupby([own, own.groupby(own).cumcount() // STRETCH])
    rates = groups.mean()[groups.size() == STRETCH]
    rates = rates.loc[:, rates.nunique() > 1]
    return rates * [-1 if name in INDICATORS and INDICATORS[name].reverse else 1 for name in rates.columns]


def factor_analysis(rates: pd.DataFrame, facets: list[str]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Fit three factors by maximum likelihood with varimax, each named after the facet that it comes closest to."""
    data = ((rates - rates.mean()) / rates.std(ddof=0)).to_numpy()
    model = FactorAnalysis(len(FACETS), rotation="varimax", svd_method="lapack", tol=1e-3, max_iter=_ITERATIONS)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # It is reported below.
        loadings = model.fit(data).components_.T
    theory = (np.array(facets)[:, None] == np.array(FACET_KEYS)).astype(float)
    with np.errstate(invalid="ignore"):
        tucker = np.nan_to_num(theory.T @ loadings / np.sqrt(np.outer(theory.sum(0), (loadings**2).sum(0))))
    order = linear_sum_assignment(-np.abs(tucker))[1]
    congruence = tucker[range(len(FACETS)), order]
    loadings = loadings[:, order] * np.where(congruence < 0, -1, 1)
    table = pd.DataFrame(loadings, columns=list(FACET_KEYS))
    table = table.assign(indicator=rates.columns, facet=facets, communality=(loadings**2).sum(axis=1))
    correlations, rng = np.corrcoef(data.T), np.random.default_rng(0)
    fit = {
        "stretches": len(data),
        "indicators": len(facets),
        "factors_supported": _parallel_analysis(data, rng),
        "explained": table["communality"].mean(),
        **{f"congruence_{key}": abs(value) for key, value in zip(FACET_KEYS, congruence, strict=True)},
        **_cohesion(correlations, np.array(facets), rng),
        "converged": model.n_iter_ < _ITERATIONS,
    }
    return table[["indicator", "facet", *FACET_KEYS, "communality"]], fit


def _parallel_analysis(data: np.ndarray, rng: np.random.Generator) -> int:
    """Count the factors by Horn's method: how many leading eigenvalues exceed the 95th percentile of those of
    shuffled columns.
    """

    def eigenvalues(values: np.ndarray) -> np.ndarray:
        return np.linalg.eigvalsh(values.T @ values)[::-1]

    chance = np.quantile([eigenvalues(rng.permuted(data, axis=0)) for _ in range(_SHUFFLES)], 0.95, axis=0)
    return int(np.cumprod(eigenvalues(data) > chance).sum())


def _cohesion(correlations: np.ndarray, facets: np.ndarray, rng: np.random.Generator) -> dict[str, float]:
    """Compute the mean correlation within and between facets, and how often a random grouping holds together as
    well.
    """
    known = np.flatnonzero(facets != "")
    a, b = np.triu_indices(len(known), 1)
    pairs, facets = correlations[known[a], known[b]], facets[known]
    if not (same := facets[a] == facets[b]).any() or same.all():
        return dict.fromkeys(("r_within", "r_between", "p_grouping"), np.nan)
    groupings = rng.permuted(np.tile(facets, (_REGROUPINGS, 1)), axis=1)
    as_good = (groupings[:, a] == groupings[:, b]) @ pairs >= pairs[same].sum() - 1e-12
    p = (as_good.sum() + 1) / (_REGROUPINGS + 1)
    return {"r_within": pairs[same].mean(), "r_between": pairs[~same].mean(), "p_grouping": p}
