"""Weeks, as keys that sort and line up between teams, and in words for people.

A week runs from Monday to Sunday. Its key is `2026-W39`, or `week3` where only its number in the term is known.
"""

import datetime
import re

_CALENDAR = re.compile(r"(\d{4})-W(\d\d)")
_NUMBERED = re.compile(r"week(\d{1,2})")
MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip


def week_key(day: datetime.date) -> str:
    return "{}-W{:02}".format(*day.isocalendar())


def monday_of(day: datetime.date) -> datetime.date:
    return day - datetime.timedelta(days=day.weekday())


def first_monday(first_day: datetime.date) -> datetime.date:
    """Return the Monday of week 1. A term that begins at a weekend counts from the Monday after."""
    return monday_of(first_day + datetime.timedelta(days=2))


def week_title(period: str, first_day: datetime.date | None = None) -> str:
    """Word a week's key for people. Any other period, such as an undated meeting's name, is returned as it is.

    >>> week_title("2026-W39")
    'the week of 21 September'
    >>> week_title("2026-W39", first_day=datetime.date(2026, 9, 7))
    'Week 3'
    """
    if numbered := _NUMBERED.fullmatch(period):
        return f"Week {int(numbered[1])}"
    if not (calendar := _CALENDAR.fullmatch(period)):
        return period
    try:
        monday = datetime.date.fromisocalendar(int(calendar[1]), int(calendar[2]), 1)
    except ValueError:  # a meeting's name that only looks like a week
        return period
    if first_day and monday >= first_monday(first_day):
        return f"Week {(monday - first_monday(first_day)).days // 7 + 1}"
    return f"the week of {monday.day} {MONTHS[monday.month - 1]}"
