"""Signs in the data that a score will mislead."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from mlrun_cli.data.columns import named_like_id
from mlrun_cli.data.dataset import Dataset
from mlrun_cli.data.table import quoted
from mlrun_cli.errors import Notice, listing
from mlrun_cli.registry.tasks import SUPERVISED

# Leaks are sought in this many rows, and among this many columns most like the target.
SAMPLE_ROWS = 5000
_SUSPECTS = 40
_FEWEST_ROWS = 30
_IMBALANCE = 10
_SIEVE_COLUMNS = 24


def check_data(dataset: Dataset) -> list[Notice]:
    if dataset.y is None or dataset.schema.task not in SUPERVISED or dataset.schema.image:
        return []
    found = [*_leaks(dataset, dataset.y), _imbalance(dataset, dataset.y), _ungrouped(dataset)]
    return [notice for notice in found if notice]


def repeated_rows(dataset: Dataset) -> np.ndarray:
    """A code for each row, from 0 up. Rows with the same features and target share one."""
    count = len(dataset.X)
    # Rows start in groups by a quick sum. A column that differs within a group splits it.
    alike, codes = _alike_in_numbers(_columns(dataset), count)
    leaders = _leaders(alike, codes)
    for values in _columns(dataset) if len(alike) else ():
        cells = np.asarray(values) if values.dtype.kind == "f" else pd.factorize(values)[0]
        own, first = cells[alike], cells[leaders]
        if ((own != first) & ~(np.isnan(own) & np.isnan(first))).any():
            parts, levels = pd.factorize(own, use_na_sentinel=False)
            codes = pd.factorize(codes * len(levels) + parts)[0]
            leaders = _leaders(alike, codes)
    first_of = np.arange(count)
    first_of[alike] = leaders
    dense: np.ndarray = (np.cumsum(first_of == np.arange(count)) - 1)[first_of]
    return dense


def _columns(dataset: Dataset) -> Iterator[Any]:
    yield from (cells.array for _, cells in dataset.X.items())
    if dataset.y is not None:
        yield from dataset.y.reshape(len(dataset.y), -1).T


def _leaders(rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each row, the first with its code. Codes count up in order of first use."""
    is_new = np.diff(np.maximum.accumulate(codes), prepend=-1) > 0
    leaders: np.ndarray = rows[is_new][codes]
    return leaders


