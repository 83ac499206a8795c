"""From sightings to the group's figures. Nothing that belongs to one tile comes out."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from teamlens.media.faces.tiles import FEWEST, LOWERED, baseline, find_tiles, is_live

WEIGHTS = {"angry": 0.5, "disgust": 0.5, "fear": 0.5, "happy": 1.0, "sad": 0.25, "surprise": 1.0, "neutral": 0.5}
"""What each expression adds to `face`, in deepface's order. They are a convention, not fitted to any outcome.
A frown of concentration reads as anger, so anger, disgust and fear count as neutral does."""
EXPRESSIONS = tuple(WEIGHTS)
SMALLEST = 32
"""Pixels of a face's height, below which it is not read."""
ASIDE = 40.0
"""Degrees of mesh yaw, past which pitch cannot be trusted and the head is not read."""
_TILTED = 20.0
"""Degrees of mesh pitch from the camera, past which no expression is read whatever the baseline."""


def live_faces(seen: pd.DataFrame, times: Sequence[float], lag: int) -> pd.DataFrame:
    """Keep the sightings of people. Add `look`, an index into `times`, and `tilt` from their tile's baseline."""
    seen = seen.assign(look=np.searchsorted(times, seen["time"]))[seen["pixels"] >= SMALLEST]
    seen = seen.assign(tile=find_tiles(seen, lag), tilt=np.nan, live=False)
    for _, tile in seen[seen.groupby("tile")["tile"].transform("size") >= FEWEST].groupby("tile"):
        live = tile[is_live(tile, lag)]
        seen.loc[live.index, "live"] = True
        if len(pitch := live.loc[live["yaw"].abs() < ASIDE, "pitch"]):
            seen.loc[pitch.index, "tilt"] = pitch - baseline(pitch)
    return seen[seen["live"]]


def group_spans(live: pd.DataFrame, times: Sequence[float], reach: float, end: float, duration: float) -> pd.DataFrame:
    """Average looks into spans. A look stands until the next, for `reach` seconds at most, and not past `end`."""
    level = live[(live["tilt"].abs() < -LOWERED) & (live["pitch"].abs() < _TILTED)]
    shares = pd.DataFrame({name: level["expression"] == n for n, name in enumerate(EXPRESSIONS)})
    shares = shares.groupby(level["look"]).mean()
    figures = pd.DataFrame(
        {
            "head": (live["tilt"].dropna() > LOWERED).groupby(live["look"]).mean(),
            "face": shares @ pd.Series(WEIGHTS),
            "people": live.groupby("look").size(),
        }
    ).join(shares)
    starts = np.asarray(times, float)
    ends = np.minimum(np.append(starts[1:], end), starts + reach)
    edges = np.unique(np.concatenate([[0, duration], starts, ends]))
    figures = figures.set_axis(starts[figures.index.to_numpy(int)])
    spans = figures.reindex(edges[:-1]).reset_index(drop=True).astype(float)
    spans["people"] = spans["people"].fillna(0).astype(int)
    return pd.concat([pd.DataFrame({"start": edges[:-1], "end": edges[1:]}), spans], axis=1)
