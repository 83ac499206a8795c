"""The paper's checks of its outcomes: learning curves, and correlations with each other and with final marks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from teamlens.analysis.participation import word_counts
from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.course.records import Estimate
from teamlens.course.text import as_list
from teamlens.output.charts import trend
from teamlens.output.files import write_folder
from teamlens.output.tables import csv_files
from teamlens.quality.data import QualityData
from teamlens.quality.folder import QualitySource
from teamlens.quality.lexical import MEASURES
from teamlens.quality.outcomes import find_outcome
from teamlens.reports.pages import environment
from teamlens.stats import mean_interval

_RUNNING = 3
_FEW = 4
_DRAWN = 30
_TABLES = ("segments", "curves", "slopes", "correlations")
_CORRELATIONS = ["outcome", "with", "over", "n", "r", "low", "high", "p"]


@dataclass(repr=False)
class Description:
    segments: pd.DataFrame
    """Each with its length, its talk and its outcomes. `dropped` marks those past the 90th percentile."""
    curves: pd.DataFrame
    """By outcome and submission: the mean over teams of their running mean of three, with its interval."""
    slopes: pd.DataFrame
    """By outcome: the mean of the teams' own changes for each submission, with its interval."""
    correlations: pd.DataFrame
    notes: list[str]

    def __repr__(self) -> str:
        return "\n\n".join(table.round(3).to_string(index=False) for table in (self.slopes, self.correlations))

    def save(self, folder: Path | str) -> Path:
        """Write the tables and a page with the curves, and return the page's path."""
        outcomes = self.curves.groupby("outcome", sort=False)
        charts = {name: _chart(str(name), rows.head(_DRAWN)) for name, rows in outcomes}
        page = environment("teamlens.quality").get_template("outcomes.html").render(found=self, charts=charts)
        tables = csv_files({name: getattr(self, name) for name in _TABLES}, bom=False)
        write_folder(Path(folder), tables | {"outcomes.html": page.encode()})
        return Path(folder, "outcomes.html")


def describe(
    folder: QualitySource,
    targets: str | Sequence[str] = MEASURES,
    *,
    marks: str | Sequence[str] = (),
    keep_long: bool = False,
    offset: float = 0,
    submit: str = "",
    progress: Progress | None = None,
) -> Description:
    """Compute learning curves, and correlate the outcomes with each other and with final marks.

    Parameters
    ----------
    targets : str or sequence of str
        Outcomes that have a value for each segment.
    marks : str or sequence of str
        Columns of outcomes.csv. The other parameters are those of `train`.

    Examples
    --------
    >>> describe("class", "phrase_count", marks="mark").slopes  # doctest: +SKIP
    """
    material = QualityData(folder, offset, submit, progress or Progress(), keep_long=keep_long)
    outcomes, final = ([find_outcome(material.data, name) for name in as_list(names)] for names in (targets, marks))
    if whole := next((outcome for outcome in outcomes if outcome.per != "segment"), None):
        raise TeamLensError(f"{whole.name} has one value for each {whole.per}, so it has no curve. Give it as --mark.")
    units = material.units("segment")
    table = units.table.drop(columns="text", errors="ignore").assign(dropped=~units.within(material.longest("segment")))
    talk = pd.DataFrame({"lines": 1, "words": word_counts(units.talk)}).groupby(units.talk["unit"].to_numpy()).sum()
    table = table.join(talk.reindex(table.index, fill_value=0)[units.has["dialogue"]])
    table["submission"] = table.groupby("team").cumcount() + 1
    values = pd.DataFrame({outcome.name: material.outcomes(outcome, "segment") for outcome in outcomes})

    pairs = [(a, b, "segments", values[a], values[b]) for a, b in combinations(values, 2)]
    spoken = [name for name in talk if table[name].notna().any()]
    pairs += [(a, f"{b} spoken", "segments", values[a], table[b]) for a in values for b in spoken]
    means = values.groupby(table["team"]).mean()
    for mark in final:
        given = pd.Series(material.outcomes(mark, "team"), material.units("team").table["team"])
        if given.nunique() == 1:
            raise TeamLensError(f"The mark {mark.name} is constant, so nothing correlates with it. Choose another.")
        pairs += [(name, mark.name, "teams", means[name], given) for name in values]
    correlations = pd.DataFrame([(*pair[:3], *_correlation(*pair[2:])) for pair in pairs], columns=_CORRELATIONS)
    curves, slopes = _learning(values, table)
    return Description(pd.concat([table, values], axis="columns"), curves, slopes, correlations, material.notes)


def _learning(values: pd.DataFrame, table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    points, slopes = [], []
    for name in values:
        rows = table[["team", "submission"]].assign(value=values[name]).dropna()
        teams = rows.groupby("team")
        running = teams["value"].rolling(_RUNNING, min_periods=1).mean().droplevel(0)
        by_number = running.groupby(rows["submission"])
        points += [(name, number, len(own), *mean_interval(own)) for number, own in by_number if len(own) >= _FEW]
        own_slopes = [np.polyfit(own["submission"], own["value"], 1)[0] for _, own in teams if len(own) > 1]
        slopes.append((name, len(own_slopes), *mean_interval(own_slopes)))
    return (
        pd.DataFrame(points, columns=["outcome", "submission", "teams", "mean", "low", "high"]),
        pd.DataFrame(slopes, columns=["outcome", "teams", "slope", "low", "high"]),
    )


def _correlation(over: str, first: pd.Series, second: pd.Series) -> tuple[float, ...]:
    """Compute Pearson's correlation.

    A team's segments are not independent, so only a correlation over teams gets an interval and a p.
    """
    both = pd.concat([first, second], axis="columns").dropna().to_numpy(float)
    if len(both) < _FEW or not np.ptp(both, axis=0).all():
        return len(both), *[np.nan] * 4
    found = stats.pearsonr(*both.T)
    inference = (*found.confidence_interval(), found.pvalue) if over == "teams" else (np.nan,) * 3
    return len(both), found.statistic, *inference


def _chart(name: str, rows: pd.DataFrame) -> str:
    points = [Estimate(value=row["mean"], low=row["low"], high=row["high"], lines=0) for _, row in rows.iterrows()]
    return trend(name, rows["submission"].astype(str).tolist(), points, (rows["low"].min(), rows["high"].max()))
