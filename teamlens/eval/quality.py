"""How well project quality is predicted: on the public corpora, by the general outlook, and in small classes."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from teamlens import quality
from teamlens.analysis.outlook import INPUTS
from teamlens.eval.bench import Bench
from teamlens.eval.figures import Figure, measured
from teamlens.quality.blocks import Sample
from teamlens.quality.data import QualityData
from teamlens.quality.measures import Skill
from teamlens.quality.methods import METHODS, tuned
from teamlens.quality.outcomes import find_outcome
from teamlens.quality.training import features_for, fit_predictor
from teamlens.readers import read_cells
from teamlens.stats import auroc
from teamlens.training import corpora as public
from teamlens.training.outlook import fit_outlook, justhink_events, meetings

_KEPT_BACK, _SEED = 80, 7
"""DeliData groups that had no part in any choice of features or settings."""
_CLASS, _CLASSES, _SHUFFLES = 30, 10, 100


def corpora(bench: Bench) -> Iterator[Figure]:
    yield from _delidata(bench)
    yield from _skills("multicat", quality.train(bench.data / "multicat", "score", progress=bench.progress))
    with TemporaryDirectory() as folder:
        write_justhink(bench.data, Path(folder))
        for target in ("cost", "gain"):
            yield from _skills("justhink", quality.train(folder, target, progress=bench.progress))


def general_outlook(bench: Bench) -> Iterator[Figure]:
    table = meetings(bench.data, bench.model)
    values = table[list(INPUTS)].to_numpy()
    for how, groups in (("corpus left out", table["corpus"]), ("teams left out", pd.factorize(table["team"])[0] % 5)):
        scores = np.zeros(len(table))
        for group in set(groups):
            scores[groups == group] = values[groups == group] @ fit_outlook(table[groups != group]).weights
        for corpus, rows in table.groupby("corpus"):
            yield measured(f"{corpus}, {how}", auroc, rows["better"], scores[rows.index], rows["team"], "people")


def small_classes(bench: Bench) -> Iterator[Figure]:
    """Train on classes of 30 DeliData groups; measure AUC on the rest, and how often noise passes for skill."""
    material = QualityData(bench.data / "delidata", 0, "", bench.progress)
    outcomes = material.outcomes(find_outcome(material.data, "improved"), "team")
    rng = np.random.default_rng(0)
    draws = [np.split(rng.permutation(len(outcomes)), [_CLASS]) for _ in range(_SHUFFLES)]
    for name, features in (("ridge", "paper"), *((name, features_for(name, None)) for name in METHODS)):
        sample, found = material.sample("team", outcomes, features), []
        for learn, test in draws[:_CLASSES]:
            predicted = tuned(name, sample.take(learn), bench.progress).unseen(sample, [(learn, test)])
            found.append(auroc(outcomes[test], predicted[test]))
        what = f"{name} on {features} features; mean, least and most of {_CLASSES} classes"
        yield Figure(what, "auroc", float(np.mean(found)), min(found), max(found), teams=_CLASS, labels="people")
    everything = material.sample("team", outcomes, "all")
    noise: list[Sample] = [replace(everything.take(learn), outcome=rng.normal(size=_CLASS)) for learn, _ in draws]
    trusted = [not fit_predictor([sample], "ridge", bench.progress).doubt for sample in noise]
    what = f"random marks called reliable, of {_SHUFFLES} classes"
    yield Figure(what, "share", float(np.mean(trusted)), teams=_CLASS)


def write_justhink(data: Path, folder: Path) -> None:
    """Write JUSThink for `quality train`. `cost` is a submitted network's; `gain` is post-test less pre-test."""
    public.justhink(data)[["team", "speaker", "start", "end", "text"]].to_csv(folder / "utterances.csv", index=False)
    events = justhink_events(data)
    events.to_csv(folder / "events.csv", index=False)
    right = {}
    for test in ("pretest", "posttest"):
        answers = read_cells(data / "justhink" / "test_responses" / f"justhink19_{test}.csv").set_index("team_no")
        right[test] = (answers.iloc[1:] == answers.iloc[0]).mean(axis="columns")
    gain = (right["posttest"] - right["pretest"]).round(3).rename("gain").rename_axis("team")
    gain[gain.index.isin(events["team"])].to_csv(folder / "outcomes.csv")


def _delidata(bench: Bench) -> Iterator[Figure]:
    source = bench.data / "delidata"
    tables = {name: read_cells(source / f"{name}.csv") for name in ("utterances", "events", "outcomes")}
    truth = tables["outcomes"].set_index("team")["improved"].astype(float)
    kept_back = truth.index[np.random.default_rng(_SEED).permutation(len(truth))[-_KEPT_BACK:]]
    learn, test = ({name: t[t["team"].isin(kept_back) == side] for name, t in tables.items()} for side in (False, True))
    found = quality.train(learn, "improved", progress=bench.progress).predict(test, progress=bench.progress)
    what = "delidata, improved, groups kept back"
    yield measured(what, auroc, truth[found["team"]], found["prediction"], found["team"], "people")
    yield from _skills("delidata", quality.train(source, "improved", progress=bench.progress))
    paper = quality.train(source, "improved", features="paper", progress=bench.progress)
    yield from _figures("delidata, improved, both, the paper's features", paper.chosen.skill)


def _skills(corpus: str, model: quality.QualityModel) -> Iterator[Figure]:
    for name, predictor in model.predictors.items():
        yield from _figures(f"{corpus}, {model.target}, {name}", predictor.skill)


def _figures(what: str, skill: Skill) -> Iterator[Figure]:
    yield Figure(what, "auroc", *skill.auc, skill.rows, skill.teams, "people")
    name, error, baseline = skill.error
    yield Figure(what, name, *error, skill.rows, skill.teams, "people")
    yield Figure(what, f"baseline_{name}", baseline, lines=skill.rows, teams=skill.teams, labels="people")
