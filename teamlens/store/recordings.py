"""What was made of a course's recordings, kept in `COURSE/.teamlens/recordings/` so that no work is done twice.

It holds students' words, so it never holds more than the entries that the last run's files list as `cached`.
"""

import hashlib
import json
import os
import shutil
from pathlib import Path
from typing import Any

from teamlens.course.intake import Intake
from teamlens.course.settings import STATE_FOLDER
from teamlens.store.access import Access, delete

CACHE_FOLDER = "recordings"
RECORDING = "Recording"
"""The format in a recording's report."""

_SAMPLES, _SAMPLE_BYTES = 16, 32_768


def identify(path: Path) -> str:
    """Make a hash of a recording's size and of pieces from its start to its end. It outlasts a move or a copy."""
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        hashed = hashlib.sha256(str(size).encode())
        for number in range(_SAMPLES):
            file.seek(max(size - _SAMPLE_BYTES, 0) * number // (_SAMPLES - 1))
            hashed.update(file.read(_SAMPLE_BYTES))
    return hashed.hexdigest()[:24]


class RecordingCache:
    """The cache, in which an entry is a folder with a result or, until then, the checkpoints of the work on it."""

    def __init__(self, course: Path) -> None:
        self._folder, self._access = course / STATE_FOLDER / CACHE_FOLDER, Access(course / STATE_FOLDER)

    def result(self, entry: str, *, spans: bool = True) -> dict[str, Any] | None:
        """Load a finished result, if there is one. A measurement's spans are large, and are read only on request."""
        try:
            result = json.loads((self._folder / entry / "result.json").read_bytes())
            if spans and result.get("measured"):
                result["spans"] = json.loads((self._folder / entry / "spans.json").read_bytes())
            return result
        except (FileNotFoundError, ValueError):
            return None

    def checkpoints(self, entry: str) -> Path:
        return (self._folder / entry / "unfinished").absolute()

    def begin(self, entry: str) -> None:
        self._access.prepare()
        self._access.make_folder(self.checkpoints(entry))

    def finish(self, entry: str, result: dict[str, Any]) -> dict[str, Any]:
        """Store a result and remove its checkpoints; return it without its spans."""
        if spans := result.get("spans"):
            self._access.write(self._folder / entry / "spans.json", json.dumps(spans).encode(), durable=True)
            result = result | {"spans": {}, "measured": True}
        self._access.write(self._folder / entry / "result.json", json.dumps(result).encode())
        shutil.rmtree(self.checkpoints(entry))
        return result

    def keep_only(self, intake: Intake) -> None:
        kept = {entry for report in intake.files for entry in report.cached}
        for path in self._folder.glob("*"):
            if path.name not in kept:
                delete(path)
