"""A dataset described in plain data, for `inspect` and for reports."""

from typing import Any

import numpy as np
import pandas as pd

from mlrun_cli.data.checks import correlations, sample_rows
from mlrun_cli.data.dataset import Dataset
from mlrun_cli.data.schema import Column

# Histograms, correlations and counts of different numbers come from at most this many rows.
SAMPLE_ROWS = 100_000
_BINS = 12
_TOP = 10
_TOP_CLASSES = 100


def profile(dataset: Dataset) -> dict[str, Any]:
    schema, count = dataset.schema, len(dataset.X)
    rows = sample_rows(count, SAMPLE_ROWS)
    targets = [] if dataset.y is None else list(dataset.y.reshape(count, -1).T)
    # Correlation needs one target that is an amount, or one of two classes.
    outcome = None
    if len(targets) == 1 and len(schema.classes) in (0, 2):
        positive = schema.classes[-1:] if schema.positive_class is None else [schema.positive_class]
        outcome = (targets[0][rows] == positive[0] if positive else targets[0][rows]).astype(float)
    return {
        "rows": count,
        "sampled_rows": len(rows),
        "columns": [
            _describe(column, dataset.X[column.name], rows, outcome, _TOP)
            for column in schema.features
        ],
        "target": [
            _describe(column, pd.Series(values), rows, None, _TOP_CLASSES)
            for column, values in zip(schema.targets, targets, strict=False)
        ],
        "left_out": dataset.left_out,
    }


def _describe(
    column: Column, cells: pd.Series, rows: np.ndarray, outcome: np.ndarray | None, top: int
) -> dict[str, Any]:
    facts: dict[str, Any] = {
        "name": column.name,
        "type": column.type,
        "missing": int(pd.isna(cells.array).sum()),
        **dict.fromkeys(("distinct", "min", "max", "mean", "histogram", "top", "correlation")),
    }
    if facts["missing"] == len(cells):
        return facts | {"distinct": 0}
    if column.type == "number":
        return facts | _describe_numbers(cells.to_numpy(float), rows, outcome)
    if column.type == "date":
        first, last = (str(day).removesuffix(" 00:00:00") for day in (cells.min(), cells.max()))
        return facts | {"distinct": cells.nunique(), "min": first, "max": last}
    if column.type == "text":
        return facts | {"distinct": cells.take(rows).nunique()}
    counts = (cells.str.split("|").explode() if column.type == "set" else cells).value_counts()
    commonest = zip(counts.index[:top].tolist(), counts.to_numpy()[:top].tolist(), strict=True)
    return facts | {"distinct": len(counts), "top": [list(pair) for pair in commonest]}


def _describe_numbers(
    values: np.ndarray, rows: np.ndarray, outcome: np.ndarray | None
) -> dict[str, Any]:
    sample = values[rows]
    present = sample[~np.isnan(sample)]
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    different = len(pd.unique(present))
    bins = max(1, min(_BINS, different))
    # Edges are given, as NumPy refuses to cut a range that is narrow for its size.
    edges = np.linspace(low / 2, high / 2, bins + 1) * 2
    r = np.nan if outcome is None else correlations(sample[:, None], outcome)[0]
    return {
        "distinct": different,
        "min": low,
        "max": high,
        "mean": float(np.nansum(values / np.count_nonzero(~np.isnan(values)))),
        "histogram": {"counts": np.histogram(present, edges)[0].tolist(), "edges": edges.tolist()},
        "correlation": None if np.isnan(r) else float(r),
    }
