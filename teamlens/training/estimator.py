"""The scikit-learn estimator behind every head."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression

from teamlens.classifiers.heads import Blocks, Head


class BlockLogistic(ClassifierMixin, BaseEstimator):
    """Logistic regression on named blocks of features, with a prior of its own for each.

    Parameters
    ----------
    priors : mapping of block name to a number, or to one number per feature
        How large a weight is expected to be: the standard deviation of its Gaussian prior. 0 leaves a feature out.

    Attributes
    ----------
    head_ : Head
        The fitted weights, which predict without scikit-learn.
    """

    def __init__(self, priors: Mapping[str, Any]) -> None:
        self.priors = priors

    def fit(self, X: Blocks, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        """Fit the weights. `y` is 0 or 1, or a class name, for each line."""
        scales = np.concatenate([np.broadcast_to(prior, X[name].shape[1]) for name, prior in self.priors.items()])
        # A sparse block would fill up if it were centred.
        parts = [X[name] for name in self.priors]
        centres = [np.zeros(p.shape[1]) if sparse.issparse(p) else p.mean(axis=0, dtype=float) for p in parts]
        parts = [part if sparse.issparse(part) else part - mean for part, mean in zip(parts, centres, strict=True)]
        any_sparse = any(map(sparse.issparse, parts))
        design = sparse.hstack(list(map(sparse.csr_array, parts)), "csr") if any_sparse else np.hstack(parts)
        used = (scales > 0) & (abs(design).sum(axis=0) > 0 if any_sparse else True)
        centre = np.concatenate(centres)[used]
        fitted = LogisticRegression(max_iter=500).fit(design[:, used] * scales[used], y, sample_weight)
        self.classes_ = fitted.classes_
        classes = tuple(label for label in self.classes_.tolist() if isinstance(label, str))
        coefficients, bias = fitted.coef_.T * scales[used, None], fitted.intercept_
        if len(classes) == 2:
            coefficients, bias = coefficients * [0, 1], bias * [0, 1]
        weights = np.zeros((len(scales), len(bias)))
        weights[used] = coefficients
        blocks = np.split(weights, np.cumsum([X[name].shape[1] for name in self.priors])[:-1])
        self.head_ = Head(dict(zip(self.priors, blocks, strict=True)), bias - centre @ coefficients, classes)
        return self

    def predict_proba(self, X: Blocks) -> np.ndarray:
        """Give probabilities, with shape (lines, classes)."""
        chances = self.head_.predict_proba(X)
        return chances if self.head_.classes else np.column_stack([1 - chances, chances])

    def predict(self, X: Blocks) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
