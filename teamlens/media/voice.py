"""The `voice` part of the engagement index: how animated the speech sounds. It knows nothing of who speaks.

Speech is cut into stretches of about three seconds, each described by its energy, pitch, pace and MFCCs. A logistic
regression, fitted to EmoDB's clips with and without simulated rooms, scores them. `teamlens train DATA` rebuilds it.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from teamlens.course.progress import Progress
from teamlens.media.checkpoint import Checkpoint
from teamlens.media.decode import probe
from teamlens.media.measured import Measurement
from teamlens.media.sound import RATE, Piece, Sound, find_speech, levelled
from teamlens.media.voice_features import describe

WEIGHTS = Path(__file__).with_name("arousal.json")
SPAN = 10
_PIECE = 30 * SPAN
_STRETCH = 3
"""Seconds of speech that are scored at once, as in the clips that the weights were fitted to."""
_SHORTEST, _LEAST_IN_SPAN = 0.6, 1.0


def measure_voice(
    path: Path, *, checkpoint: Checkpoint, progress: Progress, leave_out: Sequence[tuple[float, float]] = ()
) -> Measurement:
    """Measure `voice` in spans of ten seconds, NaN with too little speech. `leave_out` is never analysed."""
    if not probe(path).has_audio:
        none = pd.DataFrame(columns=["start", "end", "voice"], dtype=float)
        return Measurement(none, [f"{path.name} has no audio track, so voice is not measured."])
    sound, model = Sound(path), WEIGHTS.read_bytes()
    rows: list[tuple[float, float, float | None]] = []
    for whole in sound.pieces(_PIECE, progress, stage="Measuring voices"):
        piece = _without(whole, leave_out)
        key = f"voice {hashlib.sha256(model).hexdigest()} {piece.digest}"
        if (values := checkpoint.get(key)) is None:
            values = _span_values(piece.samples, json.loads(model))
            checkpoint.put(key, values)
        starts = piece.start + SPAN * np.arange(len(values))
        rows += zip(starts, np.minimum(starts + SPAN, piece.end), values, strict=True)
    spans = pd.DataFrame(rows, columns=["start", "end", "voice"], dtype=float)
    unheard = [f"{path.name} has too little speech to analyse, so voice is not measured."]
    return Measurement(spans, sound.notes + (unheard if spans["voice"].isna().all() else []))


def arousal(features: np.ndarray, model: dict) -> np.ndarray:
    """Score rows of `FEATURES` from 0 to 1. Neutral speech lies near 0.5."""
    return expit(features @ np.array(list(model["weights"].values())) + model["bias"])


def _without(piece: Piece, times: Sequence[tuple[float, float]]) -> Piece:
    samples = piece.samples.copy()
    for start, end in times:
        if start < piece.end and end > piece.start:
            first, last = max(start, piece.start) - piece.start, min(end, piece.end) - piece.start
            samples[round(first * RATE) : round(last * RATE)] = 0
    return Piece(piece.start, samples)


def _span_values(samples: np.ndarray, model: dict) -> list[float | None]:
    samples = levelled(samples)
    starts = np.arange(0, len(samples), SPAN * RATE)
    total, heard = np.zeros(len(starts)), np.zeros(len(starts))
    for first, last in _stretches(samples):
        value = arousal(describe(samples[first:last]), model)
        if not np.isnan(value):
            seconds = np.maximum(np.minimum(last, starts + SPAN * RATE) - np.maximum(first, starts), 0) / RATE
            total, heard = total + value * seconds, heard + seconds
    return [round(t / h, 4) if h >= _LEAST_IN_SPAN else None for t, h in zip(total, heard, strict=True)]


def _stretches(samples: np.ndarray) -> Iterator[tuple[int, int]]:
    for first, last in find_speech(samples):
        if last - first >= _SHORTEST * RATE:
            count = max(1, round((last - first) / RATE / _STRETCH))
            yield from pairwise(np.linspace(first, last, count + 1).astype(int))
