"""The comparison as one self-contained HTML page."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from teamlens.course.records import DIMENSIONS
from teamlens.eval.compare.comparison import Comparison
from teamlens.eval.compare.ratings import HUMAN, LINE, OWN_RATERS, SCALES, TRAINED
from teamlens.reports.pages import environment
from teamlens.stats import Interval

Row = dict[Hashable, Any]

_TITLES = {"human": "Human", "trained": "Trained model", "sentiwordnet": "SentiWordNet", "vader": "VADER", **DIMENSIONS}
_LINES_SHOWN, _WINDOWS_SHOWN, _WINDOWS_PLOTTED = 8, 120, 2000


def render(comparison: Comparison) -> bytes:
    jinja = environment("teamlens.eval.compare")
    jinja.filters.update(
        named=lambda name: _TITLES.get(name, name if ":" in name else name.capitalize()),
        written=lambda row: str(Interval(row["value"], row["low"], row["high"])),
        known=pd.notna,
    )
    agreement, table1 = comparison.agreement, comparison.table1
    itself = agreement["rater_a"] == agreement["rater_b"]
    page = jinja.get_template("compare.html").render(
        comparison=comparison,
        manifest=comparison.manifest,
        scales=SCALES,
        pairs=_by_measure(_pairs(agreement[~itself])),
        repeats=_pairs(agreement[itself]),
        confusions=_by_measure(_confusions(comparison.confusion)),
        differences=_differences(comparison),
        table1=table1.head(_WINDOWS_SHOWN).to_dict("records"),
        plotted={
            llm: rows.head(_WINDOWS_PLOTTED).to_dict("records")
            for llm, rows in table1.dropna(subset="sentiwordnet").groupby("llm")
            if (rows["sentiment"] != "").any()
        },
    )
    return page.encode(errors="replace")


def _grouped(table: pd.DataFrame) -> list[list[Row]]:
    return [
        rows.to_dict("records") for _, rows in table.groupby(["level", "measure", "rater_a", "rater_b"], sort=False)
    ]


def _pairs(agreement: pd.DataFrame) -> list[Row]:
    """One row for each pair of raters, with all of its statistics."""
    return [rows[0] | {"figures": {row["statistic"]: row for row in rows}} for rows in _grouped(agreement)]


def _confusions(confusion: pd.DataFrame) -> list[Row]:
    """Each rater against people, and each LLM against the trained model. The CSV file has the other pairs."""
    llm = (confusion["rater_a"] == TRAINED) & ~confusion["rater_b"].isin(OWN_RATERS)
    return [
        cells[0] | {"cells": {(cell["label_a"], cell["label_b"]): cell for cell in cells}}
        for cells in _grouped(confusion[(confusion["rater_a"] == HUMAN) | llm])
    ]


def _by_measure(rows: list[Row]) -> dict[str, dict[str, list[Row]]]:
    levels: dict[str, dict[str, list[Row]]] = {level: {} for level in SCALES}
    for row in rows:
        levels[row["level"]].setdefault(row["measure"], []).append(row)
    return levels


def _differences(comparison: Comparison) -> dict[str, tuple[list[str], list[Row]]]:
    """For each measure, its raters and the lines on which they differ most."""
    table, shown = comparison.disagreements, {}
    raters = [name for name in table.columns if name not in ("measure", "distance", *comparison.lines.columns)]
    for measure in SCALES[LINE]:
        if len(rows := table[table["measure"] == measure].head(_LINES_SHOWN)):
            shown[measure] = [rater for rater in raters if rows[rater].notna().any()], rows.to_dict("records")
    return shown
