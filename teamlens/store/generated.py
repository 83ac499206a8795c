"""The files that TeamLens wrote outside the store, on record so that it can take them back and never anything else."""

import glob
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from teamlens.course.settings import OUTBOX_FOLDER, REPORTS_FOLDER
from teamlens.output.files import partial_prefix
from teamlens.output.tables import csv_bytes, csv_rows
from teamlens.store.database import Database

REPORT = ""
"""Stands for a message's id where a file is a report."""


class Generated:
    def __init__(self, database: Database, course: Path) -> None:
        self._db, self._course = database, course.resolve()

    def _key(self, path: Path) -> str:
        """Relative within the course, which may be moved."""
        path = path.parent.resolve() / path.name
        return (path.relative_to(self._course) if path.is_relative_to(self._course) else path).as_posix()

    def note(self, path: Path, feedback: str = REPORT, row: str = "") -> None:
        """Call it before writing. In a CSV file that holds many messages, `row` is a cell of this message's rows."""
        self._db.query("INSERT OR IGNORE INTO generated VALUES (?, ?, ?)", self._key(path), feedback, row)

    def paths(self, feedback: str | None = None) -> set[Path]:
        rows = self._db.query("SELECT path FROM generated WHERE ? IS NULL OR feedback = ?", feedback, feedback)
        return {self._course / path for (path,) in rows}

    def protect(self) -> None:
        """Bring the files, and the course's folders that are there for them, into line with the state's permissions."""
        paths, ours = self.paths(), (self._course / OUTBOX_FOLDER, self._course / REPORTS_FOLDER)
        folders = {folder for path in paths for folder in path.parents if any(map(folder.is_relative_to, ours))}
        self._db.access.protect(*folders, *paths)

    def remove(self, paths: Collection[Path]) -> None:
        for path in paths:
            self._remove_partials(path)
            path.unlink(missing_ok=True)
        with self._db.transaction():
            for path in paths:
                self._db.query("DELETE FROM generated WHERE path = ?", self._key(path))
        # The deepest first, so that a folder which held only emptied folders goes too.
        for folder in sorted({path.parent for path in paths} - {self._course}, reverse=True):
            with suppress(OSError):
                folder.rmdir()

    def withdraw(self, messages: Collection[str]) -> int:
        """Remove every report, and these messages from the outbox. Returns how many files went or lost rows."""
        cells: dict[Path, set[str]] = {}
        for path, feedback, row in self._db.query("SELECT path, feedback, row FROM generated"):
            if feedback == REPORT or feedback in messages:
                cells.setdefault(self._course / path, set()).add(row)
        present, whole = sum(path.exists() for path in cells), []
        for path, rows in cells.items():
            kept = [row for row in csv_rows(path) if not rows & set(row)] if "" not in rows and path.exists() else []
            if len(kept) > 1:
                self._remove_partials(path)
                self._db.access.write(path, csv_bytes(kept), durable=True)
            else:
                whole.append(path)
        self.remove(whole)
        for feedback in messages:
            self._db.query("DELETE FROM generated WHERE feedback = ?", feedback)
        return present

    @staticmethod
    def _remove_partials(path: Path) -> None:
        for partial in path.parent.glob(glob.escape(partial_prefix(path)) + "*"):
            partial.unlink()
