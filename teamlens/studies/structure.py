"""The checks of section 2.3 of D'Mello et al. (2019): are the facets distinct, and do the indicators form them?"""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import combinations, product
from typing import Any

import pandas as pd

from teamlens.classifiers.models import FORESTS
from teamlens.coding.codebook import SHIPPED_CODES, CodebookSource
from teamlens.coding.sources import Table
from teamlens.course.cps import FACET_KEYS
from teamlens.course.progress import Progress
from teamlens.studies import factors
from teamlens.studies.mixed import correlate
from teamlens.studies.result import StudyResult
from teamlens.studies.sources import CODES, score_sources
from teamlens.studies.subfacets import confirm
from teamlens.studies.talk import read_talk

_OWN_FACTOR = 0.9


@dataclass(repr=False)
class FacetStructure(StudyResult):
    name = "facet-structure"
    saved = ("correlations", "agreement", "loadings", "fit", "subfacet_fit", "subfacet_loadings")

    correlations: pd.DataFrame
    """Between two facets of one source, over students."""
    agreement: pd.DataFrame
    """Between two sources of one facet, over students."""
    loadings: pd.DataFrame
    fit: pd.DataFrame
    """A row for each source that has indicators."""
    subfacet_fit: pd.DataFrame
    """For each source, the fit of the six sub-facets and of two simpler models."""
    subfacet_loadings: pd.DataFrame


def facet_structure(
    source: Table,
    *,
    classifiers: Sequence[str] = (),
    codebook: CodebookSource | None = None,
    refit: bool = False,
    progress: Progress | None = None,
) -> FacetStructure:
    """Correlate the facets, explore their factors, and test the sub-facets. For the parameters, see `facet_models`.

    Examples
    --------
    >>> facet_structure("course", classifiers=["default"]).subfacet_fit  # doctest: +SKIP
    """
    progress = progress or Progress()
    talk = read_talk(source, progress, codebook)
    sources = score_sources(talk, classifiers, refit, progress)
    (students, student_of), notes = talk.units(), talk.notes + sources.notes
    by_student, teams = sources.means(FACET_KEYS, student_of), students["team"]
    means = {name: table.reindex(students.index, columns=FACET_KEYS) for name, table in by_student.items()}
    subfacets = {name: code.subfacet for name, code in (talk.codebook.codes | SHIPPED_CODES).items()}
    correlations = [
        {"source": name, "facet": a, "other": b} | correlate(means[name][a], means[name][b], teams)
        for name, (a, b) in product(means, combinations(FACET_KEYS, 2))
    ]
    agreement = [
        {"facet": facet, "source": a, "other": b} | correlate(means[a][facet], means[b][facet], teams)
        for facet, (a, b) in product(FACET_KEYS, combinations(means, 2))
    ]
    loadings: list[dict[Any, Any]] = []
    fits, tests, confirmed = [], [], []
    # semopy would add 90 MB to every instructor's install.
    if not (can_test := find_spec("semopy") is not None):
        notes.append(
            'No test of fit: it needs the studies extra. In the TeamLens folder, run: pip install ".[studies]"'
        )
    # Of a code with classes, one class excludes the others, so they are no indicators.
    others = [f"{name}_{label}" for name, code in talk.codebook.codes.items() for label in code.values]
    # The forests give only facets, so their indicators would be the default model's again.
    for name, lines in ((name, lines) for name, lines in sources.lines.items() if name not in FORESTS):
        indicators = _usable(name, lines.drop(columns=others, errors="ignore"), notes)
        rates = factors.stretches(indicators, talk.lines["student"])
        rows, columns = rates.shape
        if columns < factors.FEWEST_INDICATORS or rows < factors.ROWS_PER_INDICATOR * columns:
            notes.append(
                f"No factor analysis of {name}: it has {columns} usable indicators and {rows} stretches of "
                f"{factors.STRETCH} lines, and needs {factors.FEWEST_INDICATORS} indicators with "
                f"{factors.ROWS_PER_INDICATOR} stretches for each."
            )
            continue
        theory = [factors.facet_of(code, subfacets.get(code, ""), lines) for code in rates.columns]
        table, fit = factors.factor_analysis(rates, theory)
        loadings += [{"source": name} | row for row in table.to_dict("records")]
        fits.append({"source": name} | fit)
        if not fit["converged"]:
            notes.append(f"The factor analysis of {name} did not converge.")
        tested, weights = confirm(rates, subfacets) if can_test else ([], [])
        tests += [{"source": name} | row for row in tested]
        confirmed += [{"source": name} | row for row in weights]
        if can_test and not tested:
            notes.append(
                f"No test of fit for {name}: it needs two sub-facets with two indicators each. "
                "A codebook can give each code its `subfacet`."
            )
        if alone := ", ".join(table.loc[table["communality"] > _OWN_FACTOR, "indicator"]):
            notes.append(f"In {name}, each of these is almost a factor by itself, so the solution is weak: {alone}.")
    tables = (correlations, agreement, loadings, fits, tests, confirmed)
    return FacetStructure(notes, *(pd.DataFrame(list(rows)) for rows in tables))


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
