"""The one writer of tables. Text stays text in a spreadsheet, and a value that is missing is an empty cell."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from teamlens.course.errors import TeamLensError
from teamlens.course.text import printable
from teamlens.output.files import write_whole

if TYPE_CHECKING:
    import pandas as pd

Rows = Sequence[Sequence[object]]
"""A table, with its header first."""

_WIDEST = 70
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


class Choices(NamedTuple):
    """What a person may enter in a column of a workbook, and the hint that is shown there."""

    values: Sequence[str]
    hint: str


def spreadsheet_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula. A lone dash is no formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) and text != "-" else text


def as_written(cell: str) -> str:
    """Undo `spreadsheet_cell`."""
    return cell[1:] if cell.startswith("'") and cell == spreadsheet_cell(cell[1:]) else cell


def frame_rows(table: "pd.DataFrame") -> Rows:
    """Return a data frame's header and rows, without its index."""
    return [table.columns.tolist(), *table.to_numpy(object, na_value=None).tolist()]  # type: ignore[arg-type]


def _cell(value: object) -> object:
    if isinstance(value, float):
        return _number(value)
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    if isinstance(value, str):
        return _NOT_XML.sub("", printable(value))
    return value


@lru_cache(maxsize=20_000)  # scores have four decimals, so most of a large table's numbers are repeats
def _number(value: float) -> float | None:
    if math.isnan(value):
        return None
    return round(float(value), 6) if abs(value) >= 1 else float(f"{value:z.6g}")


@lru_cache(maxsize=20_000)
def _number_text(value: float) -> str:
    return "" if (number := _number(value)) is None else str(number)


def _csv_cell(value: object) -> object:
    return spreadsheet_cell(cell) if isinstance(cell := _cell(value), str) else cell


def csv_bytes(rows: Iterable[Sequence[object]], *, bom: bool = True) -> bytes:
    """Encode rows as CSV. Without the byte order mark, Excel takes UTF-8 for another encoding."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [_number_text(value) if isinstance(value, float) else _csv_cell(value) for value in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig" if bom else "utf-8")


def csv_files(tables: Mapping[str, "pd.DataFrame"], *, bom: bool = True) -> dict[str, bytes]:
    """Encode each data frame as the file NAME.csv."""
    return {f"{name}.csv": csv_bytes(frame_rows(table), bom=bom) for name, table in tables.items()}


def require_new_sheet(path: Path, *others: Path) -> None:
    """Refuse to write a sheet for people to fill in, or the files that go with it, over one that exists."""
    if path.suffix.lower() not in (".xlsx", ".csv"):
        raise TeamLensError(f"{path} must end in .xlsx or .csv.")
    if taken := next(filter(Path.exists, (path, *others)), None):
        raise TeamLensError(f"{taken} exists, and someone may be working on it. Name a new file.")


def csv_rows(path: Path) -> list[list[str]]:
    """Read back a file that `csv_bytes` wrote."""
    return list(csv.reader(io.StringIO(path.read_bytes().decode("utf-8-sig", "replace"), newline="")))


def workbook_bytes(sheets: Mapping[str, Rows], choices: Mapping[str, Choices] | None = None) -> bytes:
    """Encode tables as an Excel workbook. `choices` limits what can be typed in the first sheet's columns, by name."""
    from xlsxwriter import Workbook

    # In memory, so that no student's words pass through the system's temporary folder.
    content = io.BytesIO()
    book = Workbook(content, {"in_memory": True, "nan_inf_to_errors": True, "default_date_format": "yyyy-mm-dd"})
    bold, wrapped = book.add_format({"bold": True}), book.add_format({"text_wrap": True, "valign": "top"})
    for name, rows in sheets.items():
        sheet = book.add_worksheet(name)
        sheet.freeze_panes(1, 1)
        for n, column in enumerate(rows[0]):
            sheet.set_column(n, n, min(max(len(str(row[n])) for row in rows[:50]) + 2, _WIDEST))
            if len(book.worksheets()) == 1 and (allowed := (choices or {}).get(str(column))):
                rule = {"validate": "list", "source": list(allowed.values), "input_message": allowed.hint[:255]}
                sheet.data_validation(1, n, max(len(rows) - 1, 1), n, rule)
        for number, row in enumerate(rows):
            for n, value in enumerate(map(_cell, row)):
                if value and isinstance(value, str):
                    style = bold if number == 0 else wrapped if len(value) > _WIDEST else None
                    # It takes a text between these tags for its own markup.
                    sheet.write_string(number, n, f"{value} " if value.endswith("</r>") else value, style)
                else:
                    sheet.write(number, n, value)
    book.close()
    return content.getvalue()


def table_bytes(
    path: Path, sheets: Mapping[str, Rows], choices: Mapping[str, Choices] | None = None, *, bom: bool = True
) -> bytes:
    """Encode tables as the file's name asks: a workbook, or else the first of them as CSV."""
    if path.suffix.lower() in (".xls", ".ods"):
        raise TeamLensError(f"{path} must end in .xlsx or .csv.")
    if path.suffix.lower() == ".xlsx":
        return workbook_bytes(sheets, choices)
    return csv_bytes(next(iter(sheets.values())), bom=bom)


def write_table(table: "pd.DataFrame", path: Path, *, bom: bool = False) -> None:
    """Write a data frame to a file that the user named, as CSV or .xlsx, for its owner alone to read."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, table_bytes(path, {"Table": frame_rows(table)}, bom=bom))
