"""The random forests of D'Mello et al. (2019) at run time: plain arrays, so that no model file is a pickle."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from teamlens.classifiers.heads import load_arrays, save_arrays

Categories = Mapping[str, Sequence[str]]
"""The categories of each word. An entry that ends in * stands for every word that starts so."""

_WORD = re.compile(r"\w+(?:'\w+)?")
_ARRAYS = ("roots", "feature", "threshold", "children", "chance")
_BATCH = 1024


def terms(texts: Sequence[str], categories: Categories | None = None) -> list[list[str]]:
    """List each line's words and two-word phrases or, given a dictionary, the categories that occur in it."""
    lines = [_WORD.findall(text.lower().replace("’", "'")) for text in texts]
    if categories is None:
        return [[*words, *map(" ".join, pairwise(words))] for words in lines]

    @cache
    def look_up(word: str) -> Sequence[str]:
        entries = (word, *(f"{word[:length]}*" for length in range(min(len(word), 30), 0, -1)))
        return next((categories[entry] for entry in entries if entry in categories), ())

    return [sorted({category for word in words for category in look_up(word)}) for words in lines]


def count(lines: Sequence[Sequence[str]], vocabulary: Sequence[str]) -> np.ndarray:
    """Count how often each term of the vocabulary occurs in each line."""
    columns = {term: column for column, term in enumerate(vocabulary)}
    counts = np.zeros((len(lines), len(vocabulary)), np.float32)
    for row, line in enumerate(lines):
        for term in line:
            if term in columns:
                counts[row, columns[term]] += 1
    return counts


@dataclass(frozen=True)
class Forest:
    """The nodes of all trees, end to end. A leaf is its own child."""

    vocabulary: Sequence[str]
    categories: Categories | None
    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    children: np.ndarray
    """(nodes, 2): how far on the left and the right child lie."""
    chance: np.ndarray
    cut: float = 0.5
    """The probability from which a line is coded yes."""

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        """Give the chance of the code, shape (lines,)."""
        lines = terms(texts, self.categories)
        return np.concatenate([self._walk(lines[at : at + _BATCH]) for at in range(0, len(lines), _BATCH)])

    def _walk(self, lines: Sequence[Sequence[str]]) -> np.ndarray:
        counts = count(lines, self.vocabulary)
        nodes = np.tile(self.roots, len(lines))
        walking = np.arange(len(nodes))
        while len(walking):
            at = nodes[walking]
            right = counts[walking // len(self.roots), self.feature[at]] > self.threshold[at]
            steps = self.children[at, right.astype(int)]
            nodes[walking] += steps
            walking = walking[steps > 0]
        return self.chance[nodes].reshape(len(lines), -1).mean(axis=1, dtype=float)


def save_forests(path: Path, forests: Mapping[str, Forest]) -> None:
    about = [[name, list(forest.vocabulary), forest.categories, forest.cut] for name, forest in forests.items()]
    arrays = {f"{n}.{name}": getattr(forest, name) for n, forest in enumerate(forests.values()) for name in _ARRAYS}
    save_arrays(path, {"forests": about}, arrays)


def load_forests(path: Path) -> dict[str, Forest]:
    about, arrays = load_arrays(path)
    forests = {}
    for n, (code, vocabulary, categories, *cut) in enumerate(about["forests"]):
        fields: list[Any] = [vocabulary, categories, *(arrays[f"{n}.{name}"] for name in _ARRAYS), *cut]
        forests[code] = Forest(*fields)
    return forests
