"""Learns from punctuated talk which words stand on either side of the end of a sentence."""

import json
from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from teamlens.classifiers.passages import boundary_features, turns
from teamlens.classifiers.spoken import spoken_words

_MOST_GAPS = 150_000
"""From each corpus."""


def write_boundaries(lines: pd.DataFrame, path: Path) -> None:
    """Fit a sparse logistic regression to the gaps between the words of `lines`, and write its weights."""
    gaps = pd.concat([_gaps(own).head(_MOST_GAPS) for _, own in lines.groupby("corpus")])
    counter = CountVectorizer(analyzer=list, min_df=5)
    fitted = LogisticRegression(C=0.5).fit(counter.fit_transform(gaps["features"]), gaps["ends"])
    weights = dict(zip(counter.get_feature_names_out(), fitted.coef_[0].round(1).tolist(), strict=True))
    kept = {feature: weight for feature, weight in weights.items() if abs(weight) >= 0.3}
    path.write_text(json.dumps(kept, separators=(",", ":")) + "\n", encoding="utf-8")


def _gaps(lines: pd.DataFrame) -> pd.DataFrame:
    texts, gaps = lines["text"].tolist(), []
    for turn in turns(lines):
        written = " ".join(texts[row] for row in turn).split()
        if written and written[-1].endswith((".", "?", "!")):
            words = ["".join(spoken_words(word)) for word in written]
            gaps += [(boundary_features(words, at), written[at - 1][-1] in ".?!") for at in range(1, len(words))]
    return pd.DataFrame(gaps, columns=["features", "ends"]).astype({"ends": bool})
