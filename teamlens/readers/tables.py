"""A table with a row for each utterance."""

import datetime
import re
from collections import Counter
from dataclasses import replace
from math import isnan

from teamlens.course.errors import TeamLensError
from teamlens.course.reading_settings import ReadingSettings
from teamlens.course.text import count
from teamlens.course.utterances import Medium
from teamlens.readers.cells import Grid
from teamlens.readers.dates import SPREADSHEET_DAYS, SPREADSHEET_EPOCH, AmbiguousDate, find_date, order_of
from teamlens.readers.headers import EVERYONE, ROSTER, TRANSCRIPT, locate, unmatched
from teamlens.readers.source import Unrelated
from teamlens.readers.times import MISSING, TimeColumn, Times, read_times
from teamlens.readers.transcript import Line, Transcript, from_wall_clock

_CHAT_HEADERS = re.compile(r"message|msg|content|body|nachricht|mensaje")
_WHOLE = re.compile(r"(\d+)\.0+")
_PRIVATE_TO = ("to", "recipient", "recipients", "receiver")
_PRIVATE_FLAG = ("private", "isprivate", "directmessage", "isdirectmessage", "visibility", "messagetype", "channeltype")


def whole(cell: str) -> str:
    """Restore a name or id that a spreadsheet has turned from 7 into 7.0, as it was."""
    found = _WHOLE.fullmatch(cell)
    return found[1] if found else cell


def read_table(grid: Grid, settings: ReadingSettings, keep_extra: bool = False) -> Transcript | None:
    """Read the table's utterances, or None if it has no text column."""
    at = locate(grid.header, TRANSCRIPT, settings.columns)
    if "text" not in at:
        return None
    for ours in ("text", "speaker"):
        if ours in at and grid.header.count(grid.header[at[ours]]) > 1:
            raise TeamLensError(f'Two columns are headed "{grid.header[at[ours]]}". Rename the one not to be read.')
    texts, notes = grid.column(at["text"]), unmatched(TRANSCRIPT, at, settings.columns)
    groups: dict[str, list[str]] = {
        ours: filled_down(grid.column(at[ours])) for ours in ("team", "conversation", "meeting") if ours in at
    }
    if "team" in groups:
        groups["team"] = one_spelling(groups["team"])
    if private := _private_rows(grid, at):
        notes.append(f"Left out: {count(len(private), 'private message')}.")
    if private or not all(texts):
        kept = [row for row, text in enumerate(texts) if text and row not in private]
        grid = replace(grid, rows=[grid.rows[row] for row in kept], numbers=[grid.numbers[row] for row in kept])
        texts = [texts[row] for row in kept]
        groups = {ours: [cells[row] for row in kept] for ours, cells in groups.items()}
    if not texts:
        notes.append(f'No row has any text under "{grid.header[at["text"]]}".')
    if "speaker" not in at:
        notes.append(f"It has no speaker column (its columns: {grid.listing()}), so no line has a speaker.")
    speakers = grid.column(at["speaker"]) if "speaker" in at else [""] * len(texts)
    times = table_times(grid, at, settings)
    lines = list(map(Line, speakers, times.starts, times.ends, texts))
    lines, origin = from_wall_clock(lines) if times.wall_clock else (lines, None)
    columns = groups | {ours: grid.column(at[ours]) for ours in ("order", "medium") if ours in at}
    if "date" in at:
        columns["date"] = _dates(grid.column(at["date"]), settings, notes)
    typed = times.wall_clock or _CHAT_HEADERS.search(grid.keys[at["text"]])
    medium = Medium.CHAT if typed and all(map(isnan, times.ends)) else Medium.SPEECH
    used = {at[ours] for ours in ("team", "meeting", "speaker", "start", "end", "text") if ours in at}
    others = grid.named() if keep_extra else {}
    extra = {name: grid.column(place) for name, place in others.items() if place not in used}
    notes += times.notes
    return Transcript("Table", lines, medium, origin, columns=columns, extra=extra, notes=notes, tabular=True)


def no_text_column(grid: Grid, settings: ReadingSettings, kind: str = "") -> TeamLensError:
    """Word the refusal of a table that is no transcript or roster.

    It is a fault only if it was meant as one of them.
    """
    found = f"no text column. The columns found are: {grid.listing()}."
    if kind:
        return Unrelated(f"It looks like {kind}, and has {found}")
    at = locate(grid.header, TRANSCRIPT, settings.columns)
    meant = "speaker" in at and ("start" in at or "name" not in locate(grid.header, ROSTER, {}))
    found_columns = at | locate(grid.header, ROSTER, settings.columns)
    if missed := unmatched(("text", "name"), found_columns, settings.columns):
        advice = f"{' '.join(missed)} Correct the setting in teamlens.toml, or the header."
    else:
        advice = 'Rename the column of words to "text", or name it in teamlens.toml: [reading.columns] text = "...". '
        advice += "If it is a roster, it needs names, with addresses, ids or teams."
    return (TeamLensError if meant else Unrelated)(f"It has {found} {advice}")


