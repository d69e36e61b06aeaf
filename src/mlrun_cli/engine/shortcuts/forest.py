"""Forests: with one seed, a small forest is the first trees of a large one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.utils import check_array

from mlrun_cli.engine.executors.budget import joblib_threads
from mlrun_cli.engine.shortcuts.base import Prediction, Split, is_count

VARIES = frozenset({"n_estimators"})

FORESTS = (RandomForestClassifier, RandomForestRegressor, ExtraTreesClassifier, ExtraTreesRegressor)


def accepts(model: Any) -> bool:
    return type(model) in FORESTS and is_count(model.n_estimators)


def predictions(
    models: Sequence[Any], split: Split, outputs: frozenset[str]
) -> Iterator[Prediction | None]:
    classifies = is_classifier(models[0])
    if classifies and np.ndim(split.y_train) > 1:
        yield from (None for _ in models)
        return
    sizes = {model.n_estimators for model in models}
    with joblib_threads(split.X_train):
        forest = split.fit(clone(models[0]).set_params(n_estimators=max(sizes)))
    rows = check_array(
        split.X_query, accept_sparse="csr", dtype=np.float32, ensure_all_finite="allow-nan"
    )
    total: Any = 0.0
    means = {}
    for size, tree in enumerate(forest.estimators_, 1):
        predict = tree.predict_proba if classifies else tree.predict
        total = total + predict(rows, check_input=False)
        if size in sizes:
            means[size] = total / size
    for model in models:
        mean = means[model.n_estimators]
        if classifies:
            proba = mean if "proba" in outputs else None
            yield Prediction(forest.classes_[mean.argmax(axis=1)], proba)
        else:
            yield Prediction(mean)
