"""Voice embeddings for each second of speech. They stay in memory: nothing here may reach a file or a checkpoint."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from teamlens.course.progress import Progress
from teamlens.media.models import loading
from teamlens.media.sound import RATE, Sound, at_a_pause, find_speech, levelled

_HOP, _FRAME, _BANDS = 160, 400, 40
_WINDOW, _STEP = 100, 40
"""In frames of 10 ms. A second follows quick turns better than the 1.6 s that the encoder was trained on."""
STEP_SECONDS = _STEP * _HOP / RATE
_POWER = 10 ** (-24 / 10)
_PIECE_SECONDS, _BATCH = 300, 64


@dataclass(frozen=True)
class Voices:
    times: np.ndarray
    """The middle of each window."""
    embeddings: np.ndarray


def embed_voices(sound: Sound, model: Path, progress: Progress) -> Voices:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    with loading(model) as path:
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    times, embeddings = [np.empty(0)], [np.empty((0, 256), np.float32)]
    for piece in sound.pieces(_PIECE_SECONDS, progress, at_a_pause, "Telling speakers apart"):
        samples = levelled(piece.samples)
        frames = [frame for first, last in find_speech(samples) for frame in range(first // _HOP, last // _HOP)]
        if len(frames) < _WINDOW:
            continue
        mel, power = _spectrum(samples)
        windows = np.lib.stride_tricks.sliding_window_view(frames, _WINDOW)[::_STEP]
        times.append(piece.start + windows[:, _WINDOW // 2] * _HOP / RATE)
        for batch in np.split(windows, range(_BATCH, len(windows), _BATCH)):
            level = _POWER / np.maximum(power[batch].mean(axis=1), 1e-12)
            embeddings += session.run(None, {session.get_inputs()[0].name: mel[batch] * level[:, None, None]})
    return Voices(np.concatenate(times), np.concatenate(embeddings))


def _spectrum(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    import librosa

    mel = librosa.feature.melspectrogram(y=samples, sr=RATE, n_fft=_FRAME, hop_length=_HOP, n_mels=_BANDS)
    return mel.T, np.square(librosa.feature.rms(y=samples, frame_length=_FRAME, hop_length=_HOP)[0])
