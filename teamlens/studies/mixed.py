"""The models of an outcome. The usual one is linear, with a random intercept for each team.

statsmodels fits it by REML. Its z tests take the team variance as known, which is too bold with a class's few teams,
so the standard error and the degrees of freedom are Kenward and Roger's (1997).
"""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.genmod.families import Binomial, Gaussian
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.linear_model import OLS
from statsmodels.regression.mixed_linear_model import MixedLM
from statsmodels.stats.multitest import multipletests

from teamlens.stats import MOST_GROUPS, pearson, t_interval, team_interval

OK, SINGULAR, TEAM_MEANS = "ok", "singular", "team means"
NOT_CONVERGED, NOT_FITTED = "did not converge", "not fitted"
LOGISTIC, CLUSTERED = "logistic", "clustered"
FEWEST_TEAMS = 4
_SEPARATED = 15
"""A slope of this many log-odds for a standard deviation is on its way to infinity."""
_NO_TEAM_VARIANCE = 1e-4


class Fit(NamedTuple):
    """The slope of the first predictor, with its 95% interval."""

    status: str
    estimate: float = np.nan
    se: float = np.nan
    df: float = np.nan
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan
    icc: float = np.nan
    """The share of the unexplained variance that lies between teams."""
    why: str = ""


def t_test(status: str, estimate: float, se: float, df: float) -> Fit:
    return Fit(status, estimate, se, df, *t_interval(estimate, se, df)[1:], 2 * stats.t.sf(abs(estimate / se), df))


def holm(p: pd.Series) -> pd.Series:
    known = p.dropna()
    return pd.Series(multipletests(known, method="holm")[1] if len(known) else [], known.index, float).reindex(p.index)


def correlate(a: pd.Series, b: pd.Series, teams: pd.Series) -> dict[str, float]:
    """Correlate two measures of students, with an interval that allows for teammates being alike."""
    data = pd.DataFrame({"a": a, "b": b}).dropna()
    own = teams[data.index]
    r, low, high = team_interval(pearson, data["a"], data["b"], teams=own, fisher=True)
    if own.nunique() < FEWEST_TEAMS:
        low = high = np.nan
    return {"r": r, "low": low, "high": high, "students": len(data), "teams": own.nunique()}


def fit_mixed(y: np.ndarray, predictors: np.ndarray, teams: np.ndarray, iterations: int = 100) -> Fit:
    """Fit a linear model with a random intercept for each team.

    `y` and `teams` have shape (students,), and `predictors` (students, k). All should be of about unit size.
    """
    groups = np.unique(teams, return_inverse=True)[1]
    sizes = np.bincount(groups)
    if len(sizes) < FEWEST_TEAMS:
        return Fit(NOT_FITTED, why=f"it has values for {len(sizes)} teams, and needs {FEWEST_TEAMS}")
    data = np.column_stack([predictors, np.ones(len(y)), y])
    means = np.column_stack([np.bincount(groups, column) / sizes for column in data.T])
    shared = np.allclose(y, means[groups, -1])
    if fault := _fault(means if shared else data):
        return Fit(NOT_FITTED, why=fault)
    if shared:
        plain = OLS(means[:, -1], means[:, :-1]).fit()
        why = "teammates share one value, so the model is of the teams' means"
        return t_test(TEAM_MEANS, plain.params[0], plain.bse[0], plain.df_resid)._replace(why=why)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # What they warn of is reported as the status.
            # The default, gradient methods stop short of the optimum in about one small class in seven.
            fitted = MixedLM(y, data[:, :-1], groups).fit(method="powell", maxiter=iterations)
        between, within = float(np.asarray(fitted.cov_re)[0, 0]), float(fitted.scale)
        se, df = _kenward_roger(data[:, :-1] - means[groups, :-1], means[:, :-1], sizes, between, within)
    except np.linalg.LinAlgError:
        return Fit(NOT_CONVERGED, why="the variance between teams cannot be told from that within them")
    if not fitted.converged or not np.isfinite([se, df]).all():
        return Fit(NOT_CONVERGED, why="the search for the variance between teams did not settle")
    fit = t_test(OK, float(fitted.fe_params[0]), se, df)._replace(icc=between / (between + within))
    if fit.icc < _NO_TEAM_VARIANCE:
        return fit._replace(status=SINGULAR, icc=0.0, why="the variance between teams is estimated as zero")
    return fit


