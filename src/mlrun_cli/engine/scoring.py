"""Every metric, derived from one prediction.

The common ones are arithmetic on residuals or a confusion matrix: scikit-learn's functions check
their input on each call, which costs more than many a fit in a search.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn import config_context, metrics
from sklearn.utils import gen_batches

from mlrun_cli.data.schema import Schema
from mlrun_cli.engine.shortcuts.base import Prediction
from mlrun_cli.registry.metrics import find_metric

SILHOUETTE_ROWS = 10_000


@dataclass(frozen=True)
class Evidence:
    """What a metric may look at. Probabilities have a column for each of the schema's classes."""

    schema: Schema
    y: Any
    prediction: Prediction
    weights: np.ndarray | None = None
    X: Any = None  # As the model saw it.
    model: Any = None

    def codes(self, labels: np.ndarray) -> np.ndarray:
        return np.asarray(pd.Index(self.schema.classes).get_indexer(labels))

    @cached_property
    def confusion(self) -> np.ndarray:
        size = len(self.schema.classes)
        cells = self.codes(self.y) * size + self.codes(self.prediction.values)
        return np.bincount(cells, self.weights, size * size).reshape(size, size)

    @property
    def positive(self) -> int | None:
        classes, label = self.schema.classes, self.schema.positive_class
        if len(classes) != 2:
            return None
        return 1 if label is None else classes.index(label)

    def mean(self, values: np.ndarray) -> float:
        return float(np.average(values, weights=self.weights))

    def by_target(self) -> list["Evidence"]:
        return [
            replace(
                self,
                schema=replace(self.schema, targets=[target]),
                y=self.y[:, index],
                prediction=Prediction(self.prediction.values[:, index]),
            )
            for index, target in enumerate(self.schema.targets)
        ]


def score(evidence: Evidence, names: Sequence[str]) -> dict[str, float]:
    """A metric that these rows leave undefined is NaN."""
    return {name: float(_score(evidence, name)) for name in names}


def _score(evidence: Evidence, name: str) -> Any:
    if function := find_metric(name).function:
        return resolve_name(function)(evidence.y, evidence.prediction.values)
    if np.ndim(evidence.y) == 2 and name not in ("accuracy", "error_rate"):
        return np.mean([_METRICS[name](each) for each in evidence.by_target()])
    return _METRICS[name](evidence)


def class_scores(confusion: np.ndarray) -> dict[str, np.ndarray]:
    hits, actual, predicted = confusion.diagonal(), confusion.sum(1), confusion.sum(0)
    ratios = {
        "precision": (hits, predicted),
        "recall": (hits, actual),
        "f1": (2 * hits, actual + predicted),
    }
    return {name: top / np.where(bottom, bottom, 1) for name, (top, bottom) in ratios.items()}


def _accuracy(e: Evidence) -> float:
    hits = e.y == e.prediction.values
    return e.mean(hits.all(axis=1) if hits.ndim == 2 else hits)


def _class_score(name: str, e: Evidence) -> Any:
    """Of the positive class when there are two; else the mean over the classes that occur."""
    values = class_scores(e.confusion)[name]
    if e.positive is not None:
        return values[e.positive]
    return values[e.confusion.sum(0) + e.confusion.sum(1) > 0].mean()


def _mcc(e: Evidence) -> Any:
    confusion = e.confusion.astype(float)
    actual, predicted, total = confusion.sum(1), confusion.sum(0), confusion.sum()
    spread = (total**2 - predicted @ predicted) * (total**2 - actual @ actual)
    return (confusion.trace() * total - actual @ predicted) / np.sqrt(spread) if spread > 0 else 0


def _log_loss(e: Evidence) -> Any:
    labels = np.arange(len(e.schema.classes))
    return metrics.log_loss(
        e.codes(e.y), e.prediction.proba, sample_weight=e.weights, labels=labels
    )


def _ranking(function: Callable[..., float], e: Evidence) -> Any:
    """Of the positive class when there are two; else each class against the rest, averaged."""
    actual, proba, decision = e.codes(e.y), e.prediction.proba, e.prediction.decision
    present = np.unique(actual)
    if len(present) < 2:
        return np.nan
    if e.positive is not None and decision is not None:
        # A decision favours the second class; an anomaly score favours the positive one.
        sign = 1 if e.positive or e.schema.task == "anomaly" else -1
        return function(actual == e.positive, sign * decision, sample_weight=e.weights)
    assert proba is not None
    codes = present if e.positive is None else [e.positive]
    return np.mean([function(actual == c, proba[:, c], sample_weight=e.weights) for c in codes])


