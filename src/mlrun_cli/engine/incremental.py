"""Fit and score a model that learns batch by batch, on rows that stay on disk."""

import math
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from mlrun_cli.config.experiment import Config
from mlrun_cli.data.schema import Schema
from mlrun_cli.data.shuffling import ROW_FIELDS, Rows, Spool, batched, take
from mlrun_cli.engine import library_messages, predicting
from mlrun_cli.engine.baseline import baseline_scores
from mlrun_cli.engine.blocks import DENSE_INDICATORS, DENSE_WORDS
from mlrun_cli.engine.compute import Compute
from mlrun_cli.engine.evaluation import Outcome
from mlrun_cli.engine.experiment import Experiment
from mlrun_cli.engine.features import training_target
from mlrun_cli.engine.fitting import evidence
from mlrun_cli.engine.recipes import Recipe, RecipeBuilder
from mlrun_cli.engine.scoring import score
from mlrun_cli.engine.shortcuts.base import Prediction
from mlrun_cli.errors import FitError
from mlrun_cli.registry.models import model_traits
from mlrun_cli.registry.tasks import SUPERVISED

BATCH_CELLS = 1_500_000
WORDS_A_TEXT = 50


def rows_within(cells: int, schema: Schema, config: Config) -> int:
    """About how many rows have this many stored cells once encoded."""
    assert config.model is not None
    sparse = model_traits(config.model.name, config.model.params).sparse
    words = WORDS_A_TEXT if sparse else DENSE_WORDS
    indicators = 3 if sparse and not config.preprocessing else DENSE_INDICATORS
    widths = {"number": 1, "date": 6, "text": words, "set": words}
    width = sum(widths.get(c.type) or min(len(c.levels), indicators) for c in schema.features)
    return max(100, cells // (width + len(schema.classes) + 1))


def evaluate_in_batches(
    experiment: Experiment, training: Spool, sizes: Counter[Any], compute: Compute
) -> Outcome:
    """The experiment's dataset is a sample of `training`, then the held-out rows."""
    config, sample, (fold,) = experiment.config, experiment.dataset, experiment.folds
    candidate = experiment.candidates[0]
    recipe = RecipeBuilder(sample, config.seed, experiment.metrics, False).recipe(candidate)
    fields = ((name, getattr(sample, name)) for name in ROW_FIELDS)
    held_out = take({name: values for name, values in fields if values is not None}, fold.test)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            test_classes = Counter(held_out["y"].tolist()) if sizes else Counter()
            pipeline = _fit(experiment, recipe, training, [], sizes - test_classes, compute)
            prediction, test = _score(experiment, recipe, pipeline, fold.test)
            _, train = _score(experiment, recipe, pipeline, fold.train)
            if config.evaluation.refit:
                pipeline = _fit(experiment, recipe, training, [held_out], sizes, compute)
        except (ValueError, TypeError, ArithmeticError) as error:
            reason = library_messages.failure(error)
            raise FitError(f"{candidate.label} could not be fitted: {reason}.") from error
    supervised = sample.schema.task in SUPERVISED
    baseline = baseline_scores(sample, [fold], experiment.metrics)[0] if supervised else {}
    metrics = {}
    for name in experiment.metrics:
        scores = {"test": test[name], "train": train[name], "baseline": baseline.get(name, np.nan)}
        finite = {key: value if math.isfinite(value) else None for key, value in scores.items()}
        metrics[name] = {
            **finite,
            "std": None,
            "folds": [] if finite["test"] is None else [test[name]],
        }
    notices = list(library_messages.notices(caught))
    return Outcome(
        candidate,
        pipeline,
        fold.train,
        len(fold.train),
        metrics,
        fold.test,
        prediction,
        None,
        notices,
    )


def _fit(
    experiment: Experiment,
    recipe: Recipe,
    training: Spool,
    more: list[Rows],
    class_sizes: Counter[Any],
    compute: Compute,
) -> Pipeline:
    sample, stream, rows = experiment.dataset, experiment.config.stream, experiment.folds[0].train
    assert stream is not None
    schema, model = sample.schema, clone(recipe.model)
    steps = Pipeline([(s.name, clone(s.transformer)) for s in recipe.preprocessing.stages])
    steps.fit(sample.X[: len(rows)], training_target(sample, rows))

    options = {}
    if schema.task == "classification" and sample.y is not None:
        options["classes"] = np.array(schema.classes, sample.y.dtype)
        if getattr(model, "class_weight", None) == "balanced":  # One batch can't tell.
            even = class_sizes.total() / len(class_sizes)
            model.set_params(class_weight={label: even / n for label, n in class_sizes.items()})
    size = min(stream.batch_rows, rows_within(BATCH_CELLS, schema, experiment.config))
    # Given a batch, mini-batch k-means takes a single step however large the batch is.
    step = getattr(model, "batch_size", size) if schema.task == "clustering" else size
    done, total = 0, stream.epochs * (training.count + sum(len(each["X"]) for each in more))
    for _ in range(stream.epochs):
        for batch in batched(chain(training, more), size):
            X = steps.transform(batch["X"])
            for part in _slices(len(batch["X"]), step):
                y = batch["y"][part] if schema.task in SUPERVISED else None
                weights = {"sample_weight": batch["weights"][part]} if "weights" in batch else {}
                model.partial_fit(X[part], y, **options, **weights)
            done += len(batch["X"])
            if compute.progress:
                compute.progress("Training", done, total)
    return Pipeline([*steps.steps, ("model", model)])


def _score(
    experiment: Experiment, recipe: Recipe, pipeline: Pipeline, rows: np.ndarray
) -> tuple[Prediction, dict[str, float]]:
    sample, model = experiment.dataset, pipeline[-1]
    X = pipeline[:-1].transform(sample.X[rows[0] : rows[-1] + 1])
    prediction = predicting.pooled(
        [
            predicting.predict(model, X[part], sample.schema, recipe.outputs)
            for part in _slices(len(rows), 10_000)
        ]
    )
    found = evidence(sample, rows, prediction, X, model)
    if sample.schema.task == "regression":
        trained = rows is experiment.folds[0].train
        predicting.check_amounts(model, prediction.values, found.y if trained else None)
    return prediction, score(found, experiment.metrics)


def _slices(count: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))
