"""The connection to a course's store: its queries, transactions and locks."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from teamlens.course.errors import TeamLensError
from teamlens.course.settings import database_path
from teamlens.store.access import Access
from teamlens.store.drives import hazard
from teamlens.store.migrations import MIGRATIONS

Record = TypeVar("Record", bound=BaseModel)

_WAIT = 15
"""Seconds to wait for another program that holds the store."""

_MADE = "made"
"""This file says that the store once had its tables. SQLite itself takes an emptied store for a new one."""
_DAMAGED = (
    "It is damaged. Restore its folder from a backup, or move that folder out of the course and run again. "
    "Either way TeamLens will not know of the latest edits and sends, so check what went out before you send more."
)
_NO_ROOM = "Check that the disk is connected and has room, then try again. What was saved before is safe."
_FORBIDDEN = "You need permission to write to it and its folder, even to read it. Get that, or copy the course."
_ADVICE = {
    sqlite3.SQLITE_BUSY: "Another program holds it. Close that program, or wait for it to end, and try again.",
    sqlite3.SQLITE_FULL: _NO_ROOM,
    sqlite3.SQLITE_IOERR: _NO_ROOM,
    sqlite3.SQLITE_READONLY: _FORBIDDEN,
    sqlite3.SQLITE_PERM: _FORBIDDEN,
    sqlite3.SQLITE_CANTOPEN: f"Check that the disk has room. {_FORBIDDEN}",
}

NO_WAL = "no-wal"
"""A file of this name in the state folder keeps the store on a rollback journal, whichever computer opens it."""


class Busy(TeamLensError):
    """Another process is at the same job."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Database:
    def __init__(self, folder: Path, *, create: bool) -> None:
        self.path = database_path(folder)
        if not create and not self.path.exists():
            raise TeamLensError(f"{folder} has not been run yet. Start with: teamlens run {folder}")
        self.access = Access(self.path.parent)
        self.access.prepare()
        made = self.path.with_name(_MADE)
        if not self.path.exists():
            made.unlink(missing_ok=True)
            self.path.touch(mode=0o600)
            self.access.protect(self.path)
        if made.exists() and self.path.stat().st_size < 512:
            raise self._unusable("it is empty or cut short")
        self._lock = threading.RLock()
        with self._explained():
            self._connection = sqlite3.connect(self.path, timeout=_WAIT, isolation_level=None, check_same_thread=False)
        try:
            self._refuse_newer()
            self._choose_journal()
            self.query("PRAGMA secure_delete = ON")
            if self._version() != len(MIGRATIONS):
                self._migrate()
            if not made.exists():
                self.access.write(made, b"")
        except (TeamLensError, OSError):
            self.close()
            raise

    def _choose_journal(self) -> None:
        marker, place = self.path.with_name(NO_WAL), hazard(self.path.parent)
        if not place and not marker.exists():
            self._start_log()
            return
        if rivals := sorted(set(self.path.parent.glob("course*.db")) - {self.path}):
            raise TeamLensError(
                f"There are two versions of the course's store, {self.path} and {rivals[0].name}. A sync program does "
                "that when two computers change it at once. Keep the one that sent feedback last, as course.db, "
                "delete the other, and work from one computer at a time."
            )
        if not marker.exists():
            self.access.write(marker, b"")
        try:
            self.query("PRAGMA journal_mode = DELETE")
        except TeamLensError as error:
            raise TeamLensError(
                f"{self.path} is on {place or 'a shared drive'}, where it is not safe while it is open elsewhere. "
                "Close TeamLens wherever it has the course open, or move the course to a local disk."
            ) from error

    def _start_log(self) -> None:
        """Turn the write-ahead log on. If two programs do so at once, SQLite refuses one without making it wait."""
        deadline = time.monotonic() + _WAIT
        with self._explained():
            while True:
                try:
                    self._connection.execute("PRAGMA journal_mode = WAL").fetchall()
                    return
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                time.sleep(0.02)

    def _refuse_newer(self) -> None:
        if self._version() > len(MIGRATIONS):
            raise TeamLensError(f"{self.path} was written by a newer TeamLens. Upgrade TeamLens to open it.")

    def _version(self) -> int:
        return int(self.query("PRAGMA user_version")[0][0])

    def _migrate(self) -> None:
        with self.transaction():
            self._refuse_newer()
            for step in (step for steps in MIGRATIONS[self._version() :] for step in steps):
                if isinstance(step, str):
                    self.query(step)
                    continue
                try:
                    with self._explained():
                        step(self._connection)
                except (ValueError, LookupError) as error:
                    raise self._unusable("one of its records cannot be read") from error
            self.query(f"PRAGMA user_version = {len(MIGRATIONS)}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            advice = _ADVICE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, _DAMAGED)
            # Python quotes a record that it cannot decode, and that may be a student's words.
            raise self._unusable(str(error).partition(" with text ")[0], advice) from error

    def _unusable(self, cause: str, advice: str = _DAMAGED) -> TeamLensError:
        return TeamLensError(f"The course's store, {self.path}, cannot be used: {cause}. {advice}")

    def parse(self, kind: type[Record], stored: str) -> Record:
        try:
            return kind.model_validate_json(stored)
        except ValidationError as error:
            raise self._unusable("one of its records cannot be read") from error

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._lock, self._explained():
            return self._connection.execute(sql, values).fetchall()

    def column(self, sql: str, *values: object) -> list[Any]:
        """Run a query of one column, and return its values."""
        return [value for (value,) in self.query(sql, *values)]

    def records(self, kind: type[Record], sql: str, *values: object) -> list[Record]:
        """Run a query of one column, and parse its values."""
        return [self.parse(kind, stored) for stored in self.column(sql, *values)]

    def record(self, kind: type[Record], sql: str, *values: object) -> Record | None:
        return next(iter(self.records(kind, sql, *values)), None)

    def insert(self, table: str, **row: object) -> int:
        """Add a row, and return its number."""
        sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        with self._lock, self._explained():
            return self._connection.execute(sql, list(row.values())).lastrowid or 0

    def tables(self) -> list[str]:
        return self.column("SELECT name FROM sqlite_master WHERE type = 'table'")

    def team_tables(self) -> dict[str, list[str]]:
        """List the columns of each table whose rows belong to a team."""
        columns = {table: self.column("SELECT name FROM pragma_table_info(?)", table) for table in self.tables()}
        return {table: own for table, own in columns.items() if "team" in own}

    def outside_changes(self) -> int:
        """Return a number that changes whenever another connection has written."""
        return int(self.query("PRAGMA data_version")[0][0])

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit all or nothing, with no other writer in between. An inner transaction is part of the outer one."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            try:
                self.query("BEGIN IMMEDIATE")
                yield
                self.query("COMMIT")
            finally:
                self._connection.rollback()

    @contextmanager
    def exclusively(self, job: str, *, wait: float = 1, busy: str = "") -> Iterator[None]:
        """Keep other processes from the same job. The system frees the lock of one that dies."""
        lock = FileLock(self.path.with_name(f"{job}.lock"), mode=self.access.file_mode)
        try:
            lock.acquire(timeout=wait)
        except Timeout:
            raise Busy(busy or f"Another `teamlens {job}` is using this course. Wait for it to end.") from None
        try:
            yield
        finally:
            lock.release()

    def shred(self) -> None:
        """Rewrite the file, so that what was deleted is in neither it nor its log."""
        self.query("VACUUM")
        if self.query("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            raise TeamLensError(
                f"Another program is reading {self.path}, so erased data could not be wiped. Close it and try again."
            )

    def close(self) -> None:
        with self._lock:
            self._connection.close()


class Table:
    """One kind of record in the store."""

    def __init__(self, database: Database) -> None:
        self._db = database
