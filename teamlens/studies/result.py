"""What the studies' results share: notes, and being saved as a page, a plot and tables."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from teamlens.output.files import write_folder
from teamlens.output.tables import csv_bytes, frame_rows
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
        mark = {SIMULATED: "yes"} if self.simulated else {}
        tables = {
            f"{self.name}-{name}.csv": csv_bytes(frame_rows(getattr(self, name).assign(**mark))) for name in self.saved
        }
        write_folder(Path(folder), render(self) | tables)
        return Path(folder, f"{self.name}.html")
