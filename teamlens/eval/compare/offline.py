"""The ratings that need no call: people's, the trained model's and the two lexicons'."""

from collections.abc import Iterator
from functools import cache

import pandas as pd
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from teamlens.analysis.outlook import GeneralOutlook
from teamlens.analysis.rollup import level, polarity_label, roll_up, window_polarity
from teamlens.classifiers.scoring import score_passages
from teamlens.course.cps import FACET_KEYS
from teamlens.course.utterances import COURSE_COLUMNS, SENTIMENTS
from teamlens.eval.compare.ratings import (
    HUMAN,
    LINE,
    SENTIMENT_OF_LEVEL,
    SENTIWORDNET,
    TRAINED,
    VADER,
    WINDOW,
    Rater,
    RatingRow,
    Scales,
    scales_of,
)
from teamlens.eval.compare.talk import CourseTalk, MeetingTalk

_LEXICON_BOUND = 0.1
"""For one line. The paper's 0.5 is for a window, and would call nearly every line neutral."""
_VADER_BOUND = 0.05
"""Its authors' bound between neutral and not."""
_VADER_CHARACTERS = 5000
"""Its time grows with the square of a text's length."""


def rate_offline(talk: CourseTalk, lines: pd.DataFrame, windows: pd.DataFrame) -> Iterator[RatingRow]:
    """Rate these lines and windows."""
    scales = scales_of(talk.codebook)
    for (team, name), numbers in lines.groupby(["team", "meeting"], sort=False)["line"]:
        yield from _lines(talk.meetings[str(team), str(name)], numbers.tolist(), talk, scales)
    for (team, name), spans in windows.groupby(["team", "meeting"], sort=False):
        meeting = talk.meetings[str(team), str(name)]
        scored = talk.scores(meeting).scores.loc[meeting.rated.index]
        for span in spans.to_dict("records"):
            yield from _window(
                meeting, span["window"], scored.loc[span["first_line"] : span["last_line"]], talk, scales
            )


def _lines(meeting: MeetingTalk, numbers: list[int], talk: CourseTalk, scales: Scales) -> Iterator[RatingRow]:
    held = talk.scores(meeting)
    expected = held.expected_scores(talk.codebook)
    for name, labels in (meeting.labels | {TRAINED: held.decisions(talk.codebook)}).items():
        rater = Rater(name, LINE, *meeting.key, scales)
        for measure, given in labels.loc[numbers].items():
            scores = expected[measure].to_dict() if name == TRAINED and measure in expected else {}
            yield from (
                rater.rate(n, str(measure), label, scores.get(n))
                for n, label in zip(numbers, given, strict=True)
                if label
            )
    if "sentiment" in scales[LINE] and set(scales[LINE]["sentiment"].labels) == set(SENTIMENTS):
        lexicon, vader = (Rater(name, LINE, *meeting.key, scales) for name in (SENTIWORDNET, VADER))
        for number, (text, polarity) in zip(
            numbers, held.scores.loc[numbers, ["text", "sentiwordnet"]].to_numpy(), strict=True
        ):
            yield lexicon.rate(number, "sentiment", _label(polarity, _LEXICON_BOUND), polarity)
            yield vader.rate(number, "sentiment", _label(compound := _compound(text), _VADER_BOUND), compound)


def _window(
    meeting: MeetingTalk, number: int, lines: pd.DataFrame, talk: CourseTalk, scales: Scales
) -> Iterator[RatingRow]:
    human, trained, lexicon, vader = (
        Rater(name, WINDOW, *meeting.key, scales) for name in (HUMAN, TRAINED, SENTIWORDNET, VADER)
    )
    # The reference ranges are those of passages. The scores are those of the rows, which are held out.
    passages = score_passages(lines[list(COURSE_COLUMNS)], model=talk.classifier).table
    estimates, of_passages = roll_up(lines), roll_up(passages)
    for key in estimates.keys() & FACET_KEYS:
        yield trained.rate(number, key, level(key, of_passages.get(key), talk.classifier), estimates[key].value)
    if mood := estimates.get("sentiment_score"):
        said = level("sentiment_score", of_passages.get("sentiment_score"), talk.classifier)
        yield trained.rate(number, "sentiment", SENTIMENT_OF_LEVEL.get(said), mood.value)
    if expected := talk.outlook.assess(passages if isinstance(talk.outlook, GeneralOutlook) else lines):
        yield trained.rate(number, "outlook", expected.level, expected.estimate.value)
    yield trained.rate(number, "emotion", lines["emotion"].mode().iloc[0])
    if (polarity := window_polarity(passages, talk.classifier)) is not None:
        yield lexicon.rate(number, "sentiment", polarity_label(polarity), polarity)
    compound = lines["text"].map(_compound).mean()
    yield vader.rate(number, "sentiment", _label(compound, _VADER_BOUND), compound)

    # Nobody labelled the window itself, so on an ordered scale people's side is a mean, to be ranked, and no level.
    for measure in scales[LINE].keys() & scales[WINDOW]:
        labels, scale = meeting.human.loc[lines.index, measure], scales[LINE][measure]
        if 2 * len(labels := labels[labels != ""]) < len(lines):
            continue
        if scale.ordered:
            yield human.rate(number, measure, None, labels.map(scale.score).mean())
        elif set(scale.labels) <= set(scales[WINDOW][measure].labels):
            yield human.rate(number, measure, labels.mode().iloc[0])


def _compound(text: str) -> float:
    return float(_analyser().polarity_scores(text[:_VADER_CHARACTERS])["compound"])


def _label(score: float, bound: float) -> str:
    return "positive" if score >= bound else "negative" if score <= -bound else "neutral"


@cache
def _analyser() -> SentimentIntensityAnalyzer:
    return SentimentIntensityAnalyzer()
