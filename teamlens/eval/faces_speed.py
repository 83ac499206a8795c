"""How fast the picture is read: beside deepface's own analysis, and beside the recording's length."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from teamlens.course.errors import TeamLensError
from teamlens.course.settings import load_settings
from teamlens.eval.bench import Bench
from teamlens.eval.faces_video import cameras, gallery, repeat, write_video
from teamlens.eval.figures import Figure
from teamlens.eval.scale import cost
from teamlens.eval.workload import Workload
from teamlens.media.checkpoint import Checkpoint
from teamlens.media.faces import measure_faces
from teamlens.media.faces.frames import timeline, views
from teamlens.media.faces.plan import Sampling, plan_looks
from teamlens.media.models import require_media_extra
from teamlens.pipeline import Course

_SIZES = {"720p": (1280, 720), "1080p": (1920, 1080)}
_TILES, _FPS, _ROUNDS = 9, 25, 2
_COSTLIEST = 5
"""Key frames this many seconds apart give the most looks."""


def faces_ratio(bench: Bench) -> Iterator[Figure]:
    """Time TeamLens against deepface, both warm, on the same decoded frames. Each one's best round counts.

    The peer has its defaults but for `actions`, as TeamLens never infers age, gender or race.
    """
    require_media_extra()
    from teamlens.media.faces.networks import EXPRESSION, Networks
    from teamlens.media.faces.sightings import read_views

    networks = Networks(load_settings(Path()), bench.progress)
    with TemporaryDirectory() as name:
        video = _gallery(bench, Path(name) / "gallery.mp4", "720p", seconds=6, key_seconds=6)
        looked = list(views(video, plan_looks(*timeline(video), Sampling.of(6)), lag=1))
        weights = Path(name) / ".deepface/weights"
        weights.mkdir(parents=True)
        shutil.copy(networks.files[EXPRESSION], weights)
        os.environ.update(DEEPFACE_HOME=name, DEEPFACE_BACKEND_ENGINE="onnx")
        from deepface import DeepFace

        runners: dict[str, Callable[[], list[Any]]] = {
            "DeepFace.analyze, emotion only": lambda: [DeepFace.analyze(view[1], ["emotion"]) for view in looked],
            "TeamLens": lambda: [rows for _, rows in read_views(networks, looked)],
        }
        rounds = [{"who": who, **_timed(run)} for _ in range(_ROUNDS) for who, run in runners.items()]
    best = pd.DataFrame(rounds).groupby("who", sort=False).min()
    for who, row in best.iterrows():
        yield from (Figure(str(who), str(measure), value, lines=len(looked)) for measure, value in row.items())
    ratios = best.iloc[0] / best.iloc[1]
    yield Figure("nine tiles in 720p", "times_the_peer", ratios["ms_per_frame"], lines=len(looked))
    yield Figure("nine tiles in 720p, by CPU time", "times_the_peer", ratios["cpu_ms_per_frame"], lines=len(looked))


def _timed(run: Callable[[], list[Any]]) -> dict[str, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    frames = run()
    return {
        "ms_per_frame": 1000 * (time.perf_counter() - wall) / len(frames),
        "cpu_ms_per_frame": 1000 * (time.process_time() - cpu) / len(frames),
        "faces_per_frame": sum(map(len, frames)) / len(frames),
    }


def faces_pace(bench: Bench, minutes: int = 10) -> Iterator[Figure]:
    """Time the picture alone, with frequent key frames and with so few that most frames must be decoded."""
    require_media_extra()
    settings = load_settings(Path())
    for size in _SIZES:
        for key_seconds in (_COSTLIEST, 120):
            with TemporaryDirectory() as name:
                seconds = max(key_seconds, 20)
                short = _gallery(bench, Path(name) / "short.mp4", size, seconds, key_seconds)
                video = repeat(short, Path(name) / "long.mp4", seconds, 60 * minutes // seconds)
                began = time.perf_counter()
                spans = measure_faces(video, settings, checkpoint=Checkpoint(None), progress=bench.progress).spans
                what = f"{size}, a key frame every {key_seconds} s"
                yield Figure(what, "times_real_time", spans["end"].max() / (time.perf_counter() - began))
                yield Figure(what, "faces_per_frame", spans["people"].mean(), lines=len(spans))


def long_recording(bench: Bench, minutes: int = 120) -> Iterator[Figure]:
    """Time `teamlens run --faces --voice` on a gallery of nine. Picture and sound repeat every 20 s."""
    require_media_extra()
    with TemporaryDirectory() as name:
        course = Workload(bench.data, seed=0).course(Path(name) / "course", teams=1, lines=40 * minutes)
        transcript = next(course.glob("*/*.vtt"))
        lines = _cut(transcript, minutes)
        sound = bench.data / "recordings/sample.wav"
        short = _gallery(bench, Path(name) / "short.mp4", "720p", 20, _COSTLIEST, sound)
        repeat(short, transcript.with_name(transcript.name.replace(".transcript.vtt", ".mp4")), 20, 3 * minutes)
        what = f"{minutes} minutes, nine tiles in 720p"
        seconds, memory = cost(what, lines, "run", course, "--faces", "--voice")
        with Course(course) as opened:
            parts = [window["parts"] for meeting in opened.export()["meetings"] for window in meeting["windows"]]
    if not parts or any(None in window.values() for window in parts):
        raise TeamLensError("The run left a part of the engagement index unmeasured, so its time is no figure.")
    yield from (seconds, memory, Figure(what, "times_real_time", 60 * minutes / seconds.value, lines=lines))


def _gallery(bench: Bench, path: Path, size: str, seconds: int, key_seconds: int, sound: Path | None = None) -> Path:
    scene = gallery(cameras(bench.data, _TILES), _SIZES[size])
    return write_video(path, scene, np.arange(seconds * _FPS) / _FPS, key_every=key_seconds * _FPS, sound=sound)


def _cut(transcript: Path, minutes: int) -> int:
    """Drop the cues that end after the recording does, and return how many are left."""
    header, *cues = transcript.read_text(encoding="utf-8").split("\n\n")
    kept = [cue for cue in cues if cue.split(" --> ")[1] < f"{minutes // 60:02}:{minutes % 60:02}"]
    transcript.write_text("\n\n".join([header, *kept]), encoding="utf-8")
    return len(kept)
