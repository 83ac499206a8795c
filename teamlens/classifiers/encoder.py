"""The sentence encoder at run time: one pass of an int8 ONNX model over each distinct line."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from teamlens.classifiers.models import digest, find_model

MAX_TOKENS = 128
_BATCH_TOKENS = 512
_MOST_THREADS = 8
_LOADING = Lock()
_PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "—": " - ", "–": " - ", "…": "..."})


def normalise(text: str) -> str:
    """Put a line into the form in which the encoder reads it, in training and in use."""
    return " ".join(text[: 12 * MAX_TOKENS].translate(_PLAIN).lower().split()).encode(errors="ignore").decode()


@dataclass(frozen=True)
class Encoded:
    """What the encoder makes of n lines."""

    sentence: np.ndarray
    """(n, width): the fine-tuned embedding, which is mostly about what a line does."""
    words: np.ndarray
    """(n, width), of unit length: the mean of the line's word vectors, which is mostly about its topic."""
    logits: np.ndarray
    """(n, cues): one for each label that the encoder was trained on."""
    cues: tuple[str, ...]

    def take(self, rows: np.ndarray | slice) -> "Encoded":
        return Encoded(self.sentence[rows], self.words[rows], self.logits[rows], self.cues)

    def logit(self, *cues: str) -> np.ndarray:
        return self.logits[:, [self.cues.index(cue) for cue in cues]].astype(float)

    def probability(self, *cues: str) -> np.ndarray:
        return sigmoid(self.logit(*cues))


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def preload(model: str | None) -> None:
    """Start loading and hashing a model on another core, while the caller imports pandas and reads its files.

    A failure is left for the load that needs the network to report.
    """
    files, pool = find_model(model), ThreadPoolExecutor(1)
    for name in ("encoder.onnx", "conduct.onnx"):
        pool.submit(load_session, files.file(name))
    pool.submit(lambda: files.version)
    pool.shutdown(wait=False)


def load_session(path: Path) -> onnxruntime.InferenceSession:
    """Load an ONNX model to run on one core, or reuse it while its file is unchanged."""
    with _LOADING:
        return _session(path, digest(path))


@lru_cache(maxsize=2)
def _session(path: Path, _digest: str) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Batches are small, so the cores do better with one each than by sharing every batch.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every shape of batch
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    # Fusing each sum with its norm makes a far slower operator.
    return onnxruntime.InferenceSession(
        str(path), options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )


def load_tokenizer(path: Path) -> Any:
    """Load a tokenizer, or reuse it while its file is unchanged."""
    return _tokenizer(path, digest(path))


@lru_cache(maxsize=2)
def _tokenizer(path: Path, _digest: str) -> Any:
    tokenizer: Any = Tokenizer.from_file(str(path))
    # tokenizers 1 encodes only once compiled; the `train` extra still brings an earlier version.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def on_cores(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """Map a function that runs a model over the items, in order, with a thread for each core."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        yield from pool.map(function, items)


class Encoder:
    """The encoder and tokenizer of a model's folder."""

    def __init__(self, folder: Path) -> None:
        self._session = load_session(folder / "encoder.onnx")
        self._tokenizer = load_tokenizer(folder / "tokenizer.json")
        self.cues = tuple(json.loads(self._session.get_modelmeta().custom_metadata_map["cues"]))

    def transform(self, texts: Sequence[str]) -> Encoded:
        """Encode the lines. They share a batch only with lines of the same length, so no padding can touch a result."""
        distinct: dict[str, int] = {}
        positions = [distinct.setdefault(normalise(text), len(distinct)) for text in texts]
        tokens = [self._tokenizer.encode(text).ids for text in distinct]
        by_length = defaultdict(list)
        for row, ids in enumerate(tokens):
            by_length[len(ids)].append(row)
        batches = []
        for length, rows in by_length.items():
            size = max(1, _BATCH_TOKENS // length)
            batches += [rows[at : at + size] for at in range(0, len(rows), size)]
        inputs = ({"ids": np.array([tokens[row] for row in batch], np.int64)} for batch in batches)
        outputs = [np.empty((len(tokens), output.shape[1]), np.float32) for output in self._session.get_outputs()]
        for batch, results in zip(batches, on_cores(partial(self._session.run, None), inputs), strict=True):
            for output, result in zip(outputs, results, strict=True):
                output[batch] = result
        sentence, words, logits = (output[positions] for output in outputs)
        return Encoded(sentence, words, logits, self.cues)
