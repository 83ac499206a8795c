"""Word pieces and their vectors: the encoder's own, cut down to their main components."""

import math
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from teamlens.classifiers.encoder import load_tokenizer, normalise
from teamlens.classifiers.minutes.inputs import MOST_TOKENS

SCALE = 32
"""A vector is stored as whole numbers, this many times its size."""


class WordVectors:
    """Turn text into word pieces, and those into vectors. `table` is (pieces, width), in int8."""

    def __init__(self, tokenizer: Path, table: np.ndarray) -> None:
        self._tokenizer = load_tokenizer(tokenizer)
        self.table = table
        self.pieces = lru_cache(maxsize=50_000)(self._pieces)
        self.direction = lru_cache(maxsize=20_000)(self._direction)
        self.rarity = lru_cache(maxsize=50_000)(self._rarity)
        self._start, self._end = self._tokenizer.encode("").ids

    def _pieces(self, word: str) -> list[int]:
        return list(self._tokenizer.encode(word).ids[1:-1])

    def _direction(self, word: str) -> np.ndarray:
        """Compute a word's vector, of unit length."""
        vector = self.table[self.pieces(word)].sum(axis=0, dtype=np.float32)
        return vector / (np.linalg.norm(vector) + 1e-6)

    def tokens(self, texts: Sequence[str]) -> list[np.ndarray]:
        found = ([piece for word in normalise(text).split() for piece in self.pieces(word)] for text in texts)
        return [np.array([self._start, *pieces[:MOST_TOKENS], self._end]) for pieces in found]

    def _rarity(self, word: str) -> float:
        """Estimate from 0 to 1 how rare a word is. The tokenizer numbers its pieces from the commonest."""
        pieces = self.pieces(word)
        return 1.0 if len(pieces) != 1 else math.log(max(pieces[0] - 1990, 1), 30_000)

    def stream(self, tokens: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Give the vectors of all the pieces end to end, and the remark that each belongs to."""
        vectors = self.table[np.concatenate(tokens)].astype(np.float32) / SCALE
        return vectors, np.repeat(np.arange(len(tokens)), [len(pieces) for pieces in tokens])
