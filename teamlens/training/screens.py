"""Fits the screens that decide which lines the conduct model reads."""

from dataclasses import replace

import numpy as np
import pandas as pd

from teamlens.classifiers.conduct import FLAGS
from teamlens.classifiers.encoder import Encoder
from teamlens.classifiers.heads import Head
from teamlens.classifiers.spoken import spoken_words
from teamlens.training.encoded import EncodedTable
from teamlens.training.estimator import BlockLogistic

_PRIORS = {"sentence": 0.1, "words": 2.0, "cues": 0.5}
_LOOKS_FOR: dict[str, list[str]] = {"sharp": ["rude", "sarcastic", "gives_up"], "grave": list(FLAGS)}
_PASSED = {"sharp": 0.02, "grave": 0.06}
"""The share of real talk that each lets through."""
_HARMLESS_WEIGHTS = {"scenes": 0.2, "incivility": 0.02, "goemotions": 0.2}
_REAL_LINES = 56_000
_NEAR = -1.5
"""The logit from which a line comes close to passing."""


def fit_screens(lines: pd.DataFrame, encoder: Encoder) -> dict[str, Head]:
    """Fit to the training split of the conduct model's lines, and set the thresholds on real validation talk."""
    real = lines["mined"].notna()
    kept = pd.concat([lines[~real], lines[real].sample(min(_REAL_LINES, int(real.sum())), random_state=0)])
    kept = kept[kept["split"] != "test"].sort_index()
    # Rows keep their punctuation and passages have none, so the screens must know both.
    plain = kept["text"].map(lambda text: " ".join(spoken_words(text)))
    table = EncodedTable.of(kept.assign(text=plain.where(np.arange(len(kept)) % 3 > 0, kept["text"])), encoder)
    training = (table.lines["split"] == "train").to_numpy()
    ordinary = np.flatnonzero(~training & table.lines["mined"].notna())
    screens = {}
    for name, labels in _LOOKS_FOR.items():
        wanted = table.lines[labels].max(axis=1)
        if name == "sharp":
            wanted = wanted.mask(table.lines["corpus"] == "incivility", table.lines["unfit"])
            wanted = wanted.mask(table.lines["corpus"] == "goemotions", np.ceil(table.lines["rude"]))
        rows = np.flatnonzero(training & wanted.notna())
        # Near misses may pass, as the conduct model tells them apart. It is real talk that costs time.
        weights = np.where(wanted == 1, 3, table.lines["corpus"].map(_HARMLESS_WEIGHTS).fillna(1))
        head = (
            BlockLogistic(_PRIORS)
            .fit(table.features.blocks(_PRIORS, rows), wanted.to_numpy()[rows], weights[rows])
            .head_
        )
        threshold = np.quantile(head.decision_function(table.features.blocks(_PRIORS, ordinary)), 1 - _PASSED[name])
        screens[name] = replace(head, bias=head.bias - threshold)
    return screens


def near_misses(screens: dict[str, Head], lines: pd.DataFrame, encoder: Encoder) -> np.ndarray:
    """Give the index of the lines that any screen passes, or nearly does."""
    table = EncodedTable.of(lines.assign(label=lines.index), encoder)
    logits = [head.decision_function(table.features.blocks(head.weights))[:, 0] for head in screens.values()]
    return table.lines["label"].to_numpy()[np.max(logits, axis=0) >= _NEAR]
