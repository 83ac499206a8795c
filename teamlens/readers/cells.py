"""Any table as text cells under its header, wherever that stands."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from teamlens.course.errors import TeamLensError
from teamlens.readers.headers import KNOWN, key
from teamlens.readers.office import MAX_CELLS, cell_text
from teamlens.readers.source import check_lines
from teamlens.readers.transcript import clean

if TYPE_CHECKING:
    import pandas as pd

_SEPARATORS = ",;\t|"
_HEAD = 30
"""How far down the header may be."""


@dataclass
class Grid:
    header: list[str]
    rows: list[list[str]]
    """As wide as the header, and none of them empty."""
    numbers: Sequence[int]
    """Each row's number, as a spreadsheet shows it."""
    sheet: str = ""
    decimal_comma: bool = False
    fault: str = ""
    """Why its cells cannot be trusted. Reading any raises it, so a table that is of no use anyway is just skipped."""

    @cached_property
    def keys(self) -> list[str]:
        return [key(name) for name in self.header]

    @property
    def known(self) -> int:
        return len(KNOWN.intersection(self.keys))

    def column(self, at: int) -> list[str]:
        if self.fault:
            raise TeamLensError(self.fault)
        cells = [row[at] for row in self.rows]
        cleaned = {cell: clean(cell) for cell in set(cells)}
        return [cleaned[cell] for cell in cells]

    def named(self) -> dict[str, int]:
        """Give each column a name of its own and its position, leaving out those with no header and no value."""
        positions: dict[str, int] = {}
        for at, name in enumerate(self.header):
            if name or any(row[at].strip() for row in self.rows):
                positions[name if name and name not in positions else f"{name or 'column'} {at + 1}"] = at
        return positions

    def listing(self) -> str:
        return ", ".join(name[:40] for name in self.header[:30] if name) or "none"


def from_rows(rows: list[list[str]], also: Iterable[str] = (), sheet: str = "", separator: str = "") -> Grid:
    """Find the header among rows, and make a grid. `also` holds headers that the user has named."""
    at, _ = _find_header(rows[:_HEAD], KNOWN | {key(name) for name in also})
    header = [clean(name) for name in rows[at]] if rows else []
    if not separator:
        header += [""] * (max(map(len, rows), default=0) - len(header))
    check_cells(len(header) * len(rows))
    width, kept, numbers, fault = len(header), [], [], ""
    for number, row in enumerate(rows[at + 1 :], at + 2):
        if not (row and row[0].strip()) and not "".join(row).strip():
            continue
        if len(row) != width:
            if not fault and "".join(row[width:]).strip():
                fault = f"Row {number} has {len(row)} cells, but the header has {width}. "
                fault += f"Put double quotes round a cell that holds {separator!r}."
            row = (row + [""] * width)[:width]
        if row != rows[at]:
            kept.append(row)
            numbers.append(number)
    return Grid(header, kept, numbers, sheet, separator == ";", fault)


def check_cells(cells: int) -> None:
    if cells > MAX_CELLS:
        raise TeamLensError(f"It has more than the limit of {MAX_CELLS:,} cells. Remove the columns not needed.")


def _find_header(rows: list[list[str]], known: frozenset[str]) -> tuple[int, tuple[int, int]]:
    """Find the header's row, and how sure that is: the number of known names in it, then its width."""
    filled = [[cell for cell in row if cell.strip()] for row in rows]
    widths = Counter(len(row) for row in filled if row and not row[0].startswith("#"))
    usual = max(widths, key=lambda width: (widths[width] if width > 1 else 0, width), default=0)
    first = next((at for at, row in enumerate(filled) if len(row) >= usual and row and row[0][0] != "#"), 0)
    # A header stands above the data, so a row far below the first full one is data that looks like a header.
    scores = [len(known.intersection(map(key, row[:200]))) for row in filled]
    reach = len(scores) if max(scores, default=0) > 1 else first + 2
    at = max(range(len(scores[:reach])), key=lambda at: (scores[at], at == first, -at), default=0)
    if scores and scores[at] < 2 and len(filled[at]) * 2 <= usual:
        at = first
    return at, (scores[at], min(usual, len(filled[at]))) if rows else (0, 0)


def _survey(text: str, also: Iterable[str]) -> tuple[str, list[list[str]], int, int]:
    """Find the likeliest separator, with the first rows that it gives, the header's place and its known names."""
    known = KNOWN | {key(name) for name in also}
    trials = []
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text[:100_000].replace("\0", "")), delimiter=separator, skipinitialspace=True)
        rows = list(islice(reader, _HEAD))
        at, (names, width) = _find_header(rows, known)
        trials.append(((names if width > 1 else min(names, 1), width), separator, rows, at))
    (names, _), separator, rows, at = max(trials, key=lambda trial: trial[0])
    return separator, rows, at, names


def has_header(text: str, also: Iterable[str], surely_table: bool) -> bool:
    """Say whether the text opens as a table whose columns are known."""
    _, rows, at, names = _survey(text, also)
    if surely_table or names < 2:
        return surely_table and names > 0
    below = [row for row in rows[at + 1 :] if row]
    even = sum(len(row) == len(rows[at]) for row in below) * 2 > len(below)
    return even and (names > 2 or not any(": " in cell for cell in rows[at]))


def from_text(text: str, also: Iterable[str] = ()) -> Grid:
    also = list(also)
    separator = _survey(text, also)[0]
    check_lines(text)
    check_cells(text.count(separator))
    text = text.replace("\0", "")
    if '" ' in text:
        text = re.sub(r'" +$', '"', text, flags=re.MULTILINE)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    try:
        rows.extend(reader)
    except csv.Error as error:
        if "field limit" in str(error):
            fault = f"has a cell longer than the limit of {csv.field_size_limit():,} characters, or an unclosed quote"
        else:
            fault = 'has a quotation mark that does not close its cell. Inside a quoted cell, write it twice ("")'
        if separator != "\t" or "field limit" in str(error):
            fault = f"Row {len(rows) + 1} {fault}. Correct it and try again."
            grid = replace(from_rows(rows, also, separator=separator), fault=fault)
            if not grid.known:
                raise TeamLensError(fault) from error
            return grid
        # Most programs write tab-separated text without quoting, so there a quotation mark is part of the speech.
        rows = [line.split("\t") for line in text.split("\n")]
    return from_rows(rows, also, separator=separator)


def from_frame(frame: "pd.DataFrame") -> Grid:
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    values = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    rows = [[cell_text(value) for value in row] for row in values]
    return Grid([clean(str(name)) for name in frame.columns], rows, range(1, len(rows) + 1))
