"""Ridge: the Gram matrix, which is nearly all of a fit, does not depend on alpha.

Each alpha then takes the same Cholesky solve as in a fresh fit. One
eigendecomposition for all would round differently on an ill-conditioned system.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy import linalg
from scipy.sparse import issparse
from sklearn.base import is_classifier
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.preprocessing import LabelBinarizer
from sklearn.utils import check_array, compute_sample_weight

from mlrun_cli.engine.shortcuts.base import Prediction, Split, is_positive

VARIES = frozenset({"alpha"})


def accepts(model: Any) -> bool:
    return (
        type(model) in (Ridge, RidgeClassifier)
        and is_positive(model.alpha)
        and model.solver in ("auto", "cholesky")
        and model.positive is False
    )


def predictions(
    models: Sequence[Any], split: Split, outputs: frozenset[str]
) -> Iterator[Prediction | None]:
    first, y, weights = models[0], np.asarray(split.y_train), split.weights
    # Sparse input takes an iterative solver, and single precision rounds too coarsely.
    if (
        issparse(split.X_train)
        or np.asarray(split.X_train).dtype == np.float32
        or (is_classifier(first) and (y.ndim > 1 or len(np.unique(y)) < 2))
    ):
        yield from (None for _ in models)
        return
    labels = None
    if is_classifier(first):
        if first.class_weight:
            by_class = compute_sample_weight(first.class_weight, y)
            weights = by_class if weights is None else weights * by_class
        labels = LabelBinarizer(neg_label=-1).fit(y)
        y = labels.transform(y)
    solve = _solver(split.X_train, y, weights, first.fit_intercept)
    rows = check_array(split.X_query, dtype=np.float64)
    for model in models:
        coefficients, intercept = solve(model.alpha)
        scores = rows @ coefficients + intercept
        if labels is None:
            yield Prediction(scores)
        else:
            winners = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
            decision = scores if "decision" in outputs else None
            yield Prediction(labels.classes_[winners], decision=decision)


def _solver(X: Any, y: Any, weights: Any, centre: bool) -> Callable[[float], tuple[Any, Any]]:
    """A function from alpha to the coefficients and the intercept."""
    X = check_array(X, dtype=np.float64, copy=True)
    y = check_array(y.reshape(len(y), -1), dtype=np.float64, copy=True)
    x_mean, y_mean = np.zeros(X.shape[1]), np.zeros(y.shape[1])
    if centre:
        x_mean, y_mean = (np.average(part, axis=0, weights=weights) for part in (X, y))
        X -= x_mean
        y -= y_mean
    if weights is not None:
        scale = np.sqrt(np.asarray(weights, dtype=np.float64))[:, None]
        X *= scale
        y *= scale
    wide = X.shape[1] > X.shape[0]
    gram, right = (X @ X.T, y) if wide else (X.T @ X, X.T @ y)

    def solve(alpha: float) -> tuple[Any, Any]:
        system = gram.copy()
        system.flat[:: len(system) + 1] += alpha
        factor = linalg.cho_factor(system.T, overwrite_a=True)  # Transposed, it needs no copy.
        solution = linalg.cho_solve(factor, right, check_finite=False)
        coefficients = X.T @ solution if wide else solution
        if y.shape[1] == 1:
            coefficients = coefficients.ravel()
        return coefficients, y_mean - x_mean @ coefficients

    return solve
