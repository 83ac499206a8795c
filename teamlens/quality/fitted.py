"""A fitted model of any method, and what moved each of its predictions. Using one needs no scikit-learn."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from teamlens.quality.blocks import Block
from teamlens.quality.design import DesignMatrix

Layers = list[tuple[np.ndarray, np.ndarray]]
Contributions = dict[tuple[str, bool | None], float]
"""By feature and by whether there is more of it than usual, how far it moved a prediction."""

_ORDERS = 8


@dataclass(frozen=True)
class FittedModel:
    design: DesignMatrix
    layers: Layers
    """Weights and biases, with ReLU between. A linear model has one layer. The first reads centred columns."""
    bounds: tuple[float | None, float | None] = (None, None)
    """For a number, the least and most that it has seen. One odd unit cannot carry a prediction beyond them."""

    def predict(self, blocks: list[Block], size: int) -> np.ndarray:
        first = self.layers[0][0]
        return self._bounded(self._from_first(self.design.matrix(blocks, size) @ first - self.design.usual @ first))

    @property
    def usual(self) -> float:
        """The prediction for an average unit, from which contributions count."""
        return float(self._from_first(np.zeros((1, len(self.layers[0][1]))))[0])

    def explain(self, blocks: list[Block], size: int) -> Iterator[Contributions]:
        """Yield Shapley values, which sum to the prediction less `usual`.

        They are exact for a linear model, else sampled.

        An embedding is one feature, and so are all the terms of a block that a unit lacks.
        """
        parts, first, usual = self.design.parts, self.layers[0][0], self.design.usual
        matrix = self.design.matrix(blocks, size)
        part = np.repeat(np.arange(len(parts)), [len(columns.names) for columns in parts])
        kinds = np.array([columns.kind for columns in parts])[part]
        names = np.concatenate([np.zeros(0, object), *(columns.names for columns in parts)])
        lumps = [p.title if p.kind == "embedding" else f"absent terms ({p.title})" for p in parts]
        for row in range(size):
            values = matrix[[row]].toarray()[0]
            apart = (kinds == "amounts") | ((kinds == "terms") & (values != 0))
            moves, own = values - usual, np.flatnonzero(apart)
            titles = (names[at] if kinds[at] == "amounts" else f'"{names[at]}" ({parts[part[at]].title})' for at in own)
            labels: list[tuple[str, bool | None]] = list(zip(titles, (moves[own] > 0).tolist(), strict=True))
            lumped = np.unique(part[~apart])
            inputs = [moves[own, None] * first[own]]
            inputs += [(moves * (~apart & (part == at)))[None] @ first for at in lumped]
            shares = self._shapley(np.concatenate([first[:0], *inputs]))
            moved = dict(zip([*labels, *((lumps[at], None) for at in lumped)], shares.tolist(), strict=True))
            total = shares.sum() + self.usual
            yield moved | {("staying within the outcomes seen", None): float(self._bounded(total) - total)}

    def _bounded(self, values: np.ndarray) -> np.ndarray:
        return values if self.bounds[0] is None else np.clip(values, self.bounds[0], self.bounds[1])

    def _from_first(self, summed: np.ndarray) -> np.ndarray:
        values = summed + self.layers[0][1]
        for weights, bias in self.layers[1:]:
            values = np.maximum(values, 0) @ weights + bias
        return values[:, 0]

    def _shapley(self, inputs: np.ndarray) -> np.ndarray:
        """Share out a prediction.

        `inputs` is what each feature adds to the first layer. They are let in one by one, in random orders.
        """
        if len(self.layers) == 1:
            return inputs[:, 0]
        rng, shares = np.random.default_rng(0), np.zeros(len(inputs))
        for _ in range(_ORDERS):
            drawn = rng.permutation(len(inputs))
            for order in (drawn, drawn[::-1]):
                shares[order] += np.diff(self._from_first(inputs[order].cumsum(axis=0)), prepend=self.usual)
        return shares / (2 * _ORDERS)
