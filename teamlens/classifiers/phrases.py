"""A linear model on a line's words and pairs of words, which gives a second opinion on whether it is grave.

It knows no context, but it errs on other lines than the conduct model, and little on talk that merely rambles.
"""

import json
import math
from itertools import pairwise
from pathlib import Path

from teamlens.classifiers.spoken import fluent


def phrases(text: str) -> dict[str, float]:
    """Turn a line into a vector of unit length, with an entry for each distinct word and pair of words."""
    words = fluent(text).split()
    found = dict.fromkeys([*words, *map(" ".join, pairwise(words))])
    return {phrase: 1 / math.sqrt(len(found)) for phrase in found}


class PhraseModel:
    """The weights in a model's `conduct-phrases.json`."""

    def __init__(self, path: Path) -> None:
        saved = json.loads(path.read_text(encoding="utf-8"))
        self._bias: float = saved["bias"]
        self._weights: dict[str, float] = saved["weights"]

    def logit(self, text: str) -> float:
        return self._bias + sum(self._weights.get(phrase, 0) * value for phrase, value in phrases(text).items())
