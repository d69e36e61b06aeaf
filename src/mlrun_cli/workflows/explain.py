"""What a supervised model does: on held-out rows, across its features' range, and inside."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.inspection import permutation_importance
from sklearn.pipeline import Pipeline

from mlrun_cli.data.checks import sample_rows
from mlrun_cli.data.dataset import Dataset
from mlrun_cli.data.schema import Schema
from mlrun_cli.engine.candidates import Candidate
from mlrun_cli.engine.details import Trace
from mlrun_cli.engine.fitting import Wants, evidence
from mlrun_cli.engine.folds import Fold
from mlrun_cli.engine.predicting import outputs_for, predict, widen
from mlrun_cli.engine.scoring import score
from mlrun_cli.engine.trials import Engine
from mlrun_cli.errors import FitError
from mlrun_cli.registry.metrics import find_metric
from mlrun_cli.workflows.curves import held_out_folds

MOST_POINTS = 3_000
# Folds are refitted until they hold out this many rows, or this many are done.
ENOUGH_HELD_OUT, MOST_REFITS = 2_000, 5
MOST_RANKED_ROWS = 20_000
GRID_SIDE = 160
# Folds, rows and shuffles for importance: the most thorough that takes under its seconds is used.
EFFORTS = (
    (1, 100, 1, 30),
    (1, 500, 2, 10),
    (MOST_REFITS, 2_000, 2, 10),
    (MOST_REFITS, 2_000, 5, 4),
)


@dataclass(frozen=True)
class Fitted:
    """A model, and the rows that it trained on and may be tested on."""

    model: Pipeline
    fold: Fold


@dataclass(frozen=True)
class Importance:
    names: list[str]
    drops: np.ndarray  # A row for each column and a column for each shuffle. Positive is worse.
    metric: str
    rows: int


@dataclass(frozen=True)
class ClassScores:
    rows: np.ndarray  # Their numbers in the file.
    actual: np.ndarray  # Labels as text, like the keys of `scores`.
    scores: dict[str, np.ndarray]
    probabilities: bool


@dataclass(frozen=True)
class Regions:
    names: list[str]
    classes: list[str]
    extent: tuple[float, float, float, float]
    grid: np.ndarray  # Places in `classes`.
    points: np.ndarray
    actual: np.ndarray
    held_out: np.ndarray


@dataclass(frozen=True)
class FittedCurve:
    name: str
    points: np.ndarray
    held_out: np.ndarray
    grid: np.ndarray
    predicted: np.ndarray


@dataclass(frozen=True)
class Tree:
    estimator: Any
    names: list[str]
    classes: list[Any]
    of: int


def sample(count: int, most: int = MOST_POINTS) -> np.ndarray:
    return sample_rows(count, most)


def plain_features(schema: Schema, count: int) -> bool:
    """Whether the features are this many numbers, which can then be a plot's axes."""
    return [column.type for column in schema.features] == ["number"] * count


def refit(engine: Engine, candidate: Candidate) -> list[Fitted]:
    """Models like the saved one that have rows held out, which the saved one may not."""
    folds = held_out_folds(engine.experiment)
    count = min(MOST_REFITS, math.ceil(ENOUGH_HELD_OUT / len(folds[-1].test)))
    folds = folds[-count:]  # In time, the last have the most to train on.
    (trials,) = engine.grid([candidate], folds, Wants(scores=False, model=True), label="Refitting")
    if error := next((trial.error for trial in trials if trial.error), None):
        raise FitError(f"{error}.")
    return [Fitted(trial.model, fold) for trial, fold in zip(trials, folds, strict=True)]


