"""Is a head that is lowered by 30 degrees or more told from the rest? On the Pointing'04 photographs, by person.

The 690 photographs are shrunk to one of nine tiles in 720p. Landmarks and thresholds were chosen on people 1 to 8,
and the published figures are for people 9 to 15.
"""

import tempfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from teamlens.course.progress import Progress
from teamlens.course.settings import Settings, load_settings
from teamlens.eval.bench import Bench
from teamlens.eval.faces_video import photograph, swaying, write_video
from teamlens.eval.figures import Figure, measured, share
from teamlens.media.checkpoint import Checkpoint
from teamlens.media.faces import measure_faces
from teamlens.media.faces.parts import ASIDE
from teamlens.media.faces.tiles import LOWERED, baseline
from teamlens.media.models import require_media_extra
from teamlens.training.corpora import read_table

TUNED_ON = range(1, 9)
"""The people on whom the landmarks and the threshold were chosen."""
_SITTING = ["person", "series"]
# A tile of nine in 720p, and that tile as the face detector sees it.
_TILE, _SCREEN = (320, 240), (1280, 240)
_SECONDS, _FPS = 5, 2


def head_pose(bench: Bench) -> Iterator[Figure]:
    """Measure against three baselines: the sitting's level photographs, the other sitting's, and all of its own."""
    photos, settings = _labels(bench), load_settings(Path())
    from teamlens.media.faces.networks import Networks

    networks, pitches = Networks(settings, bench.progress), []
    bench.progress.stage("Reading heads", len(photos))
    for file in photos["file"]:
        faces = networks.faces(_as_tile(bench.data, file))
        pitches.append(faces[0].pitch if faces and abs(faces[0].yaw) < ASIDE else np.nan)
        bench.progress.advance()
    photos["pitch"] = pitches
    read = photos.dropna(subset="pitch")
    level = read[read["tilt"] == 0]
    references = {
        "baseline from level photographs": level,
        "baseline from the other sitting": level.assign(series=3 - level["series"]),
        "baseline from all photographs": read,
    }
    for what, reference in references.items():
        usual = reference.groupby(_SITTING)["pitch"].agg(baseline).rename("usual")
        tilt = photos["pitch"] - photos.join(usual, on=_SITTING)["usual"]
        yield from _figures(what, photos, (tilt <= LOWERED).astype(float).where(tilt.notna()))


def head_pose_video(bench: Bench) -> Iterator[Figure]:
    """Measure the whole path, on a simulated video of each sitting with a level photograph before every other."""
    photos, settings = _labels(bench), load_settings(Path())
    gathered, verdicts = photos.groupby(_SITTING), []
    bench.progress.stage("Reading heads in videos", len(gathered))
    with tempfile.TemporaryDirectory() as folder:
        for _, sources in gathered:
            verdicts.append(_filmed(bench.data, sources, Path(folder) / "sitting.mp4", settings))
            bench.progress.advance()
    yield from _figures("simulated video", photos, pd.concat(verdicts).sort_index())


def _filmed(data: Path, sources: pd.DataFrame, path: Path, settings: Settings) -> pd.Series:
    level = sources.query("tilt == 0")["file"].tolist()
    shuffled = sources.sample(frac=1, random_state=0)["file"]
    files = [file for n, tested in enumerate(shuffled) for file in (level[n % len(level)], tested)]
    tile = cache(partial(_as_tile, data))
    scene = swaying(lambda second: tile(files[int(second // _SECONDS)]))
    write_video(path, scene, np.arange(len(files) * _SECONDS * _FPS) / _FPS, key_every=_SECONDS * _FPS)
    spans = measure_faces(path, settings, checkpoint=Checkpoint(None), progress=Progress()).spans
    middles = (2 * np.arange(len(shuffled)) + 1.5) * _SECONDS
    return pd.Series(1 - spans["head"].to_numpy()[np.searchsorted(spans["end"], middles)], shuffled.index)


def _figures(what: str, photos: pd.DataFrame, lowered: pd.Series) -> Iterator[Figure]:
    """Measure the verdicts. `lowered` is 1, 0, or NaN where the head was not read."""
    truth, read, held_out = photos["tilt"] <= -30, lowered.notna(), ~photos["person"].isin(TUNED_ON)
    for name, measure, rows, verdict in (
        ("people held out", balanced_accuracy, read & held_out, lowered),
        ("people held out, unread as wrong", balanced_accuracy, held_out, lowered.fillna(1 - truth)),
        ("everyone", balanced_accuracy, read, lowered),
        ("heads read", share, truth | ~truth, read),
        ("lowered heads found", share, read & truth, lowered),
        ("level or raised heads called lowered", share, read & (photos["tilt"] >= 0), lowered),
        ("heads 15 degrees down called lowered", share, read & (photos["tilt"] == -15), lowered),
    ):
        yield measured(f"{what}: {name}", measure, truth[rows], verdict[rows], photos.loc[rows, "person"], "people")


def balanced_accuracy(truth: np.ndarray, picked: np.ndarray) -> float:
    return float((picked[truth].mean() + 1 - picked[~truth].mean()) / 2)


def _labels(bench: Bench) -> pd.DataFrame:
    require_media_extra()
    return read_table(bench.data / "head_pose/labels.csv")


def _as_tile(data: Path, file: str) -> np.ndarray:
    import cv2

    screen = np.zeros((*_SCREEN[::-1], 3), np.uint8)
    screen[:, : _TILE[0]] = cv2.resize(photograph(data, file), _TILE, interpolation=cv2.INTER_AREA)
    return screen
