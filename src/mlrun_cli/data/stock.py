"""Data that scikit-learn ships, generates or fetches from OpenML."""

from __future__ import annotations

import inspect
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn import datasets

from mlrun_cli.data.formats import read_memory
from mlrun_cli.data.opening import cache_folder
from mlrun_cli.data.table import MAX_CELLS, MAX_COLUMNS, Table
from mlrun_cli.errors import SettingError, suggest

if TYPE_CHECKING:
    from mlrun_cli.config.dataset import Generator
    from mlrun_cli.registry.tasks import Task

BUILTIN: dict[str, Task] = {
    **dict.fromkeys(("iris", "wine", "breast_cancer", "digits"), "classification"),
    **dict.fromkeys(("diabetes", "linnerud"), "regression"),
}
GENERATORS: dict[str, Task | None] = {
    **dict.fromkeys(
        ("blobs", "circles", "classification", "gaussian_quantiles", "hastie_10_2", "moons"),
        "classification",
    ),
    **dict.fromkeys(("multilabel_classification", "xor"), "classification"),
    **dict.fromkeys(("regression", "friedman1", "friedman2", "friedman3"), "regression"),
    **dict.fromkeys(("s_curve", "sparse_uncorrelated", "swiss_roll"), "regression"),
    **dict.fromkeys(("low_rank_matrix", "normal", "signals"), None),
}


def _normal(n_samples: int = 100, n_features: int = 2, random_state: int = 0) -> np.ndarray:
    return np.random.RandomState(random_state).standard_normal((n_samples, n_features))


def _xor(n_samples: int = 200, random_state: int = 0) -> tuple[np.ndarray, np.ndarray]:
    X = _normal(n_samples, 2, random_state)
    return X, ((X[:, 0] > 0) ^ (X[:, 1] > 0)).astype(int)


def _signals(n_samples: int = 2000, noise: float = 0.0, random_state: int = 0) -> np.ndarray:
    """Two mixtures of a sine wave and a square wave."""
    time = np.linspace(0, 8, n_samples)
    waves = np.column_stack([np.sin(2 * time), np.sign(np.sin(3 * time))])
    waves += noise * _normal(n_samples, 2, random_state)
    return np.asarray(waves @ [[1, 0.5], [1, 2]])


_OWN: dict[str, Any] = {"normal": _normal, "xor": _xor, "signals": _signals}


def builtin(name: str) -> tuple[Table, Task | None]:
    if name not in BUILTIN:
        raise SettingError("dataset.builtin", f'there is no set "{name}". {suggest(name, BUILTIN)}')
    bunch = getattr(datasets, f"load_{name}")()
    y = bunch.target
    # Splits and seeded models follow the classes' order, so names must keep that of the codes.
    if BUILTIN[name] == "classification" and sorted(bunch.target_names) == list(bunch.target_names):
        y = bunch.target_names[y]
    targets = bunch.target_names if y.ndim == 2 else None
    return _table(name, bunch.data, y, bunch.feature_names, targets), BUILTIN[name]


def generate(generator: Generator, seed: int) -> tuple[Table, Task | None]:
    name, key = generator.name.removeprefix("make_"), "dataset.generate"
    if name not in GENERATORS:
        raise SettingError(key, f'there is no generator "{name}". {suggest(name, GENERATORS)}')
    make = _OWN.get(name) or getattr(datasets, f"make_{name}")
    known = inspect.signature(make).parameters
    params: dict[str, Any] = {"random_state": seed}
    for param, value in generator.params.items():
        if param not in known:
            problem = f'{name} has no parameter "{param}". {suggest(param, known)}'
            raise SettingError(f"{key}.params.{param}", problem)
        pair = param == "center_box" or (param == "n_samples" and name in ("moons", "circles"))
        params[param] = tuple(value) if pair and isinstance(value, list) else value
    try:
        settings = {param: each.default for param, each in known.items()} | params
        rows = int(np.sum(settings["n_samples"]))
        width = settings.get("n_features", 10) + settings.get("n_targets", 0)
        if width > MAX_COLUMNS or rows * width > MAX_CELLS:
            raise ValueError(
                f"{rows:,} rows by {width:,} columns is too large: the limits are "
                f"{MAX_CELLS:,} cells and {MAX_COLUMNS:,} columns."
            )
        made = make(**params)
    except (ValueError, TypeError, MemoryError) as error:
        raise SettingError(f"{key}.params", str(error)) from error
    X, y = made[:2] if isinstance(made, tuple) else (made, None)
    return _table(f"generated {name}", X, y), GENERATORS[name]


def _table(source: str, X: Any, y: Any, names: Any = None, targets: Any = None) -> Table:
    table = read_memory(X, source)
    table = table.named(
        [
            str(name)
            for name in (names if names is not None else map("x{}".format, range(X.shape[1])))
        ]
    )
    if y is None:
        return replace(table, has_header=True)
    labels = read_memory(y, source)
    count = len(labels.columns)
    target = targets or (["target"] if count == 1 else [f"y{at}" for at in range(count)])
    columns = table.columns | labels.named(target).columns
    return replace(table, columns=columns, target=target, has_header=True)


def openml(name: str) -> tuple[Table, Task | None]:
    which = {"data_id": int(name)} if name.isdecimal() else {"name": name}
    try:
        bunch = datasets.fetch_openml(**which, data_home=cache_folder(), n_retries=1)
    except (OSError, ValueError) as error:
        raise SettingError("dataset.openml", f'cannot fetch "{name}": {error}') from error
    source = f"OpenML {name}"
    if bunch.frame is None:  # Sparse sets come as arrays.
        return _table(source, bunch.data, bunch.target, bunch.feature_names), None
    table = read_memory(bunch.frame, source)
    kinds = zip(table.columns, bunch.frame.dtypes, strict=True)
    nominal = [column for column, kind in kinds if isinstance(kind, pd.CategoricalDtype)]
    target = list(bunch.target_names)
    task: Task = "classification" if set(target) <= set(nominal) else "regression"
    table = replace(table, types=dict.fromkeys(nominal, "category"), target=target)
    return table, task if target else None
