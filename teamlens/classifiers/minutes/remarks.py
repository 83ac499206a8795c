"""Cut a meeting into remarks: a line, or a part of a long one, short enough to stand in the minutes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby

import numpy as np
import pandas as pd

from teamlens.classifiers.lexicon import usual_part
from teamlens.classifiers.names import ANYONE
from teamlens.classifiers.spoken import split_sentences, spoken_words
from teamlens.classifiers.vocabulary import FUNCTION_WORDS, is_specific
from teamlens.course.names import fold, name_words

LONGEST = 36
"""Words in a remark."""

_WORD = re.compile(r"[^\W\d_]+")
_BREAKS = (re.compile(r"(?<=[.?!])\s+"), re.compile(r"(?<=[,;])\s+"), re.compile(r"\s+"))


@dataclass(frozen=True)
class Remarks:
    """A meeting's remarks, in the order spoken."""

    line: list[int]
    speaker: list[str]
    text: list[str]
    people: dict[str, str]
    """Who is meant by each given name, folded. A name that two people share means nobody."""

    @classmethod
    def of(cls, lines: pd.DataFrame, absent: Iterable[str] = ()) -> "Remarks":
        """Cut a meeting's lines, which are indexed by their numbers. Those `absent` can be named too."""
        rows = zip(lines.index.tolist(), lines["speaker"].tolist(), lines["text"].tolist(), strict=True)
        cut = [
            (number, speaker, part)
            for number, speaker, text in rows
            for move in _moves(text)
            for part in cut_line(move)
        ]
        people: dict[str, str] = {}
        for person in sorted({*lines["speaker"].unique(), *absent}):
            given = next(iter(name_words(person.rpartition(",")[2])), "")
            if len(given) > 1 and given.isalpha():
                people[given] = "" if given in people else person
        return cls([row[0] for row in cut], [row[1] for row in cut], [row[2] for row in cut], people)

    def __len__(self) -> int:
        return len(self.line)

    @cached_property
    def _names(self) -> list[list[slice]]:
        return [
            [slice(*word.span()) for word in _WORD.finditer(text) if self._is_name(word)]
            if self._may_name(text)
            else []
            for text in self.text
        ]

    def _may_name(self, text: str) -> bool:
        folded = text.lower() if text.isascii() else fold(text)
        return any(name in folded for name in self.people)

    def _is_name(self, word: re.Match[str]) -> bool:
        """Tell "Will, can you" from "will you", and "Mark" from "the mark"."""
        name, before, after = fold(word[0]), word.string[: word.start()].rstrip(), word.string[word.end() :]
        if name not in self.people:
            return False
        if name in FUNCTION_WORDS:
            return word[0].istitle() and (after.startswith(",") or before[-1:] not in ".?!")
        return word[0].istitle() or not usual_part(name) or not before or word.string.islower()

    @cached_property
    def named(self) -> list[list[str]]:
        """The people whom each remark names, in order."""
        found = zip(self.text, self._names, strict=True)
        return [[person for span in spans if (person := self.people[fold(text[span])])] for text, spans in found]

    @cached_property
    def nameless(self) -> list[str]:
        """Each remark with everyone given the same name."""
        texts = []
        for text, spans in zip(self.text, self._names, strict=True):
            for span in reversed(spans):
                text = text[: span.start] + ANYONE + text[span.stop :]
            texts.append(text)
        return texts

    @cached_property
    def words(self) -> list[list[str]]:
        return [spoken_words(text) for text in self.nameless]

    def passages(self, passages: pd.DataFrame) -> np.ndarray:
        """Find the position of the passage that holds most of each remark; -1 for a remark with no word."""
        spanning: dict[int, list[int]] = {}
        for position, rows in enumerate(passages["rows"].tolist()):
            for row in rows:
                spanning.setdefault(row, []).append(position)
        texts, found, last = passages["text"].tolist(), [], (-1, 0)
        for line, words in zip(self.line, self.words, strict=True):
            # A long line's remarks and passages both come in order, so the search moves on from the last match.
            first = last[1] if last[0] == line else 0
            options = spanning.get(line, [-1])[first : first + 4]
            shared = [len(set(words) & set(texts[at].split())) for at in options] if len(options) > 1 else [0]
            last = (line, first + int(np.argmax(shared)))
            found.append(options[last[1] - first])
        return np.array(found, int)


@lru_cache(maxsize=5000)
def content_words(text: str) -> list[str]:
    """List the distinct words of a text that can say what it is about."""
    words = dict.fromkeys(word.removesuffix("'s") for word in spoken_words(text))
    return list(filter(is_content, words))


@lru_cache(maxsize=5000)
def stems(text: str) -> frozenset[str]:
    """Cut a text's content words short, so that "record" and "recording" are one."""
    return frozenset(word.removesuffix("s")[:5] for word in content_words(text))


@lru_cache(maxsize=20_000)
def is_content(word: str) -> bool:
    """Say whether a word in lower case can tell what the talk is about."""
    return word not in FUNCTION_WORDS and is_specific(word) and word != ANYONE.lower()


def _moves(text: str) -> list[str]:
    """Part a line's question from its statement, if each has a few words: "Mine is done. How is yours going?"."""
    parts = [" ".join(run) for _, run in groupby(split_sentences(text), lambda sentence: sentence.endswith("?"))]
    apart = len(parts) > 1 and all(part.count(" ") >= 3 and part in text for part in parts)
    return parts if apart else [text]


def cut_line(text: str, depth: int = 0) -> Iterator[str]:
    """Cut at the ends of sentences if that is enough, else at commas, else between words."""
    if len(text.split()) <= LONGEST:
        yield text
        return
    gaps = [(gap.start(), gap.end()) for gap in _BREAKS[depth].finditer(text)]
    enough, start = (8, 16, LONGEST - 8)[depth], 0
    for end, following in gaps:
        if len(text[start:end].split()) >= enough:
            yield from cut_line(text[start:end], depth + 1)
            start = following
    if start < len(text):
        yield from cut_line(text[start:], depth + 1)
