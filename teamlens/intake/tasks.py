"""The slow work on a recording, as plain data: a reading says what is wanted, and `teamlens.media` does it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import digest
from teamlens.course.settings import Settings
from teamlens.intake.recording_sets import RecordingFile
from teamlens.store.recordings import RecordingCache

VERSION = 1
"""Raise it when the same recording would give another result, so that cached ones are made again."""

Kind = Literal["transcript", "voice", "faces"]


@dataclass(frozen=True)
class RecordingTask:
    kind: Kind
    name: str
    """The recording, as the user is shown it."""
    path: Path
    settings: Settings
    entry: str
    checkpoints: Path
    speakers: int | None = None
    tracks: tuple[Path, ...] = ()
    leave_out: tuple[tuple[float, float], ...] = ()


Outcome = dict[str, Any] | TeamLensError


class Tasks:
    """Looks results up in the cache, and lists what is missing as `due`. `failures` says what was tried in vain."""

    def __init__(self, folder: Path, settings: Settings, failures: dict[str, str]) -> None:
        self._cache, self._failures = RecordingCache(folder), failures
        self.due: list[RecordingTask] = []
        # No address or account of the course travels with a task.
        self._settings = Settings.model_construct(models=settings.models, media=settings.media)

    def make(self, kind: Kind, file: RecordingFile, depends_on: object, **details: Any) -> RecordingTask:
        """Describe a task, and note in the file's report that its result may be kept."""
        entry, path = f"{kind}-{digest(VERSION, depends_on)[:24]}", Path(file.source.location)
        file.report.cached.append(entry)
        checkpoints = self._cache.checkpoints(entry)
        return RecordingTask(kind, file.report.path, path, self._settings, entry, checkpoints, **details)

    def outcome(self, task: RecordingTask) -> Outcome | None:
        """Return a task's result or failure. If it has neither, list it as due and return None."""
        if task.entry in self._failures:
            return TeamLensError(self._failures[task.entry])
        if (result := self._cache.result(task.entry, spans=False)) is None:
            self.due.append(task)
        return result
