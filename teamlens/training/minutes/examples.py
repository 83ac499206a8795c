"""Prepare meetings as the minutes network reads them."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from teamlens.classifiers.encoder import Encoder
from teamlens.classifiers.minutes.inputs import HEADS, Inputs, remark_features
from teamlens.classifiers.minutes.remarks import Remarks
from teamlens.classifiers.minutes.vectors import SCALE, WordVectors
from teamlens.classifiers.names import without_names
from teamlens.classifiers.passages import rebuild_passages
from teamlens.training.minutes.labels import exchange_targets, minuted_targets, taskless_targets, written_targets
from teamlens.training.minutes.written import roughened, written_meetings

_VARIANTS = 5
_VECTOR_WIDTH = 80


@dataclass
class Example:
    """One meeting. `targets` and `weights` are (remarks, heads)."""

    corpus: str
    split: str
    lines: pd.DataFrame
    remarks: Remarks
    inputs: Inputs
    targets: np.ndarray
    weights: np.ndarray


def word_table(encoder: Path) -> np.ndarray:
    """Cut the encoder's word vectors down to their main components."""
    import onnx
    from sklearn.decomposition import PCA

    codes, scales = map(onnx.numpy_helper.to_array, onnx.load(encoder).graph.initializer[:2])
    vectors = codes * scales
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    # The commonest words decide which components are kept.
    reduced = PCA(_VECTOR_WIDTH, whiten=True, random_state=0).fit(vectors[1996:12_000]).transform(vectors)
    return np.round(reduced * SCALE * 0.7).clip(-127, 127).astype(np.int8)


def real_meetings(data: Path) -> Iterator[pd.DataFrame]:
    for table in (minuted_targets(data, "ami"), minuted_targets(data, "icsi"), *taskless_targets(data)):
        yield from (lines for _, lines in table.groupby("meeting", sort=False))


def invented_meetings() -> Iterator[pd.DataFrame]:
    """Yield each model-written meeting, and rougher variants of those for training."""
    yield from (lines for _, lines in exchange_targets().groupby("meeting"))
    for name, lines in written_meetings().groupby("meeting", sort=False):
        yield written_targets(lines.assign(variant=0))
        for variant in range(1, _VARIANTS if lines["split"].iloc[0] != "test" else 0):
            yield written_targets(roughened(lines, random.Random(f"{name} {variant}")).assign(variant=variant))


def prepare(lines: pd.DataFrame, encoder: Encoder, vectors: WordVectors, model: Path) -> Example:
    lines = lines.set_axis(range(1, len(lines) + 1))
    first = lines.iloc[0]
    remarks, passages = Remarks.of(lines, first.get("members", ())), rebuild_passages(lines, model / "boundaries.json")
    encoded = encoder.transform([without_names(text, remarks.people) for text in passages["text"]])
    features = remark_features(remarks, encoded, remarks.passages(passages)).astype(np.float16)
    targets = lines.loc[remarks.line, list(HEADS)].to_numpy(np.float32)
    weights = lines.loc[remarks.line, [f"weight:{head}" for head in HEADS]].to_numpy(np.float32, copy=True)
    # It is not known which part of a long line shows its label.
    parts = np.bincount(remarks.line)[remarks.line][:, None]
    weights /= np.where(targets > 0, parts, 1)
    inputs = Inputs(vectors.tokens(remarks.nameless), features)
    return Example(first["corpus"], first["split"], lines, remarks, inputs, targets, weights)