def _alike_in_numbers(columns: Iterator[Any], count: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows whose numbers give a weighted sum that another row's do too, and a code for it."""
    sums = np.zeros(count)
    weights = np.random.default_rng(0).uniform(1, 2, _SIEVE_COLUMNS)
    numbers = (np.asarray(each) for each in columns if each.dtype.kind == "f")
    with np.errstate(all="ignore"):
        for weight, values in zip(weights, numbers, strict=False):
            sums += weight * np.fmax(values, -1234.5)  # Also stands in for NaN.
    ordered = np.sort(np.nan_to_num(sums, copy=False))
    repeats = ordered[1:][ordered[1:] == ordered[:-1]]
    rows = np.flatnonzero(pd.Series(sums).isin(repeats)) if len(repeats) else np.arange(0)
    return rows, pd.factorize(sums[rows])[0]


def sample_rows(count: int, most: int) -> np.ndarray:
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def correlations(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Pearson's r for each column, over the rows where it has a value. NaN if it is constant."""
    present = ~np.isnan(X)
    with np.errstate(all="ignore"):
        count = present.sum(axis=0)
        x = np.where(present, X - np.nansum(X, axis=0) / count, 0)
        y = y - y.mean()
        spread = (y**2) @ present - (y @ present) ** 2 / count
        r: np.ndarray = (y @ x) / np.sqrt((x**2).sum(axis=0) * spread)
    return np.where(np.isfinite(r), np.clip(r, -1, 1), np.nan)


def _leaks(dataset: Dataset, targets: np.ndarray) -> list[Notice]:
    schema = dataset.schema
    seen = [column for column in schema.features if column.name not in schema.formula_only]
    if len(targets) < _FEWEST_ROWS or len(seen) < 2 or dataset.source.startswith("generated "):
        return []
    rows = sample_rows(len(targets), SAMPLE_ROWS)
    X = dataset.X.take(rows) if len(rows) < len(targets) else dataset.X
    names = [column.name for column in seen if column.type == "number"]
    numbers = X[names].to_numpy(float)
    categories = {
        column.name: pd.factorize(X[column.name], use_na_sentinel=False)[0]
        for column in seen
        if column.type == "category"
    }
    notices = []
    for target, y in zip(schema.targets[:10], targets[rows].reshape(len(rows), -1).T, strict=False):
        y = pd.factorize(y, sort=True)[0] if target.levels else y
        likeness = np.nan_to_num(np.abs(correlations(numbers, y.astype(float))))
        suspects = {names[at]: numbers[:, at] for at in np.sort(np.argsort(-likeness)[:_SUSPECTS])}
        if target.levels:
            alone = [name for name, x in suspects.items() if _separates(x, y)]
            alone += [name for name, x in categories.items() if _determines(x, y)]
        else:
            alone = [name for name, x in suspects.items() if _rises_with(x, y)]
        if alone:
            verb = "gives" if len(alone) == 1 else "each give"
            finding = f'{listing(map(quoted, alone))} {verb} "{target.name}" away'
        elif not target.levels and (terms := _sum_of(suspects, y)):
            finding = f'"{target.name}" equals {terms}'
        else:
            continue
        advice = "If that is not known at prediction time, list it under dataset.drop."
        notices.append(Notice("leak", f"{finding}. {advice}"))
    return notices


def _determines(x: np.ndarray, y: np.ndarray) -> bool:
    """Knowing the category removes nearly all the errors of guessing the commonest class."""
    classes = int(y.max()) + 1
    if (x.max() + 1) * 5 > len(x):
        return False
    counts = np.bincount(x * classes + y, minlength=(x.max() + 1) * classes).reshape(-1, classes)
    guessing = len(y) - counts.sum(axis=0).max()
    return bool(guessing >= 5 and len(y) - counts.max(axis=1).sum() <= 0.02 * guessing)


def _separates(x: np.ndarray, y: np.ndarray) -> bool:
    codes = pd.factorize(x, sort=True, use_na_sentinel=False)[0]
    if codes.max() <= 2 * y.max() + 1:
        return _determines(codes, y)
    # Each class keeps to a range of its own.
    order = np.lexsort((y, codes))
    changes = np.diff(y[order]) != 0
    apart = changes.sum() == y.max() and np.diff(codes[order])[changes].all()
    return bool(apart and len(y) - np.bincount(y).max() >= 5 and len(y) >= 5 * (y.max() + 1))


def _rises_with(x: np.ndarray, y: np.ndarray) -> bool:
    present = ~np.isnan(x)
    if present.sum() < _FEWEST_ROWS or not abs(correlations(x[:, None], y)[0]) > 0.3:
        return False
    ranks = pd.DataFrame({"x": x[present], "y": y[present]}).rank().to_numpy()
    return bool(abs(correlations(ranks[:, :1], ranks[:, 1])[0]) > 0.9995)


def _sum_of(columns: dict[str, np.ndarray], y: np.ndarray) -> str | None:
    """The few columns that add up to the target, if any do."""
    columns = {name: x for name, x in columns.items() if np.isnan(x).mean() < 0.05}
    if len(columns) < 2:
        return None
    X = np.column_stack(list(columns.values()))
    complete = ~np.isnan(X).any(axis=1)
    X, y = X[complete][:1000], y[complete][:1000]
    if len(y) <= X.shape[1] + 5 or max(np.abs(X).max(), np.abs(y).max()) > 1e100:
        return None
    signs: np.ndarray = np.rint(np.linalg.lstsq(X, y)[0])
    exact = np.abs(X @ signs - y).max() < 1e-3 * y.std()
    if not exact or np.abs(signs).max() != 1 or np.count_nonzero(signs) > 5:
        return None
    terms = [
        f"{'+' if sign > 0 else '-'} {quoted(name)}"
        for name, sign in zip(columns, signs, strict=True)
        if sign
    ]
    return " ".join(terms).removeprefix("+ ")


def _imbalance(dataset: Dataset, y: np.ndarray) -> Notice | None:
    if len(dataset.schema.classes) < 2:
        return None
    counts = pd.Series(y, dtype=y.dtype, copy=False).value_counts()
    if counts.iloc[0] < _IMBALANCE * counts.iloc[-1]:
        return None
    return Notice(
        "imbalance",
        f"Class {quoted(counts.index[0])} has {counts.iloc[0]:,} rows and "
        f"{quoted(counts.index[-1])} only {counts.iloc[-1]:,}, so accuracy flatters. "
        "Look at balanced_accuracy, and try class_weight: balanced.",
    )


def _ungrouped(dataset: Dataset) -> Notice | None:
    if dataset.groups is not None or dataset.times is not None:
        return None
    for name in filter(named_like_id, dataset.schema.feature_names):
        if 5 <= (count := dataset.X[name].nunique()) < len(dataset.X):
            return Notice(
                "identifier",
                f'"{name}" looks like an identifier, with {count:,} values in {len(dataset.X):,} '
                "rows. If new data will bring new ones, make it dataset.group.",
            )
    return None
