"""The files that TeamLens wrote outside the store, on record so that it can take them back and never anything else."""

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path

from teamlens.course.settings import OUTBOX_FOLDER, REPORTS_FOLDER, database_path
from teamlens.course.text import file_name
from teamlens.output.files import partial_prefix
from teamlens.output.tables import csv_bytes, csv_rows
from teamlens.store.database import Database

REPORT = ""
"""Stands for a message's id where a file is a report."""


class Generated:
    def __init__(self, database: Database, course: Path) -> None:
        self._db, self._course = database, course.resolve()

    def _key(self, path: Path) -> str:
        """Make a path relative if it is within the course, which may be moved."""
        path = path.parent.resolve() / path.name
        return (path.relative_to(self._course) if path.is_relative_to(self._course) else path).as_posix()

    def note(self, path: Path, feedback: str = REPORT, row: str = "") -> None:
        """Record a file before it is written. In a table of many messages, `row` is a cell of this message's rows."""
        self._db.query("INSERT OR IGNORE INTO generated VALUES (?, ?, ?)", key := self._key(path), feedback, row)
        if Path(key).is_absolute():
            self._db.query("REPLACE INTO outside VALUES (?, ?)", key, str(self._course))

    def of_the_original(self) -> set[Path]:
        """Find the files outside a copied course that the original wrote. A moved course has none."""
        rows = self._db.query("SELECT path, course FROM outside WHERE course != ?", str(self._course))
        return {Path(path) for path, course in rows if not course or database_path(Path(course)).exists()}

    def _own(self, messages: Collection[str] | None) -> list[tuple[Path, str]]:
        """List this course's own files of some messages, or of all, each with the `row` that was noted."""
        rows, others = self._db.query("SELECT path, feedback, row FROM generated"), self.of_the_original()
        files = [(self._course / key, row) for key, feedback, row in rows if messages is None or feedback in messages]
        return [(path, row) for path, row in files if path not in others]

    def paths(self, feedback: str | None = None) -> set[Path]:
        return {path for path, _ in self._own(None if feedback is None else [feedback])}

    def protect(self) -> None:
        """Bring the files, and the course's folders that are there for them, into line with the state's permissions."""
        paths, ours = self.paths(), (self._course / OUTBOX_FOLDER, self._course / REPORTS_FOLDER)
        folders = {folder for path in paths for folder in path.parents if any(map(folder.is_relative_to, ours))}
        self._db.access.protect(*folders, *paths)

    def remove(self, paths: Collection[Path]) -> None:
        self._remove_partials(paths)
        for path in paths:
            path.unlink(missing_ok=True)
        with self._db.transaction():
            for path in paths:
                self._db.query("DELETE FROM generated WHERE path = ?", self._key(path))
                self._db.query("DELETE FROM outside WHERE path = ?", self._key(path))
        # The deepest first, so that a folder which held only emptied folders goes too.
        for folder in sorted({path.parent for path in paths} - {self._course}, reverse=True):
            with suppress(OSError):
                folder.rmdir()

    def withdraw_reports(self) -> int:
        """Remove every report, and return how many files went."""
        paths = self.paths(REPORT)
        present = sum(path.exists() for path in paths)
        self.remove(paths)
        return present

    def withdraw(self, messages: Collection[str]) -> int:
        """Remove these messages from the outbox, and return how many files went or lost rows."""
        cells: dict[Path, set[str]] = {}
        for path, row in self._own(messages):
            cells.setdefault(path, set()).add(row)
        whole = [path for path, rows in cells.items() if "" in rows or not path.exists()]
        changed = sum(path.exists() for path in whole)
        self.remove(whole)
        for path in cells.keys() - set(whole):
            changed += self._drop_rows(path, cells[path].intersection)
        for feedback in messages:
            self._db.query("DELETE FROM generated WHERE feedback = ?", feedback)
        return changed

    def withdraw_copy(self, message: str, names: Collection[str], addresses: Collection[str]) -> int:
        """Remove one recipient's copies of a message, under any of their `names`. Count as `withdraw` does."""
        changed, own = 0, {*names, *addresses}
        for path, cell in self._own([message]):
            if not path.exists():
                continue
            if cell:
                changed += self._drop_rows(path, partial(_is_their_row, cell, own))
            elif any(f"_{file_name(name)}_" in path.name for name in names):
                self.remove([path])
                changed += 1
        return changed

    def _drop_rows(self, path: Path, doomed: Callable[[list[str]], object]) -> bool:
        """Rewrite a table without some rows, or remove it if only its header would be left. Return whether any went."""
        rows = csv_rows(path)
        kept = [row for row in rows if not doomed(row)]
        if len(kept) < 2:
            self.remove([path])
        elif kept != rows:
            self._remove_partials([path])
            self._db.access.write(path, csv_bytes(kept), durable=True)
        return kept != rows

    @staticmethod
    def _remove_partials(paths: Collection[Path]) -> None:
        """Delete what a killed write of these files left behind. A folder of thousands is listed only once."""
        prefixes = tuple(str(path.parent / partial_prefix(path)) for path in paths)
        for hidden in (found for folder in {path.parent for path in paths} for found in folder.glob(".*")):
            if str(hidden).startswith(prefixes):
                hidden.unlink()


def _is_their_row(cell: str, own: set[str], row: list[str]) -> bool:
    return cell in row and not own.isdisjoint(row)
