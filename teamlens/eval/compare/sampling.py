"""Which lines and windows are compared, and in which order an LLM is asked about them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from teamlens.coding.coded import LINE
from teamlens.coding.sheets import passage_order
from teamlens.course.names import name_words
from teamlens.eval.compare.manifest import RunOptions
from teamlens.eval.compare.talk import CourseTalk, Key, WindowSpan

_DISTINCTIVE = 3


class LineRun(NamedTuple):
    """Lines that follow one another, but for any that are not rated. An LLM labels them in one call."""

    key: Key
    numbers: tuple[int, ...]


def draw(talk: CourseTalk, options: RunOptions) -> tuple[list[LineRun], list[WindowSpan]]:
    """Take passages from each team in turn, as `teamlens sample` does, so a run that stops early is spread over them.

    A sample takes lines that people labelled before any others. Unless the options say how many, the windows are
    those that hold a line of the sample. A line that the codebook gives as an example is no test, and is left out.
    """
    parts = [
        meeting.lines[["team", "meeting", "text"]].assign(
            rated=meeting.lines.index.isin(meeting.rated.index), later=(meeting.human == "").all(axis=1)
        )
        for meeting in talk.meetings.values()
    ]
    lines = pd.concat(parts).rename_axis(LINE).reset_index()
    first, rest = (lines["rated"] & (later if options.sample else True) for later in (~lines["later"], lines["later"]))
    orders = (passage_order(lines, counted, options.sample, options.seed) for counted in (first, rest))
    lines = lines.assign(passage=np.where(first, *orders), later=~first)
    meanings = [meaning for code in talk.codebook.codes.values() for meaning in (code, *code.values.values())]
    examples = {
        words for meaning in meanings for line in meaning.examples if len(words := name_words(line)) >= _DISTINCTIVE
    }
    lines = lines[lines["rated"]].sort_values(["later", "passage"], kind="stable")
    if examples and (shown := lines["text"].map(lambda text: name_words(text) in examples)).any():
        talk.notes.append(f"Lines that are examples in the codebook are left out: {shown.sum():,}.")
        lines = lines[~shown]
    sample = _runs(lines[: options.sample])
    touched = (
        span
        for key, numbers in (sample if options.windows is None else _runs(lines))
        for span in talk.meetings[key].spans
        if any(span.first_line <= number <= span.last_line for number in numbers)
    )
    return sample, list(dict.fromkeys(touched))[: options.windows]


def _runs(lines: pd.DataFrame) -> list[LineRun]:
    groups = lines.groupby(["team", "meeting", "later", "passage"], sort=False)[LINE]
    return [LineRun((str(team), str(meeting)), tuple(numbers)) for (team, meeting, *_), numbers in groups]