def importance(
    fits: Sequence[Fitted], dataset: Dataset, metric: str, seed: int
) -> Importance | None:
    """None if even the least effort would be too slow, or leaves the metric undefined."""
    schema = dataset.schema
    sign = find_metric(metric).sign
    outputs = outputs_for(fits[0].model, schema, [metric])

    def merit(model: Pipeline, X: pd.DataFrame, rows: np.ndarray) -> float:
        prediction = predict(model, X, schema, outputs)
        return sign * score(evidence(dataset, rows, prediction), [metric])[metric]

    chosen = None
    for folds, most_rows, shuffles, seconds in EFFORTS:
        used = fits[-folds:]
        tests = [fit.fold.test[sample(len(fit.fold.test), most_rows // len(used))] for fit in used]
        started = time.process_time()
        merit(used[-1].model, dataset.X.iloc[tests[-1]], tests[-1])
        calls = len(used) * shuffles * len(schema.features)
        if (time.process_time() - started) * calls > seconds:
            break
        chosen = list(zip(used, tests, strict=True)), shuffles
    if chosen is None:
        return None
    pairs, shuffles = chosen
    # The rows' places stand in for their labels, so that `merit` finds their weights too.
    results = [
        permutation_importance(
            fit.model,
            dataset.X.iloc[rows],
            rows,
            scoring=merit,
            n_repeats=shuffles,
            random_state=seed,
        )
        for fit, rows in pairs
    ]
    drops = np.hstack([result.importances for result in results])
    count = len(np.unique(np.concatenate([rows for _, rows in pairs])))
    return (
        Importance(schema.feature_names, drops, metric, count) if np.isfinite(drops).all() else None
    )


def class_scores(fits: Sequence[Fitted], dataset: Dataset) -> ClassScores | None:
    """Probabilities of held-out rows; failing those, their distances from the boundary."""
    schema, places, parts = dataset.schema, [], []
    probabilities = hasattr(fits[0].model, "predict_proba")
    if not probabilities and not hasattr(fits[0].model, "decision_function"):
        return None
    for fit in fits:
        rows = fit.fold.test[sample(len(fit.fold.test), MOST_RANKED_ROWS)]
        model, X = fit.model, dataset.X.iloc[rows]
        if probabilities:
            values = widen(model.predict_proba(X), model.classes_, schema)
        elif (values := model.decision_function(X)).ndim == 1:
            values = np.column_stack([-values, values])
        by_pairs = (
            getattr(model[-1], "decision_function_shape", "") == "ovo" and values.shape[1] > 2
        )
        if values.shape[1] != len(schema.classes) or (by_pairs and not probabilities):
            return None
        if not np.isfinite(values).all():
            return None
        places.append(rows)
        parts.append(values)
    scores = dict(zip(map(str, schema.classes), np.vstack(parts).T, strict=True))
    rows = np.concatenate(places)
    actual = np.asarray(dataset.y)[rows].astype(str)
    return ClassScores(dataset.row_numbers[rows], actual, scores, probabilities)


def regions(fit: Fitted, dataset: Dataset) -> Regions | None:
    schema = dataset.schema
    if not schema.classes or not plain_features(schema, 2):
        return None
    rows, held_out = _shown_rows(fit.fold)
    across, up = (_span(dataset.X[name], GRID_SIDE, margin=0.06) for name in schema.feature_names)
    if any(np.isnan(axis).any() for axis in (across, up)):
        return None
    grid = np.column_stack([axis.ravel() for axis in np.meshgrid(across, up)])
    predicted = fit.model.predict(pd.DataFrame(grid, columns=schema.feature_names))
    return Regions(
        schema.feature_names,
        [str(label) for label in schema.classes],
        (across[0], across[-1], up[0], up[-1]),
        pd.Index(schema.classes).get_indexer(predicted).reshape(GRID_SIDE, GRID_SIDE),
        dataset.X.iloc[rows].to_numpy(),
        np.asarray(dataset.y)[rows].astype(str),
        held_out,
    )


def fitted_curve(fit: Fitted, dataset: Dataset) -> FittedCurve | None:
    schema = dataset.schema
    if schema.task != "regression" or len(schema.targets) > 1 or not plain_features(schema, 1):
        return None
    (name,), (rows, held_out) = schema.feature_names, _shown_rows(fit.fold)
    grid = _span(dataset.X[name], 400, margin=0)
    predicted = fit.model.predict(pd.DataFrame({name: grid}))
    points = np.column_stack([dataset.X[name], np.asarray(dataset.y)])[rows]
    return FittedCurve(name, points, held_out, grid, predicted)


def _shown_rows(fold: Fold) -> tuple[np.ndarray, np.ndarray]:
    rows = np.union1d(fold.train, fold.test)
    rows = rows[sample(len(rows))]
    return rows, ~np.isin(rows, fold.train)


def _span(values: pd.Series, points: int, margin: float) -> np.ndarray:
    """A margin never crosses zero, below which a step such as a logarithm may refuse."""
    low, high = values.min(), values.max()
    room = margin * ((high - low) or 1)
    return np.linspace(max(low - room, low / 2) if low >= 0 else low - room, high + room, points)


def first_tree(pipeline: Pipeline, schema: Schema) -> Tree | None:
    """A decision tree, or the first of a forest."""
    model = pipeline[-1]
    is_forest = hasattr(model, "bootstrap") and not hasattr(model, "estimators_features_")
    trees = getattr(model, "estimators_", [model]) if is_forest else [model]
    if not hasattr(trees[0], "get_depth") or len(schema.targets) > 1:
        return None
    names = list(Trace(schema.feature_names).through(pipeline[:-1]).names)
    if len(names) != trees[0].n_features_in_:
        return None
    return Tree(trees[0], names, list(getattr(model, "classes_", [])), len(trees))
