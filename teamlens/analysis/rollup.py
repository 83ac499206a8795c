"""Roll line scores up to a student, a window or a meeting, and say what the figure means.

Every figure is a mean over lines, so a long meeting scores no higher than a short one.
"""

import json
from typing import Any

import numpy as np
import pandas as pd

from teamlens.classifiers.models import find_model
from teamlens.course.cps import FACET_KEYS, SUBFACETS
from teamlens.course.records import Estimate, Level
from teamlens.course.utterances import own_code_columns

ENOUGH_LINES = 20
"""Fewer lines support no level."""

Z95 = 1.96
_SIGNED = ("sentiment_score", "sentiwordnet")
_PRIOR_VARIANCE = 0.06
"""About the variance of one line's score. It keeps the interval of a handful of like lines from closing up."""


def roll_up(scored: pd.DataFrame) -> dict[str, Estimate]:
    """Average the facets, sub-facets, `sentiment_score`, `sentiwordnet` and any own codes, with 95% intervals.

    A sub-facet is the chance that a line shows one of its indicators, less the chance that it shows a reverse-coded
    one. `fulfils_roles` has only the latter, so it is the share of lines that are on the work. What no row measures is
    absent.
    """
    return roll_up_rows(line_values(scored), slice(None))


def roll_up_rows(lines: dict[str, np.ndarray], rows: np.ndarray | slice) -> dict[str, Estimate]:
    """Do the same for some rows of `line_values`, which many figures of one meeting can share."""
    estimates = {}
    for key, column in lines.items():
        values = column[rows]
        values = values[~np.isnan(values)]
        if len(values):
            estimates[key] = _estimate(values, *bounds(key))
    return estimates


def line_values(scored: pd.DataFrame) -> dict[str, np.ndarray]:
    """Compute what each line adds to each rolled-up figure."""
    values: dict[str, Any] = {key: scored[key].to_numpy(float) for key in FACET_KEYS}
    for subfacet in SUBFACETS:
        # Figures must compare across inputs, and not every input can show these two. Only findings use them.
        shown = [indicator for indicator in subfacet.indicators if indicator.key not in ("interrupts", "ignores")]
        good, bad = ([scored[i.key].to_numpy(float) for i in shown if i.reverse == side] for side in (False, True))
        values[subfacet.key] = (_any(good) if good else 1) - _any(bad)
    return values | {key: scored[key].to_numpy(float) for key in (*_SIGNED, *own_code_columns(scored))}


def bounds(key: str) -> tuple[float, float]:
    if key == "sentiwordnet":
        return -np.inf, np.inf
    return (-1 if key in _SIGNED or any(key == subfacet.key for subfacet in SUBFACETS) else 0), 1


def reference(key: str, model: str | None = None) -> tuple[float, float]:
    """Look up the range that holds the middle 80% of real meetings, as this model scores them."""
    return ranges(model)[key]


def ranges(model: str | None = None) -> dict[str, tuple[float, float]]:
    return {key: (low, high) for key, (low, high) in _references(model)["ranges"].items()}


def level(key: str, estimate: Estimate | None, model: str | None = None) -> Level | None:
    """Rate a figure. It is low or high only where it is outside the reference range by more than its standard error."""
    if estimate is None or estimate.lines < ENOUGH_LINES:
        return None
    return level_outside(estimate, *reference(key, model))


def level_outside(estimate: Estimate, low: float, high: float) -> Level:
    error = (estimate.high - estimate.low) / (2 * Z95)
    return "low" if estimate.value + error < low else "high" if estimate.value - error > high else "typical"


def window_polarity(scored: pd.DataFrame, model: str | None = None) -> float | None:
    """Compute a window's SentiWordNet polarity, from -1 to 1, where 0 is the median of real 15-minute windows.

    Beyond ±0.5, the paper's bounds for positive and negative, lie the windows more than a standard deviation away.
    """
    density = polarity_density(scored)
    if density is None:
        return None
    centre, spread = _references(model)["polarity"]
    return float(np.tanh(np.arctanh(0.5) * (density - centre) / spread))


def polarity_label(polarity: float) -> str:
    return "positive" if polarity > 0.5 else "negative" if polarity < -0.5 else "neutral"


def polarity_density(scored: pd.DataFrame) -> float | None:
    """Compute the lexicon's score per hundred words, which depends neither on length nor on how lines are cut."""
    scores = scored["sentiwordnet"].to_numpy(float)
    words = sum(len(text.split()) for text in scored["text"].to_numpy(object)[~np.isnan(scores)])
    return float(100 * np.nansum(scores) / words) if words else None


def _any(chances: list[np.ndarray]) -> np.ndarray | float:
    return 1 - np.prod([1 - chance for chance in chances], axis=0) if chances else 0.0


def _estimate(values: np.ndarray, least: float, most: float) -> Estimate:
    count, mean = len(values), float(values.mean())
    deviations = values - mean
    squares = float(deviations @ deviations)
    # Neighbouring lines resemble each other, so they are worth fewer independent ones.
    likeness = min(max(float(deviations[1:] @ deviations[:-1]) / squares, 0), 0.8) if squares else 0
    variance = (squares + _PRIOR_VARIANCE) / count
    margin = Z95 * (variance / count * (1 + likeness) / (1 - likeness)) ** 0.5
    return Estimate(value=mean, low=max(least, mean - margin), high=min(most, mean + margin), lines=count)


def _references(model: str | None) -> dict[str, Any]:
    return json.loads(find_model(model).file("reference.json").read_text(encoding="utf-8"))
