"""Learning curves, validation curves and the split of error into bias and variance."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import resample

from mlrun_cli.config.loading import load_config, to_plain
from mlrun_cli.config.spaces import grid_values, whole_range
from mlrun_cli.engine.candidates import Candidate
from mlrun_cli.engine.experiment import Experiment
from mlrun_cli.engine.fitting import Trial, Wants
from mlrun_cli.engine.folds import Fold, outer_folds
from mlrun_cli.engine.spaces import check_space
from mlrun_cli.engine.trials import Engine, notices_of
from mlrun_cli.errors import FitError, InputError, Notice, SettingError, listing
from mlrun_cli.registry.models import find_model
from mlrun_cli.registry.tasks import SUPERVISED

SHARES = (0.1, 0.2, 0.35, 0.5, 0.75, 1.0)
MOST_VALUES = 200
ROUNDS = 30
# Each round's predictions are kept, for every value of a setting.
BIAS_VARIANCE_ROWS = 5_000


@dataclass(frozen=True)
class Request:
    learning: bool = False
    validation: Sequence[str] = ()  # Each is `param=values`, or a param with a default space.
    bias_variance: bool = False

    def __bool__(self) -> bool:
        return bool(self.learning or self.validation or self.bias_variance)


@dataclass(frozen=True)
class Curve:
    setting: str
    values: list[Any]
    metric: str
    # A row for each value and a column for each fold.
    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class BiasVariance:
    setting: str | None
    values: list[Any]
    squared: bool  # Squared error, or else the share of mistakes.
    rounds: int
    error: np.ndarray
    bias: np.ndarray
    variance: np.ndarray


@dataclass(frozen=True)
class Curves:
    learning: Curve | None = None
    validation: list[Curve] = field(default_factory=list)
    bias_variance: list[BiasVariance] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)


def held_out_folds(experiment: Experiment) -> list[Fold]:
    """The run's own folds, or cross-validation's where those test one row or the training rows."""
    evaluation = experiment.config.evaluation
    if evaluation.protocol in ("none", "loo"):
        return outer_folds(experiment.dataset, evaluation.model_copy(update={"protocol": "cv"}))
    return experiment.folds


def trace(engine: Engine, candidate: Candidate, request: Request) -> Curves:
    schema = engine.experiment.dataset.schema
    if schema.task not in SUPERVISED:
        raise InputError(f"Curves are for classification and regression, not {schema.task}.")
    if request.bias_variance and len(schema.targets) > 1:
        raise InputError(f"--bias-variance is for one target, not {len(schema.targets)}.")
    axes = dict(_axis(engine.experiment, candidate, text) for text in request.validation)
    tracer = _Tracer(engine, candidate)
    learning = tracer.learning() if request.learning else None
    validation = [tracer.validation(key, values) for key, values in axes.items()]
    splits = []
    if request.bias_variance:
        splits = [tracer.bias_variance(key, values) for key, values in axes.items()]
        splits = splits or [tracer.bias_variance(None, [None])]
    return Curves(learning, validation, splits, list(dict.fromkeys(tracer.notices)))


def _axis(experiment: Experiment, candidate: Candidate, text: str) -> tuple[str, list[Any]]:
    """Values are written as in a search space, or as a list without its brackets."""
    key, _, given = (part.strip() for part in text.partition("="))
    key, config = key.removeprefix("model.params."), experiment.config
    try:
        check_space(candidate, {key: [None]}, config, experiment.dataset, "model")
        if given:
            written = given if given[0] in "[{" or whole_range(given) else f"[{given}]"
            bare = {"dataset": to_plain(config.dataset)}
            tuning = load_config(bare, [f"tuning.space.{key}={written}"]).tuning
            spec = tuning and tuning.space[key]
        elif (spec := find_model(candidate.model.name).space.get(key)) is None:
            raise SettingError("", f"give the values to try, like {key}=1,2,5 or {key}=1..10.")
        values = grid_values(spec)
        if not 2 <= len(values) <= MOST_VALUES:
            raise SettingError("", f"a curve takes 2 to {MOST_VALUES} values, not {len(values):,}.")
    except InputError as error:
        # The loader would speak of tuning.space, which the user has not typed.
        cause = error if isinstance(error, SettingError) else error.__cause__
        problem = cause.problem if isinstance(cause, SettingError) else error
        raise InputError(f"--validation-curve {text}: {problem}") from error
    return key, values


class _Tracer:
    def __init__(self, engine: Engine, candidate: Candidate) -> None:
        self._engine, self._candidate = engine, candidate
        self._dataset, self._seed = engine.experiment.dataset, engine.experiment.config.seed
        self._metric = engine.experiment.metrics[0]
        self._folds = held_out_folds(engine.experiment)
        self.notices: list[Notice] = []

    def learning(self) -> Curve:
        generator, times = np.random.RandomState(self._seed), self._dataset.times
        # A part of a series in time is its latest rows.
        orders = [
            generator.permutation(fold.train)
            if times is None
            else fold.train[np.argsort(-times[fold.train], kind="stable")]
            for fold in self._folds
        ]
        parts = [
            Fold(np.sort(order[: max(1, int(share * len(order)))]), fold.test)
            for share in SHARES
            for order, fold in zip(orders, self._folds, strict=True)
        ]
        (trials,) = self._fit([self._candidate], parts, Wants(train_scores=True), "Learning curve")
        starts = range(0, len(parts), count := len(self._folds))
        sizes = [sum(len(part.train) for part in parts[at : at + count]) // count for at in starts]
        return self._curve("Training rows", sizes, [trials[at : at + count] for at in starts])

    def validation(self, key: str, values: list[Any]) -> Curve:
        wants = Wants(train_scores=True)
        trials = self._fit(self._varied(key, values), self._folds, wants, "Validation curve")
        return self._curve(key, values, trials)

    def bias_variance(self, key: str | None, values: list[Any]) -> BiasVariance:
        fold, y = self._folds[-1], np.asarray(self._dataset.y)
        squared = self._dataset.schema.task == "regression"
        generator = np.random.RandomState(self._seed)
        strata = None if squared else y[fold.train]
        draws = [
            resample(fold.train, stratify=strata, random_state=generator) for _ in range(ROUNDS)
        ]
        test = np.sort(generator.permutation(fold.test)[:BIAS_VARIANCE_ROWS])
        rounds = [Fold(np.sort(rows), test) for rows in draws]
        wants = Wants(scores=False, prediction=True)
        trials = self._fit(self._varied(key, values), rounds, wants, "Bias and variance")
        values, trials = self._whole(key or "model", values, trials)
        weights = None if self._dataset.weights is None else self._dataset.weights[test]
        parts = [
            np.average(_decompose(y[test], predicted, squared), axis=1, weights=weights)
            for row in trials
            for predicted in [np.array([t.prediction.values for t in row if t.prediction])]
        ]
        return BiasVariance(key, values, squared, ROUNDS, *np.transpose(parts))

    def _varied(self, key: str | None, values: list[Any]) -> list[Candidate]:
        return [self._candidate.with_params({key: value} if key else {}) for value in values]

    def _fit(
        self, candidates: list[Candidate], folds: list[Fold], wants: Wants, label: str
    ) -> list[list[Trial]]:
        trials = self._engine.grid(candidates, folds, wants, [self._metric], label)
        self.notices += notices_of(trial for row in trials for trial in row)
        return trials

    def _curve(self, setting: str, values: list[Any], trials: list[list[Trial]]) -> Curve:
        values, trials = self._whole(setting, values, trials)
        train = np.array([[trial.train_scores[self._metric] for trial in row] for row in trials])
        test = np.array([[trial.scores[self._metric] for trial in row] for row in trials])
        return Curve(setting, values, self._metric, train, test)

    def _whole(
        self, setting: str, values: list[Any], trials: list[list[Trial]]
    ) -> tuple[list[Any], list[list[Trial]]]:
        """The values at which every fit succeeded. The others are named."""
        errors = [next((trial.error for trial in row if trial.error), None) for row in trials]
        if failed := [value for value, error in zip(values, errors, strict=True) if error]:
            reason = next(filter(None, errors))
            if len(failed) == len(values):
                raise FitError(f"No point of the curve over {setting} could be fitted: {reason}.")
            message = (
                f"{setting} {listing(failed, 6)}: left off the curve, as a fit failed: {reason}."
            )
            self.notices.append(Notice("failed_points", message))
        kept = [place for place, error in enumerate(errors) if not error]
        return [values[place] for place in kept], [trials[place] for place in kept]


def _decompose(actual: np.ndarray, rounds: np.ndarray, squared: bool) -> list[np.ndarray]:
    """Each test row's error, bias and variance, from a row of predictions for each round."""
    if squared:
        bias = (rounds.mean(axis=0) - actual) ** 2
        return [((rounds - actual) ** 2).mean(axis=0), bias, rounds.var(axis=0)]
    codes, labels = pd.factorize(rounds.ravel(), sort=True)
    votes = labels[[np.bincount(column).argmax() for column in codes.reshape(rounds.shape).T]]
    return [(rounds != actual).mean(axis=0), votes != actual, (rounds != votes).mean(axis=0)]