def fit_clustered(y: np.ndarray, predictors: np.ndarray, teams: np.ndarray, *, logistic: bool) -> Fit:
    """Fit a logistic or linear model to all rows, with the interval of a jackknife over teams.

    That holds however a team's rows depend on each other, as those of one student in several meetings do.
    """
    if (groups := len(set(teams))) < FEWEST_TEAMS:
        return Fit(NOT_FITTED, why=f"it has values for {groups} teams, and needs {FEWEST_TEAMS}")
    design = np.column_stack([predictors, np.ones(len(y))])
    if fault := _fault(np.column_stack([design, y])):
        return Fit(NOT_FITTED, why=fault)

    def slope(y: np.ndarray, design: np.ndarray) -> float:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # What they warn of is reported as the status.
            fitted = GLM(y, design, Binomial() if logistic else Gaussian()).fit()
        return np.nan if logistic and abs(fitted.params[0]) > _SEPARATED else fitted.params[0]

    found = team_interval(slope, y, design, teams=teams)
    if np.isnan(found.low):
        return Fit(NOT_CONVERGED, why="the predictors tell yes from no perfectly, at least without one of the teams")
    df = min(groups, MOST_GROUPS) - 1
    se = (found.high - found.value) / t_interval(0, 1, df).high
    return t_test(LOGISTIC if logistic else CLUSTERED, found.value, se, df)


def _fault(data: np.ndarray) -> str:
    """Say why no model can be fitted, if none can. The columns are the predictors, the intercept and the outcome."""
    rows, columns = data.shape
    if np.allclose(data[:, -1], data[0, -1]):
        return "the outcome is constant among these students"
    if np.allclose(data[:, 0], data[0, 0]):
        return "the facet is constant among these students"
    if rows <= columns:
        return f"{rows} values are too few for {columns - 2} predictors"
    if np.linalg.matrix_rank(data[:, :-1], tol=1e-7) < columns - 1:
        return "one of the predictors follows from the others"
    return "the outcome follows exactly from the predictors" if np.linalg.matrix_rank(data, tol=1e-7) < columns else ""


def _kenward_roger(
    deviations: np.ndarray, means: np.ndarray, sizes: np.ndarray, between: float, within: float
) -> tuple[float, float]:
    """Return the first coefficient's standard error and degrees of freedom.

    A team's covariance has the eigenvalue `within + size * between` for its mean, and `within` for the deviations from
    that. So each matrix is a weighted sum over the teams plus one over the deviations, and all are small.
    """
    scatter, variances = deviations.T @ deviations, within + sizes * between
    # How those two eigenvalues change with each of the two variances.
    slopes = [(sizes, 0.0), (np.ones(len(sizes)), 1.0)]

    def moment(of_means: np.ndarray, of_deviations: float) -> np.ndarray:
        return (means.T * sizes * of_means) @ means + of_deviations * scatter

    def pairs(cell: Callable[[int, int], np.ndarray | float]) -> np.ndarray:
        return np.array([[cell(i, j) for j in range(2)] for i in range(2)])

    cov = np.linalg.inv(moment(1 / variances, 1 / within))
    first = [moment(a / variances**2, b / within**2) for a, b in slopes]
    second = pairs(lambda i, j: moment(slopes[i][0] * slopes[j][0] / variances**3, i * j / within**3))
    crossed = pairs(lambda i, j: first[i] @ cov @ first[j])
    spare = sizes.sum() - len(sizes)
    traces = pairs(lambda i, j: (slopes[i][0] * slopes[j][0] / variances**2).sum() + i * j * spare / within**2)
    uncertainty = np.linalg.inv((traces - np.einsum("ab,ijba->ij", cov, 2 * second - crossed)) / 2)
    adjusted = cov + 2 * cov @ np.einsum("ij,ijab->ab", uncertainty, second - crossed) @ cov
    gradient = np.array([(cov @ matrix @ cov)[0, 0] for matrix in first])
    return float(np.sqrt(adjusted[0, 0])), float(2 * cov[0, 0] ** 2 / (gradient @ uncertainty @ gradient))
