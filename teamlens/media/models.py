"""Where the models for recordings come from: the user's folder, else this machine's cache, else their makers."""

import hashlib
import importlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.course.settings import Settings

INSTALL = 'pip install ".[media]"'
_LIBRARIES = ("av", "faster_whisper", "librosa", "cv2", "onnx", "tinygrad")


@dataclass(frozen=True)
class Download:
    """Where a model's maker publishes it."""

    purpose: str
    sha256: str
    """Of the maker's file, before any conversion."""
    url: str
    converter: str = ""
    """A module whose `convert(path) -> bytes` makes the model from the maker's file."""
    for_faces: bool = True


SOURCES = {
    "ge2e.onnx": Download(
        "telling speakers apart",
        "39373b86598fa3da9fcddee6142382efe09777e8d37dc9c0561f41f0070f134e",
        url="https://raw.githubusercontent.com/resemble-ai/Resemblyzer/"
        "15d828edebe06bc72b9cabc8ef8ca5ab2cb457ce/resemblyzer/pretrained.pt",
        converter="teamlens.media.speech.convert_ge2e",
        for_faces=False,
    ),
    "yunet_n_640_640.onnx": Download(
        "finding faces",
        "25a606a145a5b6d7271ae138fbd00eba91dad8b83222ae3f2c7ecd0f4a7b0e31",
        url="https://raw.githubusercontent.com/ShiqiYu/libfacedetection.train/"
        "0047ac24afb1a50a0c6105001c89d1b5b805dbf1/onnx/yunet_n_640_640.onnx",
    ),
    "face_landmark.tflite": Download(
        "head position",
        "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
        url="https://storage.googleapis.com/mediapipe-assets/face_landmark.tflite?generation=1676323214951585",
    ),
    "facial_expression_model_weights.onnx": Download(
        "facial expressions",
        "2131942f16003c515f6b1fb09827f9eef111048f033bcc477fbb71f0d446f2a9",
        url="https://github.com/serengil/deepface_models/releases/download/v1.0/facial_expression_model_weights.onnx",
    ),
}


def missing_libraries() -> list[str]:
    return [name for name in _LIBRARIES if find_spec(name) is None]


def require_media_extra() -> None:
    if missing := missing_libraries():
        raise TeamLensError(
            f"Recordings need the media extra ({missing[0]} is missing). In TeamLens's folder, run: {INSTALL}"
        )


def cache_folder() -> Path:
    """Say where fetched and converted models are kept: beside the hub's own cache, by the same rule."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "teamlens" / "models"


def find_model(name: str, settings: Settings) -> Path | None:
    """Find a model's file or folder, if it is on this machine."""
    folders = [settings.models.expanduser()] if settings.models else []
    return next((folder / name for folder in [*folders, cache_folder()] if (folder / name).exists()), None)


def models_present(settings: Settings) -> dict[str, Path | None]:
    """List each model with its place, or None if its first use will fetch it. This needs no extra."""
    purposes = {whisper_name(settings): "speech to text"} | {name: source.purpose for name, source in SOURCES.items()}
    return {f"{name} ({purpose})": find_model(name, settings) for name, purpose in purposes.items()}


def whisper_name(settings: Settings) -> str:
    """Name Whisper's folder: `whisper-small` for `openai/whisper-small`."""
    return settings.media.whisper.removeprefix("openai/")


def model_file(name: str, settings: Settings, progress: Progress) -> Path:
    """Find a model of `SOURCES`, or fetch and check it. A file in the user's folder is their choice."""
    if found := find_model(name, settings):
        return found
    source, target = SOURCES[name], cache_folder() / name
    with staging() as folder:
        data = _fetch(name, progress)
        if hashlib.sha256(data).hexdigest() != source.sha256:
            raise _not_had(name, "what came does not match its checksum")
        if source.converter:
            (folder / "fetched").write_bytes(data)
            data = importlib.import_module(source.converter).convert(folder / "fetched")
        (folder / name).write_bytes(data)
        (folder / name).replace(target)
    return target


@contextmanager
def loading(path: Path) -> Iterator[str]:
    """Yield a model's path for a library to load, and refuse the model if that fails."""
    try:
        yield str(path)
    except Exception as error:  # The libraries' errors have no narrower class in common.
        raise TeamLensError(f"The model {path} is damaged and cannot be loaded. Delete it, and try again.") from error


@contextmanager
def staging() -> Iterator[Path]:
    """Open a passing folder in the cache, so that a model arrives whole or not at all."""
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache_folder(), prefix=".part", ignore_cleanup_errors=True) as folder:
            yield Path(folder)
    except OSError as error:
        raise TeamLensError(
            f"A model cannot be saved in {cache_folder()}: {error}. Make room there, or set XDG_CACHE_HOME."
        ) from error


def _fetch(name: str, progress: Progress) -> bytes:
    import httpx

    data = bytearray()
    try:
        with httpx.stream("GET", SOURCES[name].url, follow_redirects=True, timeout=30) as response:
            response.raise_for_status()
            progress.stage(f"Fetching {name}", int(response.headers.get("content-length", 1)))
            for piece in response.iter_bytes():
                data += piece
                progress.advance(len(piece))
    except httpx.HTTPError as error:
        raise _not_had(name, (str(error) or "no answer").splitlines()[0]) from error
    return bytes(data)


def _not_had(name: str, why: str) -> TeamLensError:
    source = SOURCES[name]
    return TeamLensError(
        f"The model for {source.purpose}, {name}, could not be fetched from {source.url}: {why}. "
        f"With a connection, run: teamlens fetch-models{' --faces' if source.for_faces else ''}. "
        f"Or put {name} in a folder and set TEAMLENS_MODELS to it."
    )
