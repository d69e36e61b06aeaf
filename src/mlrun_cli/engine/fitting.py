"""What a worker does: one task of the plan, from rows to scores."""

import threading
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone

from mlrun_cli.data.dataset import Dataset
from mlrun_cli.engine import library_messages, predicting
from mlrun_cli.engine.executors.budget import joblib_threads, limit_threads, threads
from mlrun_cli.engine.features import Features, FoldFeatures, training_target
from mlrun_cli.engine.folds import Fold
from mlrun_cli.engine.inner_splits import respect_splits
from mlrun_cli.engine.plan import Task
from mlrun_cli.engine.preprocessing import is_numeric
from mlrun_cli.engine.recipes import Recipe
from mlrun_cli.engine.scoring import Evidence, score
from mlrun_cli.engine.shortcuts.base import Prediction, Split, load_shortcut
from mlrun_cli.errors import Notice

# Models that predict slowly get their training score from this many rows at most.
TRAIN_SCORE_ROWS = 20_000
# With this many rows each, a brute-force search breaks ties alike on any number of threads.
NEIGHBOUR_ROWS_A_THREAD = 1_025


@dataclass(frozen=True)
class Wants:
    """What the trials of a fold should bring back."""

    scores: bool = True
    train_scores: bool = False
    prediction: bool = False
    model: bool = False


@dataclass(frozen=True)
class Trial:
    """One candidate on one fold."""

    scores: dict[str, float] = field(default_factory=dict)
    train_scores: dict[str, float] = field(default_factory=dict)
    seconds: float = 0.0
    error: str | None = None
    notices: tuple[Notice, ...] = ()
    prediction: Prediction | None = None
    model: Any = None
    fitted_rows: int = 0


@dataclass(frozen=True)
class Work:
    """All that tasks share. It reaches each worker once."""

    dataset: Dataset
    recipes: Mapping[int, Recipe]
    folds: Sequence[Fold]
    wants: Sequence[Wants]
    metrics: Sequence[str]
    seed: int
    shortcuts: bool
    # Each thread's latest fold, since a worker's next task is most often on the same one.
    latest: dict[int, tuple[object, FoldFeatures]] = field(default_factory=dict)

    @cached_property
    def table(self) -> Any:
        X = self.dataset.X
        return np.ascontiguousarray(X) if is_numeric(self.dataset.schema) else X


def run_task(work: Work, task: Task) -> list[Trial]:
    """A trial for each of the task's recipes, in order."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        trials = []
        for group in task.groups:
            results = _run_group(work, task.fold, [work.recipes[index] for index in group])
            notices = library_messages.notices(caught)
            caught.clear()
            trials += [replace(trial, notices=notices) for trial in results] if notices else results
    return trials


def _run_group(work: Work, fold_index: int, recipes: list[Recipe]) -> list[Trial]:
    fold = _FoldRun(work, fold_index, recipes[0])
    started = time.perf_counter()
    try:
        features = fold.features.for_recipe(recipes[0])
    except Exception as error:
        return [Trial(error=library_messages.failure(error))] * len(recipes)
    weights = work.dataset.weights
    split = Split(
        _binnable(features.fit, recipes[0].model) if recipes[0].spec.bins else features.fit,
        training_target(work.dataset, features.rows),
        None if weights is None else weights[features.rows],
        features.query(),
    )
    trials = []
    for recipe, shared in zip(recipes, _shared_predictions(recipes, split), strict=False):
        try:
            trials.append(fold.trial(recipe, features, split, shared))
        except Exception as error:
            trials.append(Trial(error=library_messages.failure(error)))
    seconds = (time.perf_counter() - started) / len(recipes)
    return [replace(trial, seconds=seconds) for trial in trials]


def _binnable(X: Any, model: Any) -> Any:
    """Zero the columns with too few values for a leaf, on which no tree could split anyway."""
    leaves = [size for key, size in model.get_params().items() if key.endswith("min_samples_leaf")]
    present = len(X) - np.isnan(X).sum(axis=0)
    useless = present < min(len(X), *leaves)
    return np.where(useless, 0, X) if useless.any() else X


def _shared_predictions(recipes: list[Recipe], split: Split) -> Iterator[Prediction | None]:
    """The shortcut's answers while they last. None asks for a fresh fit."""
    first = recipes[0]
    if len(recipes) > 1 and first.spec.shortcut:
        with suppress(Exception):  # The fresh fit will fail too, with the proper reason.
            models = [recipe.model for recipe in recipes]
            yield from load_shortcut(first.spec.shortcut).predictions(models, split, first.outputs)
    while True:
        yield None


