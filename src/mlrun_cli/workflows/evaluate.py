"""Score a saved model on new labelled rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mlrun_cli.data.parsing import read_rows
from mlrun_cli.engine import predicting
from mlrun_cli.engine.experiment import resolve_metrics
from mlrun_cli.engine.scoring import Evidence, score
from mlrun_cli.errors import InputError, Notice, listing
from mlrun_cli.workflows.predict import Model
from mlrun_cli.workflows.record import classification_record, warnings_record


def evaluate(model: Model, source: Any, metrics: Sequence[str] = ()) -> dict[str, Any]:
    """Score the model on labelled rows."""
    batches = list(read_rows(model.schema, source, labelled=bool(model.schema.targets)))
    X = pd.concat([batch.X for batch in batches], ignore_index=True)
    y, weights = (_joined([getattr(b, name) for b in batches]) for name in ("y", "weights"))
    if X.empty:
        raise InputError("There are no labelled rows to score.")
    schema, notices = model.schema, [notice for batch in batches for notice in batch.notices]
    names = resolve_metrics(list(metrics), replace(batches[0], y=y))
    prediction = model.apply(X, predicting.outputs_for(model.final_step, schema, names))
    new = set(pd.unique(y).tolist()) - set(schema.classes) if schema.classes else set()
    if new and schema.task == "classification":
        message = f"The model never saw the class {listing(sorted(new, key=str))}"
        if prediction.decision is not None:
            raise InputError(f"{message}, so it cannot be scored by {listing(names)}.")
        notices.append(Notice("unseen_class", f"{message}. Its rows count as mistakes."))
        schema = replace(
            schema,
            targets=[replace(schema.targets[0], levels=[*schema.classes, *sorted(new, key=str)])],
        )
        if prediction.proba is not None:
            proba = np.pad(prediction.proba, ((0, 0), (0, len(new))))
            prediction = replace(prediction, proba=proba)
    seen = None if schema.task in ("classification", "regression") else model.preprocess(X)
    held_out = Evidence(schema, y, prediction, weights, seen, model.final_step)
    scores = score(held_out, names)
    return {
        "task": schema.task,
        "rows": len(X),
        "positive_class": schema.positive_class,
        "metrics": {n: {"test": v if np.isfinite(v) else None} for n, v in scores.items()},
        "classification": classification_record(held_out),
        "warnings": warnings_record(notices),
    }


def _joined(parts: list[Any]) -> np.ndarray | None:
    return None if parts[0] is None else np.concatenate(parts)
