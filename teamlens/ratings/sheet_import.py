"""Takes in a sheet of ratings as it comes back: sorted, cut, retyped, or saved by any spreadsheet."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from teamlens.course.errors import TeamLensError
from teamlens.course.reading_settings import ReadingSettings
from teamlens.course.text import and_list, count
from teamlens.ratings.learner import Learner, Offer, rater_key
from teamlens.ratings.model import SCALE
from teamlens.ratings.units import WHOLE, Unit
from teamlens.readers.formats import Reader, naming
from teamlens.readers.headers import TRANSCRIPT, key, locate
from teamlens.readers.source import on_disk
from teamlens.readers.tables import filled_down, whole
from teamlens.store import Store
from teamlens.store.ratings import ID, SheetRow

Rate = Callable[[Offer, int, str], object]

_HEADERS = {
    "id": ("id",),
    "team": TRANSCRIPT["team"],
    "meeting": TRANSCRIPT["meeting"],
    "part": ("part", "window"),
    "rater": ("rater", "ratedby"),
    "rating": ("rating", "rating1to5", "rating15", "yourrating", "score"),
}
_RATING = re.compile(r"'?([1-5])(?:[.,]0*)?(?:e\+0+)?(?: ?(?:/|out of|of) ?5)?")
_FORMS = ("{1}", "{0} {1}", "{0} - {1}", "{0} ({1})", "{0}: {1}")
_WORDED = {form.format(value, words): value for value, words in SCALE.items() for form in _FORMS}
_TOTALS = frozenset({"total", "sum", "average", "mean"})
_BLANK = frozenset({"", "-", "–", "—", "?", "n/a", "#n/a", "na", "nan", "null", "none", "skip"})


@dataclass
class ImportSummary:
    new: int = 0
    changed: int = 0
    """They replaced another value from the same rater."""
    unchanged: int = 0
    blank: int = 0
    raters: set[str] = field(default_factory=set)
    left_out: list[str] = field(default_factory=list)
    """A sentence for each row that was not taken in."""

    def __str__(self) -> str:
        rest = {"changed": self.changed, "already there": self.unchanged, "left blank": self.blank}
        counts = [count(self.new, "new rating"), *(f"{n:,} {what}" for what, n in rest.items() if n)]
        return f"From {and_list(sorted(self.raters))}: {', '.join(counts)}."


def read_sheet(store: Store, path: Path, rater: str | None, learn: Callable[[], Learner], rate: Rate) -> ImportSummary:
    imported, seen = ImportSummary(), dict[tuple[Unit, str], tuple[str, int]]()
    with naming(path):
        rows = list(_rows(path))
        with store.database.transaction():
            learner, handed_out = learn(), store.ratings.handed_out()
            names = _by_name(learner)
            for where, cells in rows:
                with naming(where):
                    if (value := _value(cells["rating"])) is None:
                        imported.blank += 1
                        continue
                    row = handed_out.get(cells["id"].casefold())
                    if not (unit := _unit(cells, row, learner, names)):
                        imported.left_out.append(f"{where}: what it rates is not in the course, or was forgotten.")
                        continue
                    if not (by := rater or cells["rater"].removeprefix("'") or (row.rater if row else "")):
                        raise TeamLensError("It names no rater. Add a column headed rater, or give the name with --as.")
                    first, given = seen.setdefault((unit, rater_key(by)), (where, value))
                    if given != value:
                        raise TeamLensError(f"{by} gives {value} here, and {given} for the same in {first}. Keep one.")
                    if first == where:
                        again = bool(row and row.second_look and rater_key(row.rater) == rater_key(by))
                        _take(rate, learner, Offer(unit, again), value, by, imported, where)
        if not seen:
            why = imported.left_out[:1] or ["Its rating column is empty. Fill it in and save the file."]
            raise TeamLensError(f"It has no rating for this course. {why[0]}")
    return imported


def _take(rate: Rate, learner: Learner, offer: Offer, value: int, by: str, imported: ImportSummary, where: str) -> None:
    imported.raters.add(by)
    old = learner.given.get(offer.unit, {}).get(rater_key(by))
    if old and old.value == value and old.second_look >= offer.second_look:
        imported.unchanged += 1
    elif old and old.second_look > offer.second_look:
        imported.left_out.append(f"{where}: {by} has since looked at it again, and that rating stands.")
    else:
        rate(offer, value, by)
        if old and old.value != value:
            imported.changed += 1
        else:
            imported.new += 1


def _rows(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each row's place and cells, from every sheet that has ratings."""
    grids = Reader(ReadingSettings()).grids(on_disk(path))
    if not (rated := [(grid, at) for grid in grids if "rating" in (at := locate(grid.header, _HEADERS, {}))]):
        raise TeamLensError(f"It has no column headed rating. The columns found are: {grids[0].listing()}.")
    for grid, at in rated:
        if grid.keys.count(grid.keys[at["rating"]]) > 1:
            raise TeamLensError("Two columns are headed rating. Give each rater rows of their own, or a file.")
        if "id" not in at and not {"team", "meeting"} <= at.keys():
            raise TeamLensError(f"It needs the column id, or team and meeting. Its columns are: {grid.listing()}.")
        columns = {name: grid.column(at[name]) if name in at else [""] * len(grid.rows) for name in _HEADERS}
        columns["team"] = filled_down(columns["team"])
        for n, number in enumerate(grid.numbers):
            where = f'Row {number} of sheet "{grid.sheet}"' if len(rated) > 1 else f"Row {number}"
            row = {name: cells[n] for name, cells in columns.items()}
            if row["meeting"] or _TOTALS.isdisjoint(map(key, grid.rows[n])) or ID.fullmatch(row["id"].casefold()):
                yield where, row


def _value(cell: str) -> int | None:
    if (text := " ".join(unicodedata.normalize("NFKC", cell).casefold().split())) in _BLANK:
        return None
    if found := _RATING.fullmatch(text):
        return int(found[1])
    if text not in _WORDED:
        raise TeamLensError(f"{cell[:40]!r} is no rating. Write one whole number from 1 to 5, or leave it empty.")
    return _WORDED[text]


def _plain(name: str) -> str:
    return " ".join(whole(name.removeprefix("'")).casefold().split())


def _by_name(learner: Learner) -> dict[tuple[str, ...], set[Unit]]:
    names: dict[tuple[str, ...], set[Unit]] = defaultdict(set)
    for unit in learner.pool.units:
        for meeting in (unit.name, str(unit.meeting.date), f"{unit.meeting.date} 00:00:00"):
            names[_plain(unit.team), _plain(meeting), unit.part].add(unit)
    return names


def _unit(
    cells: dict[str, str], row: SheetRow | None, learner: Learner, names: dict[tuple[str, ...], set[Unit]]
) -> Unit | None:
    """Find a row's unit by its id. A row that somebody added goes by its team, and its meeting's name or date."""
    if row:
        return learner.pool.find(row.subject)
    if ID.fullmatch(cells["id"].casefold()):
        return None
    found = names.get((_plain(cells["team"]), _plain(cells["meeting"]), _plain(cells["part"]) or WHOLE), ())
    if len(found) != 1:
        fault = "More than one meeting fits" if found else "No meeting fits"
        asked = ", ".join(filter(None, (cells[name] for name in ("team", "meeting", "part")))) or cells["id"]
        raise TeamLensError(f"{fault} {asked!r}. Name the team and the meeting as `teamlens export` does.")
    return next(iter(found))
