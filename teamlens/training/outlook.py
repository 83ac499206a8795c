"""Fits the general outlook to the three public corpora that have a team outcome."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

from teamlens.analysis.outlook import INPUTS, WEIGHTS, GeneralOutlook, inputs
from teamlens.classifiers.scoring import score_passages
from teamlens.course.utterances import COLUMNS
from teamlens.quality.measures import above_median
from teamlens.readers import read_cells
from teamlens.readers.activity import read_activity
from teamlens.training import corpora

_DRAWS = 400
_PENALTY = 400
_PRIOR = 0.04
"""The weight that each input has before any data. The CPS model holds all of them to be good for a team."""
_SLOPE = 4
"""Log-odds for a unit of probability, near a half."""


def justhink_events(data: Path) -> pd.DataFrame:
    """Load the children's actions and submissions. A submission's cost moves to a column of its own."""
    logs = [read_activity(path).events for path in sorted((data / "justhink" / "logs").glob("*.csv"))]
    events = pd.concat(logs, ignore_index=True).query("actor != 'R'")
    cost = events["object"].where(events["event"] == "submits").str.extract(r"^cost=(\d+)")[0].astype(float)
    return events[["team", "time", "actor", "event"]].assign(cost=cost)


def meetings(data: Path, model: str | None = None) -> pd.DataFrame:
    """List each meeting's corpus, team and `INPUTS`, and whether it did `better` than its corpus's median."""
    outcomes = {
        "delidata": read_cells(data / "delidata" / "outcomes.csv").set_index("team")["improved"],
        "multicat": read_cells(data / "multicat" / "utterances.csv").groupby("meeting")["score"].first(),
        "justhink": -justhink_events(data).groupby("team")["cost"].min(),
    }
    tables = []
    for corpus, outcome in outcomes.items():
        scored = score_passages(corpora.CORPORA[corpus](data)[list(COLUMNS)], model=model).table
        groups = scored.dropna(subset="negotiation").groupby("meeting")
        table = pd.DataFrame({name: inputs(lines, model)[0] for name, lines in groups}, index=list(INPUTS)).T
        better = above_median(outcome[table.index].to_numpy(float))
        tables.append(table.assign(corpus=corpus, team=groups["team"].first(), better=better))
    return pd.concat(tables, ignore_index=True)


def fit_outlook(table: pd.DataFrame, draws: int = _DRAWS) -> GeneralOutlook:
    """Fit the weights by a Bayesian bootstrap over corpora and teams. Teams are compared only within a corpus."""
    values = (table[list(INPUTS)] - table.groupby("corpus")[list(INPUTS)].transform("mean")).to_numpy()
    corpus, team = (pd.factorize(table[key])[0] for key in ("corpus", "team"))
    # A corpus counts by the root of its size, and its better and worse meetings count the same.
    share = np.sqrt(np.bincount(corpus))
    each = (1 / table.groupby(["corpus", "better"])["team"].transform("size")).to_numpy()
    unexplained = _SLOPE * (table["better"].to_numpy(float) - 0.5) - _PRIOR * values.sum(axis=1)
    rng, found = np.random.default_rng(0), []
    for _ in range(draws):
        weight = each * rng.dirichlet(share / share.mean())[corpus] * rng.exponential(size=team.max() + 1)[team]
        model = Ridge(_PENALTY, fit_intercept=False, positive=True)
        found.append(_PRIOR + model.fit(values, unexplained, weight / weight.mean()).coef_)
    weights = np.mean(found, axis=0)
    shift = (table[list(INPUTS)] @ weights).groupby(table["corpus"]).mean().std()
    return GeneralOutlook(weights, np.cov(np.transpose(found)), float(shift))


def write_outlook(data: Path, out: Path) -> None:
    """Fit and write the outlook. `out` is the model's folder, with its encoder and heads already in it."""
    fit_outlook(meetings(data, str(out))).save(out / WEIGHTS)
