"""Fits one code, with and without each fold of teams, and tunes how its probabilities become decisions."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from teamlens import stats
from teamlens.classifiers.features import Features
from teamlens.classifiers.forest import Categories, Forest
from teamlens.classifiers.heads import Head
from teamlens.coding.codebook import Code
from teamlens.training.estimator import BlockLogistic
from teamlens.training.forest import PaperForest, tuned_forest

FOLDS = 10
_PRIORS = {"cues": 0.6, "sentence": 0.1, "words": 1.5, "terms": 1.5, "before": 0.2, "turn": 0.3, "timing": 0.3}
_PRIORS |= {"nearby": 2.0, "stretch": 3.0}
_THRESHOLDS = expit(np.linspace(-5, 5, 101))
_LIFTS = (0, 0.25, 0.5, 0.75, 1)

Model = Head | Forest


@dataclass(frozen=True)
class CodeLearner:
    """One method, applied to one code. Its labels are numbered by their place in the codebook, with -1 for none."""

    name: str
    code: Code
    features: Features
    labels: np.ndarray
    groups: np.ndarray
    """What a forest's settings are cross-validated over."""
    method: str = "heads"
    categories: Categories | None = None
    tuned: bool = True

    def fit(self, rows: np.ndarray) -> Model | None:
        """Return None if these rows show only one label."""
        rows = rows[self.labels[rows] >= 0]
        y, texts = self.labels[rows], self.features.talk.text[rows]
        if len(set(y)) < 2:
            return None
        if self.method != "heads" and self.tuned:
            return tuned_forest(texts, y, self.groups[rows], self.categories).to_arrays()
        if self.method != "heads":
            return PaperForest(self.categories).fit(texts.tolist(), y).to_arrays()
        # For one of our own indicators, the encoder's view of it is most of the answer.
        priors = _PRIORS | {"logits": np.where(np.array(self.features.encoded.cues) == self.name, 1, 0.05)}
        targets = y if self.code.yes_or_no else np.array(self.code.labels)[y]
        return BlockLogistic(priors).fit(self.features.blocks(priors, rows), targets).head_

    def chances(self, model: Model, rows: np.ndarray) -> np.ndarray:
        """Return each label's probability, shape (rows, labels)."""
        if isinstance(model, Forest):
            found = model.predict_proba(self.features.talk.text[rows].tolist())
        else:
            found = model.predict_proba(self.features.blocks(model.weights, rows))
        if isinstance(model, Forest) or self.code.yes_or_no:
            return np.column_stack([1 - found, found])
        return found @ np.equal.outer(model.classes, self.code.labels)

    def out_of_fold(self, folds: np.ndarray) -> tuple[dict[int, Model], np.ndarray]:
        """Fit a model without each fold; return those, and every line's probabilities from the one that lacks it."""
        models, chances = {}, np.full((len(folds), len(self.code.labels)), np.nan)
        for fold in np.unique(folds).tolist():
            if model := self.fit(np.flatnonzero(folds != fold)):
                models[fold], test = model, np.flatnonzero(folds == fold)
                chances[test] = self.chances(model, test)
        return models, chances

    def weights(self, chances: np.ndarray, among: np.ndarray) -> np.ndarray:
        """Choose how much each label's probability counts in a decision, for the best kappa on these lines."""
        rows = among & (self.labels >= 0) & ~np.isnan(chances[:, 0])
        y, chances, size = self.labels[rows], chances[rows], len(self.code.labels)
        if len(set(y)) < 2:
            return np.ones(size)
        shares = np.maximum(np.bincount(y, minlength=size), 1) / len(y)
        options = [shares**-lift for lift in _LIFTS]
        if self.code.yes_or_no:
            options = [np.array([threshold, 1 - threshold]) for threshold in _THRESHOLDS]
        kappa = partial(stats.kappa, size=size, ordered=self.code.ordered)
        kappas = np.array([kappa(y, (chances * weights).argmax(axis=1)) for weights in options])
        # Neighbouring thresholds vote too, as the single best one is mostly luck.
        kappas = gaussian_filter1d(kappas, 3) if self.code.yes_or_no else kappas
        best = np.flatnonzero(kappas >= kappas.max() - 1e-9)
        return options[best[len(best) // 2]]

    def deciding(self, model: Model, weights: np.ndarray) -> Model:
        """Return the model, set to decide by these weights."""
        if isinstance(model, Forest):
            return replace(model, cut=float(weights[0] / weights.sum()))
        if self.code.yes_or_no:
            return replace(model, threshold=float(weights[0] / weights.sum()))
        return replace(model, preference=tuple(float(weights[self.code.labels.index(name)]) for name in model.classes))


def deal_folds(teams: np.ndarray, coded: np.ndarray) -> np.ndarray:
    """Give each line its team's fold, the teams with most coded lines first. One coded team is cut into stretches."""
    team = np.unique(teams, return_inverse=True)[1]
    sizes = np.bincount(team, coded)
    if (sizes > 0).sum() < 2:
        return np.maximum(coded.cumsum() - 1, 0) * 5 // coded.sum()
    return np.argsort(-sizes, kind="stable").argsort()[team] % min(FOLDS, (sizes > 0).sum())
