"""Score an experiment on its outer folds, and fit the model to save."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlrun_cli.engine.baseline import baseline, baseline_scores
from mlrun_cli.engine.candidates import Candidate
from mlrun_cli.engine.experiment import Experiment
from mlrun_cli.engine.fitting import Trial, Wants, evidence
from mlrun_cli.engine.folds import Fold
from mlrun_cli.engine.predicting import pooled
from mlrun_cli.engine.scoring import score
from mlrun_cli.engine.search import Search, search
from mlrun_cli.engine.shortcuts.base import Prediction
from mlrun_cli.engine.shortcuts.text_counts import forget_tokens
from mlrun_cli.engine.trials import Engine, notices_of
from mlrun_cli.errors import FitError, InputError, Notice
from mlrun_cli.registry.tasks import SUPERVISED


@dataclass(frozen=True)
class Outcome:
    candidate: Candidate  # The saved model's.
    model: Any
    model_rows: np.ndarray  # What it was given, before any outlier filter.
    fitted_rows: int
    metrics: dict[str, dict[str, Any]]
    # The held-out rows of every fold, end to end, and what was predicted for them.
    rows: np.ndarray
    prediction: Prediction
    search: Search | None  # The one that chose the saved model.
    notices: list[Notice]


def evaluate(engine: Engine) -> Outcome:
    try:
        return _evaluate(engine)
    finally:
        forget_tokens()


def _evaluate(engine: Engine) -> Outcome:
    experiment = engine.experiment
    evaluation, scored = experiment.config.evaluation, experiment.folds
    pools = evaluation.protocol == "loo"
    saves_scored = len(scored) == 1 and (scored[0].in_sample or not evaluation.refit)
    folds = list(scored)
    # A decomposition's output is a second copy of the data, which `transform` gives on request.
    keeps = experiment.dataset.schema.task != "decomposition"
    wants = [Wants(not pools, not pools, prediction=keeps, model=saves_scored)] * len(scored)
    if not saves_scored:
        folds.append(Fold.whole(np.arange(len(experiment.dataset.X))))
        wants.append(Wants(scores=pools, model=True))

    searches: list[Search] = []
    if experiment.selection:
        # Nested: each fold chooses anew. One holdout's choice stands for the refit as well.
        searched = folds if len(scored) > 1 else scored
        for index, fold in enumerate(searched):
            label = f"Search {index + 1} of {len(searched)}" if len(searched) > 1 else "Searching"
            searches.append(search(engine, fold.train, label))
    candidates = [each.best.candidate for each in searches] or experiment.candidates
    pairs = [(min(index, len(candidates) - 1), index) for index in range(len(folds))]
    # The fit on all rows is the longest, so it starts first.
    results = engine.run(candidates, folds, wants, pairs[::-1])
    trials = [results[pair] for pair in pairs]
    if error := next((trial.error for trial in trials if trial.error), None):
        kind = InputError if "empty vocabulary" in error else FitError
        raise kind(f"{candidates[-1].label} could not be fitted: {error}.")

    held_out = trials[: len(scored)]
    rows = np.concatenate([fold.test for fold in scored])
    prediction = pooled([trial.prediction or Prediction(np.empty(0)) for trial in held_out])
    if pools:
        held_out = [_pooled_trial(experiment, rows, prediction, trials[-1])]
    return Outcome(
        candidates[-1],
        trials[-1].model,
        folds[-1].train,
        trials[-1].fitted_rows,
        _summarize(experiment, held_out, _baselines(experiment, rows)),
        rows,
        prediction,
        searches[-1] if searches else None,
        notices_of([*trials, *(trial for each in searches for trial in each.best.trials)]),
    )


def _pooled_trial(
    experiment: Experiment, rows: np.ndarray, prediction: Prediction, whole: Trial
) -> Trial:
    scores = score(evidence(experiment.dataset, rows, prediction), experiment.metrics)
    return Trial(scores, train_scores=whole.scores)


def _baselines(experiment: Experiment, rows: np.ndarray) -> list[dict[str, float]]:
    dataset, folds = experiment.dataset, experiment.folds
    if dataset.schema.task not in SUPERVISED:
        return []
    if experiment.config.evaluation.protocol != "loo":
        return baseline_scores(dataset, folds, experiment.metrics)
    prediction = pooled([baseline(dataset, fold) for fold in folds])
    return [score(evidence(dataset, rows, prediction), experiment.metrics)]


def _summarize(
    experiment: Experiment, trials: Sequence[Trial], baselines: Sequence[dict[str, float]]
) -> dict[str, dict[str, Any]]:
    supervised = experiment.dataset.schema.task in SUPERVISED
    # A supervised score on the fitted rows is a training score, and never shown as more.
    only_train = supervised and experiment.folds[0].in_sample
    summary = {}
    for name in experiment.metrics:
        scores = [trial.scores[name] for trial in trials]
        if supervised and not all(map(math.isfinite, scores)):
            raise FitError(
                f"{name} is undefined on a fold with one row or one class. "
                "Use fewer folds, a larger test set, or evaluation.protocol: loo."
            )
        test, train = _mean(scores), _mean([t.train_scores.get(name, np.nan) for t in trials])
        summary[name] = {
            "test": None if only_train else test,
            "std": float(np.std(scores)) if len(scores) > 1 and test is not None else None,
            "train": test if only_train else train,
            "baseline": _mean([each[name] for each in baselines]),
            "folds": [] if only_train or test is None else scores,
        }
    return summary


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values and all(map(math.isfinite, values)) else None