class _FoldRun:
    def __init__(self, work: Work, index: int, recipe: Recipe) -> None:
        fold, wants = work.folds[index], work.wants[index]
        self._work, self._wants, self._in_sample = work, wants, fold.in_sample
        self._test = fold.test if wants.scores or wants.prediction else None
        self._train = fold.train if wants.train_scores and not fold.in_sample else None
        sampled = recipe.spec.slow_predict and len(fold.train) > TRAIN_SCORE_ROWS
        if self._train is not None and sampled:
            generator = np.random.default_rng(work.seed)
            self._train = generator.choice(fold.train, TRAIN_SCORE_ROWS, replace=False)
        thread, key = threading.get_ident(), (index, sampled)
        if thread not in work.latest or work.latest[thread][0] != key:
            test, train = (None, self._test) if fold.in_sample else (self._test, self._train)
            rows = (fold.train, test, train)
            features = FoldFeatures(work.dataset, work.table, rows, work.seed, work.shortcuts)
            work.latest[thread] = key, features
        self.features = work.latest[thread][1]

    def trial(
        self, recipe: Recipe, features: Features, split: Split, prediction: Prediction | None
    ) -> Trial:
        wants, schema, model = self._wants, self._work.dataset.schema, None
        if prediction is None:
            model = self._fit(recipe, features, split)
            if split.X_query is not None:
                prediction = self._predict(recipe, model, features, split.X_query)
        elif prediction.proba is not None and prediction.proba.shape[1] < len(schema.classes):
            # A shortcut knows only the classes among its training rows.
            proba = predicting.widen(prediction.proba, np.unique(split.y_train), schema)
            prediction = replace(prediction, proba=proba)
        scores, train_scores, held_out = {}, {}, None
        if prediction is not None:
            cut = 0 if self._test is None else len(self._test)
            if self._test is not None:
                held_out = predicting.part(prediction, slice(cut))
            if self._test is not None and held_out is not None and wants.scores:
                X = features.train if self._in_sample else features.test
                scores = self._score(self._test, held_out, X, model)
            if self._train is not None:
                seen = predicting.part(prediction, slice(cut, None))
                train_scores = self._score(self._train, seen, features.train, model)
        return Trial(
            scores,
            train_scores,
            prediction=held_out if wants.prediction else None,
            model=self.features.pipeline(recipe, model) if wants.model else None,
            fitted_rows=len(features.rows),
        )

    def _fit(self, recipe: Recipe, features: Features, split: Split) -> Any:
        work = self._work
        model = respect_splits(clone(recipe.model), work.dataset, features.rows, work.seed)
        with joblib_threads(split.X_train, recipe.spec.trees):
            return split.fit(model)

    def _predict(self, recipe: Recipe, model: Any, features: Features, X: Any) -> Prediction:
        schema = self._work.dataset.schema
        same_rows = self._in_sample and len(features.rows) == X.shape[0]
        ask = predicting.predict_fitted if same_rows else predicting.predict
        if recipe.spec.shortcut == "neighbours":
            count = max(1, min(threads(), X.shape[0] // NEIGHBOUR_ROWS_A_THREAD))
            with limit_threads(count), joblib_threads(X):
                return ask(model, X, schema, recipe.outputs)
        return ask(model, X, schema, recipe.outputs)

    def _score(
        self, rows: np.ndarray, prediction: Prediction, X: Any, model: Any
    ) -> dict[str, float]:
        found = evidence(self._work.dataset, rows, prediction, X, model)
        if found.schema.task == "regression":
            trained = rows is self._train or self._in_sample
            predicting.check_amounts(model, prediction.values, found.y if trained else None)
        return score(found, self._work.metrics)


def evidence(
    dataset: Dataset, rows: np.ndarray, prediction: Prediction, X: Any = None, model: Any = None
) -> Evidence:
    y, weights = (None if x is None else x[rows] for x in (dataset.y, dataset.weights))
    return Evidence(dataset.schema, y, prediction, weights, X, model)
