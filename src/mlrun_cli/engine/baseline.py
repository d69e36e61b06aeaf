"""What always answering with the commonest class, or the mean, would score."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mlrun_cli.data.dataset import Dataset
from mlrun_cli.engine.fitting import evidence
from mlrun_cli.engine.folds import Fold
from mlrun_cli.engine.scoring import score
from mlrun_cli.engine.shortcuts.base import Prediction


def baseline_scores(
    dataset: Dataset, folds: Sequence[Fold], metrics: Sequence[str]
) -> list[dict[str, float]]:
    return [score(evidence(dataset, f.test, baseline(dataset, f)), metrics) for f in folds]


def baseline(dataset: Dataset, fold: Fold) -> Prediction:
    """scikit-learn's dummies predict the same, but sort a million text labels to do it."""
    assert dataset.y is not None
    y = dataset.y[fold.train]
    weights = None if dataset.weights is None else dataset.weights[fold.train]

    def for_each_row(answer: object) -> np.ndarray:
        return np.broadcast_to(np.asarray(answer), (len(fold.test), *np.shape(np.asarray(answer))))

    if dataset.schema.task == "regression":
        return Prediction(for_each_row(np.average(y, axis=0, weights=weights)))
    commonest = []
    for target, labels in zip(dataset.schema.targets, y.reshape(len(y), -1).T, strict=True):
        codes = pd.Index(target.levels).get_indexer(labels)
        counts = np.bincount(codes, weights, len(target.levels))
        commonest.append(target.levels[counts.argmax()])
    values = for_each_row(np.array(commonest, dtype=y.dtype))
    if y.ndim > 1:
        return Prediction(values)
    return Prediction(values[:, 0], for_each_row(counts / counts.sum()))