def filled_down(cells: list[str]) -> list[str]:
    """Fill each empty cell from above, as merged cells hold a team or meeting only in their first row."""
    names, last = {cell: whole(cell) for cell in set(cells)}, ""
    return [last := names[cell] or last for cell in cells]


def one_spelling(teams: list[str]) -> list[str]:
    """Give each team its commonest spelling, where rows differ only in case or a closing stop."""
    keys = {team: team.casefold().rstrip(".") for team, _ in Counter(teams).most_common()}
    commonest = {key: team for team, key in reversed(keys.items())}
    return [commonest[keys[team]] for team in teams]


def _private_rows(grid: Grid, at: dict[str, int]) -> set[int]:
    """Find rows that a chat table marks as private, or addresses to one person where others go to everyone."""
    private: set[int] = set()
    for place, name in enumerate(grid.keys):
        if place in at.values() or name not in _PRIVATE_TO + _PRIVATE_FLAG:
            continue
        cells = [cell.lower() for cell in grid.column(place)]
        if name in _PRIVATE_FLAG:
            yes = {"1", "true", "yes"} if "private" in name or "direct" in name else set()
            marks = {"private", "direct", "dm", "im", "direct message", *yes}
            private |= {row for row, cell in enumerate(cells) if cell in marks}
        elif public := {cell for cell in set(cells) if re.fullmatch(EVERYONE, cell)}:
            private |= {row for row, cell in enumerate(cells) if cell and cell not in public}
    return private


def table_times(grid: Grid, at: dict[str, int], settings: ReadingSettings) -> Times:
    columns = {
        ours: TimeColumn(grid.header[at[ours]], [row[at[ours]].strip() for row in grid.rows], grid.numbers)
        for ours in ("start", "end", "duration", "date")
        if ours in at
    }
    start, date = columns.get("start"), columns.get("date")
    if not start and date and len({cell.partition(":")[2] for cell in date.cells if cell}) > 1:
        start = date
    elif start and date and "end" not in columns and _is_clock_beside_date(start, date):
        days = (re.sub(r"[ T]00:00:00$", "", day) for day in date.cells)
        start.cells = [f"{day} {time}" if time else "" for day, time in zip(days, start.cells, strict=True)]
    start = start or TimeColumn("start", [""] * len(grid.rows), grid.numbers)
    times = read_times(
        start,
        columns.get("end"),
        settings,
        decimal_comma=grid.decimal_comma,
        usually_milliseconds="conversationnum" in grid.keys,
    )
    if "duration" in columns and "end" not in columns:
        lengths = read_times(TimeColumn("start", ["0"] * len(grid.rows), grid.numbers), columns["duration"], settings)
        times.ends = [round(a + b, 3) for a, b in zip(times.starts, lengths.ends, strict=True)]
    return times


def _is_clock_beside_date(start: TimeColumn, date: TimeColumn) -> bool:
    """Say whether a time column holds the time of day, to go with the date column, and not time since the start."""
    clocks = [re.fullmatch(r"(?i)(\d\d?):\d\d(?::[\d.]+)?( ?[ap]m)?", cell) for cell in start.cells if cell]
    return bool(clocks) and all(clocks) and all(date.cells) and any(c and (c[2] or int(c[1]) >= 6) for c in clocks[:1])


def _dates(cells: list[str], settings: ReadingSettings, notes: list[str]) -> list[str]:
    """Write each row's date in ISO form, or as it is if it cannot be read, so that it still tells meetings apart."""
    days = {cell: _day(cell) for cell in set(cells)}
    order, written = order_of(set(days.values())) or settings.date_order, sorted(set(days.values()) - {""})
    try:
        found = {day: str(date) for day in written if (date := find_date(day, order))}
    except AmbiguousDate as ambiguous:
        notes.append(str(ambiguous))
        found = {}
    return filled_down([found.get(days[cell], days[cell]) for cell in cells])


def _day(cell: str) -> str:
    """Cut a cell down to its day. It is "" if it has none, or is a time that each row has for itself."""
    day = re.sub(r"(?:^|[ T,]+)\d\d?:\d\d.*", "", cell[:60])
    if (serial := re.fullmatch(r"(\d{5})(?:[.,]\d+)?", day)) and int(serial[1]) in SPREADSHEET_DAYS:
        return str(SPREADSHEET_EPOCH + datetime.timedelta(int(serial[1])))
    return "" if day.lower() in MISSING or re.fullmatch(r"\d{9,}(?:\.\d*)?", day) else day
