"""Reading a video's timeline, and decoding only what the looks need."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from teamlens.course.errors import TeamLensError
from teamlens.media.decode import MAX_HOURS, open_recording
from teamlens.media.faces.plan import FrameSample

if TYPE_CHECKING:
    from av import Packet, VideoFrame, VideoStream
    from av.container import InputContainer

View = tuple[float, np.ndarray, np.ndarray | None, np.ndarray | None]
"""A look's time and upright BGR image, the image a moment later, and that of an earlier look."""
_LARGEST_SIDE = 1920
_MAX_PIXELS = 4096 * 2304


def timeline(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """List when each packet of the picture is shown, and whether it is a key frame."""
    with open_recording(path) as container:
        stream = _picture(container)
        if stream.codec_context is None:
            raise TeamLensError(f"The picture of {path} is in a format that cannot be decoded. Save it as H.264.")
        if stream.width * stream.height > _MAX_PIXELS:
            raise TeamLensError(f"The picture of {path} is larger than 4K, which is the limit. Save it as 1080p.")
        rows = (
            (np.nan if packet.pts is None or packet.is_discard else packet.pts, packet.is_keyframe)
            for packet in _packets(container, stream)
        )
        table: np.ndarray = np.fromiter(rows, np.dtype((float, 2)))
        seconds = table[:, 0] * float(stream.time_base or 0) - (container.start_time or 0) / 1e6
    # A damaged packet may claim any time.
    seconds[seconds > MAX_HOURS * 3600] = np.nan
    return seconds.round(4), table[:, 1] > 0


def views(path: Path, looks: Sequence[FrameSample], lag: int, done: Sequence[float] = ()) -> Iterator[View]:
    """Decode the looks that come after those `done`, each with the image of `lag` looks before."""
    last, again = max(done, default=-1.0), done[-lag:]
    earlier: deque[np.ndarray] = deque(maxlen=lag)
    for look, image, later in _images(path, [look for look in looks if look.time > last or look.time in again]):
        if look.time > last:
            yield look.time, image, later, earlier[0] if len(earlier) == lag else None
        earlier.append(image)


def _images(path: Path, looks: Sequence[FrameSample]) -> Iterator[tuple[FrameSample, np.ndarray, np.ndarray | None]]:
    """Decode each look's image, and the one a moment later. A look at a damaged frame is left out."""
    with open_recording(path) as container:
        stream = _picture(container)
        waiting, first = deque(looks), None
        place = {packet: n for n, look in enumerate(looks) for packet in (look.packet, look.later)}
        for packet, frame in _decoded(container, stream, looks):
            while waiting and len(looks) - len(waiting) < place[packet]:
                if first is not None:
                    yield waiting[0], first, None
                first = None
                waiting.popleft()
            if not waiting or len(looks) - len(waiting) > place[packet]:
                continue
            image = _upright(frame, float(stream.sample_aspect_ratio or 1))
            if packet == waiting[0].packet:
                first = image
            elif first is not None:
                yield waiting.popleft(), first, image
                first = None
        if first is not None:
            yield waiting[0], first, None


def _picture(container: "InputContainer") -> "VideoStream":
    import av

    return next(one for one in container.streams.video if not one.disposition & av.stream.Disposition.attached_pic)


def _packets(container: "InputContainer", stream: "VideoStream") -> Iterator["Packet"]:
    """Yield the packets, as far as the file can be read."""
    import av

    with suppress(av.FFmpegError):
        yield from (packet for packet in container.demux(stream) if packet.size)


def _decoded(
    container: "InputContainer", stream: "VideoStream", looks: Sequence[FrameSample]
) -> Iterator[tuple[int, "VideoFrame"]]:
    """Decode the frames that the looks name, each with its packet's number."""
    import av

    wanted = {packet for look in looks for packet in (look.packet, look.later)}
    stops: dict[int, int] = {}
    for look in looks:
        stops[look.key] = max(stops.get(look.key, 0), look.packet, look.later)
    decoder = stream.codec_context
    decoder.thread_type, decoder.thread_count = "AUTO", 3
    numbers: dict[int | None, int] = {}
    stop = -1
    for number, packet in enumerate(_packets(container, stream)):
        stop = stops.get(number, stop)
        if number > stop:
            continue
        if number in wanted:
            numbers[packet.pts] = number
        decoder.skip_frame = "DEFAULT" if number in wanted else "NONREF"
        # None makes the decoder give up the frames that it holds back.
        for given in (packet, None) if number == stop else (packet,):
            with suppress(av.FFmpegError):
                for frame in decoder.decode(given):
                    if frame.pts in numbers and not frame.is_corrupt:
                        yield numbers.pop(frame.pts), frame
        if number == stop:
            decoder.flush_buffers()


def _upright(frame: "VideoFrame", pixel_shape: float) -> np.ndarray:
    width = frame.width * pixel_shape
    scale = min(1.0, _LARGEST_SIDE / max(width, frame.height))
    size = max(1, round(width * scale)), max(1, round(frame.height * scale))
    image = frame.to_ndarray(width=size[0], height=size[1], format="bgr24")
    return np.ascontiguousarray(np.rot90(image, round(frame.rotation / 90)))
