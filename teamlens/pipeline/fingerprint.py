"""Know when reading the folder again would change nothing, so that it can be left out."""

import hashlib
from pathlib import Path, PurePosixPath

from teamlens.course.feedback import digest
from teamlens.course.intake import Intake
from teamlens.course.release import release
from teamlens.course.settings import OUTBOX_FOLDER, REPORTS_FOLDER, STATE_FOLDER, Settings
from teamlens.readers.folder import walk
from teamlens.readers.source import MAX_BYTES, RECORDINGS
from teamlens.store import Store

_LATER_STAGES = {"llm", "base_url", "agent", "cluster", "smtp", "canvas", "moodle", "watch"}
_NEVER_A_ROSTER = {".vtt", ".srt", *RECORDINGS}

Hashes = dict[str, str]
"""Of each file, by its path."""


class _Fingerprint:
    def __init__(self, store: Store, name: str, value: str) -> None:
        self._store, self._path, self._value = store, store.folder / STATE_FOLDER / name, value.encode()

    def holds(self) -> bool:
        return self._path.is_file() and self._path.read_bytes() == self._value

    def set(self) -> None:
        self._store.database.access.write(self._path, self._value)


class RunFingerprint(_Fingerprint):
    """A hash of all that goes into a run, and of what it left in the store."""

    def __init__(self, store: Store, settings: Settings, hashes: Hashes, options: object) -> None:
        from teamlens.classifiers.models import find_model

        chosen, model = settings.model_dump(mode="json", exclude=_LATER_STAGES), find_model(settings.classifier).version
        super().__init__(store, "stamp", digest(hashes, chosen, options, model, release(), store.meetings.contents()))


class FactsFingerprint(_Fingerprint):
    """A hash of all that can change who is in the course, who consents, and what its known meetings say."""

    def __init__(self, store: Store, settings: Settings, hashes: Hashes, intake: Intake) -> None:
        read = {report.path for report in intake.files}
        bearing = {path: value for path, value in hashes.items() if _may_matter(path, read)}
        chosen = settings.reading.model_dump(), settings.roster and settings.roster.resolve(), settings.course.first_day
        super().__init__(store, "facts", digest(bearing, chosen))

    @staticmethod
    def clear(store: Store) -> None:
        """Remove it before the store is changed: if that is cut short, the files may yet go back to what they were."""
        (store.folder / STATE_FOLDER / "facts").unlink(missing_ok=True)


def _may_matter(path: str, read: set[str]) -> bool:
    return path in read or PurePosixPath(path).suffix.lower() not in _NEVER_A_ROSTER


def hash_files(folder: Path, settings: Settings) -> Hashes:
    """Hash the course's files, and those that its settings name."""
    hashes: Hashes = {}
    archives: Hashes = {}
    for source, error in walk(folder, frozenset({OUTBOX_FOLDER, REPORTS_FOLDER})):
        if source.archive and (name := source.archive.filename):
            hashes[str(source.path)] = archives[name] = archives.get(name) or _hash(Path(name))
        else:
            hashes[str(source.path)] = str(error) if error else _hash(Path(source.location))
    model = settings.quality_model
    named = filter(None, [settings.roster, model, *(model.glob("*") if model else ())])
    return hashes | {str(path.resolve()): _hash(path) for path in named if path.is_file()}


def _hash(path: Path) -> str:
    """Hash a file's content, as it can change and keep its time. A recording is too large, and may be in the cloud."""
    try:
        if path.suffix.lower() in RECORDINGS or path.stat().st_size > MAX_BYTES:
            return f"{path.stat().st_size} {path.stat().st_mtime_ns}"
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        return str(error)  # reading it will say so
