"""Opening a recording with PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from teamlens.course.errors import TeamLensError
from teamlens.media.models import require_media_extra

if TYPE_CHECKING:
    from av.container import InputContainer

MAX_HOURS = 12

# FFmpeg picks a format by content, and playlists name other files and addresses. It gets an open file, formats that
# hold their own data, and no protocol with which to open anything else.
_SEALED = {"format_whitelist": "mov,matroska,wav,mp3,flac,ogg,aac", "protocol_whitelist": "none"}


@dataclass(frozen=True)
class Probe:
    duration: float
    """Seconds. A truncated file may hold less than it says."""
    has_audio: bool
    has_video: bool
    """Cover art is not video."""


@contextmanager
def open_recording(path: Path) -> Iterator["InputContainer"]:
    """Open a recording. An error of FFmpeg's, on opening or inside the block, becomes a refusal."""
    require_media_extra()
    import av

    try:
        file = path.open("rb")
    except OSError as error:
        raise TeamLensError(f"{path} cannot be opened: {error.strerror}. Check the path and permissions.") from error
    with file:
        if not path.stat().st_size:
            raise TeamLensError(f"{path} is empty. Download or copy the recording again.")
        try:
            with av.open(file, "r", container_options=_SEALED, metadata_errors="replace") as container:
                yield container
        except av.FFmpegError as error:
            raise TeamLensError(
                f"{path} cannot be read as a recording: it is cut short, damaged or of another kind. "
                "Download it again, or save it as mp4, m4a, mkv, webm, wav, mp3 or flac."
            ) from error


def probe(path: Path) -> Probe:
    """Find what a recording holds, without decoding it."""
    with open_recording(path) as container:
        import av

        cover = av.stream.Disposition.attached_pic
        has_video = any(not stream.disposition & cover for stream in container.streams.video)
        duration = container.duration / av.time_base if container.duration else _last_time(container)
        found = Probe(duration, bool(container.streams.audio), has_video)
    if found.duration > MAX_HOURS * 3600:
        raise TeamLensError(f"{path} lasts over {MAX_HOURS} hours, which is the limit. Cut it into meetings.")
    return found


def _last_time(container: "InputContainer") -> float:
    """Find the length from the packets, since a browser's recorder writes none."""
    import av

    last = 0.0
    with suppress(av.FFmpegError):
        for packet in container.demux():
            if packet.pts is not None and packet.time_base:
                last = max(last, float((packet.pts + (packet.duration or 0)) * packet.time_base))
    return max(0.0, last - (container.start_time or 0) / av.time_base)
