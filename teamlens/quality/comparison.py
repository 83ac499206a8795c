"""The paper's Table 1: each outcome from the log, from the dialogue and from both, on a holdout."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from teamlens.coding.codebook import CodebookSource
from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.course.text import as_list, count
from teamlens.quality.blocks import MODALITIES, Sample
from teamlens.quality.data import QualityData, require_learnable
from teamlens.quality.folder import QualitySource
from teamlens.quality.folds import holdout, team_folds
from teamlens.quality.lexical import MEASURES
from teamlens.quality.measures import above_median, calibrate, chance_of, guess, is_binary, skill
from teamlens.quality.methods import FOLDS, tuned
from teamlens.quality.outcomes import find_outcome
from teamlens.quality.training import features_for
from teamlens.stats import auroc, team_interval

_LEAST_TEAMS = 9


def compare(
    folder: QualitySource,
    targets: str | Sequence[str] = MEASURES,
    *,
    methods: str | Sequence[str] = ("network",),
    per: str | None = None,
    features: str | None = None,
    classifier: str | Path | None = None,
    codebook: CodebookSource | None = None,
    keep_long: bool = False,
    offset: float = 0,
    submit: str = "",
    seed: int = 0,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Return a row for each target, method and inputs. By default it is the paper's network on the paper's features.

    A fusion's `gain` is its AUC less that of the single input that cross-validation chose, on the same held-out teams.
    `seed` draws the third of the teams that is held out. The other parameters are those of `train`.

    Examples
    --------
    >>> compare("class", "mark", methods=["ridge", "network"])[["inputs", "auc", "gain"]]  # doctest: +SKIP
    """
    chosen = {method: features_for(method, features) for method in as_list(methods)}
    if seed < 0:
        raise TeamLensError(f"The seed is {seed}. Give one that is not negative.")
    progress, rows = progress or Progress(), []
    material = QualityData(folder, offset, submit, progress, keep_long, classifier, codebook)
    for outcome in [find_outcome(material.data, target) for target in as_list(targets)]:
        units = material.units(own := per or outcome.per)
        values = material.outcomes(outcome, own)
        present = [name for name in MODALITIES if units.has[name].any()]
        complete = np.all([units.has[name] for name in present], axis=0)
        if lacking := int((~complete & ~np.isnan(values)).sum()):
            material.note(f"Left out of every row: {count(lacking, own)} with no talk or no log.")
        values = np.where(complete, values, np.nan)
        require_learnable(outcome.name, values, units.table["team"].to_numpy(object), _LEAST_TEAMS)
        for method, kept in chosen.items():
            sample = material.sample(own, values, kept).take(np.flatnonzero(~np.isnan(values)))
            rows += [{"target": outcome.name} | row for row in _rows(sample, present, method, seed, progress)]
    return pd.DataFrame(rows)


def _rows(sample: Sample, present: list[str], name: str, seed: int, progress: Progress) -> Iterator[dict]:
    """Choose everything by cross-validation on the other teams, and predict the holdout once."""
    learn, test = holdout(sample, seed)
    folds = team_folds(sample.take(learn), FOLDS)
    known, truth, teams = sample.outcome[learn], sample.outcome[test], sample.teams[test]
    views = {modality: sample.only(modality) for modality in present} | ({"early": sample} if present[1:] else {})
    found = {}
    for inputs, view in views.items():
        method = tuned(name, view.take(learn), progress)
        progress.stage(f"Checking {name}, {inputs}", len(folds) + 1)
        inner = method.unseen(view.take(learn), folds, progress)
        found[inputs] = inner, method.unseen(view, [(learn, test)], progress)[test], method.setting
    if present[1:]:
        log, dialogue = (found[modality] for modality in MODALITIES)
        found["late"] = (log[0] + dialogue[0]) / 2, (log[1] + dialogue[1]) / 2, ""
    cv_auc = {inputs: auroc(above_median(known), inner) for inputs, (inner, _, _) in found.items()}
    best = max(present, key=cv_auc.__getitem__)
    for inputs, (inner, held, setting) in found.items():
        predicted = chance_of(calibrate(known, inner)[0], held) if is_binary(known) else held
        result = skill(truth, predicted, guess(known), teams, binary=is_binary(known))
        row = {"method": name, "inputs": inputs, "cv_auc": cv_auc[inputs], **result.auc.columns("auc")}
        row |= result.mae.columns("mae") | {"baseline_mae": result.baseline_mae}
        if result.brier:
            row |= result.brier.columns("brier") | {"baseline_brier": result.baseline_brier}
        if inputs not in present:
            gain = team_interval(_lead, above_median(truth), held, found[best][1], teams=teams)
            row |= gain.columns("gain") | {"gain_over": best}
        yield row | {"rows": result.rows, "teams": result.teams, "setting": setting}


def _lead(truth: np.ndarray, fused: np.ndarray, single: np.ndarray) -> float:
    return auroc(truth, fused) - auroc(truth, single)
