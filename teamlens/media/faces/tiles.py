"""Sightings of faces, sorted into tiles; which of them are live, and how each head is held for its tile."""

import numpy as np
import pandas as pd

_BACKDROP = [f"{side}_{colour}" for side in ("left", "right") for colour in "bgr"]
COLUMNS = ["time", "x", "y", "size", "pixels", "pitch", "yaw", "stir", "change", "expression", "room", *_BACKDROP]
"""`x`, `y` and `size` are shares of the image's longer side. `stir` and `change` are how much the face's place differs
a moment later, and from an earlier look. `room` is how much the backdrop's place differs from that look."""

LOWERED = -7.0
"""Degrees of mesh pitch from the baseline. Heads lowered by 15 and by 30 degrees read about -6 and -14."""
_MOVED, _FROZEN = 0.05, 0.003
_NEAR, _RESIZED, _RECOLOURED = 1.0, 1.5, 16.0
_EXPOSURE = 1.35
_REMEMBERED = 200
FEWEST = 3
"""Live sightings, below which a tile has no baseline."""


def find_tiles(seen: pd.DataFrame, lag: int) -> np.ndarray:
    """Number the sightings, so that those of about one place, size and backdrop share a number.

    A new layout begins new tiles. In speaker view, each camera's backdrop keeps it apart from the others.
    """
    marks = seen[["x", "y", "size", *_BACKDROP]].to_numpy()
    numbers, typical, counts = np.zeros(len(seen), int), np.zeros_like(marks), np.zeros(len(seen))
    recent: list[int] = []
    looks, same_room = seen["look"].to_numpy(), seen["room"].to_numpy() < _RECOLOURED
    shown: dict[int, list[int]] = {}
    for rows in map(np.asarray, seen.groupby("look").indices.values()):
        # A head that moves has another part of the room beside it, though the room itself has not changed.
        stayed = same_room[rows, None] & np.isin(recent, shown.get(looks[rows[0]] - lag, []))
        distances, matched = _distances(marks[rows], typical[recent], stayed), {}
        while distances.size and np.isfinite(distances.min()):
            row, tile = np.unravel_index(distances.argmin(), distances.shape)
            matched[rows[row]] = recent[tile]
            distances[row], distances[:, tile] = np.inf, np.inf
        # A new tile takes the number of its first row.
        numbers[rows] = shown[looks[rows[0]]] = tiles = [matched.get(row, row) for row in map(int, rows)]
        counts[tiles] += 1
        typical[tiles] += (marks[rows] - typical[tiles]) / np.minimum(counts[tiles], 10)[:, None]
        recent = list(dict.fromkeys([*tiles, *recent]))[:_REMEMBERED]
    return numbers


def _distances(marks: np.ndarray, tiles: np.ndarray, stayed: np.ndarray) -> np.ndarray:
    new, old = marks[:, None], tiles[None]
    apart = np.linalg.norm(new[..., :2] - old[..., :2], axis=-1) / old[..., 2] / _NEAR
    resized = np.abs(np.log(new[..., 2] / old[..., 2])) / np.log(_RESIZED)
    recoloured = np.where(stayed, 0, colour_gap(new[..., 3:], old[..., 3:]) / _RECOLOURED)
    gaps = np.stack([apart, resized, recoloured])
    return np.where((gaps <= 1).all(axis=0), gaps.sum(axis=0), np.inf)


def colour_gap(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Compare two backdrops on the side that differs less: a hand or a shoulder may hide the other.

    Some gain is allowed for, as a camera brightens its picture when a lowered head shows it dark hair.
    """
    one, other = (colours.reshape(*colours.shape[:-1], 2, 3) for colours in (one, other))
    gain = (one.sum(axis=-1, keepdims=True) + 1) / (other.sum(axis=-1, keepdims=True) + 1)
    return np.abs(one - other * gain.clip(1 / _EXPOSURE, _EXPOSURE)).max(axis=-1).min(axis=-1)


def is_live(tile: pd.DataFrame, lag: int) -> pd.Series:
    """Mark one tile's sightings that show a person and not a picture. `change` reaches `lag` looks back."""
    back = tile["change"].where((tile["look"] - lag).isin(tile["look"]))
    ahead = (tile["look"] + lag).map(back.set_axis(tile["look"]))
    # A picture that is shifted differs from the earlier look or from the later one; a person from both.
    moved = np.fmin(back, ahead) > _MOVED
    # Slides differ from look to look too, but do not stir at all in between.
    active = ((tile["stir"] > _MOVED) | (moved & ~(tile["stir"] < _FROZEN))).astype(int)
    before, after = (sum(active.shift(way * n, fill_value=0) for n in (1, 2)) > 0 for way in (1, -1))
    live = active + before + after >= 2
    return live & (live.sum() >= FEWEST)


def baseline(pitch: pd.Series) -> float:
    """Find a tile's raised pitch: the one nearest to facing the camera, from the median to the 85th percentile.

    The median alone would take a head that is down for most of the meeting to be level.
    """
    return float(np.clip(0, *np.quantile(pitch, [0.5, 0.85])))
