"""Each rater against people's labels of lines: overall, for each class, and against each other rater."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from teamlens import stats
from teamlens.eval.compare.ratings import CODER, HUMAN, LINE, Scale, Scales, measures, side_by_side, teams_of

_ENDS = ("", "_low", "_high")


def summary_table(agreement: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each measure and rater against people, and for each two coders against each other."""
    rows = agreement[
        (agreement["level"] == LINE) & ((agreement["rater_a"] == HUMAN) | agreement["rater_a"].str.startswith(CODER))
    ]
    found = []
    for (measure, first, rater), own in rows.groupby(["measure", "rater_a", "rater_b"], sort=False):
        figures = own.set_index("statistic")
        row = {
            "measure": measure,
            "rater": rater if first == HUMAN else f"{first} and {rater}",
            "n": own["n"].iloc[0],
            "teams": own["teams"].iloc[0],
        }
        for name in figures.index.intersection(["kappa", "weighted_kappa", "macro_f1", "auroc"]):
            row |= {name + end: figures.loc[name, end.strip("_") or "value"] for end in _ENDS}
        found.append(row)
    return pd.DataFrame(found, columns=None if found else ["measure", "rater", "n", "teams"])


def class_table(ratings: pd.DataFrame, scales: Scales) -> pd.DataFrame:
    """Return each rater's precision, recall and F1 for each class, with how often people and the rater gave it."""
    rows = []
    for measure, scale, labels, _ in _against_people(ratings, scales):
        for rater in labels.columns[1:]:
            if len(both := labels[[HUMAN, rater]].dropna()):
                truth, picked = scale.codes(both).T
                found = stats.team_intervals(
                    partial(_class_scores, len(scale.labels)), truth, picked, teams=teams_of(both)
                )
                for n in np.union1d(truth, picked):
                    figures = [end for kind in range(3) for end in found[kind, n].within(0, 1)]
                    rows.append((measure, rater, scale.labels[n], (truth == n).sum(), (picked == n).sum(), *figures))
    figures_of = [name + end for name in ("precision", "recall", "f1") for end in _ENDS]
    return pd.DataFrame(rows, columns=["measure", "rater", "label", "by_people", "by_rater", *figures_of])


def difference_table(ratings: pd.DataFrame, scales: Scales) -> pd.DataFrame:
    """Return by how much `rater_a` leads `rater_b`, on the lines that both and people rated.

    Both are measured again without each team, so the interval is paired, and allows for a team's lines being alike.
    """
    rows = []
    for measure, scale, labels, scores in _against_people(ratings, scales):
        for pair in combinations(labels.columns[1:], 2):
            if len(shared := labels[[HUMAN, *pair]].dropna()):
                own, teams = scores.reindex(shared.index, columns=list(pair)).to_numpy(float), teams_of(shared)
                found = stats.team_intervals(partial(_leads, scale), scale.codes(shared), own, teams=teams)
                rows += [(measure, *pair, name, *lead, len(shared), len(set(teams))) for name, lead in found.items()]
    return pd.DataFrame(
        rows, columns=["measure", "rater_a", "rater_b", "statistic", "difference", "low", "high", "n", "teams"]
    )


def ordinal_auroc(truth: np.ndarray, scores: np.ndarray) -> float:
    """Return the AUROC of yes against no; on a longer scale, its mean over each way to cut the scale in two."""
    cuts = np.unique(truth)[1:]
    return float(np.mean([stats.auroc(truth >= cut, scores) for cut in cuts])) if len(cuts) else np.nan


def _against_people(ratings: pd.DataFrame, scales: Scales) -> Iterator[tuple[str, Scale, pd.DataFrame, pd.DataFrame]]:
    """Yield each measure that people labelled, with every rater's labels (people's first) and scores."""
    lines = ratings[(ratings["level"] == LINE) & ~ratings["rater"].str.startswith(CODER)]
    for _, measure, scale, given in measures(lines, scales):
        if HUMAN in (labels := side_by_side(given, "label")):
            yield measure, scale, labels, side_by_side(given, "score")


def _class_scores(size: int, truth: np.ndarray, picked: np.ndarray) -> dict[tuple[int, ...], float]:
    return dict(np.ndenumerate(stats.class_scores(truth, picked, np.arange(size))))


def _leads(scale: Scale, labels: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    truth = labels[:, 0]

    def figures(picked: np.ndarray, own: np.ndarray) -> dict[str, float]:
        found = {
            scale.headline: stats.kappa(truth, picked, len(scale.labels), ordered=scale.ordered),
            "macro_f1": stats.macro_f1(truth, picked),
        }
        return found | {"auroc": ordinal_auroc(truth, own)} if scale.ordered else found

    first, second = map(figures, labels.T[1:], scores.T)
    return {name: first[name] - second[name] for name in first}
