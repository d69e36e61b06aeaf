"""An outcome as the plain data of a run: run.json and the held-out predictions."""

import hashlib
import platform
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sklearn

from mlrun_cli import __version__
from mlrun_cli.config.experiment import Config
from mlrun_cli.config.loading import dump_config, to_plain
from mlrun_cli.data.dataset import Dataset
from mlrun_cli.data.schema import Schema
from mlrun_cli.engine.candidates import Candidate
from mlrun_cli.engine.details import describe_model
from mlrun_cli.engine.diagnostics import diagnose
from mlrun_cli.engine.evaluation import Outcome
from mlrun_cli.engine.experiment import Experiment
from mlrun_cli.engine.fitting import evidence
from mlrun_cli.engine.leaderboard import comparison_record, tuning_record
from mlrun_cli.engine.predicting import as_columns, target_columns
from mlrun_cli.engine.recipes import RecipeBuilder
from mlrun_cli.engine.scoring import Evidence, class_scores
from mlrun_cli.errors import Notice, counted
from mlrun_cli.store.runs import Run, save_run


@dataclass(frozen=True)
class Draft:
    """A run that is ready to save."""

    record: dict[str, Any]
    config_text: str
    model: Any
    schema: Schema
    predictions: pd.DataFrame | None

    def save(self, runs_dir: str | Path, output: str | Path | None = None) -> Run:
        return save_run(
            runs_dir,
            self.record,
            self.config_text,
            self.model,
            self.schema,
            self.predictions,
            output,
        )


def draft(experiment: Experiment, outcome: Outcome, seconds: float) -> Draft:
    config, dataset, search = experiment.config, experiment.dataset, outcome.search
    schema = dataset.schema
    details = describe_model(outcome.model, schema)
    if schema.task == "clustering":
        labels, sizes = np.unique(outcome.prediction.values, return_counts=True)
        details["clusters"] = dict(zip(map(str, labels), sizes.tolist(), strict=True))
    if removed := len(outcome.model_rows) - outcome.fitted_rows:
        details["outliers_removed"] = removed
    saw_all = len(outcome.model_rows) == len(dataset.X)
    count = len(outcome.model_rows)
    saw = f"all {count:,} rows" if saw_all else f"the {count:,} training rows"
    record: dict[str, Any] = overview(experiment, outcome.candidate) | {
        "seconds": round(seconds, 3),
        "metrics": outcome.metrics,
        "classification": classification_record(
            evidence(dataset, outcome.rows, outcome.prediction)
        ),
        "tuning": tuning_record(experiment, search) if search else None,
        "comparison": None,
        "details": details,
        "warnings": warnings_record(diagnose(experiment, outcome)),
    }
    if search and experiment.compares:
        record["comparison"] = comparison_record(experiment, search)
    record["evaluation"] |= {
        "saved_model_rows": outcome.fitted_rows,
        "saved_model_saw": saw + (f", less {counted(removed, 'outlier')}" if removed else ""),
    }
    predictions = None if schema.task == "decomposition" else _predictions(experiment, outcome)
    return Draft(record, dump_config(config), outcome.model, schema, predictions)


def overview(experiment: Experiment, candidate: Candidate) -> dict[str, Any]:
    """The part of a record that is known before any fit."""
    config, dataset = experiment.config, experiment.dataset
    schema = dataset.schema
    builder = RecipeBuilder(dataset, config.seed, [], shortcuts=False)
    treatments = builder.recipe(candidate).preprocessing.treatments
    columns = [(column.name, column.type, column.missing) for column in schema.features]
    columns += [(name, "number", 0) for name in schema.derive]
    return {
        "name": config.name,
        "kind": "compare" if experiment.compares else "train",
        "task": schema.task,
        "rows": len(dataset.X),
        "features": schema.feature_names,
        "target": [target.name for target in schema.targets],
        "positive_class": schema.positive_class,
        "model_name": candidate.model.name,
        "config": to_plain(config),
        "fingerprint": fingerprint(config, dataset),
        "comparable": _comparable(config, dataset),
        "data": {
            "source": dataset.source,
            "digest": dataset.digest,
            "columns": [
                {"name": name, "type": kind, "missing": missing, "treatment": treatments[name]}
                for name, kind, missing in columns
            ],
            "left_out": dataset.left_out,
        },
        "evaluation": {
            "protocol": config.evaluation.protocol,
            "description": _describe_protocol(experiment),
            "folds": len(experiment.folds),
        },
        "versions": {
            "mlrun": __version__,
            "python": platform.python_version(),
            "scikit-learn": sklearn.__version__,
            "numpy": np.__version__,
            "pandas": pd.__version__,
        },
    }


