"""The comparison as one self-contained HTML page, which opens with its conclusions."""

from collections.abc import Sequence

import pandas as pd
from markupsafe import Markup

from teamlens.course.utterances import SENTIMENTS, clock
from teamlens.eval.compare.comparison import RaterComparison
from teamlens.eval.compare.ratings import HUMAN, LINE, TRAINED, WINDOW
from teamlens.output import plots
from teamlens.reports.pages import environment
from teamlens.stats import Interval, with_intervals

_LINES_SHOWN, _WINDOWS_SHOWN, _WINDOWS_PLOTTED = 8, 120, 2000
_PAIR = ["measure", "rater_a", "rater_b"]


def render(comparison: RaterComparison, tables: Sequence[str]) -> bytes:
    """Return the page. `tables` are the names of the CSV files beside it."""
    agreement, table1 = comparison.agreement, comparison.table1
    itself = agreement["rater_a"] == agreement["rater_b"]
    differing = (
        comparison.disagreements.groupby("measure", sort=False).head(_LINES_SHOWN).drop(columns=["distance", "start"])
    )
    read = table1[table1["sentiment"] != ""].dropna(subset="sentiwordnet").head(_WINDOWS_PLOTTED)
    values = {
        "plot": _plot(comparison),
        "summary": with_intervals(comparison.summary),
        "differences": _across(comparison.differences.rename(columns={"difference": "value"})),
        "classes": with_intervals(comparison.classes),
        "confusions": _confusions(comparison.confusion),
        "lines": _across(agreement[~itself & (agreement["level"] == LINE)]),
        "windows": _across(agreement[~itself & (agreement["level"] == WINDOW)]),
        "repeats": _across(
            agreement.assign(measure=agreement["measure"] + ", by " + agreement["level"], rater_b="")[itself]
        ),
        "differing": differing.assign(text=differing["text"].map(lambda text: text[:300])),
        "table1": table1.assign(**{end: table1[end].map(clock) for end in ("start", "end")})
        .round(2)
        .head(_WINDOWS_SHOWN),
        "strips": [
            plots.strip(
                {label: rows.loc[rows["sentiment"] == label, "sentiwordnet"] for label in SENTIMENTS},
                f"Each window's SentiWordNet polarity, by its sentiment for {llm}",
            )
            for llm, rows in read.groupby("llm")
        ],
    }
    jinja = environment("teamlens.eval.compare")
    jinja.filters["filled"] = _filled
    return (
        jinja.get_template("compare.html").render(values, comparison=comparison, tables=tables).encode(errors="replace")
    )


def _filled(table: pd.DataFrame) -> pd.DataFrame:
    """Leave out the columns that hold nothing."""
    table = table.astype(object).where(table.notna(), "")
    return table.loc[:, (table != "").any()]


def _across(figures: pd.DataFrame) -> pd.DataFrame:
    """Turn a row for each statistic into a row for each pair of raters."""
    rows: dict[tuple[str, ...], dict] = {}
    for row in figures.to_dict("records"):
        pair = rows.setdefault(tuple(row[name] for name in _PAIR), {name: row[name] for name in (*_PAIR, "n")})
        pair[row["statistic"]] = str(Interval(row["value"], row["low"], row["high"]))
    return pd.DataFrame(list(rows.values()))


def _plot(comparison: RaterComparison) -> Markup:
    panels: dict[str, list[plots.Mark]] = {}
    for row in comparison.summary.to_dict("records"):
        name = comparison.scales[LINE][row["measure"]].headline
        value, low, high = (row.get(name + end, float("nan")) for end in ("", "_low", "_high"))
        panels.setdefault(f"{row['measure']}: {name.replace('_', ' ')}", []).append(
            plots.Mark(row["rater"], value, low, high, note="undefined")
        )
    return (
        plots.forest(panels, "Agreement with people, with its 95% interval. 0 is chance, and 1 is perfect.")
        if panels
        else Markup()
    )


def _confusions(confusion: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """Return the counts of each rater against people or, for a measure that they did not label, against the model."""
    found = []
    for measure, cells in confusion[confusion["level"] == LINE].groupby("measure", sort=False):
        first = HUMAN if (cells["rater_a"] == HUMAN).any() else TRAINED
        for rater, own in cells[cells["rater_a"] == first].groupby("rater_b", sort=False):
            table = own.pivot_table("count", "label_a", "label_b", "sum", sort=False)
            used = table.index[table.any(axis=1) | table.any(axis=0)]
            found.append((f"{measure}: {first} (rows) and {rater}", table.loc[used, used].reset_index(names=" ")))
    return found
