"""The checks of section 2.3 of D'Mello et al. (2019): are the facets distinct, and do the indicators form them?"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import pandas as pd

from teamlens.classifiers.models import FORESTS
from teamlens.course.cps import FACET_KEYS
from teamlens.course.progress import Progress
from teamlens.studies import factors
from teamlens.studies.mixed import correlate
from teamlens.studies.outcomes import Table
from teamlens.studies.result import Result
from teamlens.studies.sources import CODES, score_sources
from teamlens.studies.talk import read_talk

_OWN_FACTOR = 0.9


@dataclass
class FacetStructure(Result):
    name = "facet-structure"
    saved = ("correlations", "agreement", "loadings", "fit")

    correlations: pd.DataFrame
    """Between two facets of one source, over students."""
    agreement: pd.DataFrame
    """Between two sources of one facet, over students."""
    loadings: pd.DataFrame
    fit: pd.DataFrame
    """A row for each source that has indicators."""


def facet_structure(
    source: Table, *, classifiers: Sequence[str] = (), refit: bool = False, progress: Progress | None = None
) -> FacetStructure:
    """`source` is a course or a table of lines. It needs no outcomes."""
    progress = progress or Progress()
    talk = read_talk(source, progress)
    sources = score_sources(talk, classifiers, refit, progress)
    means, teams, notes = sources.means(talk), talk.students()["team"], talk.notes + sources.notes
    correlations = [
        {"source": name, "facet": a, "other": b} | correlate(means[name][a], means[name][b], teams)
        for name, (a, b) in product(means, combinations(FACET_KEYS, 2))
    ]
    agreement = [
        {"facet": facet, "source": a, "other": b} | correlate(means[a][facet], means[b][facet], teams)
        for facet, (a, b) in product(FACET_KEYS, combinations(means, 2))
    ]
    loadings: list[dict[Any, Any]] = []
    fits = []
    # The forests give only facets, so their indicators would be the default model's again.
    for name, lines in ((name, lines) for name, lines in sources.lines.items() if name not in FORESTS):
        rates = factors.stretches(_usable(name, lines, notes), talk.lines["student"])
        rows, columns = rates.shape
        if columns < factors.FEWEST_INDICATORS or rows < factors.ROWS_PER_INDICATOR * columns:
            notes.append(
                f"No factor analysis of {name}: it has {columns} usable indicators and {rows} stretches of "
                f"{factors.STRETCH} lines, and needs {factors.FEWEST_INDICATORS} indicators with "
                f"{factors.ROWS_PER_INDICATOR} stretches for each."
            )
            continue
        table, fit = factors.factor_analysis(rates, [factors.facet_of(code, lines) for code in rates.columns])
        loadings += [{"source": name} | row for row in table.to_dict("records")]
        fits.append({"source": name} | fit)
        notes += [f"The factor analysis of {name} did not converge."] * (not fit["converged"])
        if alone := ", ".join(table.loc[table["communality"] > _OWN_FACTOR, "indicator"]):
            notes.append(f"In {name}, each of these is almost a factor by itself, so the solution is weak: {alone}.")
    return FacetStructure(notes, *(pd.DataFrame(list(rows)) for rows in (correlations, agreement, loadings, fits)))


def _usable(name: str, lines: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    indicators = lines.drop(columns=list(FACET_KEYS), errors="ignore").dropna(how="all")
    usable = (indicators.sum() >= factors.FEWEST_LINES) & (indicators.notna().mean() >= 0.9)
    if not usable.all():
        verb = "coded on" if name == CODES else "expected in"
        notes.append(
            f"Left out of the factors of {name}, as not measured throughout or {verb} fewer than "
            f"{factors.FEWEST_LINES} lines: {', '.join(usable.index[~usable])}."
        )
    return indicators.loc[:, usable]
