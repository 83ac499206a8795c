"""The paper's feed-forward network: ReLU, dropout, Adam, and early stopping with a patience of two epochs.

scikit-learn's `MLPRegressor` has no dropout, which is half of the paper's grid, and it stops early on rows drawn at
random, which puts one team on both sides. torch is no part of the base install.
"""

from itertools import pairwise, product

import numpy as np

from teamlens.quality.blocks import Sample
from teamlens.quality.design import DesignMatrix
from teamlens.quality.fitted import FittedModel, Layers
from teamlens.quality.folds import team_folds

GRID = list(product([(256, 128), (512, 256, 128), (1024, 512, 256, 128)], [0.0, 0.025, 0.05, 0.1, 0.3, 0.5]))
"""Hidden layers and dropout."""

_PATIENCE, _MOST_EPOCHS, _BATCH, _RATE = 2, 100, 32, 1e-3
_MOST_TERMS = 2500


def fit_network(sample: Sample, hidden: tuple[int, ...], dropout: float) -> FittedModel:
    """Train the network. A sixth of the teams tell it when to stop."""
    design = DesignMatrix.fit(sample, _MOST_TERMS)
    design = design.weighted(np.sqrt(len(design.usual) / max(len(design.parts), 1)))
    inputs = (design.matrix(sample.blocks, len(sample)).toarray() - design.usual).astype(np.float32)
    centre, scale = sample.outcome.mean(), sample.outcome.std() or 1.0
    outcome = ((sample.outcome - centre) / scale).astype(np.float32)
    rng, (learn, watch) = np.random.default_rng(0), team_folds(sample, 6)[0]
    layers = [
        (rng.standard_normal((ins, outs), np.float32) / np.float32(max(ins, 1) ** 0.5), np.zeros(outs, np.float32))
        for ins, outs in pairwise((inputs.shape[1], *hidden, 1))
    ]
    adam, best, least, waited = _Adam([array for layer in layers for array in layer]), layers, np.inf, 0
    for _ in range(_MOST_EPOCHS):
        for batch in np.array_split(rng.permutation(learn), -(-len(learn) // _BATCH)):
            adam.step(gradients(layers, inputs[batch], outcome[batch], dropout, rng))
        loss = np.mean((_activations(layers, inputs[watch], 0, rng)[-1][:, 0] - outcome[watch]) ** 2)
        if loss < least:
            best, least, waited = [(weights.copy(), bias.copy()) for weights, bias in layers], loss, 0
        elif (waited := waited + 1) == _PATIENCE:
            break
    weights, bias = best[-1]
    return FittedModel(design, [*best[:-1], (weights * scale, bias * scale + centre)])


def gradients(
    layers: Layers, inputs: np.ndarray, outcome: np.ndarray, dropout: float, rng: np.random.Generator
) -> list[np.ndarray]:
    """Return the gradients of the mean squared error, for each layer's weights and then its bias."""
    *values, output = _activations(layers, inputs, dropout, rng)
    error = 2 * (output - outcome[:, None]) / len(outcome)
    found: list[np.ndarray] = []
    for depth in reversed(range(len(layers))):
        found[:0] = values[depth].T @ error, error.sum(axis=0)
        if depth:
            error = error @ layers[depth][0].T * (values[depth] > 0) / (1 - dropout)
    return found


def _activations(layers: Layers, inputs: np.ndarray, dropout: float, rng: np.random.Generator) -> list[np.ndarray]:
    values = [inputs]
    for weights, bias in layers[:-1]:
        active = np.maximum(values[-1] @ weights + bias, 0)
        values.append(active * (rng.random(active.shape, np.float32) >= dropout) / (1 - dropout) if dropout else active)
    return [*values, values[-1] @ layers[-1][0] + layers[-1][1]]


class _Adam:
    """Changes the arrays in place, and uses up the gradients that it is given."""

    def __init__(self, arrays: list[np.ndarray]) -> None:
        self._state = [(array, np.zeros_like(array), np.zeros_like(array)) for array in arrays]
        self._steps = 0

    def step(self, slopes: list[np.ndarray]) -> None:
        self._steps += 1
        rate = _RATE * (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for (array, mean, square), slope in zip(self._state, slopes, strict=True):
            # The running sums leave out their factors of 0.1 and 0.001 until the last line.
            mean *= 0.9
            mean += slope
            square *= 0.999
            square += np.square(slope, out=slope)
            np.sqrt(square, out=slope)
            slope += 1e-6
            np.divide(mean, slope, out=slope)
            slope *= rate * 0.1 / 0.001**0.5
            array -= slope
