"""The whole job for one recording: plan the looks, take them in pieces that survive a stop, and sum up."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from teamlens.course.progress import Progress
from teamlens.course.settings import Settings
from teamlens.media.checkpoint import Checkpoint
from teamlens.media.decode import probe
from teamlens.media.faces.frames import timeline, views
from teamlens.media.faces.parts import SMALLEST, group_spans, live_faces
from teamlens.media.faces.plan import FrameSample, Sampling, plan_looks
from teamlens.media.faces.tiles import COLUMNS
from teamlens.media.measured import Measurement

if TYPE_CHECKING:
    from teamlens.media.faces.networks import Networks

VERSION = 2
"""Raise it when the same recording would give other figures."""
_PIECE = 20
_WORTH_A_NOTE = 0.1


def measure_faces(path: Path, settings: Settings, *, checkpoint: Checkpoint, progress: Progress) -> Measurement:
    """Measure `head`, `face`, `people` (the live faces seen) and each expression's share, span by span."""
    found = probe(path)
    if not found.has_video:
        nothing = group_spans(live_faces(_table([]), [], 1), [], 0, 0, found.duration)
        return Measurement(nothing, ["The recording has no picture, so heads and faces were not measured."])
    from teamlens.media.faces.networks import Networks

    networks = Networks(settings, progress)
    key = f"faces {VERSION} {networks.fingerprint()}"
    if not (result := checkpoint.get(key)):
        result = _measure(path, found.duration, networks, checkpoint, key, progress)
        checkpoint.put(key, result)
    # The pieces hold numbers about single tiles, which only an unfinished job needs.
    for piece in range(result["pieces"]):
        if checkpoint.get(f"{key} {piece}"):
            checkpoint.put(f"{key} {piece}", None)
    return Measurement(pd.DataFrame(result["spans"]), result["notes"])


def _measure(
    path: Path, duration: float, networks: "Networks", checkpoint: Checkpoint, key: str, progress: Progress
) -> dict[str, Any]:
    shown, keys = timeline(path)
    last = float(np.nanmax(shown, initial=0))
    # The last frame is on show for as long as the others are.
    end = last + last / max(len(shown) - 1, 1)
    end = duration if abs(duration - end) < 0.5 else end
    pace = Sampling.of(end)
    looks = plan_looks(shown, keys, pace)
    lag = pace.lag(len(looks))
    progress.stage("Looking at heads and faces", len(looks))
    taken = _sample(path, looks, lag, networks, checkpoint, key, progress)
    times, seen = [time for time, _ in taken], _table([row for _, rows in taken for row in rows])
    live = live_faces(seen, times, lag)
    spans = group_spans(live, times, pace.reach, end, max(duration, end))
    notes = _notes(seen, live, spans) if taken else ["No frame could be decoded, so heads and faces were not measured."]
    if end < duration - max(1.0, 0.01 * duration):
        notes.append(f"The picture ends after {end / duration:.0%} of the recording: the file may be cut short.")
    if taken and len(looks) - len(taken) > _WORTH_A_NOTE * len(looks):
        notes.append(f"{len(looks) - len(taken)} of the {len(looks)} frames chosen are damaged, and were left out.")
    return {"spans": spans.to_dict("list"), "notes": notes, "pieces": len(looks) // _PIECE}


def _sample(
    path: Path,
    looks: Sequence[FrameSample],
    lag: int,
    networks: "Networks",
    checkpoint: Checkpoint,
    key: str,
    progress: Progress,
) -> list[Any]:
    """Collect the time and the sightings of each look whose frame could be decoded."""
    from teamlens.media.faces.sightings import read_views

    taken: list[Any] = []
    while piece := checkpoint.get(f"{key} {len(taken) // _PIECE}"):
        taken += piece
    progress.advance(len(taken))
    with closing(read_views(networks, views(path, looks, lag, [time for time, _ in taken]))) as read:
        for look in read:
            taken.append(look)
            if not len(taken) % _PIECE:
                checkpoint.put(f"{key} {len(taken) // _PIECE - 1}", taken[-_PIECE:])
            progress.advance()
    progress.advance(len(looks) - len(taken))
    return taken


def _table(rows: list[list[float]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=COLUMNS, dtype=float)


def _notes(seen: pd.DataFrame, live: pd.DataFrame, spans: pd.DataFrame) -> list[str]:
    notes = []
    small = int((seen["pixels"] < SMALLEST).sum())
    if live.empty:
        notes.append("No live face was found, so heads and faces were not measured.")
    elif (covered := np.average(spans["people"] > 0, weights=spans["end"] - spans["start"])) < 1 - _WORTH_A_NOTE:
        notes.append(f"A live face was in view for {covered:.0%} of the recording. The rest was not measured.")
    if len(seen) - small - len(live) > _WORTH_A_NOTE * len(seen):
        notes.append("Faces that did not move, such as profile pictures, or that were seen only briefly were left out.")
    if small > _WORTH_A_NOTE * len(seen):
        notes.append(f"Faces under {SMALLEST} pixels high are too small to read, and were left out.")
    if len(live) and spans.loc[spans["people"] > 0, "people"].median() <= 1:
        notes.append("Mostly one face was in view, so the figures for heads and faces do not show the whole team.")
    if len(live) and spans["face"].isna().all():
        notes.append("No head was level and towards the camera, so expressions were not measured.")
    return notes
