"""Targets: the task that they imply, their classes, and their values in any table."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mlrun_cli.data.categories import key, tidy
from mlrun_cli.data.columns import CellReader, Learned, learn_column
from mlrun_cli.data.schema import Column, Label
from mlrun_cli.data.table import Table, quoted
from mlrun_cli.errors import Notice, SettingError, suggest

if TYPE_CHECKING:
    from mlrun_cli.config.dataset import ColumnType
    from mlrun_cli.registry.tasks import Task

MAX_CLASSES = 10_000
# Up to this many different whole numbers could be classes.
_FEW = 20
_POSITIVE = ("1", "true", "yes", "y", "t", "positive", "pos", "+")


def learn_target(
    table: Table, name: str, kind: ColumnType | None, missing: list[str], task: Task | None
) -> Learned:
    """The column is a category if it holds classes, a set for several labels, else a number."""
    learned = learn_column(table, name, "number" if task == "regression" else kind, missing)
    column = learned.column
    if column.type == "set":
        return learned
    if column.type == "number":
        values = pd.unique(learned.values[~np.isnan(learned.values)])
        whole = bool((values == np.floor(values)).all() and (np.abs(values) < 2**53).all())
        if task is None and kind is None and whole and 2 < len(values) <= _FEW:
            raise SettingError(
                "task",
                f'"{name}" holds {len(values)} different whole numbers, which could be classes or '
                "amounts. Set task (or --task) to classification or regression.",
            )
        classes = whole and len(values) <= _FEW and (task is not None or kind is None)
        if task == "regression" or not (classes or task == "classification"):
            return learned
        if whole and not column.unit:
            levels: list[Label] = sorted(map(int, values))
            return _checked(
                replace(learned, column=replace(column, type="category", levels=levels))
            )
        if len(values) > _FEW:
            problem = (
                f'"{name}" holds {len(values):,} different amounts, not classes. Use regression.'
            )
            raise SettingError("task", problem)
    elif column.type == "date" and kind is None:
        raise SettingError("dataset.target", f'"{name}" holds dates, not classes or numbers.')
    if column.type != "category":
        learned = learn_column(table, name, "category", missing)
    texts = [str(level) for level in learned.column.levels]
    if pa.types.is_boolean(table.columns[name].type):
        levels = [text == "true" for text in texts]
    elif all(text.removeprefix("-").isdecimal() and text == str(int(text[:18])) for text in texts):
        levels = sorted(map(int, texts))
    else:
        return _checked(learned)
    column = replace(learned.column, levels=levels)
    return _checked(
        replace(learned, column=column, values=LabelReader(column, missing)(table, name))
    )


def _checked(learned: Learned) -> Learned:
    count = len(learned.column.levels)
    if count > MAX_CLASSES:
        problem = f'"{learned.column.name}" has {count:,} classes. The limit is {MAX_CLASSES:,}.'
        raise SettingError("dataset.target", problem)
    return learned


class LabelReader:
    """Reads a target column. Whole-number and boolean classes come as floats, NaN where blank."""

    def __init__(self, column: Column, missing: list[str]) -> None:
        self.column = column
        kind = type(column.levels[0]) if column.levels else None
        self.unseen: Counter[str] = Counter()
        if kind is bool:
            column = replace(column, levels=["true", "false"])
        elif kind in (int, float):
            column = replace(column, type="number", levels=[])
        self._kind, self._read = kind, CellReader(column, missing)
        if kind is str:
            self.unseen = self._read.speller.unseen

    def __call__(self, table: Table, name: str) -> Any:
        values = self._read(table, name)
        if self._kind is bool:
            texts = pd.Series(values)
            values = texts.map({"true": 1.0, "false": 0.0, "1": 1.0, "0": 0.0}).to_numpy(float)
            if (bad := np.isnan(values) & texts.notna().to_numpy()).any():
                raise table.bad_cell(name, bad.argmax(), "is neither true nor false.")
        elif self._kind is int:
            if (bad := values % 1 > 0).any():
                raise table.bad_cell(
                    name, bad.argmax(), "is not a whole number, as the classes are."
                )
            new = values[~np.isin(values, self.column.levels) & ~np.isnan(values)]
            self.unseen.update(map(str, new.astype(np.int64)))
        return values


def indicators(items: list[str], values: Any) -> list[np.ndarray]:
    """A multi-valued target as one column of 0 and 1 for each item."""
    framed = "|" + pd.Series(values) + "|"
    blank = framed.isna().to_numpy()
    return [
        np.where(blank, np.nan, framed.str.contains(f"|{item}|", regex=False)) for item in items
    ]


def labelled_rows(values: list[Any]) -> np.ndarray:
    labelled: np.ndarray = ~np.any([pd.isna(each) for each in values], axis=0)
    return labelled


def blank_notice(source: str, count: int) -> Notice:
    rows = "1 row" if count == 1 else f"{count:,} rows"
    return Notice("blank_target", f"{source}: left out {rows} with no target.")


def stack(columns: list[Column], values: list[Any]) -> np.ndarray:
    """`y`, from values of which none is missing."""
    kinds = {type(column.levels[0]) if column.levels else float for column in columns}
    arrays = []
    for column, each in zip(columns, values, strict=True):
        if isinstance(each, np.ndarray):
            arrays.append(each.astype(type(column.levels[0]) if column.levels else float))
        else:  # One object for each label, not for each row.
            codes, labels = pd.factorize(each)
            arrays.append(np.asarray(labels, dtype=object)[codes])
    if len(kinds) > 1 and str in kinds:
        arrays = [array.astype(object) for array in arrays]
    return arrays[0] if len(arrays) == 1 else np.column_stack(arrays)


def positive_class(given: str | None, targets: list[Column], y: Any) -> Label | None:
    classes = targets[0].levels if len(targets) == 1 else []
    if len(classes) != 2 or y is None:
        if given is not None:
            raise SettingError("dataset.positive_class", "needs one target with two classes.")
        return None
    if given is not None:
        for spell in (str, lambda text: key(tidy(text)).lower().removeprefix("+")):
            for label in classes:
                if spell(str(label)) == spell(given):
                    return label
        problem = f"there is no class {quoted(given)}. {suggest(given, map(str, classes))}"
        raise SettingError("dataset.positive_class", problem)
    conventional = [label for label in classes if str(label).lower() in _POSITIVE]
    if len(conventional) == 1:
        return conventional[0]
    return classes[0] if (y == classes[0]).sum() * 2 < len(y) else classes[1]
