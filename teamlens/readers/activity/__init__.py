"""Activity logs: an event table, a Moodle log or a git repository, each read into the same table of events."""

from pathlib import Path

from teamlens.course.errors import TeamLensError
from teamlens.course.reading_settings import ReadingSettings
from teamlens.readers.activity.git import read_repository
from teamlens.readers.activity.log import Log
from teamlens.readers.activity.table import read_event_table
from teamlens.readers.event_headers import is_log
from teamlens.readers.folder import is_repository
from teamlens.readers.formats import Reader, naming
from teamlens.readers.source import on_disk

__all__ = ["Log", "is_log", "is_repository", "read_activity"]


def read_activity(path: Path | str, settings: ReadingSettings | None = None) -> Log:
    """Read the events of a CSV, TSV or Excel table, or of a repository's folder, oldest first."""
    path, settings = Path(path), settings or ReadingSettings()
    with naming(path):
        if is_repository(path):
            return read_repository(path)
        if path.is_dir():
            raise TeamLensError("It is a folder, but not a git repository. Give a repository's top folder, or a table.")
        grids = Reader(settings).grids(on_disk(path))

        return read_event_table(next(filter(is_log, grids), grids[0]), settings)
