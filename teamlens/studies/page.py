"""A study as a self-contained HTML page, and its coefficient plot as SVG."""

import math
from typing import TYPE_CHECKING, Any

import pandas as pd
from markupsafe import Markup

from teamlens.course.cps import FACETS
from teamlens.output.plots import Mark, forest
from teamlens.reports.pages import environment

if TYPE_CHECKING:
    from teamlens.studies.result import Result

_TITLES = {facet.key: facet.title for facet in FACETS}


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """The cells as text, for the page and for the terminal. An outcome in small units gets more decimals."""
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


def render(result: "Result") -> dict[str, bytes]:
    jinja = environment("teamlens.studies")
    jinja.filters.update(readable=readable, named=lambda name: _TITLES.get(name, name))
    plot = _plot(result)
    page = jinja.get_template(f"{result.name}.html").render(result=result, plot=plot)
    files = {f"{result.name}.svg": plot} if plot else {}
    return {name: text.encode(errors="replace") for name, text in {**files, f"{result.name}.html": page}.items()}


def _plot(result: Any) -> Markup:
    panels: dict[str, list[Mark]] = {}
    if hasattr(result, "models"):
        caption = "Standardised slope, with its 95% interval. A hollow dot is a singular fit."
        for row in result.models.itertuples():
            mark = Mark(
                f"{_TITLES[row.facet]}: {row.source}",
                row.estimate,
                row.low,
                row.high,
                row.status == "singular",
                row.status,
            )
            panels.setdefault(row.outcome, []).append(mark)
    elif hasattr(result, "effects"):
        caption = "Difference in the outcome's own units, with its 95% interval."
        for row in result.effects.itertuples():
            panels.setdefault(row.outcome, []).append(Mark(row.comparison, row.estimate, row.low, row.high))
    if not panels:
        return Markup()
    return forest(
        panels, f"SIMULATED DATA. {caption}" if result.simulated else caption, shared=hasattr(result, "models")
    )
