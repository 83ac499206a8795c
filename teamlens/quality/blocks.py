"""Features in named blocks, with a row for each unit. A row depends on no other unit, and on no outcome."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

Kind = Literal["amounts", "embedding", "terms"]
MODALITIES = ("log", "dialogue")
WORDS, EVENTS = "words", "events"
"""The blocks of the talk's words and pairs of words, and of the root of each kind of event's count."""
RAW_EVENTS = "event counts"
ALL, PAPER = FEATURES = ("all", "paper")


@dataclass(frozen=True)
class Block:
    title: str
    modality: str
    kind: Kind
    names: np.ndarray
    values: Any
    """(units, names). Terms are sparse. The others are dense, and NaN where they were not measured."""
    sets: tuple[str, ...] = (ALL,)
    """The sets of features that it belongs to."""


@dataclass(frozen=True)
class Sample:
    """What a model is fitted to."""

    blocks: list[Block]
    outcome: np.ndarray
    teams: np.ndarray

    def __len__(self) -> int:
        return len(self.outcome)

    def take(self, rows: np.ndarray) -> "Sample":
        return Sample(take(self.blocks, rows), self.outcome[rows], self.teams[rows])

    def only(self, modality: str) -> "Sample":
        return replace(self, blocks=[block for block in self.blocks if block.modality == modality])


def take(blocks: list[Block], rows: np.ndarray) -> list[Block]:
    return [replace(block, values=block.values[rows]) for block in blocks]


def amounts(title: str, modality: str, table: pd.DataFrame, size: int, sets: tuple[str, ...] = (ALL,)) -> Block:
    """Make a dense block. `table` is indexed by unit."""
    values = table.reindex(range(size)).to_numpy(float)
    return Block(title, modality, "amounts", table.columns.to_numpy(object), values, sets)


def counted(rows: Sequence[Iterable[str]]) -> tuple[sparse.csr_array, np.ndarray]:
    """Return how often each term stands in each row, and the terms."""
    lists = [list(row) for row in rows]
    codes, names = pd.factorize(np.array(list(chain.from_iterable(lists)), object), sort=True)
    owners = np.repeat(np.arange(len(lists)), [len(row) for row in lists])
    return sparse.csr_array((np.ones(len(codes)), (owners, codes)), shape=(len(lists), len(names))), names


def pooling(groups: np.ndarray, size: int, weights: np.ndarray | float = 1.0) -> sparse.csr_array:
    """Build the matrix that sums weighted rows into their groups."""
    data = np.broadcast_to(weights, len(groups)).astype(float)
    return sparse.csr_array((data, (groups, np.arange(len(groups)))), shape=(size, len(groups)))


def unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    return sparse.diags_array(1 / np.where(lengths > 0, lengths, 1)).tocsr() @ matrix
