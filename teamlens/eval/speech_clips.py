"""The sound that the studies of speech and voice share."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from scipy.io import wavfile

from teamlens.course.errors import TeamLensError
from teamlens.media.sound import RATE

Turn = tuple[float, float, str]
T = TypeVar("T")


def labelled_clips(data: Path) -> dict[Path, list[Turn]]:
    """Find each clip of real talk, with who spoke when."""
    clips = {}
    for sound in sorted((data / "recordings").glob("*")):
        if sound.suffix in (".wav", ".flac") and (labels := sound.with_suffix(".rttm")).is_file():
            rows = map(str.split, labels.read_text("utf-8").splitlines())
            clips[sound] = [(float(row[3]), float(row[3]) + float(row[4]), row[7]) for row in rows]
    if not clips:
        raise TeamLensError(f"{data / 'recordings'} has no clip with an .rttm file. Give the folder of public corpora.")
    return clips


def write_wav(path: Path, samples: np.ndarray) -> Path:
    wavfile.write(path, RATE, (np.clip(samples, -1, 1) * 32767).astype(np.int16))
    return path


def timed(work: Callable[..., T], *arguments: object) -> tuple[T, float]:
    started = time.perf_counter()
    return work(*arguments), time.perf_counter() - started
