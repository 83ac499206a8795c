"""What the minutes network is given of a meeting, in training and in use."""

from typing import Any, NamedTuple

import numpy as np

from teamlens.classifiers.encoder import Encoded, sigmoid
from teamlens.classifiers.minutes.remarks import Remarks

HEADS = (
    "decision",
    "open_question",
    "task",
    "own_task",
    "nobodys_task",
    "accepts",
    "done",
    "in_progress",
    "not_done",
    "idea",
    "taken_up",
    "declined",
    "no_response",
    "responds",
    "left_loose",
    "unplanned",
    "salient",
)
"""What the network says of each remark.

`own_task` and `nobodys_task` hold only if it is a task, and the three outcomes only if it is an idea. `left_loose` is
work that is mentioned and left to nobody, and `unplanned` the talk of a meeting that settles and hands out nothing.
"""
MOST_TOKENS = 56
PLACE = slice(-7, -4)
"""The features that say where in its meeting a remark is."""
_NEAR = 60


class Inputs(NamedTuple):
    tokens: list[np.ndarray]
    """Each remark's word pieces, between the marks for its start and end."""
    features: np.ndarray
    """(remarks, features): the encoding of its passage, who speaks round it, and its place in the meeting."""


def place_features(place: np.ndarray, size: int) -> np.ndarray:
    """Say how far through a meeting of `size` remarks each `place` is, and how near to its start and its end."""
    return np.column_stack(
        [place / size, np.minimum(place, _NEAR) / _NEAR, np.minimum(size - 1 - place, _NEAR) / _NEAR]
    )


def remark_features(remarks: Remarks, encoded: Encoded, passage: np.ndarray) -> np.ndarray:
    """Lay out `Inputs.features`. `passage` is each remark's row of `encoded`."""
    size, known = len(remarks), (passage >= 0)[:, None]
    place, speaker = np.arange(size), np.unique(remarks.speaker, return_inverse=True)[1]
    words = np.array([len(words) for words in remarks.words])
    topic = encoded.words[passage] * known
    so_far = np.vstack([np.zeros_like(topic[:1]), np.cumsum(topic * np.minimum(words, 12)[:, None], axis=0)])

    def same_speaker(offset: int) -> np.ndarray:
        return speaker[(place + offset).clip(0, size - 1)] == speaker

    def likeness(first: int, last: int) -> np.ndarray:
        around = so_far[(place + last + 1).clip(0, size)] - so_far[(place + first).clip(0, size)]
        return (topic * around).sum(axis=1) / (np.linalg.norm(around, axis=1) + 1e-3)

    following = [*remarks.speaker[1:], ""]
    structure: list[Any] = [
        *(same_speaker(offset) for offset in (-2, -1, 1, 2)),
        [bool(named) for named in remarks.named],
        [after in named for named, after in zip(remarks.named, following, strict=True)],
        np.log1p(words) / 2,
        *place_features(place, size).T,
        np.bincount(speaker, words)[speaker] / max(words.sum(), 1),
        likeness(-4, -1),
        likeness(1, 4),
        likeness(5, 30),
    ]
    blocks = [encoded.sentence[passage] * known, sigmoid(encoded.logits[passage]) * known, np.column_stack(structure)]
    return np.hstack(blocks, dtype=np.float32)
