"""Score several meetings at once, which is faster, and hand each its own part."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from teamlens.analysis.excerpts import sentences_of_long_lines
from teamlens.classifiers.scoring import Passages, score_passages, score_utterances


class ScoredMeeting(NamedTuple):
    """What `analyse` needs of the classifiers. Lines are numbered from 1 throughout."""

    lines: pd.DataFrame
    sentences: pd.DataFrame
    passages: Passages


def score_batch(table: pd.DataFrame, sizes: Sequence[int], model: str | None = None) -> Iterator[ScoredMeeting]:
    """Score a table in which meetings of `sizes` rows follow each other."""
    table, score = table.reset_index(drop=True), partial(score_utterances, model=model)
    lines, passages = score(table), score_passages(table, model=model)
    sentences = sentences_of_long_lines(lines, score)
    anchors, first = np.array([rows[0] for rows in passages.table["rows"]]), 0
    for size in sizes:
        own = np.flatnonzero((anchors >= first) & (anchors < first + size))
        numbers = [tuple(row - first + 1 for row in rows) for rows in passages.table["rows"].iloc[own]]
        yield ScoredMeeting(
            _numbered(lines, first, size),
            _numbered(sentences, first, size),
            Passages(
                passages.table.iloc[own].reset_index(drop=True).assign(rows=pd.Series(numbers, dtype=object)),
                passages.encoded.take(own),
            ),
        )
        first += size


def _numbered(frame: pd.DataFrame, first: int, size: int) -> pd.DataFrame:
    own = frame[(frame.index >= first) & (frame.index < first + size)]
    return own.set_axis(own.index - first + 1)