def _mse(e: Evidence) -> float:
    return e.mean((e.y - e.prediction.values) ** 2)


def _r2(e: Evidence) -> float:
    if len(e.y) < 2:
        return np.nan
    error, variance = _mse(e), e.mean((e.y - e.mean(e.y)) ** 2)
    return 1 - error / variance if variance else float(error == 0)


def _mape(e: Evidence) -> float:
    return e.mean(abs(e.y - e.prediction.values) / np.maximum(abs(e.y), np.finfo(float).eps))


def _internal(function: Callable[..., float], e: Evidence, **options: Any) -> float:
    labels = e.prediction.values
    if not 1 < len(np.unique(labels)) < len(labels):
        return np.nan
    if function is metrics.silhouette_score and len(labels) > SILHOUETTE_ROWS:
        options |= {"sample_size": SILHOUETTE_ROWS, "random_state": 0}
    X = e.X.toarray() if issparse(e.X) and function is not metrics.silhouette_score else e.X
    with config_context(working_memory=8):  # In MB. Distances in small blocks stay in the cache.
        return function(X, labels, **options)


def _external(function: Callable[..., float], e: Evidence) -> float:
    return function(pd.factorize(e.y)[0], e.prediction.values)


def _squares(X: Any) -> float:
    return float(X.multiply(X).sum() if issparse(X) else np.vdot(np.asarray(X), np.asarray(X)))


def _scatter(X: Any) -> float:
    """The sum of squared distances from the mean row."""
    mean = np.asarray(X.mean(axis=0)).ravel()
    if issparse(X):
        return _squares(X) - int(X.shape[0]) * _squares(mean)
    return sum(_squares(X[rows] - mean) for rows in gen_batches(len(X), 10_000))


def _inertia(e: Evidence) -> Any:
    labels = e.prediction.values
    if hasattr(e.model, "inertia_"):
        return -e.model.score(e.X)
    return sum(_scatter(e.X[labels == label]) for label in np.unique(labels) if label >= 0)


def _explained_variance(e: Evidence) -> float:
    components, total = e.prediction.values, _scatter(e.X)
    if not total:
        return np.nan
    if hasattr(e.model, "explained_variance_ratio_") and not getattr(e.model, "whiten", False):
        return _scatter(components) / total
    if not hasattr(e.model, "inverse_transform"):
        return np.nan
    return 1 - _squares(e.X - e.model.inverse_transform(components)) / total


_METRICS: dict[str, Callable[[Evidence], Any]] = {
    "accuracy": _accuracy,
    "error_rate": lambda e: 1 - _accuracy(e),
    "hamming_loss": lambda e: 1 - _accuracy(e),
    "balanced_accuracy": lambda e: class_scores(e.confusion)["recall"][
        e.confusion.sum(1) > 0
    ].mean(),
    **{name: partial(_class_score, name) for name in ("precision", "recall", "f1")},
    "mcc": _mcc,
    "log_loss": _log_loss,
    "roc_auc": partial(_ranking, metrics.roc_auc_score),
    "average_precision": partial(_ranking, metrics.average_precision_score),
    "r2": _r2,
    "mae": lambda e: e.mean(abs(e.y - e.prediction.values)),
    "mse": _mse,
    "rmse": lambda e: np.sqrt(_mse(e)),
    "mape": _mape,
    "silhouette": partial(_internal, metrics.silhouette_score),
    "silhouette_squared": partial(_internal, metrics.silhouette_score, metric="sqeuclidean"),
    "calinski_harabasz": partial(_internal, metrics.calinski_harabasz_score),
    "davies_bouldin": partial(_internal, metrics.davies_bouldin_score),
    "inertia": _inertia,
    "ari": partial(_external, metrics.adjusted_rand_score),
    "ami": partial(_external, metrics.adjusted_mutual_info_score),
    "homogeneity": partial(_external, metrics.homogeneity_score),
    "completeness": partial(_external, metrics.completeness_score),
    "v_measure": partial(_external, metrics.v_measure_score),
    "explained_variance": _explained_variance,
    "outlier_share": lambda e: e.mean(e.prediction.values == -1),
    "log_likelihood": lambda e: e.mean(e.prediction.values),
    "bic": lambda e: e.model.bic(e.X),
    "aic": lambda e: e.model.aic(e.X),
}
