"""Prepare the words that may be quoted: a line, or one part of a long line."""

import re
from collections.abc import Callable

import pandas as pd

from teamlens.classifiers.minutes.remarks import LONGEST, cut_line

_PRIVATE = re.compile(r"@|https?:|www\.|\d[\d ().-]{6,}\d")


def has_contact_details(text: str) -> bool:
    return bool(_PRIVATE.search(text))


def sentences_of_long_lines(lines: pd.DataFrame, score: Callable[[pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
    """Score the parts of the lines that are too long to quote. Each keeps its line's index."""
    long = lines[[text.count(" ") >= LONGEST for text in lines["text"].tolist()]]
    sentences = long.assign(text=long["text"].astype(object).map(lambda text: list(cut_line(text)))).explode("text")
    if sentences.empty:
        return sentences
    return score(sentences.reset_index(drop=True)).set_axis(sentences.index)
