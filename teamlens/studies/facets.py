"""Section 3.2 of D'Mello et al. (2019): a mixed model of each outcome on each facet, for each source of the facets."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import pandas as pd
from markupsafe import Markup

from teamlens.coding.codebook import CodebookSource
from teamlens.coding.coded import as_numbers
from teamlens.coding.sources import Table
from teamlens.course.cps import FACET_KEYS
from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.course.text import count
from teamlens.output.plots import Mark, forest
from teamlens.studies import mixed
from teamlens.studies.mixed import FEWEST_TEAMS, NOT_CONVERGED, NOT_FITTED, SINGULAR, Fit
from teamlens.studies.outcomes import Outcomes, read_outcomes
from teamlens.studies.result import StudyResult
from teamlens.studies.sources import score_sources
from teamlens.studies.talk import read_talk

WORDS = "words spoken"


@dataclass(repr=False)
class FacetModels(StudyResult):
    name = "facet-models"
    saved = ("models", "correlations")

    models: pd.DataFrame
    """A row for each outcome, facet and source. `estimate` is in standard deviations, or log-odds if logistic."""
    correlations: pd.DataFrame
    """Of each facet with each covariate."""
    students: pd.DataFrame
    """What the models were fitted to. It names students, so it is not saved."""
    covariates: list[str]

    def plot(self) -> Markup:
        panels: dict[str, list[Mark]] = {}
        for row in self.models.to_dict("records"):
            figures, status = (row["estimate"], row["low"], row["high"]), row["status"]
            mark = Mark(f"{row['facet']}: {row['source']}", *figures, status == SINGULAR, status)
            panels.setdefault(row["outcome"], []).append(mark)
        caption = "Standardised slope, with its 95% interval. A hollow dot is a singular fit."
        return forest(panels, self.caption(caption))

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
    codebook: CodebookSource | None = None,
    codes: Sequence[str] = (),
    refit: bool = False,
    progress: Progress | None = None,
) -> FacetModels:
    """Model each outcome on each facet, or on each of a researcher's own codes, for people's codes and each model.

    Parameters
    ----------
    source : path or DataFrame
        A course, or a table of lines.
    table : path or DataFrame
        The outcomes: a row for each student or team, or for each of them in each `meeting`.
    outcomes, covariates : sequence of str
        Columns of `table`. Words spoken is always a covariate.
    codebook, codes : optional
        The predictors. By default they are the three facets, and any codes of the classifiers' own.
    refit : bool
        Fit each classifier again for each team, to the other teams' codes.

    Examples
    --------
    >>> facet_models("course", "marks.csv", outcomes=["posttest"], classifiers=["my-model"]).models  # doctest: +SKIP
    """
    progress = progress or Progress()
    talk = read_talk(source, progress, codebook, codes)
    given = read_outcomes(table, talk.cohort, outcomes, covariates)
    talk, notes = talk.without(given.declined), [*given.notes, *talk.notes]
    units, unit_of = talk.units(given.by_meeting)
    values, controls = _of_units(given, units, notes)
    sources = score_sources(talk, classifiers, refit, progress)
    names = list(as_numbers(talk.labels, talk.codebook).columns) if talk.chosen else [*FACET_KEYS, *sources.own]
    facets = {name: means.reindex(units.index) for name, means in sources.means(names, unit_of).items()}
    if lacking := [name for name in names if not any(name in means for means in facets.values())]:
        if not facets:
            raise TeamLensError(f"Neither people's codes nor a model has {', '.join(lacking)}. Give --classifier.")
        notes.append(f"Left out, as neither people's codes nor a model has them: {', '.join(lacking)}.")
    models = fit_all(values, facets, controls, units, progress)
    pairs = [
        {"source": name, "facet": facet, "covariate": covariate}
        | mixed.correlate(means[facet], controls[covariate], units["team"])
        for name, means in facets.items()
        for facet, covariate in product(means.columns, controls.columns)
    ]
    scores = [means.add_prefix(f"{name}: ") for name, means in facets.items()]
    who = units[["team", "name", "meeting"] if given.by_meeting else ["team", "name"]]
    everything = pd.concat([who, values, controls, *scores], axis=1).reset_index(drop=True)
    notes += sources.notes + _faults(models)
    return FacetModels(notes, models, pd.DataFrame(pairs), everything, list(controls.columns))


def _of_units(given: Outcomes, units: pd.DataFrame, notes: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the outcomes and covariates of each unit, and note who is left out."""
    keys = pd.MultiIndex.from_frame(units[["team" if given.per_team else "student", "meeting"]])
    if given.by_meeting and (unknown := sorted(set(given.values.index.get_level_values(1)) - set(units["meeting"]))):
        known = ", ".join(units["meeting"].unique()[:8])
        raise TeamLensError(f'The outcomes name an unknown meeting, "{unknown[0][:60]}". The talk has {known}.')
    values, controls = (part.reindex(keys).set_axis(units.index) for part in (given.values, given.covariates))
    controls = controls.assign(**{WORDS: units["words"]})
    measured = values.notna().any(axis=1)
    if (teams := units.loc[measured, "team"].nunique()) < FEWEST_TEAMS:
        raise TeamLensError(
            f"Only {count(teams, 'team')} can be studied, and the models need {FEWEST_TEAMS}. "
            "A team counts if it has both lines of talk and outcomes."
        )
    noun = "student's meeting" if given.by_meeting else "student"
    left_out = {
        "with lines but no outcome": int((~measured).sum()),
        "with outcomes but no line": 0 if given.per_team else int((~given.values.index.isin(keys)).sum()),
        "with no value for a covariate": int((measured & controls.isna().any(axis=1)).sum()),
    }
    notes += [f"Left out: {count(number, noun)} {why}." for why, number in left_out.items() if number]
    return values, controls


