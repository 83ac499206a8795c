"""What the studies' results share: notes, and being saved as a page, a plot and tables."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import pandas as pd
from markupsafe import Markup

from teamlens.course.cps import FACETS
from teamlens.output.files import write_folder
from teamlens.output.plots import standalone
from teamlens.output.tables import csv_bytes, frame_rows
from teamlens.reports.pages import environment
from teamlens.studies.outcomes import SIMULATED, SIMULATED_NOTE

_TITLES = {facet.key: facet.title for facet in FACETS}


@dataclass(repr=False)
class StudyResult:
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
        jinja, plot = environment("teamlens.studies"), self.plot()
        jinja.filters.update(readable=readable, named=lambda name: _TITLES.get(name, name))
        texts = {f"{self.name}.svg": standalone(plot)} if plot else {}
        texts[f"{self.name}.html"] = jinja.get_template(f"{self.name}.html").render(result=self, plot=plot)
        write_folder(Path(folder), {name: text.encode(errors="replace") for name, text in texts.items()} | tables)
        return Path(folder, f"{self.name}.html")


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """Write the cells as text, for the page and for the terminal. An outcome in small units gets more decimals."""
    rows = []
    for row in table.to_dict("records"):
        spread = row.get("se", row.get("sd", 1))
        decimals = max(2, -math.floor(math.log10(spread))) if spread > 1e-9 else 2
        rows.append([_written(value, str(column), decimals) for column, value in row.items()])
    return pd.DataFrame(rows, columns=table.columns)


def _written(value: object, column: str, decimals: int) -> str:
    if not isinstance(value, float):
        return str(value)
    if math.isnan(value):
        return "-"
    if column.partition("_")[0] == "p":
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    return f"{value:z.{1 if column == 'df' else decimals}f}"
