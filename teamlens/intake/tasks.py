"""The slow work on a recording, as plain data: the readers say what is wanted, and `teamlens.media` does it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import digest
from teamlens.course.settings import Settings
from teamlens.readers.source import collector_running
from teamlens.store.recordings import RecordingCache

VERSION = 1
"""Raise it when the same recording would give another result, so that cached ones are made again."""

Kind = Literal["transcript", "voice", "faces"]


@dataclass(frozen=True)
class Task:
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
Work = Callable[[list[Task]], Iterable[Outcome]]
"""Gives an outcome for each task, in order."""


class Tasks:
    """Results from the cache and, if there is a way to do the `work`, the rest."""

    def __init__(self, folder: Path, settings: Settings, work: Work | None) -> None:
        self._cache, self._work = RecordingCache(folder), work
        # No address or account of the course travels with a task.
        self._settings = Settings.model_construct(models=settings.models, media=settings.media)

    def make(self, kind: Kind, name: str, path: Path, depends_on: object, **details: Any) -> Task:
        entry = f"{kind}-{digest(VERSION, depends_on)[:24]}"
        return Task(kind, name, path, self._settings, entry, self._cache.checkpoints(entry), **details)

    def run(self, tasks: list[Task], before_saving: Callable[[Task], None] = lambda _: None) -> list[Outcome | None]:
        """None for work that is not done. Each result is saved as it comes, and two copies of a file cost one task."""
        outcomes: dict[str, Outcome | None] = {
            task.entry: self._cache.result(task.entry, spans=False) for task in tasks
        }
        waiting = list({task.entry: task for task in tasks if outcomes[task.entry] is None}.values())
        with collector_running():
            for done, outcome in self._do(waiting):
                if isinstance(outcome, dict):
                    for task in (task for task in tasks if task.entry == done.entry):
                        before_saving(task)
                    outcome = self._cache.finish(done.entry, outcome)
                outcomes[done.entry] = outcome
        return [outcomes[task.entry] for task in tasks]

    def _do(self, tasks: list[Task]) -> Iterator[tuple[Task, Outcome]]:
        if tasks and self._work:
            for task in tasks:
                self._cache.begin(task.entry)
            yield from zip(tasks, self._work(tasks), strict=True)
