"""Fits the weights of the `voice` part to EmoDB's acted emotions. Needs the media extra, and no torch."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal
from sklearn.linear_model import LogisticRegression

from teamlens.course.progress import Progress
from teamlens.media.sound import RATE, Sound, levelled
from teamlens.media.voice_features import FEATURES, describe
from teamlens.training.corpora import read_table

HIGH = ("angry", "fear", "happy")
"""Against boredom, disgust, neutral and sad."""
_COPIES = 2

Channel = Callable[[np.ndarray, np.random.Generator], np.ndarray]


@dataclass
class Clips:
    labels: pd.DataFrame
    sounds: list[np.ndarray]

    def features(self, channel: Channel | None = None, seed: int = 0) -> np.ndarray:
        rng = np.random.default_rng(seed)
        return np.array([describe(channel(sound, rng) if channel else sound) for sound in self.sounds])

    def training_features(self) -> np.ndarray:
        """Return shape (copies, clips, features): as recorded, then through made-up rooms and microphones."""
        return np.array([self.features(), *(self.features(any_room, seed) for seed in range(_COPIES))])


def read_emodb(data: Path) -> Clips:
    labels = read_table(table := data / "emodb" / "labels.csv", dtype=str)
    labels["high"] = labels["label"].isin(HIGH)
    return Clips(labels, [read_clip(table.parent / file) for file in labels["file"]])


def read_clip(path: Path) -> np.ndarray:
    return levelled(np.concatenate([piece.samples for piece in Sound(path).pieces(600, Progress())]))


def any_room(sound: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the sound with random echo, colouring, loss of bass and noise."""
    time = np.arange(RATE // 3) / RATE
    echo = rng.normal(size=len(time)) * np.exp(-time * 7 / rng.uniform(0.1, 0.6))
    echo *= rng.uniform(0, 0.8) / np.linalg.norm(echo)
    echo[0] = 1
    colour = signal.firwin2(129, [0, 300, 700, 1500, 3000, RATE / 2], 10 ** (rng.normal(0, 4, 6) / 20), fs=RATE)
    sound = signal.fftconvolve(sound, np.convolve(echo, colour))[: len(sound)]
    sound = signal.sosfilt(signal.butter(2, rng.uniform(50, 300), "highpass", fs=RATE, output="sos"), sound)
    return (sound + rng.normal(0, sound.std() * 10 ** (-rng.uniform(15, 40) / 20), len(sound))).astype(np.float32)


def fit_arousal(features: np.ndarray, labels: pd.DataFrame) -> dict:
    """Fit a logistic regression over every copy of every clip, so that it leans on what survives a poor room."""
    usable = ~np.isnan(features).any(axis=(0, 2))
    features, labels = features[:, usable], labels[usable]
    rows = features.reshape(-1, len(FEATURES))
    scale = rows.std(axis=0)
    fitted = LogisticRegression(C=0.03).fit((rows - rows.mean(axis=0)) / scale, np.tile(labels["high"], len(features)))
    weights = fitted.coef_[0] / scale
    # A probability would put all ordinary talk near 0. Neutral speech is set at 0.5, and typical high arousal at 0.88.
    raw = features @ weights
    neutral, high = np.median(raw[:, labels["label"] == "neutral"]), np.median(raw[:, labels["high"]])
    gain = 2 / (high - neutral)
    named = dict(zip(FEATURES, (gain * weights).round(6).tolist(), strict=True))
    return {"weights": named, "bias": round(-gain * neutral, 6)}


def write_arousal(data: Path, out: Path) -> None:
    clips = read_emodb(data)
    out.write_text(json.dumps(fit_arousal(clips.training_features(), clips.labels), indent=1) + "\n", "utf-8")
