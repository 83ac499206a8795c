"""Turns blocks into the one matrix that a model reads. What it learns of them, it learns from training rows only."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import sparse

from teamlens.quality.blocks import EVENTS, RAW_EVENTS, WORDS, Block, Kind, Sample, pooling
from teamlens.quality.stand_ins import find_stand_ins, joined

_FURTHEST = 4
"""Standard deviations. One odd meeting cannot carry a prediction further."""
_TEAMS = 3
"""A term is kept only if this many teams have it, so a model holds nobody's own words."""


@dataclass(frozen=True)
class BlockScaler:
    """The columns that are kept of one block, and how they are scaled."""

    title: str
    kind: Kind
    names: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    weight: float
    """At first, that which gives the whole block a variance of 1."""

    def read(self, block: Block | None, size: int) -> sparse.csr_array:
        """Scale a block's columns.

        What was not measured is taken as usual. Terms stay sparse, so they are not centred.
        """
        at = pd.Index(block.names).get_indexer(pd.Index(self.names)) if block else np.full(len(self.names), -1)
        found = np.flatnonzero(at >= 0)
        if block is None:
            return sparse.csr_array((size, len(at)))
        if self.kind == "terms":
            pick = sparse.csr_array((np.ones(len(found)), (at[found], found)), shape=(len(block.names), len(at)))
            return block.values @ pick * self.weight
        values = np.zeros((size, len(at)))
        values[:, found] = (block.values[:, at[found]] - self.centre[found]) / self.spread[found]
        return sparse.csr_array(np.nan_to_num(values).clip(-_FURTHEST, _FURTHEST) * self.weight)

    @property
    def usual(self) -> np.ndarray:
        """What `read` gives for the average training unit."""
        return self.centre * self.weight if self.kind == "terms" else np.zeros(len(self.names))


@dataclass(frozen=True)
class DesignMatrix:
    parts: list[BlockScaler]
    stand_ins: dict[str, str] = field(default_factory=dict)

    @classmethod
    def fit(cls, sample: Sample, most_terms: int = 20_000) -> "DesignMatrix":
        teams = pd.factorize(sample.teams)[0]
        words = next((block for block in sample.blocks if block.title == WORDS), None)
        stand_ins = find_stand_ins(words.names, _by_team(words, teams)) if words else {}
        blocks = [_merged(block, stand_ins) for block in sample.blocks]
        parts = (_terms(block, teams, most_terms) if block.kind == "terms" else _amounts(block) for block in blocks)
        return cls([part for part in parts if part], stand_ins)

    def matrices(self, blocks: list[Block], size: int) -> list[sparse.csr_array]:
        by_title = {block.title: _merged(block, self.stand_ins) for block in blocks}
        return [part.read(by_title.get(part.title), size) for part in self.parts]

    def matrix(self, blocks: list[Block], size: int) -> sparse.csr_array:
        return sparse.hstack([sparse.csr_array((size, 0)), *self.matrices(blocks, size)], format="csr")

    def misfits(self, blocks: list[Block], size: int) -> np.ndarray:
        """Say, for each unit, why it is not the kind of thing that was learned from; else empty."""
        given, notes = {block.title: block for block in blocks}, np.full(size, "", object)
        for part in (part for part in self.parts if part.title in given):
            block = given[part.title]
            if part.title in (EVENTS, RAW_EVENTS):
                known = np.where(pd.Index(block.names).isin(part.names), 1, -1)
                counts = block.values.power(2 if part.title == EVENTS else 1)
                notes[counts @ known < 0] = "most events are of kinds that the model has not seen"
            elif part.kind == "embedding":
                spoken = given[WORDS].values.sum(axis=1) > 0
                notes[np.isnan(block.values[:, 0]) & spoken] = "the talk is not in English"
        return notes

    @property
    def usual(self) -> np.ndarray:
        return np.concatenate([np.zeros(0), *(part.usual for part in self.parts)])

    def weighted(self, factors: np.ndarray | float) -> "DesignMatrix":
        scaled = zip(self.parts, np.broadcast_to(factors, len(self.parts)).tolist(), strict=True)
        return DesignMatrix([replace(part, weight=part.weight * factor) for part, factor in scaled], self.stand_ins)


def _by_team(block: Block, teams: np.ndarray) -> sparse.csr_array:
    return (pooling(teams, teams.max() + 1) @ abs(block.values)).sign()


def _merged(block: Block, stand_ins: dict[str, str]) -> Block:
    if not stand_ins or (block.kind, block.modality) != ("terms", "dialogue"):
        return block
    codes, names = pd.factorize(joined(block.names, stand_ins), sort=True)
    return replace(block, names=names, values=block.values @ pooling(codes, len(names)).T)


def _amounts(block: Block) -> BlockScaler | None:
    table = np.ma.masked_invalid(block.values.astype(float))
    centre, spread = table.mean(axis=0).filled(0), table.std(axis=0).filled(0)
    kept = spread > 1e-5
    if not kept.any():
        return None
    return BlockScaler(block.title, block.kind, block.names[kept], centre[kept], spread[kept], int(kept.sum()) ** -0.5)


def _terms(block: Block, teams: np.ndarray, most: int) -> BlockScaler | None:
    reach = _by_team(block, teams).sum(axis=0)
    kept = np.sort(np.argsort(-reach, kind="stable")[: min(most, (reach >= _TEAMS).sum())])
    values = block.values[:, kept]
    centre = values.sum(axis=0) / len(teams)
    variance = values.power(2).sum() / len(teams) - centre @ centre
    if variance < 1e-9:
        return None
    return BlockScaler(block.title, "terms", block.names[kept], centre, np.ones(len(kept)), float(variance**-0.5))
