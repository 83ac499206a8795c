"""Find the Whisper model that the settings name; on first use, fetch it from the hub and convert it."""

import hashlib
import io
import re
from contextlib import suppress
from pathlib import Path

from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.course.settings import Settings
from teamlens.media.models import cache_folder, find_model, staging, whisper_name

_WEIGHTS = "model.safetensors"
_FILES = ("config.json", "generation_config.json", "preprocessor_config.json", "tokenizer.json", _WEIGHTS)
_OFFICIAL = re.compile(r"openai/whisper-[\w.-]+")


def whisper_folder(settings: Settings, progress: Progress) -> Path:
    """Prepare a folder that faster-whisper can load with no connection."""
    name = whisper_name(settings)
    found = find_model(name, settings)
    if found and all((found / file).is_file() for file in ("model.bin", "tokenizer.json")):
        return found
    if found:
        if missing := [file for file in _FILES if not (found / file).is_file()]:
            raise TeamLensError(
                f"{found} is not a whole Whisper model: it has no {missing[0]}. It needs {', '.join(_FILES)}; "
                "or, if converted for CTranslate2, model.bin and tokenizer.json. Complete it, or remove it."
            )
        # The user's own weights may be tuned, so their conversion does not stand in for the hub's.
        weights = (found / _WEIGHTS).stat()
        return _converted(found, cache_folder() / f"{name}-{weights.st_size}-{weights.st_mtime_ns}", progress)
    if not _OFFICIAL.fullmatch(settings.media.whisper):
        raise TeamLensError(
            f"There is no Whisper model {settings.media.whisper!r}. Set media.whisper to a name such as "
            "openai/whisper-small, or to the name of a model's folder in TEAMLENS_MODELS."
        )
    return _converted(_download(settings.media.whisper, progress), cache_folder() / name, progress)


def _converted(source: Path, target: Path, progress: Progress) -> Path:
    if target.exists():
        return target
    from safetensors import SafetensorError

    from teamlens.media.speech.convert_whisper import convert

    progress.stage("Converting Whisper, once", 1)
    with staging() as folder:
        try:
            convert(source, folder / "model")
        except (KeyError, TypeError, ValueError, SafetensorError) as error:
            raise TeamLensError(f"{source} is not a Whisper model that can be converted: {error!r}.") from error
        # Another run may have finished the same work first.
        with suppress(OSError):
            (folder / "model").rename(target)
    progress.advance()
    return target


def _download(repository: str, progress: Progress) -> Path:
    import huggingface_hub as hub
    from tqdm import tqdm

    class HubProgress(tqdm):
        def __init__(self, *_: object, **__: object) -> None:
            super().__init__(file=io.StringIO())

        def update(self, n: float | None = 1) -> None:
            progress.advance(int(n or 0))

    try:
        stated = hub.get_hf_file_metadata(hub.hf_hub_url(repository, _WEIGHTS), token=False)
        progress.say(f"Fetching {repository} ({(stated.size or 0) / 1e6:,.0f} MB), once.")
        progress.stage(f"Fetching {repository}", stated.size or 1)
        for file in _FILES:
            path = Path(
                hub.hf_hub_download(repository, file, revision=stated.commit_hash, token=False, tqdm_class=HubProgress)
            )
    except Exception as error:  # The hub's client has no common base for its errors and its transport's.
        raise TeamLensError(
            f"The model for speech to text, {repository}, could not be fetched from the hub ({type(error).__name__}). "
            "Check the name in media.whisper and, with a connection, run: teamlens fetch-models. "
            f"Or put its files in a folder {repository.partition('/')[2]} inside TEAMLENS_MODELS."
        ) from error
    with path.open("rb") as weights:
        if hashlib.file_digest(weights, "sha256").hexdigest() != stated.etag:
            raise TeamLensError(f"{path.resolve()} does not match its checksum. Delete it, and run this again.")
    return path.parent
