"""Simulated meeting videos, put together from public clips and photographs, for the studies and the tests."""

import math
import zipfile
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np

from teamlens.media.sound import RATE
from teamlens.training.arousal import read_clip

Scene = Callable[[float], np.ndarray]
"""What is on show at a given second, as a BGR image."""
_MILLISECOND = Fraction(1, 1000)


def clip(path: Path, offset: float = 0.0) -> Scene:
    """Play a short clip forwards and backwards without end."""
    import av

    with av.open(path) as container:
        rate = float(container.streams.video[0].average_rate or 25)
        frames = [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]
    frames += frames[-2:0:-1]
    return lambda second: frames[int((second + offset) * rate) % len(frames)]


def cameras(data: Path, people: int) -> list[Scene]:
    """Make moving faces from Intel's clips of one woman and one man, each at another point of its clip."""
    sources = [clip(data / f"recordings/head-pose-face-detection-{who}.preview.mp4") for who in ("male", "female")]

    def camera(n: int) -> Scene:
        return lambda second: sources[n % 2](second + 0.7 * n)[:180, 80:400]

    return [camera(n) for n in range(people)]


def photograph(data: Path, file: str) -> np.ndarray:
    import cv2

    with zipfile.ZipFile(data / "head_pose/images.zip") as photographs:
        return np.asarray(cv2.imdecode(np.frombuffer(photographs.read(file), np.uint8), cv2.IMREAD_COLOR))


def swaying(scene: Scene) -> Scene:
    """Make photographs move by a few pixels, as someone sitting does."""
    return lambda t: np.roll(scene(t), (round(3 * math.cos(2.3 * t)), round(5 * math.sin(2.3 * t))), axis=(0, 1))


def gallery(tiles: Sequence[Scene | None], size: tuple[int, int] = (1280, 720)) -> Scene:
    """Lay out tiles in the smallest square grid that holds them. None is a camera that is off."""
    import cv2

    side = math.ceil(math.sqrt(len(tiles)))
    width, height = size[0] // side, size[1] // side

    def scene(second: float) -> np.ndarray:
        screen = np.full((size[1], size[0], 3), 26, np.uint8)
        for n, tile in enumerate(tiles):
            if tile is not None:
                image = tile(second)
                scale = min((width - 4) / image.shape[1], (height - 4) / image.shape[0])
                image = cv2.resize(image, None, fx=scale, fy=scale)
                top = n // side * height + (height - image.shape[0]) // 2
                left = n % side * width + (width - image.shape[1]) // 2
                screen[top : top + image.shape[0], left : left + image.shape[1]] = image
        return screen

    return scene


def write_video(
    path: Path,
    scene: Scene,
    times: Iterable[float],
    *,
    key_every: int = 250,
    sound: Path | None = None,
    rotation: int = 0,
    crf: int = 26,
    preset: str = "veryfast",
) -> Path:
    """Write a frame at each of `times`: H.264, or VP8 in webm. `sound` is repeated to the picture's length.

    With `rotation`, frames are stored turned and the file says to turn them back, as a phone does.
    """
    import av

    webm, times = path.suffix == ".webm", list(times)
    with av.open(path, "w") as container:
        x264 = {"crf": str(crf), "preset": preset, "sc_threshold": "0"}
        video = container.add_stream("libvpx" if webm else "libx264", 25, {"deadline": "realtime"} if webm else x264)
        assert isinstance(video, av.VideoStream)
        video.height, video.width = np.rot90(scene(0), -rotation // 90).shape[:2]
        video.codec_context.time_base, video.codec_context.gop_size = _MILLISECOND, key_every
        if rotation:
            video.set_display_rotation(rotation)
        if sound:
            audio = container.add_stream("libopus" if webm else "aac", RATE, layout="mono")
            assert isinstance(audio, av.AudioStream)
            samples = np.resize(read_clip(sound), (1, int(times[-1] * RATE)))
            whole = av.AudioFrame.from_ndarray(samples, format="flt", layout="mono")
            whole.sample_rate, whole.pts = RATE, 0
            container.mux([*audio.encode(whole), *audio.encode()])
        for second in times:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(np.rot90(scene(second), -rotation // 90)), "bgr24")
            frame.pts, frame.time_base = round(second * 1000), _MILLISECOND
            container.mux(video.encode(frame))
        container.mux(video.encode())
    return path


def repeat(source: Path, path: Path, seconds: int, copies: int) -> Path:
    """Write a video's first `seconds`, `copies` times over. Packets are copied, so two hours take seconds."""
    import av

    with av.open(source) as short, av.open(path, "w") as long:
        streams = [long.add_stream_from_template(stream) for stream in short.streams]
        for copy in range(copies):
            short.seek(0)
            for packet in short.demux():
                if packet.pts is None or packet.dts is None or not 0 <= packet.pts * packet.time_base < seconds:
                    continue
                shift = int(copy * seconds / packet.time_base)
                packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                packet.stream = streams[packet.stream.index]
                long.mux(packet)
    return path
