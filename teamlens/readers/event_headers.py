"""The headers by which a table is known as an activity log."""

from teamlens.readers.cells import Grid
from teamlens.readers.headers import TRANSCRIPT, listed, locate

EVENTS = {
    "event": listed("event eventname eventtype action actiontype verb activity activitytype type"),
    "actor": ("actor", "userfullname", *TRANSCRIPT["speaker"], "subject"),
    "start": ("time", *TRANSCRIPT["start"], "timecreated", "eventtime"),
    "text": listed("text submittedtext submission phrases content"),
    "co_authors": ("coauthors",),
    "segment": ("segment",),
    **{ours: TRANSCRIPT[ours] for ours in ("team", "meeting", "date", "order")},
}
# Moodle translates its headers but keeps their order, with the course first in a log of the whole site.
_MOODLE_WIDTH = 9
_MOODLE_PLACES = {"start": 0, "actor": 1, "event": 5}
_MOODLE_ORIGINS = frozenset({"web", "ws", "cli", "restore", "cron"})


def is_log(grid: Grid) -> bool:
    """Say whether a table is surely a log. One with speakers and their words is a transcript, whatever else it has."""
    at = locate(grid.header, EVENTS, {})
    named = "event" in at and grid.keys[at["event"]] in ("event", "eventname", "eventtype", "action", "verb")
    text = locate(grid.header, TRANSCRIPT, {}).get("text")
    worded = text is not None and 2 * sum(bool(row[text].strip()) for row in grid.rows) > len(grid.rows)
    talk = worded and "actor" not in grid.keys
    return bool(moodle_columns(grid)) or (named and not talk and bool(at.keys() & {"start", "date", "order"}))


def moodle_columns(grid: Grid) -> dict[str, int]:
    if {"userfullname", "eventcontext", "eventname"} <= set(grid.keys):
        at = locate(grid.header, EVENTS, {})
        return {ours: at[ours] for ours in (*_MOODLE_PLACES, "team") if ours in at}
    first = len(grid.header) - _MOODLE_WIDTH
    origins = {row[-2].strip() for row in grid.rows[:50]} - {""} if first in (0, 1) else set()
    return {ours: first + at for ours, at in _MOODLE_PLACES.items()} if origins and origins <= _MOODLE_ORIGINS else {}
