"""The paper's Table 1 for a folder: each outcome from the log, from the dialogue and from both, on a holdout."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.quality.blocks import MODALITIES, Sample
from teamlens.quality.folds import holdout, team_folds
from teamlens.quality.lexical import MEASURES
from teamlens.quality.material import QualityData, require_learnable
from teamlens.quality.measures import above_median, guess, skill
from teamlens.quality.methods import FOLDS, tuned
from teamlens.quality.outcomes import find_outcome
from teamlens.quality.training import features_for
from teamlens.stats import auroc

_LEAST_TEAMS = 9


def compare(
    folder: Path | str,
    targets: Sequence[str] = MEASURES,
    *,
    methods: Sequence[str] = ("ridge",),
    per: str | None = None,
    features: str | None = None,
    offset: float = 0,
    submit: str = "",
    seed: int = 0,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """A row for each target, method and inputs. `seed` draws the third of the teams that is held out."""
    chosen = {method: features_for(method, features) for method in methods}
    if seed < 0:
        raise TeamLensError(f"The seed is {seed}. Give one that is not negative.")
    material, rows = QualityData(folder, offset, submit, progress := progress or Progress()), []
    for outcome in [find_outcome(material.data, target) for target in targets]:
        units = material.units(own := per or outcome.per)
        values = material.outcomes(outcome, own)
        present = [name for name in MODALITIES if units.has[name].any()]
        complete = np.all([units.has[name] for name in present], axis=0)
        if lacking := int((~complete & ~np.isnan(values)).sum()):
            material.note(
                f"So that all rows compare the same {own}s, {lacking:,} with no talk or no log were left out."
            )
        values = np.where(complete, values, np.nan)
        require_learnable(outcome.name, values, units.table["team"].to_numpy(object), _LEAST_TEAMS)
        for method, kept in chosen.items():
            sample = material.sample(own, values, kept).take(np.flatnonzero(~np.isnan(values)))
            rows += [{"target": outcome.name} | row for row in _rows(sample, present, method, seed, progress)]
    return pd.DataFrame(rows)


def _rows(sample: Sample, present: list[str], name: str, seed: int, progress: Progress) -> Iterator[dict]:
    """Everything is chosen by cross-validation on the other teams, and the holdout is predicted once."""
    learn, test = holdout(sample, seed)
    folds = team_folds(sample.take(learn), FOLDS)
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
    for inputs, (inner, held, setting) in found.items():
        result = skill(sample.outcome[test], held, guess(sample.outcome[learn]), sample.teams[test])
        yield {
            "method": name,
            "inputs": inputs,
            "cv_auc": auroc(above_median(sample.outcome[learn]), inner),
            **dict(zip(("auc", "auc_low", "auc_high"), result.auc, strict=True)),
            **dict(zip(("mae", "mae_low", "mae_high"), result.mae, strict=True)),
            "baseline_mae": result.baseline_mae,
            "rows": result.rows,
            "teams": result.teams,
            "setting": setting,
        }
