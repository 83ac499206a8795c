"""What is rated, on which scales and by whom. Every rater's work goes into one long table."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd

from teamlens.agent.replies import TONES
from teamlens.coding.codebook import Codebook
from teamlens.course.cps import FACET_KEYS
from teamlens.course.records import Level
from teamlens.course.utterances import EMOTIONS, SENTIMENTS

LINE, WINDOW = "line", "window"
HUMAN, TRAINED, SENTIWORDNET, VADER = OWN_RATERS = ("human", "trained", "sentiwordnet", "vader")
"""The raters that need no call. An LLM goes by its `PROVIDER:MODEL`."""

CODER = "coder "
"""Before the name of each of several coders. `HUMAN` is then their majority."""
_VOTE = ", vote"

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

    @property
    def headline(self) -> str:
        """The statistic by which raters are ranked."""
        return "weighted_kappa" if len(self.scores) > 2 else "kappa"

    def score(self, label: str) -> float:
        return self.scores[self.labels.index(label)] if self.ordered else np.nan

    def codes(self, labels: pd.DataFrame) -> np.ndarray:
        """Return each label's position on the scale, and -1 for none."""
        return pd.Index(self.labels).get_indexer(pd.Index(labels.to_numpy().ravel())).reshape(labels.shape)


LEVELLED = (*FACET_KEYS, "engagement", "outlook")
"""What is rated low, typical or high in a window."""
_WINDOW_SCALES = {
    "sentiment": Scale(SENTIMENTS, (-1, 0, 1)),
    "emotion": Scale(EMOTIONS),
    **dict.fromkeys(LEVELLED, Scale(get_args(Level), (-1, 0, 1))),
    "tone": Scale(TONES),
}
Scales = dict[str, dict[str, Scale]]
"""By level and measure."""
SENTIMENT_OF_LEVEL: dict[str | None, str] = dict(zip(get_args(Level), SENTIMENTS, strict=True))


def scales_of(codebook: Codebook) -> Scales:
    """Return every scale. Lines are rated by the codebook, and windows as the agent rates them."""
    lines = {}
    for name, code in codebook.codes.items():
        lowest = -1 if code.labels == SENTIMENTS else 0
        lines[name] = Scale(code.labels, tuple(range(lowest, lowest + len(code.labels))) if code.ranked else ())
    return {LINE: lines, WINDOW: _WINDOW_SCALES}


class RatingRow(NamedTuple):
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
    scales: Scales
    repeat: int = 1

    def rate(self, unit: int, measure: str, label: str | None, score: float | None = None) -> RatingRow:
        if score is None:
            score = self.scales[self.level][measure].score(label) if label else np.nan
        place = (self.level, self.team, self.meeting, int(unit))
        return RatingRow(*place, measure, self.name, self.repeat, label or "", round(float(score), 4))


def as_table(ratings: Iterable[RatingRow]) -> pd.DataFrame:
    given = [rating for rating in ratings if rating.label or not np.isnan(rating.score)]
    return pd.DataFrame(given, columns=list(RatingRow._fields)).astype({"unit": int, "repeat": int, "score": float})


def side_by_side(ratings: pd.DataFrame, field: str) -> pd.DataFrame:
    """Pivot one measure: a row for each unit and a column for each rater, with an LLM's first answer."""
    first = ratings[(ratings["repeat"] == 1) & ratings[field].notna() & (ratings[field] != "")]
    wide = first.pivot(index=UNIT, columns="rater", values=field)
    order = [HUMAN, TRAINED, *sorted(set(wide.columns) - set(OWN_RATERS)), SENTIWORDNET, VADER]
    return wide[[rater for rater in order if rater in wide]]


def is_own(raters: pd.Series) -> pd.Series:
    """Tell the raters that need no call."""
    return raters.isin(OWN_RATERS) | raters.str.startswith(CODER)


def measures(ratings: pd.DataFrame, scales: Scales) -> Iterator[tuple[str, str, Scale, pd.DataFrame]]:
    """Yield each level and measure that was rated, with its scale and ratings."""
    for level, own in scales.items():
        for measure, scale in own.items():
            if len(given := ratings[(ratings["level"] == level) & (ratings["measure"] == measure)]):
                yield level, measure, scale, given


def teams_of(units: pd.DataFrame) -> np.ndarray:
    return units.index.get_level_values("team").to_numpy(str)


def with_votes(ratings: pd.DataFrame) -> pd.DataFrame:
    """Add a rater for each LLM that answered three times: its commonest label (the earlier in a tie) and mean score."""
    keys = ["level", *UNIT, "measure", "rater"]
    answers = ratings[(ratings["level"] == LINE) & ratings["rater"].isin(ratings.loc[ratings["repeat"] > 2, "rater"])]
    answers = answers.assign(
        votes=answers.groupby([*keys, "label"])["repeat"].transform("size"),
        score=answers.groupby(keys)["score"].transform("mean"),
    )
    voted = (
        answers.sort_values(["votes", "repeat"], ascending=[False, True]).drop_duplicates(keys).drop(columns="votes")
    )
    return (
        pd.concat([ratings, voted.assign(rater=voted["rater"] + _VOTE, repeat=1)], ignore_index=True)
        if len(voted)
        else ratings
    )


def in_order(ratings: pd.DataFrame) -> pd.DataFrame:
    """Sort ratings, as answers arrive in any order and the same run should give the same files."""
    return ratings.sort_values(["level", *UNIT, "measure", "rater", "repeat"], ignore_index=True)
