"""The predictions that a run saved, which need neither its data nor its model."""

from typing import Any

import numpy as np
import pandas as pd

from mlrun_cli.data.writing import read_written
from mlrun_cli.errors import InputError
from mlrun_cli.store.runs import Run
from mlrun_cli.workflows.explain import ClassScores

MOST_WORST = 12


def read(run: Run) -> pd.DataFrame | None:
    """Labels and ids stay text; amounts become numbers. None for a run that saves none."""
    record, path = run.record, run.predictions_path
    task = record["task"]
    if task == "decomposition" or (record["config"].get("stream") and not path.exists()):
        return None
    try:
        frame = read_written(path)
        names = list(frame.columns)
        # What stands before "fold" is the row and the user's id, whose name may be anything.
        numeric = {"regression": ("actual", "prediction"), "density": ("prediction",)}.get(task, ())
        ours = [
            n for n in names[names.index("fold") :] if n.startswith(("proba_", "score", *numeric))
        ]
        frame = frame.astype({"row": int} | dict.fromkeys(ours, float))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, KeyError) as error:
        raise InputError(f"{path} is damaged.") from error
    if frame.empty or not any(name.startswith("prediction") for name in names):
        raise InputError(f"{path} is damaged.")
    return frame.rename(columns={"prediction": "score"}) if task == "density" else frame


def class_scores(predictions: pd.DataFrame, record: dict[str, Any]) -> ClassScores | None:
    if not record["classification"]:
        return None
    labels = [str(label) for label in record["classification"]["labels"]]
    actual = predictions["actual"].to_numpy(str)
    if f"proba_{labels[0]}" in predictions:
        scores = {label: predictions[f"proba_{label}"].to_numpy() for label in labels}
        return ClassScores(actual, scores, probabilities=True)
    if "score" in predictions and len(labels) == 2:
        decision = predictions["score"].to_numpy()  # It favours the second class.
        return ClassScores(actual, {labels[0]: -decision, labels[1]: decision}, probabilities=False)
    return None


def worst(predictions: pd.DataFrame, record: dict[str, Any]) -> pd.DataFrame | None:
    task, rows = record["task"], predictions.loc[:, :"fold"].iloc[:, :-1]
    if task == "clustering":
        return None
    if task in ("anomaly", "density"):
        rows = rows.assign(score=predictions["score"])
        badness = predictions["score"] * (1 if task == "anomaly" else -1)
    else:
        actual, predicted = (
            predictions.filter(regex=f"^{x}(_|$)") for x in ("actual", "prediction")
        )
        if task == "regression":
            errors = np.abs(actual.to_numpy() - predicted.to_numpy())
            badness = (errors / actual.std().replace(0, 1).to_numpy()).sum(axis=1)
        else:
            badness = (actual.to_numpy() != predicted.to_numpy()).sum(axis=1)
        shown = [name for pair in zip(actual, predicted, strict=True) for name in pair]
        rows = pd.concat([rows, predictions[shown[:12]]], axis=1)
        if scores := class_scores(predictions, record):
            sureness = np.max(list(scores.scores.values()), axis=0)
            rows = rows.assign(**{"probability" if scores.probabilities else "margin": sureness})
            badness = badness * (1 + sureness)
        rows = rows[badness > 0]
    order = pd.Series(badness)[rows.index].sort_values(ascending=False, kind="stable").index
    return rows.loc[order].drop_duplicates("row").head(MOST_WORST)
