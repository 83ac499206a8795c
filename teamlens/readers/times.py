"""Clock times, and a table's columns of times in whatever unit they come."""

import re
import statistics
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import isnan

from teamlens.course.errors import TeamLensError
from teamlens.course.reading_settings import TIME_UNITS, ReadingSettings
from teamlens.readers.dates import EPOCH, SPREADSHEET_DAYS, SPREADSHEET_EPOCH, days_since_epoch, order_of
from teamlens.readers.transcript import DAY, NAN

CLOCK = r"\d{1,3}:[0-5]\d(?::[0-5]\d)?"
MISSING = frozenset({"", "na", "n/a", "nan", "nat", "none", "null", "-", "--", "?", "#n/a"})

_UNITS = {"seconds": 1.0, "milliseconds": 0.001, "minutes": 60.0}
_NUMBER = re.compile(r"(\d[\d., ']{0,24}|[.,]\d+|\d[.,]?\d*e[-+]?\d\d?) ?([a-z]*)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_STAMP = re.compile(
    r"[\[(]?(?P<date>.{6,40}?[t ,_])??(?P<clock>\d{1,3}:[0-5]?\d(?::[0-5]?\d)?(?:[.,]\d{1,9})?)"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?:z|utc|gmt)?(?P<offset>[-+]\d\d(?::?\d\d)?)?[\])]?",
    re.IGNORECASE,
)

_EARLIEST_HOUR = 6
"""No meeting's elapsed time starts this late, so such a column is read as the time of day."""


def seconds(clock: str) -> float:
    """Read `M:SS` or `H:MM:SS`, perhaps with a fraction."""
    total = 0.0
    for part in clock.replace(",", ".").split(":"):
        total = total * 60 + float(part)
    return round(total, 3)


def past_midnight(times: Sequence[float]) -> list[float]:
    """Return times of day in file order, with a day added wherever the clock goes back by more than half of one."""
    days, last, result = 0, NAN, []
    for time in times:
        if time < last - DAY / 2:
            days += 1
        last = last if isnan(time) else time
        result.append(time + days * DAY)
    return result


def unit_in(header: str) -> str | None:
    """Find the unit that a header such as "start_ms" or "Start (s)" names."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", unicodedata.normalize("NFKC", header))
    return TIME_UNITS.get(words[-1].lower()) if words and ":" not in header else None


@dataclass
class TimeColumn:
    header: str
    cells: list[str]
    rows: Sequence[int]

    def refuse(self, cell: str) -> TeamLensError:
        row = self.rows[self.cells.index(cell)]
        return TeamLensError(
            f'Row {row} has "{cell[:40]}" under "{self.header}", which is not a time like the others. '
            "Write seconds, H:MM:SS or a date and time throughout, or leave the cell empty."
        )


@dataclass
class Times:
    starts: list[float]
    ends: list[float]
    wall_clock: bool = False
    notes: list[str] = field(default_factory=list)


def read_times(
    start: TimeColumn,
    end: TimeColumn | None,
    settings: ReadingSettings,
    *,
    decimal_comma: bool = False,
    usually_milliseconds: bool = False,
) -> Times:
    """Read a table's times in seconds: elapsed, or on the wall clock as `Transcript.origin` counts it."""
    size, cells = len(start.cells), start.cells + (end.cells if end else [])
    if not any(":" in cell for cell in cells):
        starts, unit = read_numbers(start, decimal_comma)
        ends, end_unit = read_numbers(end, decimal_comma) if end else ([NAN] * size, None)
        if unit and end_unit and unit != end_unit:
            ends = [time * _UNITS[end_unit] / _UNITS[unit] for time in ends]
        return _scaled(Times(starts, ends), unit or end_unit, settings, start.header, usually_milliseconds)
    values, times = _clock_times(cells, start, end, settings)
    times.starts, times.ends = values[:size], values[size:] or [NAN] * size
    if times.wall_clock:
        if max((time for time in values if not isnan(time)), default=DAY) < DAY:
            times.starts = past_midnight(times.starts)
        times.ends = [
            b + DAY * round((a - b) / DAY) if b < a else b for a, b in zip(times.starts, times.ends, strict=True)
        ]
    return times


def read_numbers(column: TimeColumn, decimal_comma: bool) -> tuple[list[float], str | None]:
    """Read a column's numbers, and their unit if the header or the cells name it."""
    unit = unit_in(column.header)
    try:
        values = [float(cell) if cell else NAN for cell in column.cells]
    except ValueError:
        values, named = _typed_numbers(column, decimal_comma)
        unit = named or unit
    for cell, value in zip(column.cells, values, strict=True):
        if value < -DAY or value > 1e19:
            raise column.refuse(cell)
    return values, unit


