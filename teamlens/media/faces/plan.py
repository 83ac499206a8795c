"""Which frames to look at. Decoding costs more than the models do, so the looks follow the key frames.

Looks are at least 4.5 s apart, and half a second is decoded for each. Where key frames are over 30 s apart, there is
a look every 10 s. A recording of under ten minutes is looked at more often, up to four times a second.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

_MOMENT = 0.5


@dataclass(frozen=True)
class FrameSample:
    """Packets are numbered in the order in which the file holds them."""

    time: float
    key: int
    """The packet from which decoding must start."""
    packet: int
    later: int
    """A frame a moment later, to see motion by; `packet` again where there is none."""


@dataclass(frozen=True)
class Sampling:
    """Seconds between looks. A short recording is looked at more often."""

    shortest: float
    longest: float
    """Where key frames lie further apart than this, the frames between them are decoded."""

    @classmethod
    def of(cls, duration: float) -> "Sampling":
        return cls(float(np.clip(duration / 60, 0.25, 5)), float(np.clip(duration / 20, 0.25, 30)))

    @property
    def between_keys(self) -> float:
        return max(self.shortest, self.longest / 3)

    def lag(self, looks: int) -> int:
        """Count how many looks back to compare with. Someone who sits quietly may take two seconds to move."""
        return max(1, min(round(2 / self.shortest), looks // 4))

    @property
    def reach(self) -> float:
        """How long one look may stand for."""
        return max(self.longest + self.shortest, 2.0)


def plan_looks(times: np.ndarray, keys: np.ndarray, pace: Sampling) -> list[FrameSample]:
    """Choose the frames to look at, from each packet's time (NaN if never shown) and whether it is a key frame."""
    groups = list(_groups(times, keys))
    ends = [*(times[frames[0]] for _, frames in groups[1:]), np.nanmax(times, initial=0)]
    # Key frames at a nominal interval come a hair early as often as late.
    soonest = 0.9 * pace.shortest
    looks, last = [], -np.inf
    for (key, frames), end in zip(groups, ends, strict=False):
        shown, at = times[frames], 0
        while True:
            if at or shown[0] < last + soonest:
                at = int(np.searchsorted(shown, last + pace.between_keys))
                if at == len(frames) or end - last <= pace.longest:
                    break
            last = float(shown[at])
            later = int(np.searchsorted(shown, last + min(_MOMENT, 0.8 * pace.shortest), "right")) - 1
            looks.append(FrameSample(last, key, int(frames[at]), int(frames[later])))
            at += 1
    return looks


def _groups(times: np.ndarray, keys: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Group each key frame with the packets that decode from it alone, in the order in which they are shown."""
    starts = np.flatnonzero(keys).tolist() or [0]
    for key, end in zip(starts, [*starts[1:], len(times)], strict=True):
        shown = times[key:end]
        # A frame that is shown before its key frame needs the group before, too.
        usable = np.flatnonzero(shown >= np.fmax(shown[:1], 0))
        if len(usable):
            yield key, key + usable[np.argsort(shown[usable], kind="stable")]
