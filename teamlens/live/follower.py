"""Notice which of a course's files have changed, and read only those."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from teamlens.course.intake import Intake
from teamlens.course.packed_lines import PackedLines
from teamlens.course.roster import Student
from teamlens.course.settings import OUTBOX_FOLDER, REPORTS_FOLDER, Settings
from teamlens.intake.course import read_course
from teamlens.store.known import recall

IDLE_SECONDS = 600
"""A meeting whose files have not changed for this long is over."""
_SETTLE_SECONDS = 5
"""A file that is being written may end in half a cue, so a fault counts only once it has lasted this long."""


class FreshLines(NamedTuple):
    intake: Intake
    """Its meetings are only those that were read again."""
    lines: PackedLines
    files: set[str]
    """The files that were read again without a fault."""


class Follower:
    def __init__(self, folder: Path, settings: Settings, last_run: Intake) -> None:
        self._folder, self._settings = folder, settings
        self._states: dict[str, tuple[int, int]] | None = None
        self._known: set[str] = set()
        """Files that are no roster, so that they matter only to their own meeting."""
        self._faults: dict[tuple[str, str], float] = {}
        """Since when each file has had its present fault."""
        self._learn(last_run)

    @property
    def problems(self) -> list[str]:
        settled = time.monotonic() - _SETTLE_SECONDS
        return [f"{path}: {fault}" for (path, fault), since in self._faults.items() if since <= settled]

    def read(self, live: list[list[str]]) -> FreshLines | None:
        """Read what has changed, if anything has. `live` has the files of each meeting that is under way."""
        first = self._states is None
        if not (changed := self._changes()) and not first:
            return None
        # A new file may belong to any of them, and a roster bears on them all.
        together = [files for files in live if changed - self._known or changed.intersection(files)]
        wanted = changed.union(*together)
        reading = read_course(self._folder, self._settings, recall(self._folder), skip=self._known - wanted)
        intake = reading.intake
        self._learn(intake)
        faults = {report.path: report.problem for report in intake.files if report.problem}
        self._faults = {fault: self._faults.get(fault, time.monotonic()) for fault in faults.items()}
        intake.meetings = [meeting for meeting in intake.meetings if wanted.intersection(meeting.files)]
        return FreshLines(intake, reading.lines, wanted - faults.keys())

    def people(self) -> list[Student]:
        """Read the rosters as they are at this moment. Any thread may call it."""
        return read_course(self._folder, self._settings, recall(self._folder), skip=set(self._known)).intake.people

    def _learn(self, intake: Intake) -> None:
        self._known |= {report.path for report in intake.files if report.lines or report.skipped}
        self._known -= {report.path for report in intake.files if report.students or report.problem}

    def _changes(self) -> set[str]:
        """Find the files that changed since the last look or, at the first, lately."""
        before, self._states = self._states, dict(self._scan())
        if before is None:
            return {path for path, (at, _) in self._states.items() if at / 1e9 > time.time() - IDLE_SECONDS}
        return {path for path, _ in before.items() ^ self._states.items()}

    def _scan(self) -> Iterator[tuple[str, tuple[int, int]]]:
        for parent, folders, names in os.walk(self._folder, followlinks=True):
            place = Path(parent).relative_to(self._folder)
            own = () if place.parts else (OUTBOX_FOLDER, REPORTS_FOLDER)
            folders[:] = [name for name in folders if not name.startswith(".") and name not in own]
            prefix = f"{place.as_posix()}/" if place.parts else ""
            for name in names:
                try:
                    status = os.stat(f"{parent}/{name}")  # noqa: PTH116 - a Path for each of thousands is slow
                except OSError:
                    continue
                yield prefix + name, (status.st_mtime_ns, status.st_size)