def _typed_numbers(column: TimeColumn, decimal_comma: bool) -> tuple[list[float], str | None]:
    """Read numbers with units, grouped digits or decimal commas. With a unit in any cell, all come back in seconds."""
    cells = {cell: unicodedata.normalize("NFKC", cell).lower() for cell in column.cells}
    commas = [cell for cell in cells.values() if "," in cell]
    if commas and not decimal_comma and all(map(_THOUSANDS.fullmatch, commas)):
        raise TeamLensError(
            f'The time {commas[0]} under "{column.header}" is ambiguous: the comma may mark decimals or thousands. '
            "Save the column with decimal points and no grouping."
        )
    values, named = {}, None
    for cell, typed in cells.items():
        found = _NUMBER.fullmatch(typed)
        if typed in MISSING:
            values[cell] = NAN
            continue
        if not found or (found[2] and found[2] not in TIME_UNITS):
            raise column.refuse(cell)
        digits = found[1].replace(" ", "").replace("'", "")
        grouped = digits.count(",") > 1 or digits.rfind(",") < digits.rfind(".")
        try:
            values[cell] = float(digits.replace(",", "") if grouped else digits.replace(".", "").replace(",", "."))
        except ValueError:
            raise column.refuse(cell) from None
        if found[2]:
            values[cell] *= _UNITS[TIME_UNITS[found[2]]]
            named = "seconds"
    return [values[cell] for cell in column.cells], named


def _scaled(times: Times, unit: str | None, settings: ReadingSettings, header: str, usually_ms: bool) -> Times:
    """Scale bare numbers to seconds. Their size and spacing decide, where only one unit makes sense of them."""
    known = [time for time in times.starts if not isnan(time)]
    if not known:
        return times
    factor, shift, low = 1.0, 0.0, min(known)
    gap = statistics.median([abs(b - a) for a, b in pairwise(known[:2000]) if a != b] or [1.0])
    lengths = [b - a for a, b in zip(times.starts[:2000], times.ends, strict=False) if b > a]
    unit = unit or settings.time_unit
    if low > 3e8:
        factor, times.wall_clock = next((f for f in (1, 1e-3, 1e-6) if max(known) * f < 5e9), 1e-9), True
    elif unit:
        factor = _UNITS[unit]
    elif int(low) in SPREADSHEET_DAYS and gap < 0.1:
        factor, shift, times.wall_clock = DAY, (SPREADSHEET_EPOCH - EPOCH).days * DAY, True
    elif max(known) < 1 and gap < 0.005:
        factor, times.wall_clock = DAY, known[0] * 24 >= _EARLIEST_HOUR
    elif statistics.median(lengths or [gap]) >= (1000 if header == "start" and not lengths else 400) and all(
        time.is_integer() for time in known
    ):
        # Nobody's typical line lasts a quarter of an hour, but a chat's typical silence may.
        if statistics.median(lengths or [0]) < 1000 and not usually_ms:
            raise _ambiguous_unit(header, "seconds or milliseconds", '"seconds" or "milliseconds"')
        factor = _UNITS["milliseconds"]
        times.notes.append(f'The times under "{header}" were read as milliseconds.')
    if factor != 1:
        times.starts = [round(time * factor + shift, 3) for time in times.starts]
        times.ends = [round(time * factor + shift, 3) for time in times.ends]
    return times


def _ambiguous_unit(header: str, readings: str, values: str) -> TeamLensError:
    return TeamLensError(
        f'The time unit under "{header}" is ambiguous: it may be {readings}. '
        f"Set time_unit = {values} under [reading] in teamlens.toml."
    )


def _clock_times(
    cells: list[str], start: TimeColumn, end: TimeColumn | None, settings: ReadingSettings
) -> tuple[list[float], Times]:
    """Read both columns' `cells` as clock times, perhaps after a date. The first one's UTC offset is local time."""
    stamps = {}
    for cell in dict.fromkeys(cells):
        if found := _STAMP.fullmatch(cell if cell.isascii() else unicodedata.normalize("NFKC", cell)):
            stamps[cell] = found.groups()
        elif cell.lower() not in MISSING and cell != "0":
            raise (end if end and cell not in start.cells else start).refuse(cell)
    dated = {date for date, *_ in stamps.values() if date}
    times = Times([], [], bool(dated) or any(half for _, _, half, _ in stamps.values()))
    days = days_since_epoch(dated, order_of(dated) or settings.date_order, times.notes)
    clocks = [clock for _, clock, _, _ in stamps.values()]
    if not times.wall_clock and clocks:
        times.wall_clock = _is_time_of_day(clocks, start.header, settings, has_ends=end is not None)
    values, local = {"0": 0.0}, None
    for cell, (date, clock, half, offset) in stamps.items():
        time = seconds(clock) * (60 if times.wall_clock and clock.count(":") == 1 else 1)
        if half:
            time = time % (DAY / 2) + (DAY / 2 if half in "pP" else 0)
        if dated and date not in days:
            raise (end if end and cell not in start.cells else start).refuse(cell)
        zone = int(offset[:3]) * 3600 + int(offset[0] + (offset[3:].lstrip(":") or "0")) * 60 if offset else 0
        local = zone if local is None else local
        values[cell] = time + days.get(date, 0) * DAY - zone + local
    return [values.get(cell, NAN) for cell in cells], times


def _is_time_of_day(clocks: list[str], header: str, settings: ReadingSettings, has_ends: bool) -> bool:
    late = _EARLIEST_HOUR <= int(clocks[0].partition(":")[0]) < 24
    if any(clock.count(":") == 2 for clock in clocks):
        return late and clocks[0].count(":") == 2
    if settings.time_unit:
        return settings.time_unit == "minutes"
    if late and not has_ends and all(clock[-3] == ":" and seconds(clock) < 24 * 60 for clock in clocks):
        raise _ambiguous_unit(header, "minutes:seconds or hours:minutes", '"seconds" for the first or "minutes"')
    return False
