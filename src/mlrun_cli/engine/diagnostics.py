"""Named checks on an outcome. Each speaks only when it matters."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mlrun_cli.data.checks import check_data, repeated_rows
from mlrun_cli.engine.evaluation import Outcome
from mlrun_cli.engine.experiment import Experiment
from mlrun_cli.engine.fitting import TRAIN_SCORE_ROWS
from mlrun_cli.engine.scoring import SILHOUETTE_ROWS
from mlrun_cli.engine.search import Search, failures
from mlrun_cli.errors import Notice, counted, listing
from mlrun_cli.registry.metrics import find_metric
from mlrun_cli.registry.models import find_model
from mlrun_cli.registry.tasks import SUPERVISED

# Overfitting: testing loses this share of what training gained over the baseline.
OVERFIT_SHARE = 0.3
# Repeats: this share of test rows also trained.
REPEAT_SHARE = 0.02


def diagnose(experiment: Experiment, outcome: Outcome) -> list[Notice]:
    dataset = experiment.dataset
    notices = [*dataset.notices, *check_data(dataset), *outcome.notices]
    if dataset.schema.task in SUPERVISED and not experiment.folds[0].in_sample:
        notices += _repeats(experiment)
        notices += score_notices(outcome.metrics, outcome.candidate.model.name)
    if outcome.search:
        notices += _search_notices(outcome.search)
    notices += _sampling(experiment, outcome)
    if undefined := [n for n, m in outcome.metrics.items() if m["test"] is m["train"] is None]:
        why = " It needs two or more clusters." if dataset.schema.task == "clustering" else ""
        notices.append(Notice("undefined", f"{listing(undefined)} has no value here.{why}"))
    return list(dict.fromkeys(notices))


def _repeats(experiment: Experiment) -> Iterator[Notice]:
    features = experiment.dataset.schema.features
    if len(features) < 4 and all(column.type != "text" for column in features):
        return  # Different things often agree on a few coarse columns.
    codes = repeated_rows(experiment.dataset)
    counts = np.bincount(codes)
    repeats = len(codes) - int(np.count_nonzero(counts))
    # With few distinct rows, as from a few categories, repeats are expected and fair.
    if repeats < REPEAT_SHARE * len(codes) or repeats > 0.75 * len(codes):
        return
    tested = shared = 0
    for fold in experiment.folds[:20]:
        trained = np.bincount(codes[fold.train], minlength=len(counts)) > 0
        tested, shared = tested + len(fold.test), shared + int(trained[codes[fold.test]].sum())
    if shared >= REPEAT_SHARE * tested:
        yield Notice(
            "duplicates",
            f"{counted(repeats, 'row')} repeat earlier ones, and {shared / tested:.0%} of test "
            "rows have a copy among their training rows. The score may be too good.",
        )


def score_notices(metrics: dict[str, dict[str, Any]], model_name: str) -> Iterator[Notice]:
    name, scores = next(iter(metrics.items()))
    test, train, baseline = scores["test"], scores["train"], scores["baseline"]
    if test is None or baseline is None or model_name == "dummy":
        return
    sign = find_metric(name).sign
    if sign * (test - baseline) <= 0:
        yield Notice(
            "baseline",
            f"The model is no better than the baseline: {name} {test:.4g} against {baseline:.4g}.",
        )
    elif train is not None and sign * (train - test) > OVERFIT_SHARE * sign * (train - baseline):
        yield Notice(
            "overfitting",
            f"{name} is {train:.4g} on training rows but {test:.4g} on test rows. "
            "A simpler model or more rows may do better.",
        )


def _search_notices(search: Search) -> Iterator[Notice]:
    if failed := sum(entry.error is not None for entry in search.entries):
        yield Notice(
            "failed",
            f"{failed:,} of {counted(len(search.entries), 'candidate')} failed: "
            f"{failures(search.entries)}.",
        )
    best = search.best
    rivals = [entry for entry in search.entries if entry.candidate.label == best.candidate.label]
    for key, value in best.candidate.params.items():
        tried = [entry.candidate.params[key] for entry in rivals]
        if any(type(x) not in (int, float) for x in tried) or len(set(tried)) < 3:
            continue
        at_floor = value == 0 or (value == 1 and all(type(x) is int for x in tried))
        tied = any(e.merit == best.merit and e.candidate.params[key] != value for e in rivals)
        if not tied and (value == max(tried) or (value == min(tried) and not at_floor)):
            side = "higher" if value == max(tried) else "lower"
            yield Notice(
                "edge",
                f"The best {key}, {value:g}, is at the edge of its range. Try {side} values.",
            )


def _sampling(experiment: Experiment, outcome: Outcome) -> Iterator[Notice]:
    fold = experiment.folds[-1]
    silhouettes = any(name.startswith("silhouette") for name in experiment.metrics)
    if silhouettes and len(fold.test) > SILHOUETTE_ROWS:
        yield Notice("sampled", f"The silhouette is from a sample of {SILHOUETTE_ROWS:,} rows.")
    slow = find_model(outcome.candidate.model.name).slow_predict
    if slow and not fold.in_sample and len(fold.train) > TRAIN_SCORE_ROWS:
        yield Notice("sampled", f"Training scores are from a sample of {TRAIN_SCORE_ROWS:,} rows.")
