"""A table with a row for each event. A Moodle log is one, with its own headers and its newest row first."""

import re
from collections.abc import Iterable

from teamlens.course.errors import TeamLensError
from teamlens.course.reading_settings import ReadingSettings
from teamlens.readers.activity.log import EVENT_COLUMNS, MAX_EVENTS, Log, event_frame
from teamlens.readers.cells import Grid
from teamlens.readers.dates import EPOCH, find_date, order_of
from teamlens.readers.event_headers import EVENTS, moodle_columns
from teamlens.readers.headers import locate
from teamlens.readers.tables import filled_down, table_times, whole
from teamlens.readers.times import TimeColumn, read_numbers
from teamlens.readers.transcript import DAY, clean

MOODLE = "Moodle log"

_ZONE = re.compile(r":\d\d(?:[.,]\d+)? ?(?=[zug+-])(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?$", re.IGNORECASE)
_UNIX_TIME = re.compile(r"\d{10,}(?:\.\d*)?")


def read_event_table(grid: Grid, settings: ReadingSettings) -> Log:
    if len(grid.rows) > MAX_EVENTS:
        raise TeamLensError(f"It has more than the limit of {MAX_EVENTS:,} events. Keep the weeks that you need.")
    moodle = moodle_columns(grid)
    at = moodle or locate(grid.header, EVENTS, {})
    if "event" not in at:
        raise TeamLensError(f'It has no column "event" to say what happened. The columns found are: {grid.listing()}.')
    columns: dict = {ours: _names(grid.column(at[ours])) for ours in ("team", "meeting") if ours in at}
    for ours in at.keys() & {"actor", "co_authors", "event", "segment"}:
        columns[ours] = [whole(cell) for cell in grid.column(at[ours])]
    if "" in columns["event"]:
        row = grid.numbers[columns["event"].index("")]
        raise TeamLensError(f'Row {row} has nothing under "{grid.header[at["event"]]}". Name its event, or remove it.')
    if "text" in at:
        columns["text"] = submitted_text(grid, at["text"])
    if "order" in at:
        order = TimeColumn(grid.header[at["order"]], grid.column(at["order"]), grid.numbers)
        columns["order"] = read_numbers(order, grid.decimal_comma)[0]
    columns["time"] = event_times(grid, at, settings)
    columns["row"] = list(map(str, grid.numbers))
    if moodle:
        # Many events share a minute, so the order of the rows counts. Addresses and descriptions are not kept.
        columns["actor"] = ["" if actor == "-" else actor for actor in columns["actor"]]
        if columns["time"][:1] >= columns["time"][-1:]:
            columns = {name: cells[::-1] for name, cells in columns.items()}
    else:
        others = {name: place for name, place in grid.named().items() if place not in at.values()}
        columns |= {name: grid.column(place) for name, place in others.items() if name not in EVENT_COLUMNS}
    events = event_frame(len(grid.rows), columns)
    zone = stated_zone(row[at["start"]] for row in grid.rows) if "start" in at else None
    return Log(MOODLE if moodle else "Event table", events, is_dated(events["time"].min()), zone)


def submitted_text(grid: Grid, at: int) -> list[str]:
    """Return a column with its line breaks, which part one phrase from the next."""
    return ["\n".join(filter(None, map(clean, row[at].splitlines()))) for row in grid.rows]


def is_dated(seconds: float) -> bool:
    return bool(seconds > 3650 * DAY)


def stated_zone(cells: Iterable[str]) -> float | None:
    """Find the UTC offset of a column's first time, which the readers take for the whole column's.

    Unix time is in UTC.
    """
    first = next(filter(None, map(str.strip, cells)), "")
    if found := _ZONE.search(first[-40:]):
        return (-1 if found[1] == "-" else 1) * (int(found[2] or 0) * 3600.0 + int(found[3] or 0) * 60)
    return 0.0 if _UNIX_TIME.fullmatch(first) else None


def event_times(grid: Grid, at: dict[str, int], settings: ReadingSettings) -> list[float]:
    """Read the events' times.

    They may lie hours apart, so spacing says nothing of the unit: a bare number is seconds.
    """
    cells = [row[at["start"]].strip() for row in grid.rows] if "start" in at else []
    if not cells and "date" in at and not any(":" in row[at["date"]] for row in grid.rows):
        cells = [row[at["date"]].strip() for row in grid.rows]
    if cells and not any(":" in cell for cell in cells) and not cells[0].isdecimal():
        order = order_of(set(cells)) or settings.date_order
        days = [find_date(cell, order) for cell in cells] if find_date(cells[0], "day-first") else []
        if days and all(days):
            return [float((day - EPOCH).days * DAY) for day in days if day]
    if not settings.time_unit and not any(":" in cell for cell in cells):
        settings = settings.model_copy(update={"time_unit": "seconds"})
    times = table_times(grid, at, settings)
    if times.wall_clock and times.notes:
        # One ambiguous date changes no interval in a transcript, but a log must be set beside other files.
        raise TeamLensError(times.notes[0])
    return times.starts


def _names(cells: list[str]) -> list[str]:
    """Fill down names that are each given once, as by merged cells. Where they repeat, an empty cell means no team."""
    named = [cell for cell in cells if cell]
    return filled_down(cells) if len(named) == len(set(named)) else [whole(cell) for cell in cells]
