"""Splits by team, so that no team is on both sides."""

import numpy as np
import pandas as pd

from teamlens.quality.blocks import Sample

Split = tuple[np.ndarray, np.ndarray]


def team_folds(sample: Sample, folds: int, seed: int = 0) -> list[Split]:
    """Split into training and test rows.

    Teams are dealt in the order of their outcomes, so each fold has high and low ones.
    """
    team = pd.factorize(sample.teams, sort=True)[0]
    means, rng = np.bincount(team, sample.outcome) / np.bincount(team), np.random.default_rng(seed)
    folds = min(folds, len(means))
    ranks = np.argsort(np.lexsort((rng.random(len(means)), means)))
    dealt = np.concatenate([rng.permutation(folds) for _ in range(0, len(means), folds)])[ranks][team]
    return [(np.flatnonzero(dealt != fold), np.flatnonzero(dealt == fold)) for fold in range(folds)]


def holdout(sample: Sample, seed: int = 0) -> Split:
    """Split once. A third of the teams are kept for testing, as in the paper."""
    return team_folds(sample, 3, seed)[0]
