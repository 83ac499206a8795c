"""The conduct model at run time: a twelve-layer encoder that reads one line together with the words around it.

It costs over ten times as much a line as the first encoder, so it reads only lines that a screen doubts, and quotes.
"""

import json
import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from teamlens.classifiers.encoder import load_session, load_tokenizer, on_cores
from teamlens.classifiers.models import ModelFiles
from teamlens.classifiers.phrases import PhraseModel
from teamlens.classifiers.spoken import fluent
from teamlens.course.flags import FLAG_TITLES

FLAGS = tuple(FLAG_TITLES)
UNFIT = (*FLAGS, "private", "rude", "sarcastic", "absent", "gives_up", "banter")
"""What makes a line unfit to quote."""
LABELS = (*UNFIT, "off_topic", "unfit")

WORDS_BEFORE, _OWN, WORDS_AFTER = 16, 45, 8
"""Words that are read at once. A longer line is read in parts."""
LINES_AROUND = 3
_MOST_TOKENS = 90
_REMEMBERED = 4096

Spoken = tuple[str, str]
"""A speaker and their words."""


class ConductModel:
    """Gives a logit for each of `LABELS`, less the threshold that `conduct.json` sets for it."""

    def __init__(self, files: ModelFiles) -> None:
        self._session = load_session(files.file("conduct.onnx"))
        self._tokenizer = load_tokenizer(files.file("conduct-tokenizer.json"))
        thresholds = json.loads(files.file("conduct.json").read_text(encoding="utf-8"))
        self._thresholds = np.array([thresholds.get(label, 0) for label in LABELS])
        # The thresholds allow for the phrase model, so a network never borrows another's.
        phrases = files.file("conduct.onnx").with_name("conduct-phrases.json")
        self.phrases = PhraseModel(phrases) if phrases.is_file() else None
        self._read = lru_cache(_REMEMBERED)(self._logits)

    def decision_function(self, speakers: Sequence[str], texts: Sequence[str], positions: Sequence[int]) -> np.ndarray:
        """Judge the lines at `positions` of one meeting, each in its context. The shape is (positions, labels)."""
        windows = [(n, window) for n, at in enumerate(positions) for window in _windows(speakers, texts, at)]
        logits = np.full((len(positions), len(LABELS)), -np.inf)
        for (n, _), found in zip(windows, on_cores(lambda item: self._read(*item[1]), windows), strict=True):
            logits[n] = np.maximum(logits[n], found)
        return logits - self._thresholds

    def _logits(self, lines: tuple[Spoken, ...], own: int) -> np.ndarray:
        # One window a call: the quantiser takes its scales from the batch, so other lines would move this one's scores.
        ids, spans = pack(self._tokenizer, lines)
        (logits,) = self._session.run(None, {"ids": np.array([ids], np.int64)})
        if not self.phrases:
            # Networks from before the phrase model were trained on the mean of the logits.
            return logits[0, spans[own]].mean(axis=0)
        # The mean of the tokens' odds, so that harmless words do not drown a few grave ones.
        return np.log(np.exp(logits[0, spans[own]], dtype=float).mean(axis=0))


def pack(tokenizer: Any, lines: Sequence[Spoken]) -> tuple[list[int], list[slice]]:
    """Join lines into one run of tokens, with a separator where the speaker changes. Also return each line's span."""
    opening, unknown, separator = tokenizer.encode("[UNK]").ids
    ids, spans = [opening], []
    for number, (speaker, text) in enumerate(lines):
        if number and speaker != lines[number - 1][0]:
            ids.append(separator)
        own = tokenizer.encode(text).ids[1:-1][:_MOST_TOKENS] or [unknown]
        spans.append(slice(len(ids), len(ids) + len(own)))
        ids += own
    return [*ids, separator], spans


def _windows(speakers: Sequence[str], texts: Sequence[str], at: int) -> Iterator[tuple[tuple[Spoken, ...], int]]:
    """Yield each part of a line among its neighbours, and its position among them."""

    def words(positions: range) -> list[Spoken]:
        return [(speakers[n], word) for n in positions for word in fluent(texts[n]).split()]

    before = words(range(max(at - LINES_AROUND, 0), at))
    own, after = words(range(at, at + 1)), words(range(at + 1, min(at + 1 + LINES_AROUND, len(texts))))
    everything, parts = before + own + after, math.ceil(len(own) / _OWN)
    for part in range(parts):
        first, last = (len(before) + len(own) * n // parts for n in (part, part + 1))
        earlier = _lines(everything[max(first - WORDS_BEFORE, 0) : first])
        yield (*earlier, *_lines(everything[first:last]), *_lines(everything[last : last + WORDS_AFTER])), len(earlier)


def _lines(words: list[Spoken]) -> list[Spoken]:
    return [(speaker, " ".join(word for _, word in own)) for speaker, own in groupby(words, key=itemgetter(0))]