def fit_all(
    values: pd.DataFrame,
    facets: dict[str, pd.DataFrame],
    controls: pd.DataFrame,
    units: pd.DataFrame,
    progress: Progress,
) -> pd.DataFrame:
    """Fit every model. Each table has a row for each unit. `p_holm` allows for all the models of one source."""
    names, rows = dict.fromkeys(name for means in facets.values() for name in means.columns), []
    wanted = [(outcome, key, name) for outcome, key, name in product(values, names, facets) if key in facets[name]]
    progress.stage("Fitting models", len(wanted))
    for outcome, facet, name in wanted:
        data = pd.concat([values[[outcome]], facets[name][[facet]], controls], axis=1, ignore_index=True).dropna()
        own = units.loc[data.index]
        sizes = {"students": own["student"].nunique(), "teams": own["team"].nunique()}
        rows.append({"outcome": outcome, "facet": facet, "source": name, **_fit(data, own)._asdict(), **sizes})
        progress.advance()
    table = pd.DataFrame(rows)
    table["p_holm"] = table.groupby("source")["p"].transform(mixed.holm)
    figures = ["estimate", "low", "high", "se", "df", "p", "p_holm", "icc"]
    return table[["outcome", "facet", "source", *figures, "students", "teams", "status", "why"]]


def _fit(data: pd.DataFrame, units: pd.DataFrame) -> Fit:
    """Choose the model by the outcome, which is column 0. All is standardised over the rows that it is fitted to."""
    teams, repeated = units["team"].to_numpy(str), units["student"].nunique() < len(units)
    groups = data.groupby([units["team"], units["meeting"]])
    if len(data) and (groups[0].nunique() == 1).all():
        data, repeated = groups.mean(), False
        teams = data.index.get_level_values("team").to_numpy(str)
    # Rounding error must not pass for spread, and a covariate that is constant here controls for nothing.
    varies = data.max() - data.min() > 1e-12 * data.abs().max()
    scaled = ((data - data.mean()) / data.std().where(varies)).fillna(0).to_numpy()
    predictors = scaled[:, [1, *(n for n in range(2, len(varies)) if varies[n])]]
    if set(data[0]) == {0, 1}:
        return mixed.fit_clustered(data[0].to_numpy(), predictors, teams, logistic=True)
    if repeated:
        return mixed.fit_clustered(scaled[:, 0], predictors, teams, logistic=False)
    return mixed.fit_mixed(scaled[:, 0], predictors, teams)


def _faults(models: pd.DataFrame) -> list[str]:
    notes = []
    for (status, why), rows in models[models["why"] != ""].groupby(["status", "why"], sort=False):
        stands = " The slope and its interval still hold." if status == SINGULAR else ""
        outcomes = ", ".join(rows["outcome"].unique())
        notes.append(f"{str(status).capitalize()}: {count(len(rows), 'model')} of {outcomes}, as {why}.{stands}")
    return notes
