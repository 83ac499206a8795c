"""Sentiment, emotion, and the scale of SentiWordNet polarity."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from teamlens.analysis.rollup import polarity_label, window_polarity
from teamlens.course.utterances import EMOTION_COLUMNS, EMOTIONS, SENTIMENTS
from teamlens.eval.bench import Bench
from teamlens.eval.figures import Figure, measured
from teamlens.stats import macro_f1
from teamlens.training.reference import windows

_PUBLISHED_THRESHOLD = 0.3


def class_f1(
    what: str, lines: pd.DataFrame, prefix: str, classes: Sequence[str], picked: pd.Series, labels: str = "people"
) -> Figure:
    """Measure macro-F1 on the lines that have exactly one of the classes."""
    truth = lines[[f"{prefix}:{name}" for name in classes]]
    rows = truth.sum(axis=1) == 1
    marks = picked[rows].to_numpy(object)[:, None] == np.array(classes, object)
    return measured(what, macro_f1, truth[rows], marks, lines.loc[rows, "team"], labels)


def sentiment(bench: Bench) -> Iterator[Figure]:
    for corpus, prefix, labels in (
        ("multicat", "multicat_sentiment", "people"),
        ("goemotions", "sentiment", "people"),
        ("written", "sentiment", "model"),
    ):
        lines, scores = bench.tested(corpus)
        yield class_f1(corpus, lines, prefix, SENTIMENTS, scores["sentiment"], labels)
        by_lexicon = np.sign(scores["sentiwordnet"].round(1)).map(dict(zip((-1, 0, 1), SENTIMENTS, strict=True)))
        yield class_f1(f"{corpus}, by the sign of sentiwordnet", lines, prefix, SENTIMENTS, by_lexicon, labels)


def emotion(bench: Bench) -> Iterator[Figure]:
    lines, scores = bench.tested("goemotions")
    yield class_f1("goemotions, comments with one emotion", lines, "emotion", EMOTIONS, scores["emotion"])
    truth = lines[[f"emotion:{name}" for name in EMOTIONS]]
    marks = scores[list(EMOTION_COLUMNS)] >= _PUBLISHED_THRESHOLD
    yield measured("goemotions, all comments, every emotion over 0.3", macro_f1, truth, marks, lines["team"], "people")
    lines, scores = bench.tested("multicat")
    yield class_f1("multicat", lines, "multicat_emotion", EMOTIONS, scores["emotion"])


def window_scale(bench: Bench) -> Iterator[Figure]:
    """Measure how the paper's bounds of ±0.5 divide real 15-minute windows: by sum, by mean, and on our scale."""
    spoken = windows(pd.concat([bench.tested(corpus)[1] for corpus in ("ami", "multicat", "weights_task")]))
    scales = {
        "sum": [window["sentiwordnet"].sum() for window in spoken],
        "mean": [window["sentiwordnet"].mean() for window in spoken],
        "our scale": [window_polarity(window) for window in spoken],
    }
    for scale, values in scales.items():
        labels = [polarity_label(value) for value in values]
        for label in SENTIMENTS:
            what = f"{label} by {scale}, of {len(spoken)} windows"
            yield Figure(what, "share", labels.count(label) / len(labels), lines=sum(map(len, spoken)))
