"""The predictions that a run saved, which need neither its data nor its model."""

from typing import Any

import numpy as np
import pandas as pd

from mlrun_cli.data.writing import read_written
from mlrun_cli.errors import InputError
from mlrun_cli.registry.tasks import SUPERVISED
from mlrun_cli.store.runs import Run
from mlrun_cli.workflows.explain import ClassScores

MOST_WORST = 10
MOST_TARGETS = 6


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
    roles = [name.partition("_")[0] for name in names[names.index("fold") :]]
    paired = task not in SUPERVISED or roles.count("actual") == len(record["target"])
    counts = record["classification"] and np.sum(record["classification"]["confusion"])
    if frame.empty or "prediction" not in roles or not paired or counts not in (None, len(frame)):
        raise InputError(f"{path} is damaged.")
    return frame.rename(columns={"prediction": "score"}) if task == "density" else frame


def class_scores(predictions: pd.DataFrame, record: dict[str, Any]) -> ClassScores | None:
    if not record["classification"]:
        return None
    labels = [str(label) for label in record["classification"]["labels"]]
    rows, actual = predictions["row"].to_numpy(), predictions["actual"].to_numpy(str)
    if f"proba_{labels[0]}" in predictions:
        scores = {label: predictions[f"proba_{label}"].to_numpy() for label in labels}
        return ClassScores(rows, actual, scores, probabilities=True)
    if "score" in predictions.loc[:, "fold":] and len(labels) == 2:
        decision = predictions["score"].to_numpy()  # It favours the second class.
        return ClassScores(
            rows, actual, {labels[0]: -decision, labels[1]: decision}, probabilities=False
        )
    return None


def worst(predictions: pd.DataFrame, task: str, scores: ClassScores | None) -> pd.DataFrame | None:
    if task == "clustering":
        return None
    rows, ours = predictions.loc[:, :"fold"].iloc[:, :-1], predictions.loc[:, "fold":]
    if task in ("anomaly", "density"):
        rows = rows.assign(score=ours["score"])
        return _first(rows, ours["score"] * (1 if task == "anomaly" else -1))
    actual, predicted = (ours.filter(regex=f"^{role}(_|$)") for role in ("actual", "prediction"))
    pairs = [name for pair in zip(actual, predicted, strict=True) for name in pair]
    rows = pd.concat([rows, ours[pairs[: 2 * MOST_TARGETS]]], axis=1)
    if task == "regression":
        errors = (actual - predicted.to_numpy()).abs() / actual.std().replace(0, 1)
        badness = errors.sum(axis=1)
    else:
        badness = (actual != predicted.to_numpy()).sum(axis=1)
    rows, badness = rows[badness > 0], badness[badness > 0]
    if scores and scores.probabilities:
        table = pd.DataFrame(scores.scores, index=scores.rows)
        if len(scores.rows) == len(predictions) and (scores.rows == predictions["row"]).all():
            table = table.iloc[rows.index]
        else:  # They cover some folds only.
            table = table[~table.index.duplicated(keep="last")].reindex(rows["row"])
        chosen = table.to_numpy()[
            np.arange(len(rows)), table.columns.get_indexer(rows["prediction"])
        ]
        rows = rows.assign(probability=chosen)
        badness = rows["probability"]
    return _first(rows, badness)


def _first(rows: pd.DataFrame, badness: pd.Series) -> pd.DataFrame:
    order = badness.sort_values(ascending=False, kind="stable").index
    return rows.loc[order].drop_duplicates("row").head(MOST_WORST)
