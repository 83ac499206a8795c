"""Rebuilds a transcript into passages, which depend on who said which words and not on how a platform wrote them down.

Rows are joined into turns, and long turns are cut where a sentence most likely ends. The cuts go by the words alone.
Punctuation would place them better, but the same talk would then give other results from a recogniser that has none.
"""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import accumulate, chain, groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from teamlens.classifiers.spoken import split_sentences, spoken_words
from teamlens.course.utterances import COURSE_COLUMNS

SHORTEST, LONGEST = 7, 30
"""Words in a passage that was cut from a longer turn."""
_FULL_STOPS = (".", "?", "!")
_FEW_BREAKS = 5
_NO_BREAK, _NO_PAUSE = 0.05, 0.3
"""Seconds."""


class _Word(NamedTuple):
    row: int
    text: str
    start: float
    end: float


def rebuild_passages(table: pd.DataFrame, boundaries: Path) -> pd.DataFrame:
    """Make a table of passages, each meeting's in the order spoken.

    It has the utterance columns, with `text` in lower case and unpunctuated. `said` is the text as written, `rows`
    holds the index of each row that it spans, the one with most of its words first, and `turn` counts turns.
    """
    weights = boundary_weights(boundaries)
    texts = table["text"].fillna("").astype(str).tolist()
    start, end = (pd.to_numeric(table[column], errors="coerce").tolist() for column in ("start", "end"))
    index, firsts, records = table.index.tolist(), [], []
    for number, turn in enumerate(turns(table)):
        words = [word for row in turn for word in _timed_words(row, texts[row], start[row], end[row])]
        for part in _cut(words, weights):
            rows = [word.row for word in part]
            said = " ".join(word.text for word in part)
            spanned = tuple(index[row] for row in sorted(dict.fromkeys(rows), key=rows.count, reverse=True))
            records.append((part[0].start, part[-1].end, " ".join(spoken_words(said)), said, spanned, number))
            firsts.append(rows[0])
    own = pd.DataFrame(records, columns=["start", "end", "text", "said", "rows", "turn"])
    shared = [column for column in COURSE_COLUMNS if column in table and column not in own]
    passages = table[shared].iloc[firsts].reset_index(drop=True).join(own)
    return passages.iloc[np.concatenate([[], *_meetings(passages)]).astype(int)].reset_index(drop=True)


def turns(table: pd.DataFrame) -> Iterator[list[int]]:
    """Yield the positions of each turn's rows. A turn goes on while others only speak over it."""
    speakers = table["speaker"].fillna("").tolist()
    if "medium" in table:
        speakers = list(zip(speakers, table["medium"].tolist(), strict=True))
    start, end = (pd.to_numeric(table[column], errors="coerce").tolist() for column in ("start", "end"))
    for rows in _meetings(table):
        found: list[list[int]] = []
        latest: dict[object, list[int]] = {}
        ends: dict[object, tuple[int, int]] = {}  # the first and last row of each speaker's latest spurt
        previous, busy_until = -1, -np.inf
        for spurt in _spurts(rows.tolist(), speakers, start, end):
            row, speaker = spurt[0], speakers[spurt[0]]
            first, last = ends.get(speaker, (-1, -1))
            spoken_over = start[first] < start[previous] < end[last] and (
                abs(start[row] - end[last]) <= _NO_PAUSE or busy_until <= end[last]
            )
            if speaker in latest and (first == previous or spoken_over):
                latest[speaker] += spurt
            else:
                latest[speaker] = spurt
                found.append(spurt)
            ends[speaker], previous, busy_until = (row, spurt[-1]), row, max(busy_until, end[spurt[-1]])
        yield from found


def _spurts(rows: list[int], speakers: Sequence[object], start: list[float], end: list[float]) -> list[list[int]]:
    """Group the rows in which a speaker goes on without a break, so that it does not matter where they were cut."""
    found: list[list[int]] = []
    latest: dict[object, list[int]] = {}
    for row in rows:
        spurt = latest.get(speakers[row])
        if spurt and start[spurt[-1]] < end[spurt[-1]] and abs(start[row] - end[spurt[-1]]) <= _NO_BREAK:
            spurt.append(row)
        else:
            latest[speakers[row]] = [row]
            found.append(latest[speakers[row]])
    return found


