"""Calendar dates in cells, titles and file names."""

import datetime
import re
from functools import lru_cache

from teamlens.course.errors import TeamLensError

EPOCH = datetime.date(1970, 1, 1)
SPREADSHEET_EPOCH = datetime.date(1899, 12, 30)
SPREADSHEET_DAYS = range(36_001, 73_000)
"""The numbers that a spreadsheet holds for the days of this century."""

_MONTH_NAMES = (
    "jan january januar januari janv janvier ene enero janeiro gen gennaio",
    "feb february februar februari févr fév février febrero fev fevereiro febbraio",
    "mar march mär märz mrz maart mrt mars marzo março",
    "apr april avr avril abr abril aprile",
    "may mai mei mayo maio mag maggio",
    "jun june juni juin junio junho giu giugno",
    "jul july juli juil juillet julio julho lug luglio",
    "aug august augustus août ago agosto",
    "sep sept september septembre septiembre set setembro settembre",
    "oct october okt oktober octobre octubre out outubro ott ottobre",
    "nov november novembre noviembre novembro",
    "dec december dez dezember déc décembre dic diciembre dezembro dicembre",
)
"""In English, German, Dutch, French, Spanish, Portuguese and Italian."""
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_MONTH = rf"(?<![a-z])(?P<m>{'|'.join(sorted(_MONTHS, key=len, reverse=True))})"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|er)?"
_YEAR = r"(?P<y>(?:19|20)\d\d)"
_UNAMBIGUOUS = [
    re.compile(rf"(?<!\d){pattern}(?!\d)", re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}(?P<gap>[-_./ ])(?P<m>\d\d?)(?P=gap)(?P<d>\d\d?)",
        rf"{_YEAR}(?P<m>\d\d)(?P<d>\d\d)",
        rf"{_MONTH}[-_. ]{{0,2}}{_DAY}[-_, ]{{1,2}}{_YEAR}",
        rf"(?<!week)(?<!week ){_DAY}[-_. ]{{0,2}}(?:de )?{_MONTH}[-_., ]{{0,2}}(?:del? )?{_YEAR}",
        rf"{_YEAR} ?[年년] ?(?P<m>\d\d?) ?[月월] ?(?P<d>\d\d?)",
        rf"(?P<d>\d\d?)-{_MONTH}-(?P<y>\d\d)",
    )
]
_NUMERIC = re.compile(r"(?<!\d)(\d\d?)([-_./])(\d\d?)\2((?:19|20)\d\d|(?<=/)\d\d|\d\d(?=,?$))(?!\d)")


class AmbiguousDate(TeamLensError):
    def __init__(self, written: str) -> None:
        super().__init__(
            f'The date {written} is ambiguous: the day or the month may come first. Set date_order = "day-first" or '
            '"month-first" under [reading] in teamlens.toml.'
        )


@lru_cache(maxsize=4096)
def find_date(text: str, order: str | None = None) -> datetime.date | None:
    """Find the date that a text holds, if any. Raises AmbiguousDate for 03/04/2026 unless `order` is given."""
    for pattern in _UNAMBIGUOUS:
        for found in pattern.finditer(text):
            month = found["m"]
            number = int(month) if month.isdecimal() else _MONTHS.get(month.casefold(), 0)
            if date := _date(found["y"], number, int(found["d"])):
                return date
    numeric = _NUMERIC.search(text)
    # Within a longer text, 1.2.10 is more likely a version or a section.
    if not numeric or (len(numeric[4]) == 2 and numeric[2] != "/" and numeric.start() > 0):
        return None
    first, second = int(numeric[1]), int(numeric[3])
    readings = {"day-first": _date(numeric[4], second, first), "month-first": _date(numeric[4], first, second)}
    possible = {date for date in readings.values() if date}
    if len(possible) < 2:
        return next(iter(possible), None)
    order = order or ("day-first" if numeric[2] == "." else None)  # wherever dots are used, the day comes first
    if not order:
        raise AmbiguousDate(numeric[0])
    return readings[order]


def order_of(texts: set[str]) -> str | None:
    """Say whether a column's dates put the day or the month first, if any of them shows it."""
    found = [numeric for text in texts if (numeric := _NUMERIC.search(text))]
    day_first = any(int(numeric[1]) > 12 for numeric in found)
    month_first = any(int(numeric[3]) > 12 for numeric in found)
    if day_first == month_first:
        return None
    return "day-first" if day_first else "month-first"


def days_since_epoch(texts: set[str], order: str | None, notes: list[str]) -> dict[str, int]:
    """Count the days from 1970 to each text's date. One ambiguous date alone changes no interval, so is only noted."""
    try:
        return {text: (date - EPOCH).days for text in sorted(texts) if (date := find_date(text.strip(), order))}
    except AmbiguousDate as ambiguous:
        if len(texts) > 1:
            raise
        notes.append(str(ambiguous))
        return dict.fromkeys(texts, 0)


def first_date(texts: list[str], order: str | None, notes: list[str]) -> datetime.date | None:
    """Find the first date in any of the texts. An ambiguous one is passed over, with a note."""
    for text in texts:
        try:
            if date := find_date(text[:300], order):
                return date
        except AmbiguousDate as ambiguous:
            notes.append(str(ambiguous))
    return None


def _date(year: str, month: int, day: int) -> datetime.date | None:
    try:
        return datetime.date(int(year) + (2000 if len(year) == 2 else 0), month, day)
    except ValueError:
        return None
