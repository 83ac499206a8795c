"""Finds lines of a test set that have a near-duplicate in training, where they would flatter the model."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from teamlens.classifiers.spoken import fluent

_ALIKE = 0.7
_FEWEST_WORDS = 6
"""Shorter lines, such as "I can do that", are alike in any two meetings."""


def twins(training: Sequence[str], tests: Sequence[str]) -> list[tuple[str, str]]:
    """List the (training, test) pairs whose runs of characters have a TF-IDF cosine of 0.7 or more."""
    tests = [text for text in tests if len(text.split()) >= _FEWEST_WORDS]
    vectoriser = TfidfVectorizer(preprocessor=fluent, analyzer="char", ngram_range=(4, 4), dtype=np.float32)
    vectors = vectoriser.fit_transform([*training, *tests])
    alike = (vectors[: len(training)] @ vectors[len(training) :].T) >= _ALIKE
    return [(training[row], tests[column]) for row, column in zip(*alike.nonzero(), strict=True)]
