"""A search as plain data: its candidates, and each model's standing against the leader."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import stdtr

from mlrun_cli.engine.baseline import baseline_scores
from mlrun_cli.engine.candidates import Candidate
from mlrun_cli.engine.experiment import Experiment
from mlrun_cli.engine.fitting import Trial
from mlrun_cli.engine.folds import Fold
from mlrun_cli.engine.search import Entry, Search, best_of
from mlrun_cli.registry.tasks import SUPERVISED

SIGNIFICANCE = 0.05


def tuning_record(experiment: Experiment, search: Search) -> dict[str, Any] | None:
    """The winning model's search, if it had one."""
    best, tuning = search.best, experiment.selection
    if tuning is None or not best.candidate.params:
        return None
    entries = [entry for entry in search.entries if entry.candidate.label == best.candidate.label]
    return {
        "method": tuning.method,
        "metric": best.metric,
        "best_params": best.candidate.params,
        "best_score": float(best.scores.mean()),
        "candidates": [_row(entry) for entry in entries],
    }


def comparison_record(experiment: Experiment, search: Search) -> dict[str, Any]:
    by_model: dict[str, list[Entry]] = {}
    for entry in search.entries:
        by_model.setdefault(entry.candidate.label, []).append(entry)
    entries = [best_of(each) for each in by_model.values()]
    leader = search.best
    if "dummy" not in by_model and experiment.dataset.schema.task in SUPERVISED:
        scores = baseline_scores(experiment.dataset, search.folds, [leader.metric])
        dummy = Candidate(leader.candidate.model, None, "dummy")
        entries.append(Entry(dummy, [Trial(each) for each in scores], leader.metric))
    models = []
    for entry in sorted(entries, key=lambda entry: (-entry.merit, entry is not leader)):
        p_value, verdict = None, "leader" if entry is leader else "failed"
        if entry is not leader and not entry.error:
            p_value = corrected_p_value(leader.scores - entry.scores, search.folds)
            differs = p_value is not None and p_value < SIGNIFICANCE
            verdict = "worse" if differs and entry.merit < leader.merit else "not distinguishable"
        models.append(
            {"model": entry.candidate.label, **_row(entry), "verdict": verdict, "p_value": p_value}
        )
    return {
        "metric": leader.metric,
        "winner": leader.candidate.label,
        "models": models,
        "skipped": experiment.skipped,
    }


def corrected_p_value(differences: np.ndarray, folds: Sequence[Fold]) -> float | None:
    """Nadeau and Bengio's two-sided t-test, which allows for folds sharing training rows."""
    if len(folds) < 2:
        return None
    overlap = np.mean([len(fold.test) / len(fold.train) for fold in folds])
    variance = differences.var(ddof=1) * (1 / len(folds) + overlap)
    if not variance:
        return float(not differences.any())
    return float(2 * stdtr(len(folds) - 1, -abs(differences.mean()) / np.sqrt(variance)))


def _row(entry: Entry) -> dict[str, Any]:
    return {
        "params": entry.candidate.params,
        "score": None if entry.error else float(entry.scores.mean()),
        "std": None if entry.error or len(entry.scores) < 2 else float(entry.scores.std()),
        "seconds": round(sum(trial.seconds for trial in entry.trials) / len(entry.trials), 5),
        "error": entry.error,
    }
