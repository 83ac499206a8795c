"""What is known of a word: how often it is used, whether dictionaries list it, and how many people bear it."""

import re
from bisect import bisect_left
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from anyascii import anyascii
from rapidfuzz import process
from rapidfuzz.distance import OSA

from teamlens.course.names import fold

MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0dff\u0e31-\u0e4e\u200c\u200d"
"""Accents and vowel signs, which `\\w` does not match."""
WORD = re.compile(rf"[^\W\d_](?:[^\W\d_]|[{MARKS}])*")
LEXICON = Path(__file__).with_name("weights") / "lexicon.npz"
TAGS = ("", "NN", "NNS", "NNP", "VB", "VBD", "VBG", "VBN", "VBP", "VBZ", "MD", "JJ", "RB", "IN", "DT", "PRP", "UH", "X")


class Entry(NamedTuple):
    """A row of the lexicon. All is 0 for a word that it lacks."""

    english: int = 0
    """Uses in English, as twice the Zipf value: 6 is once in a million words, 12 once in a thousand."""
    foreign: int = 0
    """The same, in the other language that uses it most."""
    dictionary: int = 0
    """As a lower-case word: 3 in a small dictionary, 2 in a desk dictionary, 1 in a large one."""
    sources: int = 0
    """How many lists of given names hold it, on a scale of 0 to 5."""
    bearers: int = 0
    """The digits in the number of people counted with this given name."""
    surname: int = 0
    """How common a surname it is, from 0 to 3."""
    term: int = 0
    """1 for a place, a thing or a famous person in WordNet; 2 for software or a company."""
    tag: int = 0
    """Its usual part of speech in lower case, as a place in `TAGS`."""

    @property
    def is_name(self) -> bool:
        """Whether enough people bear it, for how often the word is used."""
        if self.english >= 10 and self.term and not self.dictionary:  # Friday, English
            return self.bearers >= 6
        if self.english >= 8:
            return self.bearers >= 5 or self.surname >= 2
        if self.english >= 6 or self.dictionary or self.term:
            return self.bearers >= 4 or self.sources >= 4 or self.surname >= 1 + bool(self.dictionary)
        return bool(self.sources or self.surname)

    @property
    def is_word(self) -> bool:
        """Whether it is an ordinary word in lower case, in English."""
        tagged = TAGS[self.tag] not in ("", "NNP")
        if not self.is_name:
            return tagged or self.dictionary > 0
        return (tagged and self.dictionary > 0) or (self.dictionary == 3 and self.bearers < 5 and self.surname < 3)


@cache
def _lexicon() -> tuple[list[str], np.ndarray, frozenset[str]]:
    with np.load(LEXICON) as saved:
        words, phrases = (saved[name].tobytes().decode().split("\n") for name in ("words", "phrases"))
        return words, saved["entries"], frozenset(phrases)


@lru_cache(maxsize=100_000)
def romanise(word: str) -> str:
    """Spell a word in plain lower-case Latin letters, whatever its script."""
    return fold(word) if word.isascii() else re.sub("[^a-z0-9]", "", anyascii(word).lower())


def is_latin(word: str) -> bool:
    """Tell whether a word starts with a Latin letter, accented or not."""
    return word < "\u0250" or "\u1e00" <= word < "\u1f00"


@lru_cache(maxsize=100_000)
def look_up(word: str) -> Entry:
    """Find a word's entry, in any case and with any accents. Only scripts with capitals are listed."""
    if word.lower() == word.upper():
        return Entry()
    words, entries, _ = _lexicon()
    at = bisect_left(words, key := romanise(word))
    return Entry(*entries[:, at].tolist()) if words[at : at + 1] == [key] else Entry()


def is_cut_short(word: str) -> bool:
    """Tell whether a common word starts this way, as when a speaker breaks off at "someth"."""
    words, entries, _ = _lexicon()
    key = romanise(word)
    longer = slice(bisect_left(words, f"{key}a"), bisect_left(words, f"{key}~"))
    return bool(((entries[0, longer] >= 8) & (entries[2, longer] > 0)).any())


def is_compound(word: str) -> bool:
    """Tell whether a word is two everyday words run together, such as "stylesheet"."""
    halves = ((look_up(word[:at]), look_up(word[at:])) for at in range(3, min(len(word), 30) - 2))
    return any(all(half.dictionary and half.english >= 7 for half in pair) for pair in halves)


@cache
def _everyday_words() -> list[str]:
    words, entries, _ = _lexicon()
    return [words[at] for at in np.flatnonzero((entries[0] >= 7) & (entries[2] > 0))]


def is_misspelt(word: str) -> bool:
    """Tell whether a word is one slip of the keys away from an everyday word."""
    return process.extractOne(romanise(word), _everyday_words(), scorer=OSA.distance, score_cutoff=1) is not None


def is_phrase(first: str, second: str) -> bool:
    """Tell whether two words are part of the name of a thing, as in "Ohm's law" or "New Jersey"."""
    return f"{romanise(first)} {romanise(second)}" in _lexicon()[2]


def tag(word: str) -> str:
    """Give the usual part of speech of the word in lower case; "" if it has none."""
    return TAGS[look_up(word).tag]


def is_ordinary(word: str) -> bool:
    """Tell whether the word is an ordinary one in lower case. "Mark" is, and "Laura" is not."""
    return look_up(word).is_word


def is_known_name(word: str) -> bool:
    """Tell whether people bear the word as a name. Both "mark" and "laura" count."""
    return look_up(word).is_name
