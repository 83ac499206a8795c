"""A study as a self-contained HTML page, and its coefficient plot as SVG."""

import math
from typing import Any

import pandas as pd

from teamlens.course.cps import FACETS
from teamlens.output.plots import standalone
from teamlens.reports.pages import environment

_TITLES = {facet.key: facet.title for facet in FACETS}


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


def render(result: Any) -> dict[str, bytes]:
    jinja = environment("teamlens.studies")
    jinja.filters.update(readable=readable, named=lambda name: _TITLES.get(name, name))
    plot = result.plot()
    page = jinja.get_template(f"{result.name}.html").render(result=result, plot=plot)
    files = {f"{result.name}.svg": standalone(plot)} if plot else {}
    return {name: text.encode(errors="replace") for name, text in {**files, f"{result.name}.html": page}.items()}
