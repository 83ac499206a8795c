"""The general project outlook: what a meeting's scores say of how the team will do. It is for the instructor only."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import pandas as pd

from teamlens.analysis.participation import word_counts
from teamlens.analysis.rollup import ENOUGH_LINES, Z95, reference, roll_up
from teamlens.classifiers.encoder import sigmoid
from teamlens.classifiers.models import digest, find_model
from teamlens.course.cps import FACETS, SUBFACETS
from teamlens.course.records import Estimate, OutlookEstimate
from teamlens.course.utterances import Role

WEIGHTS = "outlook.json"
INPUTS = {
    **{facet.key: facet.title.lower() for facet in FACETS},
    **{subfacet.key: f'"{subfacet.title.lower()}"' for subfacet in SUBFACETS},
    "sentiment_score": "positive sentiment",
    "evenness": "evenly shared talk",
}
"""With their titles. None grows with a meeting's length, and none knows its subject."""

_EVENNESS = (0.75, 1.0)
_MIDDLE_80 = 2.563
"""In standard deviations."""
_FURTHEST = 2.5
_REASONS = 3


class Outlook(Protocol):
    """The general model, or a course's own."""

    @property
    def version(self) -> str: ...

    @property
    def caveat(self) -> str:
        """Why it gives no meeting a prospect; empty if it does."""

    def assess(self, lines: pd.DataFrame) -> OutlookEstimate | None:
        """Assess one meeting's scored lines. Give None for too little talk, another language, or an empty model."""


@dataclass(frozen=True)
class GeneralOutlook:
    """A weighted sum of `INPUTS`: the log-odds of doing better than the median team at the same task."""

    weights: np.ndarray
    covariance: np.ndarray
    """Of the weights. It includes how far the corpora disagree."""
    shift: float
    """The standard deviation of the sum from one task to another, which says nothing of a team."""
    version: str = ""
    caveat: str = ""
    classifier: str | None = None
    """The model whose scores and reference ranges it was fitted to."""

    @classmethod
    def load(cls, classifier: str | None = None) -> "GeneralOutlook":
        path = find_model(classifier).file(WEIGHTS)
        saved = json.loads(path.read_text())
        weights = np.array([saved["weights"][key] for key in INPUTS])
        return cls(weights, np.array(saved["covariance"]), saved["shift"], digest(path)[:16], classifier=classifier)

    def save(self, path: Path) -> None:
        weights = dict(zip(INPUTS, self.weights.round(4).tolist(), strict=True))
        saved = {"weights": weights, "shift": round(self.shift, 4), "covariance": self.covariance.round(5).tolist()}
        path.write_text(json.dumps(saved) + "\n")

    def assess(self, lines: pd.DataFrame) -> OutlookEstimate | None:
        lines = students_lines(lines)
        if len(lines) < ENOUGH_LINES:
            return None
        values, errors = inputs(lines, self.classifier)
        parts = self.weights * values
        margin = Z95 * np.sqrt(values @ self.covariance @ values + np.sum((self.weights * errors) ** 2) + self.shift**2)
        low, value, high = sigmoid(parts.sum() + np.array([-margin, 0, margin])).tolist()
        estimate, titles = Estimate(value=value, low=low, high=high, lines=len(lines)), list(INPUTS.values())
        return OutlookEstimate(
            estimate=estimate,
            # It is not shown to carry over to a new task, so a level takes the whole interval.
            level="low" if high < 0.5 else "high" if low > 0.5 else "typical",
            meaning="chance of doing better than the median team; a rough guess from a general model",
            reasons=[reason(titles[at], values[at] > 0, parts[at]) for at in np.argsort(-abs(parts))[:_REASONS]],
        )


def students_lines(lines: pd.DataFrame) -> pd.DataFrame:
    """Keep the students' lines that were scored."""
    own = lines["role"].isin([Role.STUDENT, Role.UNSETTLED]) if "role" in lines else True
    return lines[lines["negotiation"].notna() & own]


def inputs(lines: pd.DataFrame, model: str | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Compute `INPUTS` and their standard errors, in standard deviations from the middle of the reference meetings."""
    even = evenness(word_counts(lines), lines["speaker"].to_numpy(object))
    even = float(np.mean(_EVENNESS)) if np.isnan(even) else even
    estimates = roll_up(lines) | {"evenness": Estimate(value=even, low=even, high=even, lines=len(lines))}
    low, high = np.array([_EVENNESS if key == "evenness" else reference(key, model) for key in INPUTS]).T
    values, widths = np.array([(estimates[key].value, estimates[key].high - estimates[key].low) for key in INPUTS]).T
    spread = (high - low) / _MIDDLE_80
    return ((values - (low + high) / 2) / spread).clip(-_FURTHEST, _FURTHEST), widths / (2 * Z95) / spread


def evenness(amounts: np.ndarray, people: np.ndarray) -> float:
    """Compute the entropy of people's shares, from 0 to 1. NaN unless two are named."""
    named = (people != "") & (amounts > 0)
    totals = np.bincount(pd.factorize(people[named])[0], amounts[named])
    if len(totals) < 2:
        return np.nan
    shares = totals / totals.sum()
    return float(-(shares @ np.log(shares)) / np.log(len(shares)))


def reason(title: str, more: bool | None, contribution: float) -> str:
    """Word a reason, such as "more negotiation raises it". `more` is None for a feature that is no amount."""
    amount = "" if more is None else "more " if more else "less "
    return f"{amount}{title} {'raises' if contribution > 0 else 'lowers'} it"
