"""Which rows train and which test. The splitters are scikit-learn's own."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn import model_selection as splitters

from mlrun_cli.config.experiment import EvaluationConfig, TuningConfig
from mlrun_cli.data.dataset import Dataset
from mlrun_cli.errors import SettingError, counted

MAX_FOLDS = 5_000

Pairs = Iterable[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Fold:
    train: np.ndarray
    test: np.ndarray

    @classmethod
    def whole(cls, rows: np.ndarray) -> "Fold":
        """Fit and score on the same rows."""
        return cls(rows, rows)

    @property
    def in_sample(self) -> bool:
        return self.test is self.train


@dataclass(frozen=True)
class Splitting:
    """How to split. `section` is the part of the config that says so."""

    section: str
    seed: int
    stratify: bool
    shuffle: bool = True
    folds: int = 5
    test_size: float | None = None  # Set for a holdout.
    repeats: int = 1


def outer_folds(dataset: Dataset, evaluation: EvaluationConfig) -> list[Fold]:
    rows = np.arange(len(dataset.X))
    if dataset.test_rows:
        return [Fold(rows[: -dataset.test_rows], rows[-dataset.test_rows :])]
    if evaluation.protocol == "none":
        return [Fold.whole(rows)]
    if evaluation.protocol == "loo":
        return _leave_one_out(dataset, rows)
    splitting = Splitting(
        "evaluation",
        evaluation.seed or 0,
        bool(evaluation.stratify),
        evaluation.shuffle,
        evaluation.folds,
        evaluation.test_size if evaluation.protocol == "holdout" else None,
        evaluation.repeats,
    )
    return split(dataset, rows, splitting)


def inner_folds(dataset: Dataset, rows: np.ndarray, tuning: TuningConfig, seed: int) -> list[Fold]:
    task = dataset.schema.task
    if task in ("clustering", "anomaly"):
        return [Fold.whole(rows)]
    size = tuning.validation_size
    stratify = can_stratify(dataset) and (tuning.shuffle or size is None)
    return split(
        dataset, rows, Splitting("tuning", seed, stratify, tuning.shuffle, tuning.folds, size)
    )


def can_stratify(dataset: Dataset) -> bool:
    schema = dataset.schema
    return schema.task == "classification" and len(schema.targets) == 1 and dataset.times is None


def split(dataset: Dataset, rows: np.ndarray, how: Splitting) -> list[Fold]:
    if how.repeats > 1 and (not how.shuffle or dataset.times is not None):
        raise SettingError(f"{how.section}.repeats", "unshuffled splits would all be the same.")
    if how.repeats * (1 if how.test_size else how.folds) > MAX_FOLDS:
        raise SettingError(how.section, f"the limit is {MAX_FOLDS:,} folds, repeats included.")
    labels = _class_codes(dataset, rows)
    if how.stratify and labels is not None:
        _check_class_sizes(dataset, labels, how)
    strata = labels if how.stratify else None
    try:
        if dataset.times is not None:
            pairs = list(_by_time(dataset.times[rows], how))
        elif dataset.groups is not None:
            pairs = list(_by_group(dataset.groups[rows], strata, how))
        else:
            pairs = list(_by_row(len(rows), strata, how))
    except ValueError as error:
        raise _too_few(dataset, rows, how) from error
    folds = [Fold(rows[train], rows[test]) for train, test in pairs]
    if any(not len(fold.test) or not len(fold.train) for fold in folds):
        raise _too_few(dataset, rows, how)
    _check_groups_apart(dataset, folds)
    if labels is not None:
        _check_classes_train(dataset, labels, pairs, how.section)
    return folds


def _by_row(count: int, strata: np.ndarray | None, how: Splitting) -> Pairs:
    rows = np.arange(count)
    if how.test_size is not None and not how.shuffle:
        return [tuple(splitters.train_test_split(rows, test_size=how.test_size, shuffle=False))]
    prefix = "" if strata is None else "Stratified"
    if how.test_size is not None:
        # Its first split is train_test_split's.
        splitter = getattr(splitters, f"{prefix}ShuffleSplit")(
            how.repeats, test_size=how.test_size, random_state=how.seed
        )
    elif how.shuffle:
        splitter = getattr(splitters, f"Repeated{prefix}KFold")(
            n_splits=how.folds, n_repeats=how.repeats, random_state=how.seed
        )
    else:
        splitter = getattr(splitters, f"{prefix}KFold")(how.folds)
    return list(splitter.split(rows, strata))


def _by_group(groups: np.ndarray, strata: np.ndarray | None, how: Splitting) -> Pairs:
    if how.test_size is not None and not how.shuffle:
        return _by_time(pd.factorize(groups)[0], how)  # The groups that appear last test.
    if how.test_size is not None:
        holdout = splitters.GroupShuffleSplit(
            how.repeats, test_size=how.test_size, random_state=how.seed
        )
        return list(holdout.split(groups, groups=groups))
    kind = splitters.GroupKFold if strata is None else splitters.StratifiedGroupKFold
    seeds = range(how.seed, how.seed + how.repeats) if how.shuffle else [None]
    repeats = [kind(how.folds, shuffle=how.shuffle, random_state=seed) for seed in seeds]
    return [pair for splitter in repeats for pair in splitter.split(groups, strata, groups)]


def _by_time(times: np.ndarray, how: Splitting) -> Pairs:
    distinct = np.unique(times)
    if how.test_size is None:
        parts = [distinct[test] for _, test in splitters.TimeSeriesSplit(how.folds).split(distinct)]
    else:
        parts = [splitters.train_test_split(distinct, test_size=how.test_size, shuffle=False)[1]]
    for part in parts:
        yield np.flatnonzero(times < part[0]), np.flatnonzero(np.isin(times, part))


def _leave_one_out(dataset: Dataset, rows: np.ndarray) -> list[Fold]:
    key = "evaluation.protocol"
    if dataset.times is not None:
        raise SettingError(key, "loo would train on later rows. With dataset.time, use cv.")
    units = rows if dataset.groups is None else dataset.groups
    count = len(np.unique(units))
    if not 2 <= count <= MAX_FOLDS:
        raise SettingError(key, f"loo makes 2 to {MAX_FOLDS:,} folds, not {count:,}. Use cv.")
    pairs = list(splitters.LeaveOneGroupOut().split(rows, groups=units))
    if (labels := _class_codes(dataset, rows)) is not None:
        _check_classes_train(dataset, labels, pairs, "evaluation")
    return [Fold(*pair) for pair in pairs]


def _class_codes(dataset: Dataset, rows: np.ndarray) -> np.ndarray | None:
    if dataset.schema.task != "classification" or dataset.y is None or dataset.y.ndim > 1:
        return None
    return np.asarray(pd.Index(dataset.schema.classes).get_indexer(dataset.y[rows]))


def _check_class_sizes(dataset: Dataset, labels: np.ndarray, how: Splitting) -> None:
    counts = np.bincount(labels)
    rarest = int(np.where(counts > 0, counts, len(labels) + 1).argmin())
    count = int(counts[rarest])
    if count >= (2 if how.test_size else how.folds):
        return
    fewer = f"Set {how.section}.folds to {count}, or add" if count > 1 else "Add"
    raise SettingError(
        how.section if how.test_size else f"{how.section}.folds",
        f'class "{dataset.schema.classes[rarest]}" has only {counted(count, "row")}'
        f"{'' if how.section == 'evaluation' else ' to train on'}, too few for "
        f"{'a holdout' if how.test_size else f'{how.folds} folds'}. "
        f"{fewer} rows, merge it with another class, or remove it.",
    )


def _check_classes_train(dataset: Dataset, labels: np.ndarray, pairs: Pairs, key: str) -> None:
    if dataset.times is not None:
        return  # A class that first appears late is a fact of the data, and counts as missed.
    counts = np.bincount(labels)
    for train, _ in pairs:
        absent = (np.bincount(labels[train], minlength=len(counts)) == 0) & (counts > 0)
        if absent.any():
            code = int(absent.argmax())
            raise SettingError(
                key,
                f'one split leaves class "{dataset.schema.classes[code]}" '
                f"({counted(int(counts[code]), 'row')}) with nothing to train on. "
                "Shuffle and stratify, add rows, or merge it with another class.",
            )


def _check_groups_apart(dataset: Dataset, folds: list[Fold]) -> None:
    if (groups := dataset.groups) is None or dataset.times is None:
        return
    if any(np.isin(groups[fold.test], groups[fold.train]).any() for fold in folds):
        raise SettingError(
            "dataset.group",
            "a group has rows on both sides of a split in time, so no split can respect both. "
            "Keep dataset.time to predict later rows, or dataset.group to predict new groups.",
        )


def _too_few(dataset: Dataset, rows: np.ndarray, how: Splitting) -> SettingError:
    have = counted(len(rows), "row")
    if dataset.times is not None:
        have = counted(len(np.unique(dataset.times[rows])), "distinct time")
    elif dataset.groups is not None:
        have = counted(len(np.unique(dataset.groups[rows])), "group")
    if how.test_size is None:
        return SettingError(f"{how.section}.folds", f"{have} cannot fill {how.folds} folds.")
    name = "test_size" if how.section == "evaluation" else "validation_size"
    every = " with every class on each side" if how.stratify else ""
    return SettingError(f"{how.section}.{name}", f"{have} cannot split at {how.test_size}{every}.")
