"""Who spoke: on real clips through the whole of `transcribe`, and the warning on simulated meetings."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from teamlens.course.progress import Progress
from teamlens.course.settings import Settings, load_settings
from teamlens.eval.bench import Bench
from teamlens.eval.figures import Figure
from teamlens.eval.speech_clips import Turn, labelled_clips, write_wav
from teamlens.media.checkpoint import Checkpoint
from teamlens.media.models import model_file
from teamlens.media.sound import RATE, Sound, levelled
from teamlens.media.speech import transcribe
from teamlens.media.speech.speakers import group_voices
from teamlens.media.speech.voices import STEP_SECONDS, embed_voices
from teamlens.training.arousal import any_room, read_clip

HELD_OUT_CLIPS = ("sample", "tst00")
HELD_OUT_ACTORS = ("09", "12", "14", "15", "16")
"""The method was tuned on the others. A look at these slightly influenced the thresholds of the warning."""
_MEETINGS, _SECONDS = 36, 90
_CALM = ("neutral", "boredom", "sad", "disgust")

Clips = dict[str, list[np.ndarray]]
"""Each person's speech."""


def who_spoke(bench: Bench) -> Iterator[Figure]:
    settings = load_settings(Path())
    yield from _real_clips(bench, settings)
    yield from _warnings(bench, settings)


def _real_clips(bench: Bench, settings: Settings) -> Iterator[Figure]:
    for path, truth in labelled_clips(bench.data).items():
        speakers = len({name for *_, name in truth})
        heard = transcribe(path, settings, speakers=speakers, checkpoint=Checkpoint(None), progress=bench.progress)
        right, off = agreement(truth, list(heard.lines[["start", "end", "speaker"]].itertuples(index=False)))
        use = "held out" if path.stem in HELD_OUT_CLIPS else "tuning"
        what = f"{path.stem} ({use}), {speakers} speakers, {'trusted' if heard.separated else 'doubted'}"
        yield Figure(what, "time_right", right, lines=len(heard.lines), labels="people")
        yield Figure(what, "worst_share_error", off, lines=len(heard.lines), labels="people")


def _warnings(bench: Bench, settings: Settings) -> Iterator[Figure]:
    for name, voices in (("actors", _actors(bench.data)), ("meeting voices", _meeting_voices(bench.data))):
        results = pd.DataFrame(_simulated(voices, bench, settings), columns=["told", "trusted", "right", "off"])
        poor = (results["right"] < 0.85) | (results["off"] > 0.1)
        parts = {f"told {told}": runs for told, runs in results.groupby("told")}
        parts |= {"poor": results[poor], "good": results[~poor], "trusted": results[results["trusted"]]}
        for part, runs in parts.items():
            what, right = f"simulated, {name}, {part}", runs["right"]
            yield Figure(f"{what}: mean, range", "time_right", right.mean(), right.min(), right.max(), teams=len(runs))
            if part != "trusted":
                yield Figure(what, "share_trusted", runs["trusted"].mean(), teams=len(runs))


def _actors(data: Path) -> Clips:
    files = pd.read_csv(data / "emodb" / "labels.csv", dtype=str).query("label in @_CALM").groupby("speaker")["file"]
    return {name: [read_clip(data / "emodb" / file) for file in files.get_group(name)] for name in HELD_OUT_ACTORS}


def _meeting_voices(data: Path) -> Clips:
    """Take from the real clips each person who speaks alone for eight seconds, in parts of about three."""
    alone: Clips = {}
    for path, turns in labelled_clips(data).items():
        samples, names = read_clip(path), sorted({name for *_, name in turns})
        speaking = _speaking(turns, np.arange(len(samples)) / RATE, len(names))
        for name, own in zip(names, speaking.T, strict=True):
            speech = samples[(own == 1) & (speaking.sum(axis=1) == 1)]
            if len(speech) >= 8 * RATE:
                alone.setdefault(name, []).extend(np.array_split(levelled(speech), len(speech) // (3 * RATE) + 1))
    return alone


def agreement(truth: Sequence[Turn], found: Sequence[Turn]) -> tuple[float, float]:
    """Return the share of time right and the worst error in a share of talk, with labels best matched to people.

    Time counts where exactly one person speaks and a line stands. Shares count all speech, overlapping or missed.
    """
    times = np.arange(0, max(end for _, end, _ in (*truth, *found)), 0.01)
    size = max(len({name for *_, name in turns}) for turns in (truth, found))
    real, given = _speaking(truth, times, size), _speaking(found, times, size)
    alone = real.sum(axis=1) == 1
    together = real[alone].T @ given[alone]
    people, labels = linear_sum_assignment(-together)
    errors = real.sum(axis=0)[people] / real.sum() - given.sum(axis=0)[labels] / given.sum()
    return together[people, labels].sum() / together.sum(), np.abs(errors).max()


def _speaking(turns: Sequence[Turn], times: np.ndarray, size: int) -> np.ndarray:
    names, speaking = sorted({name for *_, name in turns}), np.zeros((len(times), size))
    for start, end, name in turns:
        speaking[(times >= start) & (times < end), names.index(name)] = 1
    return speaking


def _simulated(voices: Clips, bench: Bench, settings: Settings) -> Iterator[tuple[str, bool, float, float]]:
    """Group the voices of two to five simulated people, told the right number, one too few and one too many."""
    encoder = model_file("ge2e.onnx", settings, bench.progress)
    bench.progress.stage("Simulated meetings", _MEETINGS)
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(_MEETINGS):
            rng = np.random.default_rng([2, seed])
            samples, truth = simulated_meeting(voices, 2 + seed % 4, rng)
            # One room for all, so that only their voices tell them apart.
            samples = any_room(samples, rng) if seed % 3 else samples
            heard = embed_voices(Sound(write_wav(Path(folder, "meeting.wav"), samples)), encoder, Progress())
            real = len({name for *_, name in truth})
            for told, speakers in (("one too few", real - 1), ("the true number", real), ("one too many", real + 1)):
                if speakers > 1:
                    grouping, half = group_voices(heard, speakers), STEP_SECONDS / 2
                    windows = zip(heard.times, grouping.fit.argmax(axis=1), strict=True)
                    found = [(time - half, time + half, str(label)) for time, label in windows]
                    yield told, not grouping.doubt, *agreement(truth, found)
            bench.progress.advance()


def simulated_meeting(voices: Clips, speakers: int, rng: np.random.Generator) -> tuple[np.ndarray, list[Turn]]:
    """Mix a meeting out of clips, none used twice, and return it with who spoke when."""
    names, shares = rng.choice(list(voices), speakers, replace=False), rng.dirichlet(np.full(speakers, 2))
    left = {name: list(rng.permutation(len(voices[name]))) for name in names}
    samples, turns, time = np.zeros((_SECONDS + 20) * RATE, np.float32), [], 0.5
    while time < _SECONDS and left[name := rng.choice(names, p=shares)]:
        clip = voices[name][left[name].pop()]
        samples[round(time * RATE) :][: len(clip)] += clip * rng.uniform(0.7, 1.2)
        turns.append((time, time + len(clip) / RATE, str(name)))
        time = turns[-1][1] + rng.uniform(-0.3, 0.6)
    return samples[: round((time + 1) * RATE)], turns
