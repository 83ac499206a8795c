"""Fits the linear model on words and pairs of words that gives a second opinion on flags."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from teamlens.classifiers.conduct import FLAGS
from teamlens.classifiers.phrases import phrases

_HARMLESS_WEIGHTS = {"scenes": 1.0, "goemotions": 0.3}
_GRAVE_WEIGHT = 3
_FEWEST_LINES, _MOST_PHRASES = 3, 12_000


def write_phrases(training: pd.DataFrame, path: Path) -> None:
    """Fit a logistic regression to whether each line is grave, and again to the phrases that weighed most."""
    lines = training.dropna(subset=list(FLAGS))
    lines = lines[lines["text"].str.count(" ") >= 2]
    grave, vectoriser = lines[list(FLAGS)].max(axis=1), DictVectorizer()
    vectors = vectoriser.fit_transform(map(phrases, lines["text"]))
    weights = np.where(grave, _GRAVE_WEIGHT, lines["corpus"].map(_HARMLESS_WEIGHTS).fillna(1))
    model = LogisticRegression(C=5, max_iter=300)
    kept = np.flatnonzero(vectors.getnnz(axis=0) >= _FEWEST_LINES)
    kept = kept[np.argsort(-abs(model.fit(vectors[:, kept], grave, weights).coef_[0]))[:_MOST_PHRASES]]
    model.fit(vectors[:, kept], grave, weights)
    found = dict(sorted(zip(vectoriser.get_feature_names_out()[kept], model.coef_[0].round(1).tolist(), strict=True)))
    saved = {"bias": round(float(model.intercept_[0]), 2), "weights": found}
    path.write_text(json.dumps(saved, separators=(",", ":")) + "\n", encoding="utf-8")
