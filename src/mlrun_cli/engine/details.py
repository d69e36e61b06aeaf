"""What a fitted pipeline learned, under the user's column names."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from mlrun_cli.data.schema import Schema

# A record keeps the largest this many weights, and the first this many components.
MOST_FEATURES, MOST_COMPONENTS, TOP_LOADINGS = 200, 50, 8

_SCALERS = (StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler)


class Trace:
    """Follows columns through a pipeline: each one's name, and its `scale * original + shift`."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = np.asarray(names, dtype=object)
        self.scale, self.shift = np.ones(len(names)), np.zeros(len(names))
        self.selection: list[dict[str, Any]] = []

    def take(self, places: Any) -> "Trace":
        taken = Trace(self.names[places])
        taken.scale, taken.shift = self.scale[places], self.shift[places]
        taken.selection = self.selection
        return taken

    def through(self, step: Any) -> "Trace":
        if isinstance(step, Pipeline):
            trace = self
            for _, each in step.steps:
                trace = trace.through(each)
            return trace
        if isinstance(step, ColumnTransformer):
            used = (each for each in step.transformers_ if each[1] != "drop")
            return self._beside([self.take(places).through(each) for _, each, places in used])
        if hasattr(step, "get_support"):
            self.selection[:] = _selection(step, self.names)
            return self.take(step.get_support())
        if isinstance(step, _SCALERS):
            zero, one = _images_of_zero_and_one(step)
            scaled = self.take(slice(None))
            scaled.scale, scaled.shift = self.scale * (one - zero), self.shift * (one - zero) + zero
            return scaled
        if hasattr(step, "vocabulary_"):
            names = [f"{self.names[0]}: {word}" for word in step.get_feature_names_out()]
        elif hasattr(step, "get_feature_names_out") and getattr(step, "func", step) is not None:
            names = list(step.get_feature_names_out(self.names))
        else:
            return self
        if names == list(self.names) and (hasattr(step, "statistics_") or self._unscaled):
            return self
        if not self._unscaled and hasattr(step, "powers_"):
            names = [f"{name} (scaled)" for name in names]
        renamed = Trace(names)
        renamed.selection = self.selection
        return renamed

    @property
    def _unscaled(self) -> bool:
        return bool((self.scale == 1).all() and not self.shift.any())

    def _beside(self, parts: list["Trace"]) -> "Trace":
        joined = Trace([name for part in parts for name in part.names])
        joined.scale = np.concatenate([part.scale for part in parts])
        joined.shift = np.concatenate([part.shift for part in parts])
        joined.selection = self.selection
        return joined


def _images_of_zero_and_one(scaler: Any) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(scaler, MinMaxScaler):
        return scaler.min_, scaler.min_ + scaler.scale_
    centred = getattr(scaler, "with_mean", False) or getattr(scaler, "with_centering", False)
    centre = getattr(scaler, "mean_", getattr(scaler, "center_", None)) if centred else 0.0
    scale = np.ones(scaler.n_features_in_) if scaler.scale_ is None else scaler.scale_
    return -np.asarray(centre) / scale, (1 - np.asarray(centre)) / scale


def _selection(selector: Any, names: np.ndarray) -> list[dict[str, Any]]:
    kept, scores = selector.get_support(), getattr(selector, "scores_", None)
    if hasattr(selector, "ranking_"):
        ranks = selector.ranking_
    else:
        if scores is None:
            inner = getattr(selector, "estimator_", None)
            scores = getattr(selector, "variances_", getattr(inner, "feature_importances_", None))
            if scores is None and hasattr(inner, "coef_"):
                scores = abs(np.atleast_2d(inner.coef_)).sum(axis=0)  # type: ignore[union-attr]
        merit = kept * 1.0 if scores is None else np.nan_to_num(scores, nan=-np.inf)
        ranks = np.searchsorted(np.sort(-merit), -merit) + 1  # Equals share the best rank.
    return [
        {
            "feature": names[i],
            "score": None if scores is None else float(scores[i]),
            "rank": int(ranks[i]),
            "kept": bool(kept[i]),
        }
        for i in np.sort(np.argsort(ranks, kind="stable")[:MOST_FEATURES])
    ]


def describe_model(pipeline: Pipeline, schema: Schema) -> dict[str, Any]:
    details: dict[str, Any] = {}
    model, units = pipeline[-1], ""
    if hasattr(model, "best_threshold_") or hasattr(model, "pos_label"):
        details["threshold"] = _threshold(model, schema)
        model = model.estimator_
    if hasattr(model, "regressor_"):
        model, units = model.regressor_, " (transformed)"
    if hasattr(model, "cost_history_"):
        details["cost_history"] = np.asarray(model.cost_history_).tolist()
    trace = Trace(schema.feature_names).through(pipeline[:-1])
    if trace.selection:
        details["selection"] = trace.selection
    if getattr(model, "n_features_in_", None) != len(trace.names):
        return details  # A step from elsewhere did not say what its columns are.
    # A linear SVM of several classes has a row for each pair of them, which says little.
    if hasattr(model, "coef_") and not (hasattr(model, "support_") and len(schema.classes) > 2):
        details["coefficients"] = _coefficients(model, trace, schema, units)
    elif schema.task == "decomposition" and hasattr(model, "components_"):
        shares = getattr(model, "explained_variance_ratio_", [None] * MOST_COMPONENTS)
        details["components"] = [
            {"explained_variance": share, "top": _largest(trace.names, loadings, TOP_LOADINGS)}
            for share, loadings in zip(shares[:MOST_COMPONENTS], model.components_, strict=False)
        ]
    elif (importances := getattr(model, "feature_importances_", None)) is not None:
        details["importances"] = _largest(trace.names, importances, MOST_FEATURES)
    return details


def _threshold(model: Any, schema: Schema) -> float:
    """On the positive class's probability, or its side of the decision function."""
    if not hasattr(model, "best_threshold_"):
        return float(model.threshold)
    tuned_for_positive = "pos_label" in repr(model.scoring)
    if tuned_for_positive or schema.positive_class == model.classes_[1]:
        return float(model.best_threshold_)
    return float(hasattr(model.estimator_, "predict_proba") - model.best_threshold_)


def _coefficients(model: Any, trace: Trace, schema: Schema, units: str) -> list[dict[str, Any]]:
    coef = model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_
    weights = np.atleast_2d(coef)
    intercepts = np.broadcast_to(np.ravel(getattr(model, "intercept_", 0.0)), len(weights))
    labels: list[Any] = [target.name + units for target in schema.targets] or ["score"]
    if schema.task == "classification" and len(schema.targets) == 1:
        labels = list(model.classes_)
        if len(weights) == 1:  # It favours the second class; show it for the positive one.
            sign = 1 if schema.positive_class in (None, labels[-1]) else -1
            labels, weights, intercepts = [labels[sign > 0]], sign * weights, sign * intercepts
    return [
        {
            "target": label,
            "intercept": float(intercept + row @ trace.shift),
            "weights": _largest(trace.names, row, MOST_FEATURES, row * trace.scale),
        }
        for label, intercept, row in zip(labels, intercepts, weights, strict=False)
    ]


def _largest(
    names: np.ndarray, sizes: np.ndarray, most: int, values: np.ndarray | None = None
) -> dict[str, float]:
    shown = sizes if values is None else values
    return {names[i]: float(shown[i]) for i in np.argsort(-abs(sizes), kind="stable")[:most]}
