"""A bare schema for an estimator that someone's own script saved."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from mlrun_cli.data.schema import Column, Schema
from mlrun_cli.errors import InputError
from mlrun_cli.registry.tasks import TASK_OF_TYPE, Task


def adopt(estimator: Any, path: Path) -> tuple[Any, Schema]:
    if not isinstance(estimator, BaseEstimator):
        raise InputError(f"{path} holds a {type(estimator).__name__}, not an estimator.")
    try:
        check_is_fitted(estimator)
    except (NotFittedError, TypeError) as error:
        raise InputError(f"{path} holds an estimator that was never fitted.") from error

    task = TASK_OF_TYPE.get(get_tags(estimator).estimator_type, "decomposition")
    targets = _targets(estimator, task)
    if _takes_text(_steps(estimator)[0]):
        # Given a table, a vectorizer would read the column names as its documents.
        on_table = make_pipeline(FunctionTransformer(np.ravel), estimator)
        return on_table, Schema(task, [Column("text", "text")], targets)
    if not hasattr(estimator, "n_features_in_"):
        raise InputError(f"{path} does not record which columns it takes. Use it from Python.")
    unnamed = (f"x{place}" for place in range(estimator.n_features_in_))
    names = [str(name) for name in getattr(estimator, "feature_names_in_", unnamed)]
    return estimator, Schema(task, _columns(estimator, names), targets)


def _targets(estimator: Any, task: Task) -> list[Column]:
    if task == "regression":
        return [Column("target", "number")]
    if task != "classification":
        return []
    classes = estimator.classes_
    if np.ndim(classes[0]) == 0:
        return [Column("target", "category", levels=np.asarray(classes).tolist())]
    return [Column(f"y{n}", "category", levels=each.tolist()) for n, each in enumerate(classes)]


def _columns(estimator: Any, names: list[str]) -> list[Column]:
    """Numbers, but for the columns that reach a vectorizer or an encoder fitted on strings."""
    columns = {name: Column(name, "number") for name in names}
    for step in _steps(estimator):
        for _, branch, selector in getattr(step, "transformers_", []):
            chosen = [selector] if isinstance(selector, str) else _select(names, selector)
            columns |= {each.name: each for each in _columns(branch, chosen)}
        if _takes_text(step):
            columns |= {name: Column(name, "text") for name in names}
        for name, levels in zip(names, getattr(step, "categories_", []), strict=False):
            if any(isinstance(level, str) for level in levels):
                columns[name] = Column(name, "category")
        if hasattr(step, "transformers_"):
            break  # Later steps see other columns.
    return [columns[name] for name in names]


def _select(names: list[str], selector: Any) -> list[str]:
    if not isinstance(selector, slice | int) and all(isinstance(key, str) for key in selector):
        return list(selector)
    return [str(name) for name in np.atleast_1d(np.array(names)[selector])]


def _steps(estimator: Any) -> list[Any]:
    estimator = getattr(estimator, "best_estimator_", estimator)
    if isinstance(estimator, Pipeline):
        return [leaf for _, step in estimator.steps for leaf in _steps(step)]
    return [estimator]


def _takes_text(step: Any) -> bool:
    return hasattr(step, "build_analyzer")
