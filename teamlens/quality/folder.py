"""Reads a folder of talk and logs: `utterances`, `events`, `logs/` and `roster`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from teamlens.coding import Codebook
from teamlens.coding.coded import as_numbers, read_labels
from teamlens.coding.sources import Table, read_rows
from teamlens.course.collector import collector_paused
from teamlens.course.errors import TeamLensError
from teamlens.course.reading_settings import ReadingSettings
from teamlens.course.settings import load_settings
from teamlens.course.text import count, natural_key
from teamlens.quality.students import Students, listing
from teamlens.readers.activity import Log, is_repository, read_activity
from teamlens.readers.activity.log import event_frame
from teamlens.readers.activity.table import is_dated, stated_zone
from teamlens.readers.cells import Grid
from teamlens.readers.formats import Reader, naming
from teamlens.readers.headers import TRANSCRIPT, key, locate
from teamlens.readers.single import frame, media, read_cells
from teamlens.readers.source import on_disk
from teamlens.readers.tables import no_text_column, read_table, whole
from teamlens.readers.times import TimeColumn, read_numbers

MAX_LINES = 300_000
LOGS = "logs"
BY_PEOPLE = ", as people coded it"
"""Ends the name of each column of the talk that holds a code."""
_NAMES = ("utterances", "events", "outcomes", "roster", "clocks")
QualitySource = Table | Mapping[str, Table]
"""A folder; or its tables by name, such as "events"; or the table of utterances alone."""
_TABLES = (".csv", ".tsv", ".xlsx", ".csv.gz", ".tsv.gz")


@dataclass
class Dataset:
    folder: Path
    settings: ReadingSettings
    talk: pd.DataFrame
    """The utterance table with `medium`, `order` and `segment`. Times on a wall clock count from 1970."""
    events: pd.DataFrame
    """`EVENT_COLUMNS`, and the logs' other columns."""
    notes: list[str] = field(default_factory=list)

    def spelled(self, teams: Iterable[str]) -> list[str]:
        """Return teams as the talk and the logs spell them."""
        known = {team.casefold(): team for table in (self.events, self.talk) for team in table["team"].unique()}
        return [known.get(team.casefold(), team) for team in teams]


def as_folder(source: QualitySource, scratch: Path) -> Path:
    """Return the folder that was given, or else `scratch`, with the given tables written into it."""
    if isinstance(source, str | Path) and not Path(source).is_file():
        return Path(source)
    for name, table in source.items() if isinstance(source, Mapping) else [("utterances", source)]:
        if name not in _NAMES:
            raise TeamLensError(f"There is no table called {name!r}. Choose from {', '.join(_NAMES)}.")
        if not isinstance(table, pd.DataFrame):
            table = read_rows(table).dropna(axis=1, how="all") if name == "utterances" else read_cells(table)
        table.to_csv(scratch / f"{name}.csv", index=any(table.index.names))
    return scratch


@collector_paused()
def read_folder(folder: Path, codebook: Codebook | None = None) -> Dataset:
    if not folder.is_dir():
        raise TeamLensError(f"{folder} is not a folder. Name the one that holds utterances.csv and outcomes.csv.")
    settings = load_settings(folder)
    notes: list[str] = []
    students = Students.read(settings.roster or find_table(folder, "roster"), settings.reading, notes)
    talk, zone = _talk(find_table(folder, "utterances"), settings.reading, notes, codebook)
    logs = {path: read_activity(path, settings.reading) for path in _log_paths(folder)}
    zone = next((known for known in (zone, *(log.zone for log in logs.values())) if known is not None), None)
    parts = [_in_teams(path, log, students, zone) for path, log in logs.items()]
    events = pd.concat(parts, ignore_index=True) if parts else event_frame(0, {})
    data = Dataset(folder, settings.reading, students.talk(talk), events, notes)
    if data.talk.empty and events.empty:
        raise TeamLensError(f"{folder} has no talk and no events. It needs utterances.csv, events.csv or {LOGS}/.")
    for table in (data.talk, data.events):
        table["team"] = pd.Series(data.spelled(table["team"]), table.index, str)
    return data


def find_table(folder: Path, name: str) -> Path | None:
    found = sorted(path for path in folder.iterdir() if path.name.lower() in (name + end for end in _TABLES))
    if len(found) > 1:
        raise TeamLensError(f"{folder} has both {found[0].name} and {found[1].name}. Keep one.")
    return found[0] if found else None


