"""The `voice` part: arousal for speakers that the fit has not heard, and speed."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal

from teamlens.course.progress import Progress
from teamlens.eval.bench import Bench
from teamlens.eval.figures import Figure, mean_change, measured
from teamlens.eval.speech_clips import labelled_clips, timed, write_wav
from teamlens.media.checkpoint import Checkpoint
from teamlens.media.models import require_media_extra
from teamlens.media.sound import RATE
from teamlens.media.voice import arousal, measure_voice
from teamlens.stats import auroc
from teamlens.training.arousal import any_room, fit_arousal, read_clip, read_emodb

_WOMEN = ("08", "09", "13", "14", "16")


def arousal_by_speaker(bench: Bench) -> Iterator[Figure]:
    """Measure arousal with each of EmoDB's ten actors left out. A clip that cannot be measured counts as 0.5."""
    clips = read_emodb(bench.data)
    labels, training = clips.labels, clips.training_features()
    channels = {"as recorded": training[0], "simulated rooms": clips.features(any_room, 99)}
    channels["simulated telephone"] = clips.features(_telephone)
    features, scores = np.array(list(channels.values())), np.empty((len(channels), len(labels)))
    for speaker in labels["speaker"].unique():
        own = (labels["speaker"] == speaker).to_numpy()
        scores[:, own] = np.nan_to_num(arousal(features[:, own], fit_arousal(training[:, ~own], labels[~own])), nan=0.5)
    for name, heard in zip(channels, scores, strict=True):
        yield measured(f"high against low arousal, {name}", auroc, labels["high"], heard, labels["speaker"], "people")
    for name, heard in zip(list(channels)[1:], scores[1:], strict=True):
        yield measured(f"score, {name}", mean_change, scores[0], heard, labels["speaker"], "")
    neutral = (labels["label"] == "neutral").to_numpy()
    speakers = labels["speaker"][neutral]
    yield measured("neutral speech", women_less_men, speakers.isin(_WOMEN), scores[0, neutral], speakers, "people")
    yield from _real_talk(bench)


def women_less_men(women: np.ndarray, scores: np.ndarray) -> float:
    return float(scores[women].mean() - scores[~women].mean()) if 0 < women.sum() < len(women) else np.nan


def _real_talk(bench: Bench) -> Iterator[Figure]:
    means = [_measure(path).mean() for path in labelled_clips(bench.data)]
    what = "real talk: mean, lowest and highest clip"
    yield Figure(what, "score", np.mean(means), min(means), max(means), len(means))


def _telephone(sound: np.ndarray, _: np.random.Generator) -> np.ndarray:
    return signal.sosfilt(signal.butter(4, [300, 3400], "bandpass", fs=RATE, output="sos"), sound).astype(np.float32)


def voice_speed(bench: Bench) -> Iterator[Figure]:
    """Time both sides from file to figures, after a first call has paid for loading and compiling."""
    require_media_extra()
    talk = np.concatenate([read_clip(path) for path in labelled_clips(bench.data)])
    with tempfile.TemporaryDirectory() as folder:
        short, whole = write_wav(Path(folder, "short.wav"), talk[: 5 * RATE]), write_wav(Path(folder, "all.wav"), talk)
        _measure(short), _pyin_and_mfcc(short)
        ours, theirs = timed(_measure, whole)[1], timed(_pyin_and_mfcc, whole)[1]
    yield Figure("voice", "times_real_time", len(talk) / RATE / ours)
    yield Figure("librosa's pyin and MFCC", "times_real_time", len(talk) / RATE / theirs)
    yield Figure("voice", "times_the_peer", theirs / ours)


def _measure(path: Path) -> pd.Series:
    return measure_voice(path, checkpoint=Checkpoint(None), progress=Progress()).spans["voice"]


def _pyin_and_mfcc(path: Path) -> object:
    """Run librosa with its defaults, but for what makes it quicker: 16 kHz, and only the pitches of speech."""
    import librosa

    samples, _ = librosa.load(path, sr=RATE)
    return librosa.pyin(samples, fmin=65, fmax=600, sr=RATE), librosa.feature.mfcc(y=samples, sr=RATE)
