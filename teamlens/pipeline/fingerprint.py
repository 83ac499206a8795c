"""Knows when reading and scoring would change nothing, so that a run can leave them out."""

import hashlib
from pathlib import Path

from teamlens.classifiers.models import find_model
from teamlens.course.feedback import digest
from teamlens.course.release import release
from teamlens.course.settings import OUTBOX_FOLDER, REPORTS_FOLDER, STATE_FOLDER, Settings
from teamlens.readers.folder import walk
from teamlens.readers.source import MAX_BYTES, RECORDINGS
from teamlens.store import Store

_LATER_STAGES = {"llm", "base_url", "agent", "cluster", "smtp", "canvas", "moodle", "watch"}


class RunFingerprint:
    """A hash of all that goes into a run, taken before it reads, and of what it then left in the store."""

    def __init__(self, folder: Path, settings: Settings, options: object) -> None:
        self._path = folder / STATE_FOLDER / "stamp"
        model = find_model(settings.classifier).version
        try:
            files = _files(folder, settings)
        except OSError:
            files = None
        chosen = settings.model_dump(mode="json", exclude=_LATER_STAGES)
        self._inputs = files and digest(files, chosen, options, model, release())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RunFingerprint) and self._inputs == other._inputs

    def holds(self, store: Store) -> bool:
        return bool(self._inputs) and self._path.is_file() and self._path.read_bytes() == self._with(store)

    def set(self, store: Store) -> None:
        store.database.access.write(self._path, self._with(store))

    def _with(self, store: Store) -> bytes:
        return digest(self._inputs, store.meetings.contents()).encode()


def _files(folder: Path, settings: Settings) -> list[object]:
    found = list(walk(folder, frozenset({OUTBOX_FOLDER, REPORTS_FOLDER})))
    paths = [Path(source.archive.filename or "" if source.archive else source.location) for source, _ in found]
    named = [
        settings.roster,
        settings.quality_model,
        *(settings.quality_model.glob("*") if settings.quality_model else ()),
    ]
    hashes = [_hash(path) for path in dict.fromkeys([*paths, *filter(None, named)]) if path.is_file()]
    return [[(str(source.path), str(error)) for source, error in found], hashes]


def _hash(path: Path) -> str:
    """By content, as a file can change and keep its time. A recording may be large, and in the cloud."""
    if path.suffix.lower() in RECORDINGS or path.stat().st_size > MAX_BYTES:
        return f"{path.stat().st_size} {path.stat().st_mtime_ns}"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
