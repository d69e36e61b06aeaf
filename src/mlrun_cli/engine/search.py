"""Choose among candidates on training rows alone."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mlrun_cli.config.experiment import TuningConfig
from mlrun_cli.config.spaces import Range, grid_values, parse_dimension
from mlrun_cli.engine.candidates import Candidate, points
from mlrun_cli.engine.fitting import Trial
from mlrun_cli.engine.folds import Fold, inner_folds
from mlrun_cli.engine.trials import Engine
from mlrun_cli.errors import FitError, counted, import_extra
from mlrun_cli.registry.metrics import find_metric

# Proposed together, so that they can share work. Fixed, so that results don't depend on --jobs.
BAYES_BATCH = 4


@dataclass(frozen=True)
class Entry:
    """One candidate's trials on the inner folds."""

    candidate: Candidate
    trials: list[Trial]
    metric: str

    @cached_property
    def scores(self) -> np.ndarray:
        return np.array([trial.scores.get(self.metric, np.nan) for trial in self.trials])

    @cached_property
    def error(self) -> str | None:
        if failed := next((trial.error for trial in self.trials if trial.error), None):
            return failed
        return None if np.isfinite(self.scores).all() else f"{self.metric} is undefined on a fold"

    @property
    def merit(self) -> float:
        """Higher is better. A failure is below everything."""
        sign = find_metric(self.metric).sign
        return -math.inf if self.error else sign * float(self.scores.mean())


@dataclass(frozen=True)
class Search:
    entries: list[Entry]
    folds: list[Fold]

    @cached_property
    def best(self) -> Entry:
        return best_of(self.entries)


def best_of(entries: Sequence[Entry]) -> Entry:
    """The first of the highest, as in GridSearchCV."""
    return max(entries, key=lambda entry: entry.merit)


def failures(entries: Sequence[Entry]) -> str:
    """Each reason once, with a count."""
    reasons = Counter(entry.error for entry in entries if entry.error)
    return "; ".join(f"{why} ({count:,}×)" for why, count in reasons.most_common(3))


def search(engine: Engine, rows: np.ndarray, label: str = "Searching") -> Search:
    experiment = engine.experiment
    tuning, seed, metric = experiment.selection, experiment.config.seed, experiment.selection_metric
    assert tuning is not None
    folds = inner_folds(experiment.dataset, rows, tuning, seed)
    listed: list[Candidate] = []
    entries: list[Entry] = []
    for base, space in zip(experiment.candidates, experiment.spaces, strict=True):
        if tuning.method == "bayes" and space:
            entries += _bayes(engine, base, space, tuning, folds, label)
        else:
            listed += [base.with_params(point) for point in points(space, tuning, seed)]
    if listed:
        trials = engine.grid(listed, folds, metrics=[metric], label=label)
        entries += [Entry(*each, metric) for each in zip(listed, trials, strict=True)]
    found = Search(entries, folds)
    if found.best.error:
        raise FitError(f"All {counted(len(entries), 'candidate')} failed: {failures(entries)}.")
    return found


def _bayes(
    engine: Engine,
    base: Candidate,
    space: dict[str, Any],
    tuning: TuningConfig,
    folds: list[Fold],
    label: str,
) -> list[Entry]:
    optuna = import_extra("optuna", "bayes")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=engine.experiment.config.seed)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    metric, total = engine.experiment.selection_metric, tuning.trials
    entries: dict[str, Entry] = {}
    for done in range(0, total, BAYES_BATCH):
        asked = [study.ask() for _ in range(min(BAYES_BATCH, total - done))]
        proposals = [
            {key: _propose(ask, key, space[key]) for key in sorted(space)} for ask in asked
        ]
        new = {repr(p): base.with_params(p) for p in proposals if repr(p) not in entries}
        trials = engine.quietly().grid(list(new.values()), folds, metrics=[metric])
        for (key, candidate), each in zip(new.items(), trials, strict=True):
            entries[key] = Entry(candidate, each, metric)
        for ask, proposal in zip(asked, proposals, strict=True):
            study.tell(ask, entries[repr(proposal)].merit)
        if engine.compute.progress:
            engine.compute.progress(label, done + len(asked), total)
    return list(entries.values())


def _propose(trial: Any, key: str, spec: Any) -> Any:
    dimension = parse_dimension(spec)
    if isinstance(dimension, Range) and dimension.kind == "int":
        return trial.suggest_int(key, int(dimension.low), int(dimension.high))
    if isinstance(dimension, Range) and not dimension.points:
        return trial.suggest_float(key, dimension.low, dimension.high, log=dimension.kind == "log")
    values = grid_values(spec)
    if isinstance(dimension, Range):
        return values[trial.suggest_int(key, 0, len(values) - 1)]
    return values[trial.suggest_categorical(key, range(len(values)))]
