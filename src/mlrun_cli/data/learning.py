"""From a Table and the config to a Dataset, learning its Schema on the way."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mlrun_cli import formulas
from mlrun_cli.data import labels
from mlrun_cli.data.columns import Learned, learn_column
from mlrun_cli.data.dataset import Dataset
from mlrun_cli.data.parsing import frame_of, ids_of, weights_of, with_derived
from mlrun_cli.data.roles import Roles
from mlrun_cli.data.schema import Column, Reading, Schema
from mlrun_cli.data.table import Table, quoted
from mlrun_cli.errors import InputError, Notice, SettingError, listing, suggest
from mlrun_cli.registry.tasks import SUPERVISED

if TYPE_CHECKING:
    from mlrun_cli.config.dataset import ColumnType, DatasetConfig
    from mlrun_cli.registry.tasks import Task

_ROWS_FOR_THREADS = 100_000


def learn_dataset(
    table: Table, config: DatasetConfig, roles: Roles, task: Task | None, keep_identifiers: bool
) -> tuple[Dataset, Table]:
    """The dataset, without groups and times, and the rows of the table that are in it."""
    if not len(table):
        raise InputError(f"{table.source} has no rows of data.")
    if not roles.targets and (task is None or task in SUPERVISED):
        problem = f"name the column to predict. {suggest('', table.columns)}"
        raise SettingError("dataset.target", problem)
    table = with_derived(table, roles.label_formulas, config.missing)
    notices, rows = list(table.notices), np.arange(1, len(table) + 1)

    learned = [
        labels.learn_target(table, name, roles.types.get(name), config.missing, task)
        for name in roles.targets
    ]
    notices += [notice for each in learned for notice in each.notices]
    targets, values, label_set = _spread_sets(learned)
    task = task or _task_of(targets)
    y = None
    if targets:
        keep = labels.labelled_rows(values)
        if not keep.any():
            raise SettingError("dataset.target", f"no row of {table.source} has a target.")
        if not keep.all():
            notices.append(labels.blank_notice(table.source, int((~keep).sum())))
            table, rows, values = table.filter(keep), rows[keep], [each[keep] for each in values]
        y = labels.stack(targets, values)

    features, left_out = _learn_features(table, config, roles, keep_identifiers)
    notices += [notice for each in features for notice in each.notices]
    if identifiers := [quoted(name) for name, why in left_out.items() if why == "identifier"]:
        message = (
            f"Left out {listing(identifiers)}: a different value in each row only names the row. "
            "To use such a column, list it under dataset.features."
        )
        notices.append(Notice("identifier", message))
    if not features:
        reasons = listing(f"{name} ({why})" for name, why in left_out.items()) or "none"
        raise InputError(f"{table.source} has no column to learn from. Left out: {reasons}.")
    _refuse_totals(table, [each.values for each in features if each.column.type == "number"])

    schema = Schema(
        task=task,
        features=[each.column for each in features],
        targets=targets,
        id=roles.single.get("id"),
        weight=roles.single.get("weight"),
        positive_class=labels.positive_class(
            config.positive_class, targets, next(iter(values), None)
        ),
        derive=roles.derive,
        formula_only=roles.formula_only,
        label_formulas=roles.label_formulas,
        label_set=label_set.name if label_set else None,
        label_separator=label_set.item_separator if label_set else "|",
        reading=_reading(table, config),
    )
    weights = weights_of(table, schema.weight, config.missing)
    if weights is not None and not weights.any():
        raise SettingError("dataset.weight", "every weight is 0.")
    X = frame_of({each.column.name: each.values for each in features})
    ids = ids_of(table, schema.id)
    dataset = Dataset(schema, X, y, table.source, "", rows, ids, weights=weights)
    return replace(dataset, left_out=left_out, notices=notices), table


def _reading(table: Table, config: DatasetConfig) -> Reading:
    unnamed = config.columns or not table.has_header
    columns = [name for name in table.columns if unnamed and name not in config.derive]
    return Reading(
        columns, config.missing, config.separator, table.decimal, config.encoding, config.sheet
    )


def _spread_sets(learned: list[Learned]) -> tuple[list[Column], list[Any], Column | None]:
    columns = [each.column for each in learned]
    if all(column.type != "set" for column in columns):
        return columns, [each.values for each in learned], None
    if len(columns) > 1:
        raise SettingError("dataset.target", "a multi-valued column must be the only target.")
    items = [str(item) for item in columns[0].levels]
    targets = [Column(item, "category", levels=[0, 1]) for item in items]
    return targets, labels.indicators(items, learned[0].values), columns[0]


def _task_of(targets: list[Column]) -> Task:
    kinds = {column.type for column in targets}
    if len(kinds) > 1:
        raise SettingError(
            "task", "some targets look like classes and some like amounts. Set task."
        )
    return "regression" if kinds == {"number"} else "classification"


def _day_first(config: DatasetConfig) -> bool | None:
    return config.date_order == "day_first" if config.date_order else None


def _learn_features(
    table: Table, config: DatasetConfig, roles: Roles, keep_identifiers: bool
) -> tuple[list[Learned], dict[str, str]]:
    computed = {name for formula in roles.derive.values() for name in formulas.columns_of(formula)}

    def learn(name: str) -> Learned:
        kind = "number" if name in computed else roles.types.get(name)
        may_identify = not keep_identifiers and name not in roles.chosen
        return learn_column(
            table,
            name,
            kind,
            config.missing,
            day_first=_day_first(config),
            may_identify=may_identify,
        )

    features, left_out = [], dict(roles.left_out)
    with ThreadPoolExecutor(2) as pool:
        for each in (pool.map if len(table) >= _ROWS_FOR_THREADS else map)(learn, roles.inputs):
            name = each.column.name
            if each.values is None:
                left_out[name] = "identifier"
            elif each.column.missing < len(table):
                features.append(each)
            elif name in computed or name in config.features:
                raise InputError(f'{table.source}: column "{name}" is empty.')
            else:
                left_out[name] = "empty"
    return features, left_out


def _refuse_totals(table: Table, columns: list[np.ndarray]) -> None:
    """A last row that is the sum of those above it, though nothing labels it so."""
    columns = [values for values in columns if values[-1] and not np.isnan(values[-1])]
    if len(table) < (6 if len(columns) > 1 else 12) or not columns:
        return
    for values in columns:
        above = values[:-1]
        if np.count_nonzero(above) < 4 or not np.isclose(np.nansum(above), values[-1], rtol=1e-4):
            return
    raise InputError(f"{table.place(-1)}: this row holds the totals of those above it. Delete it.")


def split_codes(table: Table, config: DatasetConfig, role: str, name: str) -> np.ndarray:
    """A group or time column as integers, in its own order."""
    kind: ColumnType | None = "category" if role == "group" else None
    learned = learn_column(table, name, kind, config.missing, day_first=_day_first(config))
    if role == "time" and learned.column.type not in ("number", "date"):
        numeric = all(str(level).isdecimal() for level in learned.column.levels or ["text"])
        learned = learn_column(table, name, "number" if numeric else "date", config.missing)
    codes: np.ndarray = pd.factorize(learned.values, sort=True)[0]
    if role == "group":  # Splitters order groups, and numbers must order as numbers.
        levels = pd.to_numeric(pd.Series(learned.column.levels), errors="coerce")
        if len(levels) and levels.notna().all():
            codes = np.where(
                codes < 0, -1, levels.to_numpy().argsort(kind="stable").argsort()[codes]
            )
    if (codes < 0).any():
        problem = f"leaves the row without a {role}. Fill it in, or delete the row."
        raise table.bad_cell(name, int(codes.argmin()), problem)
    return codes
