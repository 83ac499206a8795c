"""Tables for spreadsheets."""

from pathlib import Path

import pandas as pd

from teamlens.course.errors import TeamLensError
from teamlens.course.text import printable, spreadsheet_cell
from teamlens.store.access import write_whole


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text stays text, in the header too."""
    if path.suffix.lower() in (".xlsx", ".xls"):
        raise TeamLensError(f"The table is written as CSV, so {path} will not do. Give a file ending in .csv.")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, table.map(_cell).rename(columns=_cell).to_csv(index=False).encode())


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(value, 6) if abs(value) >= 1 else float(f"{value:.6g}")
    return spreadsheet_cell(printable(value)) if isinstance(value, str) else value
