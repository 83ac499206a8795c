"""Finds words that stand in for each other: they have the same neighbours, yet a team that uses one avoids the others.

They are synonyms, or the values that differ between the variants of a task. As one term, they are learned from
all of their teams together.
"""

import numpy as np
import pandas as pd
from scipy import sparse, stats
from scipy.sparse.csgraph import connected_components

from teamlens.quality.blocks import unit_rows

_LEAST_TEAMS, _MOST_WORDS = 10, 1500
_ALIKE, _TOGETHER, _BY_CHANCE = 0.5, 0.6, 1e-3
"""The least cosine of two words' neighbours; the most teams with both, against chance; and the p of so few."""


def find_stand_ins(terms: np.ndarray, used: sparse.csr_array) -> dict[str, str]:
    """Find each such word's class, such as "yeah/yep". `used` is 1 for each team's terms, which are words and pairs."""
    reach, single = used.sum(axis=0), np.array([" " not in term for term in terms], bool)
    common = np.flatnonzero(single & (reach >= _LEAST_TEAMS))
    common = np.sort(common[np.argsort(-reach[common], kind="stable")[:_MOST_WORDS]])
    pairs = np.flatnonzero(~single & (reach > 0))
    if len(common) < 2 or not len(pairs):
        return {}
    words, sides = pd.Index(terms[common]), np.array([term.split(" ") for term in terms[pairs]], object).T
    halves = []
    for own, other in (sides, sides[::-1]):
        row, column = words.get_indexer(pd.Index(own)), pd.factorize(other)[0]
        entries = np.sqrt(reach[pairs])[row >= 0], (row[row >= 0], column[row >= 0])
        halves.append(sparse.csr_array(entries, shape=(len(words), column.max() + 1)))
    neighbours = unit_rows(sparse.hstack(halves, format="csr"))

    teams, reach, both = used.shape[0], reach[common], (used[:, common].T @ used[:, common]).toarray()
    linked = ((neighbours @ neighbours.T).toarray() > _ALIKE) & (both < _TOGETHER * np.outer(reach, reach) / teams)
    first, second = np.nonzero(linked)
    linked[first, second] = stats.hypergeom.cdf(both[first, second], teams, reach[first], reach[second]) < _BY_CHANCE
    classes = words.groupby(connected_components(linked, directed=False)[1]).values()
    return {word: "/".join(members) for members in classes if len(members) > 1 for word in members}


def joined(terms: np.ndarray, classes: dict[str, str]) -> np.ndarray:
    """Return the terms with each word's class in its place."""
    if not classes:
        return terms
    return np.array([" ".join([classes.get(word, word) for word in term.split(" ")]) for term in terms], object)
