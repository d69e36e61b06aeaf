"""Boosting: a short fit is the first rounds of a long one.

Early stopping looks only at the rounds so far, so a model allowed n rounds
ends at round n or where the longest fit stopped, whichever comes first.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)

from mlrun_cli.engine.shortcuts.base import Prediction, Split, ask, is_count
from mlrun_cli.estimators import LabelEncoded

VARIES = frozenset({"n_estimators", "max_iter"})

HISTOGRAM = (HistGradientBoostingClassifier, HistGradientBoostingRegressor)
GRADIENT = (GradientBoostingClassifier, GradientBoostingRegressor)
ADAPTIVE = (AdaBoostClassifier, AdaBoostRegressor)
LIGHTGBM_EXTRAS = {"verbose", "verbosity", "deterministic", "force_col_wise", "force_row_wise"}

# Reads a fitted model's answers for some rows and outputs, at each given number of rounds.
Reader = Callable[[Any, Any, frozenset[str], set[int]], dict[int, Prediction]]


def accepts(model: Any) -> bool:
    if type(model) is LabelEncoded:
        return accepts(model.estimator)
    return _reader(model) is not None and is_count(getattr(model, _rounds_name(model)))


def predictions(
    models: Sequence[Any], split: Split, outputs: frozenset[str]
) -> Iterator[Prediction | None]:
    if type(models[0]) is LabelEncoded:
        classes, codes = np.unique(split.y_train, return_inverse=True)
        inner = [model.estimator for model in models]
        for answer in predictions(inner, replace(split, y_train=codes), outputs):
            yield answer and replace(answer, values=classes[answer.values])
        return
    name, read = _rounds_name(models[0]), _reader(models[0])
    assert read is not None
    rounds = [getattr(model, name) for model in models]
    longest = split.fit(clone(models[0]).set_params(**{name: max(rounds)}))
    answers = read(longest, split.X_query, outputs, set(rounds))
    for count in rounds:
        yield answers[count]


def _rounds_name(model: Any) -> str:
    return "max_iter" if type(model) in HISTOGRAM else "n_estimators"


def _reader(model: Any) -> Reader | None:
    if type(model) in HISTOGRAM + GRADIENT:
        return _staged
    if type(model) in ADAPTIVE:
        return _truncated
    # The two libraries are extras, so they are known by name. DART reweighs earlier trees in
    # later rounds, and a keyword outside the signature may be an alias that turns it on.
    library = type(model).__module__
    if library == "lightgbm.sklearn":
        plain = model.get_params().keys() - type(model)().get_params().keys() <= LIGHTGBM_EXTRAS
        return _lightgbm if plain and model.boosting_type == "gbdt" else None
    if library == "xgboost.sklearn" and type(model).__name__ in ("XGBClassifier", "XGBRegressor"):
        plain = not getattr(model, "kwargs", None) and not model.callbacks
        return _xgboost if plain and model.booster in (None, "gbtree") else None
    return None


def _staged(
    fitted: Any, rows: Any, outputs: frozenset[str], rounds: set[int]
) -> dict[int, Prediction]:
    done = fitted.n_iter_ if type(fitted) in HISTOGRAM else fitted.n_estimators_
    ends = sorted({min(count, done) for count in rounds})

    def stages(method: str, wanted: bool) -> dict[int, Any]:
        if not (wanted and hasattr(fitted, method)):
            return {}
        every = enumerate(islice(getattr(fitted, method)(rows), ends[-1]), 1)
        return {end: stage.copy() for end, stage in every if end in ends}

    values = stages("staged_predict", True)
    proba = stages("staged_predict_proba", "proba" in outputs)
    decision = {
        end: stage.ravel() if stage.shape[1:] == (1,) else stage
        for end, stage in stages("staged_decision_function", "decision" in outputs).items()
    }
    answers = {end: Prediction(values[end], proba.get(end), decision.get(end)) for end in ends}
    return {count: answers[min(count, done)] for count in rounds}


def _truncated(
    fitted: Any, rows: Any, outputs: frozenset[str], rounds: set[int]
) -> dict[int, Prediction]:
    """AdaBoost's staged methods round differently from its plain ones, or take quadratic time."""
    answers = {}
    for count in rounds:
        shorter = copy(fitted)
        shorter.estimators_ = fitted.estimators_[:count]
        shorter.estimator_weights_ = fitted.estimator_weights_[:count]
        answers[count] = ask(shorter, rows, outputs)
    return answers


def _lightgbm(
    fitted: Any, rows: Any, outputs: frozenset[str], rounds: set[int]
) -> dict[int, Prediction]:
    return {count: ask(fitted, rows, outputs, num_iteration=count) for count in rounds}


def _xgboost(
    fitted: Any, rows: Any, outputs: frozenset[str], rounds: set[int]
) -> dict[int, Prediction]:
    return {count: ask(fitted, rows, outputs, iteration_range=(0, count)) for count in rounds}
