"""How a few seconds of speech sound, in figures that do not depend on the microphone's gain."""

from functools import cache

import numpy as np

from teamlens.media.sound import RATE

HOP = 320
"""Samples from one frame to the next: 20 ms."""
_FRAME = 512
_PITCH_RATE, _LOWEST, _HIGHEST = 4000, 65, 600
_PITCH_FRAME = 160
_PERIODIC = 0.6
_MFCCS = 12
_FEWEST_VOICED = 10

FEATURES = (
    *("energy_spread", "energy_peak", "energy_change", "energy_high", "energy_low"),
    *("pitch", "pitch_range", "pitch_change", "voiced"),
    *("rate", "silence"),
    *(f"mfcc{n}" for n in range(1, _MFCCS + 1)),
    *(f"mfcc{n}_spread" for n in range(1, _MFCCS + 1)),
)


def describe(speech: np.ndarray) -> np.ndarray:
    """Compute `FEATURES` of one stretch of speech; all NaN if too little of it is voiced."""
    import librosa
    from scipy.signal import find_peaks

    level = np.sqrt(np.mean(np.square(speech))) if len(speech) >= _FEWEST_VOICED * HOP else 0
    if not level:
        return np.full(len(FEATURES), np.nan)
    speech = speech / level
    spectrum = np.abs(librosa.stft(speech, n_fft=_FRAME, hop_length=HOP))
    energy = librosa.amplitude_to_db(librosa.feature.rms(S=spectrum, frame_length=_FRAME)[0], top_db=40)
    sounding = energy > np.quantile(energy, 0.95) - 25
    pitch, periodic = _pitch(speech, len(energy))
    voiced = sounding & periodic
    steps = np.abs(np.diff(pitch))[voiced[1:] & voiced[:-1]]
    if len(steps) < _FEWEST_VOICED:
        return np.full(len(FEATURES), np.nan)
    power = np.square(spectrum)
    # Floored below the loudest band, so that a quiet room and a noisy one look alike.
    mel = librosa.power_to_db(_mel_bank() @ power, top_db=50)
    mfcc = librosa.feature.mfcc(S=mel, n_mfcc=_MFCCS + 1)[1:]
    low, middle, high = (_band(power[:, voiced], *edges) for edges in ((100, 400), (400, 1000), (1000, 3500)))
    # A syllable shows as a voiced peak of energy.
    peaks = find_peaks(np.convolve(energy, [0.25, 0.5, 0.25], "same"), prominence=2, distance=5)[0]
    lower, median, upper = np.quantile(pitch[voiced], [0.15, 0.5, 0.85])
    return np.array(
        [
            energy[sounding].std(),
            np.quantile(energy, 0.95) - np.median(energy[sounding]),
            np.abs(np.diff(energy))[sounding[1:]].mean(),
            high - middle,
            low - middle,
            median,
            np.log1p(upper - lower),
            np.minimum(steps, 2).mean(),
            voiced.sum() / sounding.sum(),
            voiced[peaks].sum() / (len(speech) / RATE),
            1 - sounding.mean(),
            *mfcc[:, voiced].mean(axis=1),
            *mfcc[:, voiced].std(axis=1),
        ]
    )


def _pitch(speech: np.ndarray, frames: int) -> tuple[np.ndarray, np.ndarray]:
    """Find each frame's pitch in semitones, and whether it does repeat at that period, which YIN does not say."""
    import librosa

    slow = librosa.resample(speech, orig_sr=RATE, target_sr=_PITCH_RATE, res_type="soxr_lq")
    hop, longest = HOP * _PITCH_RATE // RATE, _PITCH_RATE // _LOWEST + 2
    hertz = librosa.yin(
        slow,
        fmin=_LOWEST,
        fmax=_HIGHEST,
        sr=_PITCH_RATE,
        frame_length=_PITCH_FRAME,
        hop_length=hop,
        trough_threshold=0.2,
    )[:frames]
    padded = np.pad(slow, (_PITCH_FRAME // 2, _PITCH_FRAME + longest))
    at = np.arange(frames)[:, None] * hop + np.arange(_PITCH_FRAME - longest // 2)
    now, later = padded[at], padded[at + np.rint(_PITCH_RATE / hertz).astype(int)[:, None]]
    alike = (now * later).sum(axis=1) > _PERIODIC * np.sqrt(np.square(now).sum(axis=1) * np.square(later).sum(axis=1))
    return 12 * np.log2(hertz / _LOWEST), alike


@cache
def _mel_bank() -> np.ndarray:
    import librosa

    # Calls keep little outside this band.
    return librosa.filters.mel(sr=RATE, n_fft=_FRAME, n_mels=26, fmin=100, fmax=3800)


def _band(power: np.ndarray, lowest: int, highest: int) -> float:
    return 10 * np.log10(power[lowest * _FRAME // RATE : highest * _FRAME // RATE].sum() + 1e-9)
