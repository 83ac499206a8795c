"""A recording's sound as mono samples, a few minutes at a time, and where in it someone speaks."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.course.utterances import clock
from teamlens.media.decode import MAX_HOURS, open_recording, probe

if TYPE_CHECKING:
    from av import AudioFrame
    from av.container import InputContainer

RATE = 16_000
_TENTH = RATE // 10
_GAP = 0.25
"""Seconds by which a frame may come late before silence is put in for what is missing."""
_SILENT = 1e-6
_LOUD = 0.1


@dataclass(frozen=True)
class Piece:
    start: float
    samples: np.ndarray

    @property
    def end(self) -> float:
        return self.start + len(self.samples) / RATE

    @property
    def digest(self) -> str:
        """For a checkpoint's key, so that a changed recording never meets old results."""
        return f"{self.start} {hashlib.sha256(self.samples.tobytes()).hexdigest()}"


class Sound:
    """The first audio track, on the recording's own clock. After a full pass, `notes` says what could not be read."""

    def __init__(self, path: Path) -> None:
        self.path, found = path, probe(path)
        if not found.has_audio:
            raise TeamLensError(f"{path} has no audio track. Give a recording with sound, or the meeting's transcript.")
        self.duration = found.duration
        self.notes: list[str] = []
        self._damaged = False

    def pieces(
        self, seconds: int, progress: Progress, cut: Callable[[np.ndarray], int] = len, stage: str = ""
    ) -> Iterator[Piece]:
        """Yield consecutive pieces of at most `seconds`. `cut` says how many samples of a full piece to keep."""
        if stage:
            progress.stage(stage, max(1, round(self.duration)))
        size, given, held, count = seconds * RATE, 0, [], 0
        for samples in self._samples():
            held.append(samples)
            count += len(samples)
            while count > size:
                whole = _joined(held)
                keep = cut(whole[:size])
                yield Piece(given / RATE, whole[:keep])
                progress.advance(round(keep / RATE))
                given, held, count = given + keep, [whole[keep:]], count - keep
        if not count:
            raise TeamLensError(f"No sound can be decoded from {self.path}: it is cut short or damaged. Get it again.")
        yield Piece(given / RATE, _joined(held))
        progress.advance(round(count / RATE))
        self.notes = self._faults((given + count) / RATE)

    def _faults(self, heard: float) -> list[str]:
        if heard < self.duration - max(2, self.duration / 100):
            return [
                f"The sound of {self.path.name} stops at {clock(heard)} of {clock(self.duration)}. "
                "The file may be cut short; only that much was used."
            ]
        return [f"{self.path.name} is damaged or cut short, so some sound is missing."] if self._damaged else []

    def _samples(self) -> Iterator[np.ndarray]:
        import av

        with open_recording(self.path) as container:
            origin, time = (container.start_time or 0) / av.time_base, 0.0
            resampler, form = av.AudioResampler(), None
            for frame in self._frames(container):
                late = frame.time - origin - time if frame.time is not None else 0.0
                length = frame.samples / frame.sample_rate
                if late > _GAP and time + late <= self.duration:
                    for done in range(0, round(late * RATE), RATE):
                        yield np.zeros(min(RATE, round(late * RATE) - done), np.float32)
                    time += late
                time += length
                if time > MAX_HOURS * 3600:
                    raise TeamLensError(f"{self.path} lasts over {MAX_HOURS} hours, the limit. Cut it into meetings.")
                if form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
                    resampler = av.AudioResampler("flt", "mono", RATE)
                frame.pts = None
                yield from (out.to_ndarray()[0] for out in resampler.resample(frame))
            yield from (out.to_ndarray()[0] for out in (resampler.resample(None) if form else ()))

    def _frames(self, container: "InputContainer") -> Iterator["AudioFrame"]:
        import av

        # An error of the container's ends the file, and shows as sound that stops early.
        with suppress(av.FFmpegError):
            for packet in container.demux(container.streams.audio[0]):
                self._damaged |= packet.is_corrupt
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    self._damaged = True


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    """Join samples and bound them, since a damaged file of floats can hold any number, or none."""
    return np.nan_to_num(np.concatenate(parts), copy=False).clip(-4, 4)


def loudness(samples: np.ndarray) -> np.ndarray:
    """Compute the root mean square of each tenth of a second."""
    tenths = samples[: len(samples) // _TENTH * _TENTH].reshape(-1, _TENTH)
    return np.sqrt(np.square(tenths).mean(axis=1))


def at_a_pause(samples: np.ndarray) -> int:
    """Find the quietest moment of the last fifth, so that a cut falls between words."""
    levels = np.convolve(loudness(samples), np.ones(3), "valid")
    first = len(levels) * 4 // 5
    return (first + int(levels[first:].argmin()) + 1) * _TENTH + _TENTH // 2


def levelled(samples: np.ndarray) -> np.ndarray:
    """Bring sound to one standard level, whatever the microphone's gain was."""
    levels = loudness(samples)
    if not len(levels) or levels.max() < _SILENT:
        return np.zeros_like(samples)
    # Neither one bang nor minutes of hiss may set the level: only what is within 30 dB of the loudest second does.
    loudest = np.sort(levels[levels >= _SILENT])[-10:][0]
    return samples * np.float32(_LOUD / np.quantile(levels[levels > loudest / 30], 0.95))


def find_speech(samples: np.ndarray, pause: float = 0.3, margin: float = 0.05) -> list[tuple[int, int]]:
    """Find the first and last sample of each run of speech in levelled sound, by Silero's voice detector."""
    from faster_whisper.vad import VadOptions, get_speech_timestamps

    if not samples.any():
        return []
    options = VadOptions(min_silence_duration_ms=round(pause * 1000), speech_pad_ms=round(margin * 1000))
    return [(run["start"], run["end"]) for run in get_speech_timestamps(samples, options)]
