"""Kernel SVMs: one kernel matrix serves every C.

The matrix is computed in libsvm's own order of operations, so that its solver
takes the same steps as in a fresh fit and not merely stops within tolerance.
Where rounding could decide a vote or a ranking, the model is fitted afresh.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.sparse import issparse
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.base import is_classifier
from sklearn.svm import SVC, SVR
from sklearn.utils import check_array

from mlrun_cli.engine.shortcuts.base import Prediction, Split, is_count, is_positive

VARIES = frozenset({"C", "epsilon", "class_weight", "tol"})

# For each worker: 8 bytes x training rows x (training + query rows), or 7,300 rows of a 5-fold
# split. Larger folds are fitted in the ordinary way.
KERNEL_BUDGET_BYTES = 512 * 2**20
BLOCK_ROWS = 128  # Keeps temporary arrays small beside the matrix.
CLOSE = 1e-12  # Relative to the terms of a decision value: nearer than this, rounding decides.


def accepts(model: Any) -> bool:
    if type(model) is SVC:
        by_class = model.class_weight.values() if isinstance(model.class_weight, dict) else ()
        # libsvm renumbers the rows when some weigh nothing.
        if model.probability is True or model.break_ties or not all(map(is_positive, by_class)):
            return False
    return (
        type(model) in (SVC, SVR)
        and model.kernel in ("rbf", "linear", "poly")
        and (model.gamma in ("scale", "auto") or is_positive(model.gamma))
        and is_count(model.degree)
    )


def predictions(
    models: Sequence[Any], split: Split, outputs: frozenset[str]
) -> Iterator[Prediction | None]:
    X, rows = (
        check_array(part, accept_sparse="csr", dtype=np.float64, order="C")
        for part in (split.X_train, split.X_query)
    )
    y = np.asarray(split.y_train)
    weights = None if split.weights is None else np.asarray(split.weights)
    too_large = 8 * X.shape[0] * (X.shape[0] + rows.shape[0]) > KERNEL_BUDGET_BYTES
    if too_large or y.ndim > 1 or (weights is not None and weights.min() <= 0):
        yield from (None for _ in models)
        return
    first, gamma = models[0], _gamma(models[0], X)
    # libsvm groups the rows by class anyway. Done first, it reads the matrix in blocks.
    order = np.argsort(y, kind="stable") if is_classifier(first) else np.arange(len(y))
    train, query = _kernels(first, gamma, X[order], rows)
    shared = Split(train, y[order], None if weights is None else weights[order], query)
    sizes = np.abs(query).sum(axis=1)
    ranked = is_classifier(first) and "decision" in outputs
    distinct_rows = len({hash(row.tobytes()) for row in query}) if ranked else 0
    last, settled, answer = None, False, None
    for model in models:
        model = type(model)(**model.get_params() | {"kernel": "precomputed"})
        follows = last is not None and _only_raises_c(last, model)
        if not (settled and follows):
            with config_context(assume_finite=True):
                shared.fit(model)
                if is_classifier(model):
                    answer = _classify(model, query, sizes, distinct_rows)
                else:
                    answer = Prediction(model.predict(query))
            # C is only a cap on the solver's steps. If raising it changed no bit of the
            # solution, no step reached it, and raising it further changes nothing either.
            settled = follows and _same_solution(last, model)
            last = model
        yield answer


def _only_raises_c(before: Any, after: Any) -> bool:
    return bool(after.C > before.C and after.get_params() == before.get_params() | {"C": after.C})


def _same_solution(before: Any, after: Any) -> bool:
    parts = ("n_iter_", "support_", "dual_coef_", "intercept_")
    return all(np.array_equal(getattr(before, part), getattr(after, part)) for part in parts)


def _gamma(model: Any, X: Any) -> float:
    if model.gamma == "scale":
        variance = X.multiply(X).mean() - X.mean() ** 2 if issparse(X) else X.var()
        return float(1.0 / (X.shape[1] * variance)) if variance != 0 else 1.0
    return float(1.0 / X.shape[1] if model.gamma == "auto" else model.gamma)


def _kernels(model: Any, gamma: float, X: Any, rows: Any) -> tuple[Any, Any]:
    """The kernel among the training rows, and from the query rows to them."""
    if issparse(X):
        X, rows = X.sorted_indices(), rows.sorted_indices()

    def kernel(left: Any, right: Any) -> Any:
        values = _dots(left, right)
        if model.kernel == "rbf":
            return np.exp(-gamma * (_squares(left)[:, None] + _squares(right) - 2 * values))
        if model.kernel == "poly":
            return _power(gamma * values + model.coef0, model.degree)
        return values

    count = X.shape[0]
    train, query = np.empty((count, count)), np.empty((rows.shape[0], count))
    for start in range(0, count, BLOCK_ROWS):
        end = start + BLOCK_ROWS
        block = check_array(kernel(X[start:end], X[:end]))
        train[start:end, :end], train[:end, start:end] = block, block.T
    for start in range(0, len(query), BLOCK_ROWS):
        part = rows[start : start + BLOCK_ROWS]
        if model.kernel == "rbf" and not issparse(X):  # To predict, libsvm subtracts first.
            block = np.exp(-gamma * cdist(part, X, "sqeuclidean"))
        else:
            block = kernel(part, X)
        query[start : start + BLOCK_ROWS] = check_array(block)
    return train, query


def _dots(left: Any, right: Any) -> Any:
    if issparse(left):
        return (right @ left.T).toarray().T
    return np.vecdot(left[:, None], right)  # Pair by pair: a matrix product rounds otherwise.


def _squares(X: Any) -> Any:
    return X.multiply(X) @ np.ones(X.shape[1]) if issparse(X) else np.vecdot(X, X)


def _power(base: Any, degree: int) -> Any:
    """By repeated squaring, as libsvm does."""
    result = 1.0
    while degree:
        if degree % 2:
            result = result * base
        base, degree = base * base, degree // 2
    return result


def _classify(fitted: Any, query: Any, sizes: Any, distinct_rows: int) -> Prediction | None:
    """The one-against-one vote, with decision values if ``distinct_rows`` is given."""
    count = len(fitted.classes_)
    coefficients = np.zeros((query.shape[1], count - 1))
    coefficients[fitted.support_] = fitted.dual_coef_.T
    starts = fitted.support_[np.cumsum(fitted.n_support_) - fitted.n_support_]
    spans = zip(starts, [*starts[1:], None], strict=True)
    sums = np.stack([query[:, start:end] @ coefficients[start:end] for start, end in spans])
    first, second = np.triu_indices(count, 1)
    pairs = sums[first, :, second - 1] + sums[second, :, first] + fitted.intercept_[:, None]
    rounding = CLOSE * (np.abs(coefficients).max() * sizes + np.abs(fitted.intercept_)[:, None])
    if (np.abs(pairs) < rounding).any():
        return None
    if count == 2:
        pairs = -pairs  # With two classes, scikit-learn turns libsvm's signs round.
    winners = np.where(pairs > 0, first[:, None], second[:, None])
    cells = winners + count * np.arange(len(query))
    votes = np.bincount(cells.ravel(), minlength=count * len(query)).reshape(-1, count)
    decision = None
    if distinct_rows:
        decision = fitted.decision_function(query)
        gaps = np.diff(np.sort(decision.reshape(len(query), -1), axis=0), axis=0)
        if ((gaps > rounding.max()).sum(axis=0) + 1 < distinct_rows).any():
            return None
    return Prediction(fitted.classes_[votes.argmax(axis=1)], decision=decision)
