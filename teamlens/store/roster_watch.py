"""Notice a change of the roster or the settings while a long send or an LLM is at work."""

import re
from pathlib import Path

from teamlens.course.settings import SETTINGS_FILE
from teamlens.store import Store

_NUMBERS = re.compile(r"[\d ()]")


class RosterWatch:
    """Looks at the rosters of the last reading, at new downloads of them, and at the settings. A look is cheap."""

    def __init__(self, store: Store) -> None:
        rosters = [store.folder / report.path for report in store.meetings.intake().files if report.students]
        self._files = {store.folder / SETTINGS_FILE, *rosters}
        self._series = {(path.parent, _NUMBERS.sub("", path.name)) for path in rosters}
        self._listed: dict[Path, tuple[int, ...]] = {}
        self._before = self._look()

    def _look(self) -> dict[Path, tuple[int, ...]]:
        for folder in {folder for folder, _ in self._series}:
            if folder.is_dir() and self._listed.get(folder) != (now := _state(folder)):
                self._listed[folder] = now
                self._files |= {p for p in folder.iterdir() if (folder, _NUMBERS.sub("", p.name)) in self._series}
        return {path: _state(path) for path in self._files}

    def changed(self) -> str:
        """Say why the work must stop, if it must."""
        paths = sorted(path.name for path, state in self._look().items() if state != self._before.get(path))
        return f"{paths[0]} changed in the meantime, and may hold a new opt-out or address." if paths else ""


def _state(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_size