def is_input(path: Path, folder: Path) -> bool:
    """Tell whether a file at this path is, or would be, read as part of the folder."""
    names = {name + end for name in _NAMES for end in _TABLES}
    parent = path.resolve().parent
    return (parent == folder.resolve() and path.name.lower() in names) or parent == (folder / LOGS).resolve()


def read_grid(path: Path, settings: ReadingSettings) -> tuple[Grid, dict[str, int]]:
    """Read a table with a team column, and the places of that and of its other known columns."""
    grid = max(Reader(settings).grids(on_disk(path)), key=lambda grid: grid.known)
    at = locate(grid.header, TRANSCRIPT | {"segment": ("segment",)}, settings.columns)
    if "team" not in at:
        raise TeamLensError(f'It has no column "team". The columns found are: {grid.listing()}.')
    return grid, at


def _talk(
    path: Path | None, settings: ReadingSettings, notes: list[str], codebook: Codebook | None
) -> tuple[pd.DataFrame, float | None]:
    """Read the talk, with the UTC offset of its times, if they state one."""
    if path is None:
        return frame([], [], []).assign(medium="", order=np.nan, segment=""), None
    with naming(path):
        grid, at = read_grid(path, settings)
        if len(grid.rows) > MAX_LINES:
            raise TeamLensError(f"It has more than the limit of {MAX_LINES:,} lines. Keep the meetings that you need.")
        transcript = read_table(grid, settings, keep_extra=True)
        if transcript is None:
            raise no_text_column(grid, settings)
        given, blank = transcript.columns, [""] * len(transcript.lines)
        if "" in given["team"]:
            raise TeamLensError("Its first rows have no team. Fill it in.")
        order = given.get("order", blank)
        rows = [grid.numbers[row] for row, text in enumerate(grid.column(at["text"])) if text]
        places = read_numbers(TimeColumn("order", order, rows[: len(order)]), grid.decimal_comma)[0]
    notes += [f"{path.name}: {note}" for note in transcript.notes]
    talk = frame(given["team"], given.get("meeting") or given.get("date") or blank, transcript.lines)
    talk[["start", "end"]] += transcript.origin or 0
    segments = next((cells for name, cells in transcript.extra.items() if key(name) == "segment"), blank)
    talk = talk.assign(medium=media(transcript), order=places, segment=[whole(cell) for cell in segments])
    if codebook:
        labels = read_labels(pd.DataFrame(transcript.extra, talk.index), codebook, path.name)
        if missing := [name for name in labels.columns if (labels[name] == "").all()]:
            raise TeamLensError(f"{path}: No line is coded under {listing(missing)}. Add that column.")
        talk = talk.join(as_numbers(labels, codebook).add_suffix(BY_PEOPLE))
    stated = "start" in at and is_dated(transcript.origin or 0)
    return talk, stated_zone(row[at["start"]] for row in grid.rows) if stated else None


def _log_paths(folder: Path) -> list[Path]:
    inside = (folder / LOGS).iterdir() if (folder / LOGS).is_dir() else ()
    paths = [path for path in inside if not path.name.startswith((".", "~$"))]
    logs = [path for path in paths if path.is_dir() or path.name.lower().endswith(_TABLES)]
    return [*filter(None, [find_table(folder, "events")]), *sorted(logs, key=lambda path: natural_key(path.name))]


def _in_teams(path: Path, log: Log, students: Students, zone: float | None) -> pd.DataFrame:
    """Give each event its team.

    A repository is named after its team. A table has a team column, or the roster places each actor.
    """
    events = log.events
    if log.zone is not None and zone is not None:
        events["time"] += zone - log.zone
    if is_repository(path):
        events["team"] = path.name.removesuffix(".git")
    elif len(events) and (events["team"] == "").all() and not students.has_teams:
        raise TeamLensError(f'{path}: It has no column "team". Add one, or a roster.csv with names and teams.')
    events = students.events(events, log.addresses)
    if len(lost := events.loc[events["team"] == "", "actor"]):
        actors = listing(sorted(set(lost) - {""})) or "nobody"
        students.notes.append(f"{path.name}: {count(len(lost), 'event')} of no one team, by {actors}: left out.")
    return events[events["team"] != ""]
