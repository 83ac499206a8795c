"""The method of D'Mello et al. (2019, section 3.1): random forests on n-grams or word categories, tuned by team."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.under_sampling import RandomUnderSampler
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold

from teamlens.classifiers.forest import Categories, Forest, count, terms
from teamlens.stats import auroc

_SHARED_GRID = {"min_df": [0.0, 0.01, 0.02], "balancing": ["undersample", "oversample", "smote"]}
_OUTER_FOLDS, _INNER_FOLDS = 10, 5
_SEARCH_TREES = 20
"""The search fits hundreds of forests, so they are smaller than the one that is kept."""


class PaperForest(ClassifierMixin, BaseEstimator):
    """A random forest for one yes-or-no code, on the text of a line alone.

    Parameters
    ----------
    categories : mapping or None
        With a dictionary, a line is the word categories that occur in it. Without, it is a bag of n-grams.
    bigrams : bool
        Whether two-word phrases join the single words.
    pmi : float
        The least pointwise mutual information, in bits, of a phrase that is kept.
    min_df : float
        The least share of lines that a term must occur in.
    balancing : {"undersample", "oversample", "smote"}
        How the training lines are balanced. Lines to predict never are.
    """

    def __init__(
        self,
        categories: Categories | None = None,
        bigrams: bool = False,
        pmi: float = 2,
        min_df: float = 0.0,
        balancing: str = "oversample",
        trees: int = 100,
    ) -> None:
        self.categories = categories
        self.bigrams = bigrams
        self.pmi = pmi
        self.min_df = min_df
        self.balancing = balancing
        self.trees = trees

    def fit(self, X: Sequence[str], y: np.ndarray) -> Self:
        lines = terms(X, self.categories)
        self.vocabulary_ = self._vocabulary(lines)
        counts, y = self._balance(sparse.csr_matrix(count(lines, self.vocabulary_)), np.asarray(y))
        self.trees_ = RandomForestClassifier(self.trees, random_state=0).fit(counts, y)
        self.classes_ = self.trees_.classes_
        return self

    def predict_proba(self, X: Sequence[str]) -> np.ndarray:
        return self.trees_.predict_proba(count(terms(X, self.categories), self.vocabulary_))

    def predict(self, X: Sequence[str]) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def to_arrays(self) -> Forest:
        trees = [estimator.tree_ for estimator in self.trees_.estimators_]
        steps = [np.column_stack([t.children_left, t.children_right]) - np.arange(t.node_count)[:, None] for t in trees]
        return Forest(
            self.vocabulary_,
            self.categories,
            roots=np.cumsum([0, *(tree.node_count for tree in trees[:-1])]),
            feature=np.concatenate([tree.feature.clip(0) for tree in trees]).astype(np.int32),
            threshold=np.concatenate([tree.threshold for tree in trees]).astype(np.float32),
            children=np.concatenate(steps).clip(0).astype(np.int32),
            chance=np.concatenate([tree.value[:, 0, 1] for tree in trees]).astype(np.float16),
        )

    def _vocabulary(self, lines: list[list[str]]) -> list[str]:
        occurrences = Counter(term for line in lines for term in line)
        words = sum(times for term, times in occurrences.items() if " " not in term)

        def wanted(term: str) -> bool:
            first, _, second = term.partition(" ")
            if not second:
                return True
            by_chance = occurrences[first] * occurrences[second] / words
            return self.bigrams and math.log2(occurrences[term] / by_chance) >= self.pmi

        spread = Counter(term for line in lines for term in set(line))
        # A forest needs a column, even if no term qualifies.
        kept = sorted(term for term, found in spread.items() if found >= self.min_df * len(lines) and wanted(term))
        return kept or [""]

    def _balance(self, counts: Any, y: np.ndarray) -> tuple[Any, np.ndarray]:
        rarer = int(np.bincount(y, minlength=2).min())
        if rarer < 2:
            return counts, y
        samplers = {
            "undersample": RandomUnderSampler(random_state=0),
            "oversample": RandomOverSampler(random_state=0),
            "smote": SMOTE(random_state=0, k_neighbors=min(5, rarer - 1)),
        }
        return samplers[self.balancing].fit_resample(counts, y)


def tuned_forest(
    texts: np.ndarray, y: np.ndarray, teams: np.ndarray, categories: Categories | None = None
) -> PaperForest:
    """Fit all the lines, with the settings that have the best mean AUROC over five folds of teams."""
    grid: list[dict[str, Any]] = [_SHARED_GRID]
    if categories is None:
        grid.append(_SHARED_GRID | {"bigrams": [True], "pmi": [2, 4]})
    settings = {}
    if len(set(teams)) > 1:
        folds = GroupKFold(min(_INNER_FOLDS, len(set(teams))))
        forest = PaperForest(categories, trees=_SEARCH_TREES)
        search = GridSearchCV(forest, grid, scoring=_auroc, cv=folds, refit=False, n_jobs=-1)
        settings = search.fit(texts, y, groups=teams).best_params_
    return PaperForest(categories, **settings).fit(texts.tolist(), y)


def nested_predictions(
    texts: np.ndarray, y: np.ndarray, teams: np.ndarray, categories: Categories | None = None
) -> np.ndarray:
    """Give each line's chance from a forest that was tuned and fitted without its team, in up to ten folds."""
    chances = np.zeros(len(y))
    for train, test in GroupKFold(min(_OUTER_FOLDS, len(set(teams)))).split(texts, groups=teams):
        chances[test] = _chance(tuned_forest(texts[train], y[train], teams[train], categories), texts[test])
    return chances


def _chance(forest: PaperForest, texts: np.ndarray) -> np.ndarray:
    """Give the chance of a 1, also from a fold that held only one of the classes."""
    return forest.predict_proba(texts.tolist()) @ forest.classes_


def _auroc(forest: PaperForest, texts: np.ndarray, y: np.ndarray) -> float:
    return float(np.nan_to_num(auroc(y, _chance(forest, texts)), nan=0.5))
