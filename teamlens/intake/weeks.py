"""Put every meeting in a week, whether its file gives a full date, a day and a month, or the number of a week."""

import datetime
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress

from teamlens.course.weeks import MONTHS, first_monday, monday_of, week_key

_NUMBER = re.compile(
    r"(?<![a-z])(?:week|wk|(?<!\d)w|woche|semana|semaine|settimana)[ _.-]?(\d\d?)(?!\d)", re.IGNORECASE
)
_CALENDAR_WEEK = re.compile(r"(?<!\d)(20\d\d)[-_ ]?W(\d\d)(?!\d)", re.IGNORECASE)
_MONTH = rf"(?<![a-z])(?P<month>{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in MONTHS)}|sept)(?![a-z])"
_DAY = r"(?<![\d:])(?P<day>\d\d?)(?:st|nd|rd|th)?(?!\d)"
_YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)")
_COUNTED = re.compile(r"(?<![a-z])(?:team|group|week|wk|meeting|session|sprint)[ _-]?\d+(?=[ _-])", re.IGNORECASE)
_DAY_AND_MONTH = [
    re.compile(p, re.IGNORECASE) for p in (rf"{_MONTH}[-_. ]{{0,2}}{_DAY}", rf"{_DAY}[-_. ]{{0,2}}{_MONTH}")
]

NO_WEEK = (
    "TeamLens cannot tell which week it is from. "
    "Put its date or a week's number in its name, or move it into a folder such as week3."
)
UNALIGNED = (
    "Some meetings have a date and others only the number of a week, and nothing shows which week is which. "
    "Set first_day, the first day of term, under [course] in teamlens.toml, as in first_day = 2026-09-07."
)


def week_number(*names: str) -> int | None:
    """Find the number of a week in the first name or path that has one. In a path, the innermost counts."""
    for name in names:
        if found := _NUMBER.findall(_CALENDAR_WEEK.sub(" ", name)):
            return int(found[-1])
    return None


def calendar_week(*names: str) -> str:
    """Find a week such as `2026-W39`."""
    for found in filter(None, map(_CALENDAR_WEEK.search, names)):
        with suppress(ValueError):
            return week_key(datetime.date.fromisocalendar(int(found[1]), int(found[2]), 1))
    return ""


def date_near(names: Iterable[str], near: datetime.date) -> datetime.date | None:
    """Find a day and a month with no year, as in "Sep 24", and give it the year that puts it nearest to `near`."""
    for name in names:
        name = _COUNTED.sub(" ", name[:300])
        years = [int(year) for year in _YEAR.findall(name)] or [near.year - 1, near.year, near.year + 1]
        for found in filter(None, (pattern.search(name) for pattern in _DAY_AND_MONTH)):
            month, dates = [one[:3].lower() for one in MONTHS].index(found["month"][:3].casefold()) + 1, []
            for year in years:
                with suppress(ValueError):
                    dates.append(datetime.date(year, month, int(found["day"])))
            if dates:
                return min(dates, key=lambda date: abs(date - near))
    return None


class Calendar:
    """Which week each number stands for. `dated` has the week's number and the date of each meeting that has both."""

    def __init__(self, dated: Iterable[tuple[int, datetime.date]], first_day: datetime.date | None) -> None:
        votes: dict[int, Counter[datetime.date]] = defaultdict(Counter)
        for number, date in dated:
            votes[number][monday_of(date)] += 1
        self._mondays = {number: min(own, key=lambda day: (-own[day], day)) for number, own in votes.items()}
        self._first = first_day and first_monday(first_day)

    def week(self, number: int) -> str:
        """Find a numbered week by its dated meetings, else the first day of term, else the nearest dated number."""
        if number in self._mondays:
            return week_key(self._mondays[number])
        if self._first:
            return week_key(self._first + datetime.timedelta(weeks=number - 1))
        if self._mondays:
            nearest = min(self._mondays, key=lambda known: (abs(known - number), known))
            return week_key(self._mondays[nearest] + datetime.timedelta(weeks=number - nearest))
        return f"week{number}"