def whole_sentences(table: pd.DataFrame) -> list[str]:
    """Give each row's text, widened to whole sentences where a platform has cut punctuated talk by length.

    Rows that someone cut by meaning, as a coder does, stay as they are.
    """
    texts = table["text"].fillna("").astype(str).tolist()
    if not any(text.endswith(_FULL_STOPS) for text in texts):
        return texts
    meeting = table.groupby(["team", "meeting"], sort=False, dropna=False).ngroup().to_numpy()
    for _, own in groupby(turns(table), key=lambda turn: meeting[turn[0]]):
        found = list(own)
        closed = [texts[turn[-1]].endswith(_FULL_STOPS) for turn in found]
        broken = [texts[row][-1:].isalnum() for turn in found for row in turn[:-1]]
        if len(broken) >= _FEW_BREAKS and np.mean(closed) > 0.5 and np.mean(broken) > 0.5:
            for turn in found:
                for row, text in zip(turn, _widened([texts[row] for row in turn]), strict=True):
                    texts[row] = text
    return texts


def _widened(rows: list[str]) -> Iterator[str]:
    sentences = [sentence.split() for sentence in split_sentences(" ".join(rows))]
    words, edges = list(chain(*sentences)), list(accumulate(map(len, sentences), initial=0))
    for first, last in pairwise(accumulate((len(row.split()) for row in rows), initial=0)):
        opening, close = edges[bisect_right(edges, first) - 1], edges[bisect_left(edges, last)]
        yield " ".join(words[max(opening, first - LONGEST) : min(close, last + LONGEST)])


def boundary_features(words: Sequence[str], at: int) -> list[str]:
    """Name what stands on either side of the gap before `words[at]`."""
    before, after = words[max(at - 2, 0) : at], words[at : at + 2]
    return [
        f"{before[-1]} |",
        f"| {after[0]}",
        f"{' '.join(before)} ||",
        f"|| {' '.join(after)}",
        f"{before[-1]} | {after[0]}",
    ]


def _meetings(table: pd.DataFrame) -> Iterator[np.ndarray]:
    """Yield the positions of each meeting's rows, in the order spoken."""
    start = pd.to_numeric(table["start"], errors="coerce").to_numpy(float)
    meeting = table.groupby(["team", "meeting"], sort=False, dropna=False).ngroup().to_numpy()
    order = np.argsort(meeting, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(meeting[order])) + 1):
        yield rows[np.argsort(start[rows], kind="stable")] if np.isfinite(start[rows]).all() else rows


def _timed_words(row: int, text: str, start: float, end: float) -> list[_Word]:
    """Share a row's time evenly among its words. A mark that stands alone is no word."""
    words = [word for word in text.split() if _plain(word)]
    if not words or not end > start:
        return [_Word(row, word, start, end) for word in words]
    each = (end - start) / len(words)
    return [_Word(row, word, start + n * each, start + (n + 1) * each) for n, word in enumerate(words)]


def _cut(words: list[_Word], weights: Mapping[str, float]) -> Iterator[list[_Word]]:
    first = 0
    plain = [_plain(word.text) for word in words] if len(words) > LONGEST else []
    while len(words) - first > LONGEST:
        gaps = range(first + SHORTEST, min(first + LONGEST, len(words) - SHORTEST) + 1)
        best = max(gaps, key=lambda at: sum(weights.get(feature, 0) for feature in boundary_features(plain, at)))
        yield words[first:best]
        first = best
    if words:
        yield words[first:]


@lru_cache(maxsize=20_000)
def _plain(word: str) -> str:
    return "".join(spoken_words(word))


@cache
def boundary_weights(path: Path) -> dict[str, float]:
    return json.loads(path.read_text(encoding="utf-8"))
