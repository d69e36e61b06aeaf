"""Groups and time must also shape the splits that an estimator makes within its own fit."""

from typing import Any

import numpy as np

from mlrun_cli.data.dataset import Dataset
from mlrun_cli.engine.folds import Splitting, can_stratify, split
from mlrun_cli.errors import SettingError

# These predict every training row from the others, so the earliest rows from later ones.
_NEED_EVERY_ROW = ("StackingClassifier", "StackingRegressor", "TargetEncoder")


def _splitters(estimator: Any, dataset: Dataset) -> dict[str, Any]:
    """The estimators within this one that split rows, by the name of their `cv` parameter."""
    if dataset.groups is None and dataset.times is None:
        return {}
    params = estimator.get_params()
    return {
        key: params[key.removesuffix("__cv")] if key != "cv" else estimator
        for key in params
        # A stack's last model sees only predictions that were made on the stack's own splits.
        if key == "cv" or (key.endswith("__cv") and not key.endswith("final_estimator__cv"))
    }


def check_inner_splits(estimator: Any, name: str, dataset: Dataset) -> None:
    owners = _splitters(estimator, dataset)
    role = "group" if dataset.times is None else "time"
    for key, owner in owners.items():
        kind = type(owner).__name__
        if role == "time" and kind in _NEED_EVERY_ROW:
            raise SettingError(
                "dataset.time",
                f"{name} ({kind}) splits rows in a way that cannot respect time. Use another.",
            )
        if any(other != key and key.startswith(other.removesuffix("cv")) for other in owners):
            raise SettingError(
                f"dataset.{role}",
                f"{name} ({kind}) splits rows within another split, which cannot respect {role}. "
                "Use only one of calibrate, a tuned threshold and stacking.",
            )


def respect_splits(estimator: Any, dataset: Dataset, rows: np.ndarray, seed: int) -> Any:
    """Hand an estimator that is about to be fitted on `rows` its splits of them."""
    for key, owner in _splitters(estimator, dataset).items():
        count = owner.cv if isinstance(owner.cv, int) else 5
        folds = split(dataset, rows, Splitting("model", seed, can_stratify(dataset), folds=count))
        # A bootstrap sample repeats rows, so a row may have several places.
        places = [[np.flatnonzero(np.isin(rows, x)) for x in (f.train, f.test)] for f in folds]
        estimator.set_params(**{key: list(map(tuple, places))})
    return estimator
