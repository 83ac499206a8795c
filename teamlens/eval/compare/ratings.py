"""What is rated, on which scales and by whom. Every rater's work goes into one long table."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from teamlens.agent.judge import LEVELS
from teamlens.agent.replies import TONES
from teamlens.course.cps import FACET_KEYS
from teamlens.course.utterances import EMOTIONS, SENTIMENTS

LINE, WINDOW = "line", "window"
HUMAN, TRAINED, SENTIWORDNET, VADER = OWN_RATERS = ("human", "trained", "sentiwordnet", "vader")
"""The raters that need no call. An LLM goes by its `PROVIDER:MODEL`."""

UNIT = ["team", "meeting", "unit"]
"""`unit` is the number of a line, or of a window, within its meeting."""


@dataclass(frozen=True)
class Scale:
    labels: tuple[str, ...]
    scores: tuple[float, ...] = ()
    """What each label counts as, if they have an order."""

    @property
    def ordered(self) -> bool:
        return bool(self.scores)

    def score(self, label: str) -> float:
        return self.scores[self.labels.index(label)] if self.ordered else np.nan

    def codes(self, labels: pd.DataFrame) -> np.ndarray:
        """Each label's position on the scale, and -1 for none."""
        return pd.Index(self.labels).get_indexer(pd.Index(labels.to_numpy().ravel())).reshape(labels.shape)


LEVELLED = (*FACET_KEYS, "engagement", "outlook")
"""What is rated low, typical or high in a window."""
_SHARED = {"sentiment": Scale(SENTIMENTS, (-1, 0, 1)), "emotion": Scale(EMOTIONS)}
SCALES = {
    LINE: {**_SHARED, **dict.fromkeys(FACET_KEYS, Scale(("no", "yes"), (0, 1)))},
    WINDOW: {**_SHARED, **dict.fromkeys(LEVELLED, Scale(LEVELS, (-1, 0, 1))), "tone": Scale(TONES)},
}
SENTIMENT_OF_LEVEL: dict[str | None, str] = dict(zip(LEVELS, SENTIMENTS, strict=True))


class Rating(NamedTuple):
    """One row of `ratings.csv`. A rater may give a label, a score or both; what it did not rate has no row."""

    level: str
    team: str
    meeting: str
    unit: int
    measure: str
    rater: str
    repeat: int
    label: str
    score: float


@dataclass(frozen=True)
class Rater:
    """Makes the rows of one rater's pass over one meeting's lines or windows."""

    name: str
    level: str
    team: str
    meeting: str
    repeat: int = 1

    def rate(self, unit: int, measure: str, label: str | None, score: float | None = None) -> Rating:
        if score is None:
            score = SCALES[self.level][measure].score(label) if label else np.nan
        place = (self.level, self.team, self.meeting, int(unit))
        return Rating(*place, measure, self.name, self.repeat, label or "", round(float(score), 4))


def as_table(ratings: Iterable[Rating]) -> pd.DataFrame:
    given = [rating for rating in ratings if rating.label or not np.isnan(rating.score)]
    return pd.DataFrame(given, columns=list(Rating._fields)).astype({"unit": int, "repeat": int, "score": float})


def side_by_side(ratings: pd.DataFrame, field: str) -> pd.DataFrame:
    """For ratings of one measure: a row for each unit and a column for each rater, with an LLM's first answer."""
    first = ratings[(ratings["repeat"] == 1) & ratings[field].notna() & (ratings[field] != "")]
    wide = first.pivot(index=UNIT, columns="rater", values=field)
    order = [HUMAN, TRAINED, *sorted(set(wide.columns) - set(OWN_RATERS)), SENTIWORDNET, VADER]
    return wide[[rater for rater in order if rater in wide]]