def fingerprint(config: Config, dataset: Dataset) -> str:
    """Equal for runs of the same resolved config on the same data."""
    return _hash(to_plain(config), dataset.digest)


def _comparable(config: Config, dataset: Dataset) -> str:
    """Equal for runs whose scores answer the same question. Seeds may differ."""
    split = config.evaluation.model_dump(exclude={"seed", "metrics", "refit", "time_limit"})
    roles = config.dataset.model_dump(include={"group", "time", "weight"})
    schema, generated = dataset.schema, config.dataset.generate
    data = generated.model_dump() if generated else dataset.digest
    targets = [(t.name, config.dataset.derive.get(t.name)) for t in schema.targets]
    return _hash(data, len(dataset.X), schema.task, targets, schema.positive_class, roles, split)


def _hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _describe_protocol(experiment: Experiment) -> str:
    config, folds = experiment.config, experiment.folds
    evaluation, roles = config.evaluation, config.dataset
    sizes = f"{len(folds[0].train):,} rows train, {len(folds[0].test):,} test"
    by_group = f"by {roles.group}" if roles.group else None
    if experiment.dataset.test_rows:
        parts: list[str | None] = ["separate test file", sizes]
    elif evaluation.protocol == "none":
        parts = ["fitted and scored on all rows"]
    elif evaluation.protocol == "loo":
        parts = ["leave one out", by_group, "predictions pooled"]
    else:
        holdout = evaluation.protocol == "holdout"
        nested = "nested " if experiment.selection else ""
        parts = [
            "holdout" if holdout else f"{nested}{evaluation.folds}-fold cross-validation",
            f"in order of {roles.time}" if roles.time else by_group,
            "stratified" if evaluation.stratify and not (holdout and roles.group) else None,
            None if evaluation.shuffle or roles.time else "unshuffled",
            f"repeated {evaluation.repeats} times" if evaluation.repeats > 1 else None,
            sizes if holdout else None,
        ]
    parts.append(f"weighted by {roles.weight}" if roles.weight else None)
    return ", ".join(part for part in parts if part)


def classification_record(held_out: Evidence) -> dict[str, Any] | None:
    """The confusion matrix counts rows; the scores use their weights."""
    schema = held_out.schema
    if schema.task != "classification" or len(schema.targets) != 1:
        return None
    counts = Evidence(schema, held_out.y, held_out.prediction).confusion
    scores = class_scores(counts if held_out.weights is None else held_out.confusion)
    return {
        "labels": schema.classes,
        "confusion": counts.tolist(),
        "per_class": [
            {
                "label": label,
                **{name: float(values[index]) for name, values in scores.items()},
                "support": int(counts[index].sum()),
            }
            for index, label in enumerate(schema.classes)
        ],
    }


def warnings_record(notices: Iterable[Notice]) -> list[dict[str, str]]:
    return [asdict(notice) for notice in notices]


def _predictions(experiment: Experiment, outcome: Outcome) -> pd.DataFrame:
    dataset, rows = experiment.dataset, outcome.rows
    sizes = [len(fold.test) for fold in experiment.folds]
    columns: dict[str, Any] = {"fold": np.repeat(np.arange(1, len(sizes) + 1), sizes)}
    if dataset.y is not None:
        columns |= target_columns("actual", dataset.y[rows], dataset.schema)
    columns |= as_columns(outcome.prediction, dataset.schema)
    head = {"row": dataset.row_numbers[rows]}
    if dataset.ids is not None and (name := dataset.schema.id):
        head["id" if name in (*head, *columns) else name] = dataset.ids[rows]
    return pd.DataFrame(head | columns, copy=False)
