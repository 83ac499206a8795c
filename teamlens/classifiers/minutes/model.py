"""Load the minutes model, and run its network over a meeting."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from teamlens.classifiers.encoder import sigmoid
from teamlens.classifiers.minutes.inputs import HEADS, Inputs
from teamlens.classifiers.minutes.vectors import WordVectors
from teamlens.classifiers.models import SHIPPED

Chances = Mapping[str, np.ndarray]
"""For each of `HEADS`, a probability for each remark."""
Clues = dict[str, Any]
"""Named numbers. An array stands for a row of clues, whose weights are named "NAME 0", "NAME 1" and so on."""

_PIECE, _MARGIN = 2000, 20


@dataclass(frozen=True)
class Chooser:
    """Logistic regression on named clues. The weight named "" is the intercept."""

    weights: Mapping[str, float]
    _rows: dict[str, np.ndarray] = field(default_factory=dict, repr=False)

    def _row(self, name: str, size: int) -> np.ndarray:
        if name not in self._rows:
            self._rows[name] = np.array([self.weights.get(f"{name} {n}", 0) for n in range(size)])
        return self._rows[name]

    def chance(self, clues: Clues) -> float:
        logit = self.weights[""]
        for name, value in clues.items():
            is_row = isinstance(value, np.ndarray)
            logit += self._row(name, len(value)) @ value if is_row else self.weights.get(name, 0) * value
        return 0.5 + 0.5 * math.tanh(logit / 2)


class MinutesModel:
    """The network, the word vectors, and the choosers: `owner`, `due`, `link`, `topic`, `clarity` and `point`.

    `promise` is `point` without the encoder. `joins` weighs the pairs of words that clean sentences seldom have.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.vectors = WordVectors(folder / "tokenizer.json", np.load(folder / "minutes-words.npy", allow_pickle=False))

    @cached_property
    def choosers(self) -> dict[str, Chooser]:
        weights = json.loads((self._folder / "minutes.json").read_text(encoding="utf-8"))
        return {name: Chooser(own) for name, own in weights.items()}

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.enable_mem_pattern = 1, False
        # The exporter declares a wrong shape inside its scatter, which would be warned of at every call.
        options.log_severity_level = 3
        return onnxruntime.InferenceSession(str(self._folder / "minutes.onnx"), options, ["CPUExecutionProvider"])

    def predict(self, inputs: Inputs) -> Chances:
        """Score a meeting's remarks. A long one goes through in pieces, each with a margin of context."""
        logits = []
        for at in range(0, len(inputs.tokens), _PIECE):
            rows = slice(max(at - _MARGIN, 0), at + _PIECE + _MARGIN)
            vectors, remark = self.vectors.stream(inputs.tokens[rows])
            given = {"vectors": vectors, "remark": remark, "features": inputs.features[rows].astype(np.float32)}
            logits.append(self._session.run(None, given)[0][at - rows.start :][:_PIECE])
        return dict(zip(HEADS, sigmoid(np.vstack(logits).astype(float)).T, strict=True))


@lru_cache(maxsize=2)
def load_minutes_model(folder: Path = SHIPPED) -> MinutesModel:
    return MinutesModel(folder)
