"""What the studies' results share: notes, and being saved as a page, a plot and tables."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import pandas as pd

from teamlens.course.output import check_folder
from teamlens.course.settings import GENERATED_MARKER
from teamlens.course.text import printable, spreadsheet_cell
from teamlens.store.access import write_whole
from teamlens.store.generated import csv_bytes
from teamlens.studies.outcomes import SIMULATED, SIMULATED_NOTE
from teamlens.studies.page import render


@dataclass
class Result:
    name: ClassVar[str]
    saved: ClassVar[tuple[str, ...]]
    """The tables that are written. None of them is about a single student."""

    notes: list[str]

    @property
    def simulated(self) -> bool:
        return SIMULATED_NOTE in self.notes

    def save(self, folder: str | Path) -> Path:
        """Write the page, with its plot and tables beside it, and return the page's path."""
        check_folder(folder := Path(folder))
        files = {GENERATED_MARKER: b"", **render(self)}
        files |= {f"{self.name}-{table}.csv": self._csv(getattr(self, table)) for table in self.saved}
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            write_whole(folder / name, content)
        return folder / f"{self.name}.html"

    def _csv(self, table: pd.DataFrame) -> bytes:
        table = table.assign(**{SIMULATED: "yes"}) if self.simulated else table
        return csv_bytes([list(table.columns), *([_cell(cell) for cell in row] for row in table.to_numpy(object))])


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:z.6g}" if value == value else ""
    return spreadsheet_cell(printable(value)) if isinstance(value, str) else value
