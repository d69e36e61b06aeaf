"""What a fitted model says about rows, for every task."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from mlrun_cli.data.schema import Schema
from mlrun_cli.engine.shortcuts.base import Prediction
from mlrun_cli.errors import SettingError
from mlrun_cli.registry.metrics import find_metric

NO_PROBABILITIES = "Set model.calibrate: true and train again to get them."


def outputs_for(model: Any, schema: Schema, metrics: Sequence[str]) -> frozenset[str]:
    """Which of "proba" and "decision" the metrics need from a classifier."""
    if schema.task != "classification":
        return frozenset()
    outputs = set()
    for name in metrics:
        needs = find_metric(name).needs
        if needs == "ranking" and len(schema.classes) == 2 and hasattr(model, "decision_function"):
            outputs.add("decision")
        elif needs in ("proba", "ranking"):
            if not hasattr(model, "predict_proba"):
                problem = f"{name} needs probabilities, which this model lacks. {NO_PROBABILITIES}"
                raise SettingError("evaluation.metrics", problem)
            outputs.add("proba")
    return frozenset(outputs)


def predict(model: Any, X: Any, schema: Schema, outputs: frozenset[str]) -> Prediction:
    match schema.task:
        case "decomposition":
            return Prediction(model.transform(X))
        case "density":
            return Prediction(model.score_samples(X))
        case "anomaly":
            margin = model.decision_function(X)
            return Prediction(np.where(margin < 0, -1, 1), decision=-margin)
    decision = model.decision_function(X) if "decision" in outputs else None
    proba = None
    if "proba" in outputs:
        proba = widen(model.predict_proba(X), model.classes_, schema)
    values = np.asarray(model.predict(X))
    return Prediction(values.ravel() if len(schema.targets) < 2 else values, proba, decision)


def predict_fitted(model: Any, X: Any, schema: Schema, outputs: frozenset[str]) -> Prediction:
    """For the very rows that were fitted, which some models treat apart from new ones."""
    if schema.task == "clustering" and hasattr(model, "labels_"):
        return Prediction(model.labels_)
    if hasattr(model, "negative_outlier_factor_"):  # As new rows, each would be its own neighbour.
        margin = model.negative_outlier_factor_ - model.offset_
        return Prediction(np.where(margin < 0, -1, 1), decision=-margin)
    return predict(model, X, schema, outputs)


def check_amounts(model: Any, predicted: np.ndarray, trained_on: np.ndarray | None) -> None:
    """Refuse a regression gone astray. `trained_on` is the target, if these rows trained."""
    if not np.isfinite(predicted).all():
        raise ValueError("it predicts values that are not finite")
    if trained_on is None or not hasattr(model, "eta0"):
        return
    # Descent starts from predicting zero, so a far greater error is no mere poor fit.
    if np.mean((predicted - trained_on) ** 2) > 10 * np.mean(trained_on**2):
        raise ValueError(
            "its steps are too large for this data, so its error grew instead of shrinking. "
            f"Lower eta0 from {model.eta0:g}, to {model.eta0 / 100:g} say; or use ridge"
        )


def widen(proba: Any, seen: Any, schema: Schema) -> np.ndarray:
    """One column for each of the schema's classes; with several targets, one for each target."""
    if isinstance(proba, list):
        return np.column_stack([each[:, -1] for each in proba])
    if proba.shape[1] >= len(schema.classes):
        return np.asarray(proba)
    wide = np.zeros((len(proba), len(schema.classes)))
    wide[:, pd.Index(schema.classes).get_indexer(seen)] = proba
    return wide


def part(prediction: Prediction, rows: slice) -> Prediction:
    proba, decision = prediction.proba, prediction.decision
    return Prediction(
        prediction.values[rows],
        None if proba is None else proba[rows],
        None if decision is None else decision[rows],
    )


def pooled(predictions: Sequence[Prediction]) -> Prediction:
    def join(arrays: list[Any]) -> Any:
        return None if any(array is None for array in arrays) else np.concatenate(arrays)

    return Prediction(
        join([each.values for each in predictions]),
        join([each.proba for each in predictions]),
        join([each.decision for each in predictions]),
    )


def as_columns(prediction: Prediction, schema: Schema) -> dict[str, Any]:
    """The columns that users see, in runs and from `predict`."""
    values, names = prediction.values, [target.name for target in schema.targets]
    if schema.task == "decomposition":
        components = values.toarray() if issparse(values) else values
        return {f"component_{index + 1}": column for index, column in enumerate(components.T)}
    columns = target_columns("prediction", values, schema)
    if prediction.proba is not None:
        labels = names if len(names) > 1 else schema.classes
        columns |= dict(zip((f"proba_{x}" for x in labels), prediction.proba.T, strict=True))
    if prediction.decision is not None:
        columns["score"] = prediction.decision
    return columns


def target_columns(prefix: str, values: np.ndarray, schema: Schema) -> dict[str, Any]:
    if values.ndim == 1:
        return {prefix: values}
    return {f"{prefix}_{t.name}": v for t, v in zip(schema.targets, values.T, strict=True)}
