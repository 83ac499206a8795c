"""Fitted linear heads, and their files. Fitting needs scikit-learn and lives in `teamlens.training`; this does not."""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from teamlens.classifiers.encoder import sigmoid
from teamlens.course.errors import TeamLensError

Blocks = Mapping[str, Any]
"""Arrays of features by name, dense or sparse."""


@dataclass(frozen=True)
class Head:
    """Logistic regression on named blocks of features: one output for yes or no, or one for each of `classes`."""

    weights: Blocks
    """For each block, an array of shape (features, outputs)."""
    bias: np.ndarray
    classes: tuple[str, ...] = ()
    preference: tuple[float, ...] = ()
    """How much each class's probability counts when one is picked, so that rare classes get picked at all."""
    threshold: float = 0.5
    """For yes or no, the probability from which a line is coded yes."""

    def decision_function(self, blocks: Blocks) -> np.ndarray:
        return sum((_product(blocks[name], weights) for name, weights in self.weights.items()), self.bias)

    def predict_proba(self, blocks: Blocks) -> np.ndarray:
        """Give probabilities, with shape (lines,) for yes or no, else (lines, classes)."""
        logits = self.decision_function(blocks).astype(float)
        if not self.classes:
            return sigmoid(logits[:, 0])
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def pick(self, probabilities: np.ndarray) -> np.ndarray:
        return np.array(self.classes, object)[(probabilities * (self.preference or 1)).argmax(axis=1)]


def _product(block: Any, weights: np.ndarray) -> np.ndarray:
    """Multiply a dense block line by line. All at once would wake BLAS's threads, to spin on the encoder's cores."""
    return (block[:, None] @ weights)[:, 0] if isinstance(block, np.ndarray) else block @ weights


def save_heads(path: Path, heads: Mapping[str, Head], encoder: str) -> None:
    """Write heads to a file. `encoder` is the digest of the encoder whose features these heads were fitted to."""
    arrays: dict[str, np.ndarray] = {}
    described = []
    for number, (name, head) in enumerate(heads.items()):
        arrays |= {f"{number}.{block}": np.asarray(w, np.float32) for block, w in head.weights.items()}
        described.append([name, list(head.weights), head.bias.tolist(), head.classes, head.preference, head.threshold])
    save_arrays(path, {"encoder": encoder, "heads": described}, arrays)


def load_heads(path: Path, encoder: str) -> dict[str, Head]:
    about, arrays = load_arrays(path)
    if about.get("encoder") != encoder:
        raise TeamLensError(f"{path} was fitted to another version of the encoder. Run `teamlens train` again.")
    return {
        name: Head(
            {block: arrays[f"{number}.{block}"] for block in blocks},
            np.array(bias),
            tuple(classes),
            tuple(liking),
            *threshold,
        )
        for number, (name, blocks, bias, classes, liking, *threshold) in enumerate(about["heads"])
    }


def save_arrays(path: Path, about: dict[str, Any], arrays: dict[str, Any]) -> None:
    np.savez_compressed(path, about=np.frombuffer(json.dumps(about).encode(), np.uint8), **arrays)


def load_arrays(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    try:
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
        return json.loads(arrays.pop("about").tobytes()), arrays
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise TeamLensError(
            f"{path} is not a model file that TeamLens can read. Run `teamlens train` again."
        ) from error
