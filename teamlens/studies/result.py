"""What the studies' results share: notes, and being saved as a page, a plot and tables."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from markupsafe import Markup

from teamlens.output.files import write_folder
from teamlens.output.tables import csv_bytes, frame_rows
from teamlens.studies.outcomes import SIMULATED, SIMULATED_NOTE
from teamlens.studies.page import readable, render


@dataclass(repr=False)
class Result:
    name: ClassVar[str]
    saved: ClassVar[tuple[str, ...]]
    """The tables that are written."""

    notes: list[str]

    @property
    def simulated(self) -> bool:
        return SIMULATED_NOTE in self.notes

    def plot(self) -> Markup:
        """Return its picture as SVG; empty if it has none."""
        return Markup()

    def caption(self, text: str) -> str:
        return f"SIMULATED DATA. {text}" if self.simulated else text

    def __repr__(self) -> str:
        return "\n".join([readable(getattr(self, self.saved[0])).to_string(index=False, max_rows=60), *self.notes])

    def save(self, folder: str | Path) -> Path:
        """Write the page, with its plot and tables beside it, and return the page's path."""
        # R takes a byte order mark for part of the first column's name.
        mark = {SIMULATED: "yes"} if self.simulated else {}
        tables = {
            f"{self.name}-{name}.csv": csv_bytes(frame_rows(getattr(self, name).assign(**mark)), bom=name != "codes")
            for name in self.saved
        }
        write_folder(Path(folder), render(self) | tables)
        return Path(folder, f"{self.name}.html")
