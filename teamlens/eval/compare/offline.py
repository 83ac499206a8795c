"""The ratings that need no call: people's, the trained model's and the two lexicons'."""

from collections.abc import Iterator
from functools import cache

import pandas as pd
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from teamlens.analysis.rollup import level, polarity_label, roll_up, window_polarity
from teamlens.course.cps import FACET_KEYS
from teamlens.eval.compare.material import Material, Talk
from teamlens.eval.compare.ratings import (
    HUMAN,
    LINE,
    SCALES,
    SENTIMENT_OF_LEVEL,
    SENTIWORDNET,
    TRAINED,
    VADER,
    WINDOW,
    Rater,
    Rating,
)

_VADER_BOUND = 0.05
"""Its authors' bound between neutral and not."""
_VADER_CHARACTERS = 5000
"""Its time grows with the square of a text's length."""


def rate_offline(material: Material, lines: pd.DataFrame, windows: pd.DataFrame) -> Iterator[Rating]:
    for (team, meeting), numbers in lines.groupby(["team", "meeting"], sort=False)["line"]:
        yield from _lines(material.talks[str(team), str(meeting)], numbers.tolist())
    for span in windows.to_dict("records"):
        talk = material.talks[span["team"], span["meeting"]]
        own = talk.rated.loc[span["first_line"] : span["last_line"]]
        yield from _window(talk, span["window"], own)
        if expected := material.outlook.assess(own):
            trained = Rater(TRAINED, WINDOW, *talk.key)
            yield trained.rate(span["window"], "outlook", expected.level, expected.estimate.value)


def _raters(talk: Talk, level: str) -> Iterator[Rater]:
    return (Rater(name, level, *talk.key) for name in (HUMAN, TRAINED, SENTIWORDNET, VADER))


def _lines(talk: Talk, numbers: list[int]) -> Iterator[Rating]:
    human, trained, lexicon, vader = _raters(talk, LINE)
    scored, labelled = (table.loc[numbers].to_dict("records") for table in (talk.lines, talk.human))
    for number, line, labels in zip(numbers, scored, labelled, strict=True):
        yield from (human.rate(number, str(measure), label) for measure, label in labels.items())
        yield trained.rate(number, "sentiment", line["sentiment"], line["sentiment_score"])
        yield trained.rate(number, "emotion", line["emotion"])
        yield from (trained.rate(number, key, "yes" if line[key] >= 0.5 else "no", line[key]) for key in FACET_KEYS)
        yield lexicon.rate(number, "sentiment", polarity_label(line["sentiwordnet"]), line["sentiwordnet"])
        compound = _compound(line["text"])
        yield vader.rate(number, "sentiment", _vader_label(compound), compound)


def _window(talk: Talk, number: int, lines: pd.DataFrame) -> Iterator[Rating]:
    human, trained, lexicon, vader = _raters(talk, WINDOW)
    estimates = roll_up(lines)
    yield from (trained.rate(number, key, level(key, estimates[key]), estimates[key].value) for key in FACET_KEYS)
    mood = estimates["sentiment_score"]
    yield trained.rate(number, "sentiment", SENTIMENT_OF_LEVEL.get(level("sentiment_score", mood)), mood.value)
    yield trained.rate(number, "emotion", lines["emotion"].mode().iloc[0])
    if (polarity := window_polarity(lines)) is not None:
        yield lexicon.rate(number, "sentiment", polarity_label(polarity), polarity)
    compound = lines["text"].map(_compound).mean()
    yield vader.rate(number, "sentiment", _vader_label(compound), compound)

    # Nobody labelled the window itself, so on an ordered scale people's side is a mean, to be ranked, and no level.
    for measure, scale in SCALES[LINE].items():
        labels = talk.human.loc[lines.index, measure]
        if 2 * len(labels := labels[labels != ""]) < len(lines):
            continue
        if scale.ordered:
            yield human.rate(number, measure, None, labels.map(scale.score).mean())
        else:
            yield human.rate(number, measure, labels.mode().iloc[0])


def _compound(text: str) -> float:
    return float(_analyser().polarity_scores(text[:_VADER_CHARACTERS])["compound"])


def _vader_label(compound: float) -> str:
    return "positive" if compound >= _VADER_BOUND else "negative" if compound <= -_VADER_BOUND else "neutral"


@cache
def _analyser() -> SentimentIntensityAnalyzer:
    return SentimentIntensityAnalyzer()
