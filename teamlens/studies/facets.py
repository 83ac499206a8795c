"""Section 3.2 of D'Mello et al. (2019): a mixed model of each outcome on each facet, for each source of the facets."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import pandas as pd
from statsmodels.stats.multitest import multipletests

from teamlens.course.cps import FACET_KEYS
from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.course.text import count
from teamlens.studies.mixed import FEWEST_TEAMS, NOT_CONVERGED, NOT_FITTED, OK, SINGULAR, correlate, fit_mixed
from teamlens.studies.outcomes import Table, read_outcomes
from teamlens.studies.result import Result
from teamlens.studies.sources import score_sources
from teamlens.studies.talk import read_talk

WORDS = "words spoken"


@dataclass
class FacetModels(Result):
    name = "facet-models"
    saved = ("models", "correlations")

    models: pd.DataFrame
    """A row for each outcome, facet and source. `estimate` is in standard deviations of both."""
    correlations: pd.DataFrame
    """Of each facet with each covariate."""
    students: pd.DataFrame
    """What the models were fitted to. It names students, so it is not saved."""
    covariates: list[str]

    @property
    def failed(self) -> pd.DataFrame:
        return self.models[self.models["status"].isin((NOT_CONVERGED, NOT_FITTED))]


def facet_models(
    source: Table,
    table: Table,
    *,
    outcomes: Sequence[str] = (),
    covariates: Sequence[str] = (),
    classifiers: Sequence[str] = (),
    refit: bool = False,
    progress: Progress | None = None,
) -> FacetModels:
    """`source` is a course or a table of lines, and `table` holds the outcomes. Words spoken is always a covariate."""
    progress = progress or Progress()
    talk = read_talk(source, progress)
    given = read_outcomes(table, talk.cohort, outcomes, covariates)
    talk = talk.without(given.declined)
    students = talk.students()
    keys = students["team"] if given.per_team else students.index
    values, controls = (part.reindex(keys).set_axis(students.index) for part in (given.values, given.covariates))
    controls = controls.assign(**{WORDS: students["words"]})
    measured = values.notna().any(axis=1)
    if (teams := students.loc[measured, "team"].nunique()) < FEWEST_TEAMS:
        raise TeamLensError(
            f"Only {count(teams, 'team')} can be studied, and the models need {FEWEST_TEAMS}. "
            "A team counts if it has both lines of talk and outcomes."
        )
    notes = [*given.notes, *talk.notes]
    for number, why in (
        (int((~measured).sum()), "with lines but no outcome"),
        (0 if given.per_team else len(given.values.index.difference(students.index)), "with outcomes but no line"),
        (int((measured & controls.isna().any(axis=1)).sum()), "with no value for a covariate"),
    ):
        notes += [f"Left out: {count(number, 'student')} {why}."] * bool(number)
    sources = score_sources(talk, classifiers, refit, progress)
    facets = {name: means.reindex(students.index) for name, means in sources.means(talk).items()}
    models = fit_all(values, facets, controls, students["team"], progress)
    pairs = [
        {"source": name, "facet": facet, "covariate": covariate}
        | correlate(facets[name][facet], controls[covariate], students["team"])
        for name, facet, covariate in product(facets, FACET_KEYS, controls.columns)
    ]
    scores = [means.add_prefix(f"{name}: ") for name, means in facets.items()]
    everything = pd.concat([students[["team", "name"]], values, controls, *scores], axis=1).reset_index(drop=True)
    notes += sources.notes + _faults(models)
    return FacetModels(notes, models, pd.DataFrame(pairs), everything, list(controls.columns))


def fit_all(
    values: pd.DataFrame, facets: dict[str, pd.DataFrame], controls: pd.DataFrame, teams: pd.Series, progress: Progress
) -> pd.DataFrame:
    """Every table has a row for each student. `p_holm` allows for all the models of one source."""
    rows = []
    progress.stage("Fitting models", len(values.columns) * len(FACET_KEYS) * len(facets))
    for outcome, facet, name in product(values.columns, FACET_KEYS, facets):
        data = pd.concat([values[[outcome]], facets[name][[facet]], controls], axis=1, ignore_index=True).dropna()
        # Rounding error must not pass for spread, and a covariate that is constant here controls for nothing.
        varies = data.max() - data.min() > 1e-12 * data.abs().max()
        scaled = ((data - data.mean()) / data.std().where(varies)).fillna(0).to_numpy()
        own, used = teams[data.index], [1, *(n for n in range(2, len(varies)) if varies[n])]
        fit = fit_mixed(scaled[:, 0], scaled[:, used], own.to_numpy(str))
        sizes = {"students": len(data), "teams": own.nunique()}
        rows.append({"outcome": outcome, "facet": facet, "source": name, **fit._asdict(), **sizes})
        progress.advance()
    table = pd.DataFrame(rows)
    table["p_holm"] = table.groupby("source")["p"].transform(holm)
    figures = ["estimate", "low", "high", "se", "df", "p", "p_holm", "icc"]
    return table[["outcome", "facet", "source", *figures, "students", "teams", "status", "why"]]


def holm(p: pd.Series) -> pd.Series:
    known = p.dropna()
    return pd.Series(multipletests(known, method="holm")[1] if len(known) else [], known.index, float).reindex(p.index)


def _faults(models: pd.DataFrame) -> list[str]:
    notes = []
    for (status, why), rows in models[models["status"] != OK].groupby(["status", "why"], sort=False):
        stands = " The slope and its interval still hold." if status == SINGULAR else ""
        outcomes = ", ".join(rows["outcome"].unique())
        notes.append(f"{str(status).capitalize()}: {count(len(rows), 'model')} of {outcomes}, as {why}.{stands}")
    return notes
