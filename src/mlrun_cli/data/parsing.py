"""Reading new rows by a Schema. Nothing here is inferred from the rows."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mlrun_cli import formulas
from mlrun_cli.data import labels
from mlrun_cli.data.columns import CellReader, unseen_notice
from mlrun_cli.data.dataset import Dataset
from mlrun_cli.data.names import fold, match_column
from mlrun_cli.data.schema import Column, Schema
from mlrun_cli.data.table import Request, Table, as_text, column_of, quoted, to_numpy
from mlrun_cli.errors import InputError, Notice, counted, listing, suggest

BATCH_ROWS = 100_000


def read_rows(
    schema: Schema, source: Any, *, labelled: bool = False, batch_rows: int = BATCH_ROWS
) -> Iterator[Dataset]:
    """One or more batches of at most `batch_rows`. The last carries the notices of them all."""
    from mlrun_cli.data.reading import gathered, read_tables

    if schema.image is not None:
        yield _read_images(schema, [source] if isinstance(source, str | Path) else source, labelled)
        return
    if not labelled and (X := _ready_numbers(schema, source)) is not None:
        for start in range(0, len(X), batch_rows):
            rows = np.arange(start, min(start + batch_rows, len(X))) + 1
            yield Dataset(schema, X.iloc[start : start + batch_rows], None, "the data", "", rows)
        return
    reader = RowReader(schema, labelled=labelled)
    held = None
    for table in gathered(read_tables(source, reader.request), batch_rows):
        for start in range(0, len(table) or int(held is None), batch_rows):
            if held is not None and len(held.X):
                yield held
            held = reader(table.slice(start, start + batch_rows))
    if held is not None:
        yield replace(held, notices=[*table.notices, *reader.notices()])


def _ready_numbers(schema: Schema, rows: Any) -> pd.DataFrame | None:
    """Numbers in memory that need no parsing, which would take longer than predicting them."""
    names = schema.feature_names
    if schema.reading.missing or any(column.type != "number" for column in schema.features):
        return None
    if isinstance(rows, pd.DataFrame):
        given = rows.columns.tolist()
        if schema.id or not set(names) <= set(given) or len(set(given)) < len(given):
            return None
        rows = rows if given == names else rows[names]
        if any(kind.kind not in "fiu" for kind in set(rows.dtypes)):
            return None
        values = rows.to_numpy(float, na_value=np.nan)
    elif type(rows) is np.ndarray and rows.dtype.kind in "fiu" and not schema.reading.columns:
        values = rows.astype(float, copy=False)
    else:
        return None
    if values.shape[1:] != (len(names),) or not len(values) or np.isinf(values).any():
        return None
    return pd.DataFrame(values, columns=names, copy=False)


def parse_values(schema: Schema, values: list[str]) -> Dataset:
    """One row, in feature order or as `name=value`. With one feature, each value is a row."""
    if schema.image is not None:
        return _read_images(schema, values)
    names = schema.feature_names
    pairs = [_named_value(value, names) for value in values]
    if len(names) == 1:
        cells = {
            names[0]: [
                pair[1] if pair else value for pair, value in zip(pairs, values, strict=True)
            ]
        }
    elif any(pairs):
        cells = {}
        for pair, value in zip(pairs, values, strict=True):
            if pair is None:
                name, equals, _ = value.partition("=")
                if equals:
                    raise InputError(f'The model has no feature "{name}". {suggest(name, names)}')
                raise InputError(f'"{value}" has no name. Give every value as name=value, or none.')
            if pair[0] in cells:
                raise InputError(f'"{pair[0]}" is given twice.')
            cells[pair[0]] = [pair[1]]
        if absent := [name for name in names if name not in cells]:
            raise InputError(
                f"No value for {listing(absent, 30)}. Write {absent[0]}= if it is unknown."
            )
    elif len(values) == len(names):
        cells = {name: [value] for name, value in zip(names, values, strict=True)}
    else:
        raise InputError(
            f"Got {counted(len(values), 'value')}, but the model takes {len(names):,}, "
            f"in this order: {listing(names, 50)}."
        )
    columns = {
        name: pa.array([text.encode(errors="replace") or None for text in texts], pa.string())
        for name, texts in cells.items()
    }
    rows = np.arange(1, len(cells[names[0]]) + 1)
    reader = RowReader(schema)
    dataset = reader(Table("The values", columns, rows, unit="", decimal=None))
    return replace(dataset, notices=reader.notices())


def _named_value(value: str, names: list[str]) -> tuple[str, str] | None:
    for at in (at for at, letter in enumerate(value[:200]) if letter == "="):
        if (name := match_column(value[:at], names)) is not None:
            return name, value[at + 1 :]
    return None


def _read_images(schema: Schema, paths: Any, labelled: bool = False) -> Dataset:
    from mlrun_cli.data.images import read_images

    return read_images(schema, paths, labelled=labelled)


class RowReader:
    """Turns the Tables of one source into Datasets, and tallies what the user should be told."""

    def __init__(self, schema: Schema, *, labelled: bool = False) -> None:
        self.schema, self.labelled = schema, labelled and bool(schema.targets)
        missing = schema.reading.missing
        self.features = {column.name: CellReader(column, missing) for column in schema.features}
        targets = schema.targets if self.labelled else []
        if targets and schema.label_set:
            items = [column.name for column in targets]
            targets = [
                Column(schema.label_set, "set", 0, [*items], item_separator=schema.label_separator)
            ]
        self.targets = {column.name: labels.LabelReader(column, missing) for column in targets}
        self.formulas = schema.label_formulas if labelled else {}
        self.weight = schema.weight if labelled else None
        read = [name for formula in self.formulas.values() for name in formulas.columns_of(formula)]
        wanted = [*self.features, *self.targets, *read, *filter(None, [self.weight])]
        self.needed = [name for name in dict.fromkeys(wanted) if name not in self.formulas]
        self._source, self._rows, self._unlabelled = "", 0, 0
        self._notices: list[Notice] = []
        self._found: dict[str, str] = {}

    @property
    def request(self) -> Request:
        schema = self.schema
        texts = [each.name for each in schema.features + schema.targets if each.type != "number"]
        verbatim = filter(None, (*texts, schema.id, schema.label_set))
        names, predicts = tuple(self.needed), not self.labelled
        return Request(schema.reading, names, tuple(verbatim), True, keeps_places=predicts)

    def __call__(self, table: Table) -> Dataset:
        return self.read(self.by_name(table))[0]

    def read(self, table: Table) -> tuple[Dataset, Table]:
        """The rows of a table that went through `by_name`, and the part of it that they are."""
        schema, missing = self.schema, self.schema.reading.missing
        table = with_derived(table, self.formulas, missing)
        rows = np.arange(self._rows + 1, self._rows + len(table) + 1)
        self._source, self._rows = table.source, self._rows + len(table)
        y = None
        if self.labelled:
            values = [read(table, name) for name, read in self.targets.items()]
            if schema.label_set:
                values = labels.indicators([column.name for column in schema.targets], values[0])
            keep = labels.labelled_rows(values)
            if not keep.all():
                self._unlabelled += int((~keep).sum())
                table, rows, values = (
                    table.filter(keep),
                    rows[keep],
                    [each[keep] for each in values],
                )
            y = labels.stack(schema.targets, values)
        X = frame_of({name: read(table, name) for name, read in self.features.items()})
        ids = ids_of(table, schema.id)
        weights = weights_of(table, self.weight, missing)
        return Dataset(schema, X, y, table.source, "", rows, ids, weights=weights), table

    def by_name(self, table: Table, extra: tuple[str, ...] = ()) -> Table:
        """The table under the names that training used. `extra` columns are needed too."""
        if not table.has_header:
            table = table.named(self._positions(table))
        needed = [*self.needed, *extra]
        if not self._found:
            free = sorted(table.columns.keys() - set(needed))
            for name in dict.fromkeys([*needed, *filter(None, [self.schema.id])]):
                found = name if name in table.columns else match_column(name, free)
                if found is not None or (table.absent_is_zero and name[1:].isdecimal()):
                    self._found[name] = found or name
            if absent := [name for name in needed if name not in self._found]:
                raise InputError(
                    f"{table.source} lacks {'the column' if len(absent) == 1 else 'the columns'} "
                    f"{listing(map(quoted, absent))}. It has: {listing(table.columns)}."
                )
        return replace(
            table, columns={name: column_of(table, found) for name, found in self._found.items()}
        )

    def _positions(self, table: Table) -> list[str]:
        """Names for a table without a header: the training file's, or else the features'."""
        schema, width = self.schema, len(table.columns)
        targets = {fold(column.name) for column in schema.targets}
        whole = schema.reading.columns
        inputs = [name for name in whole if fold(name) not in targets]
        for names in (whole, inputs, self.needed):
            if len(names) != width:
                continue
            if names is self.needed and table.unit == "line" and not self._found:
                message = f"{table.source} has no header: took its columns as {listing(names)}."
                self._notices.append(Notice("no_header", message))
            return names
        raise InputError(
            f"{table.source} has no header and {counted(width, 'column')}, but the model takes "
            f"{len(self.needed):,}, in this order: {listing(self.needed, 50)}."
        )

    def notices(self) -> list[Notice]:
        notices = list(self._notices)
        for name, feature in self.features.items():
            if feature.speller.unseen:
                notices.append(unseen_notice(name, feature.speller.unseen, ", taken as unknown"))
        for name, target in self.targets.items():
            if target.unseen:
                notices.append(unseen_notice(name, target.unseen, ", so never predicted"))
        if self._unlabelled:
            notices.append(labels.blank_notice(self._source, self._unlabelled))
        return notices


def frame_of(columns: dict[str, Any]) -> pd.DataFrame:
    """Numbers alone go in one block, stored by row, which scikit-learn takes without a copy."""
    parts = list(columns.values())
    if not parts or any(each.dtype != np.float64 for each in parts):
        # Copying joins columns of one type, which saves time unless they are few and long.
        return pd.DataFrame(columns, copy=not 0 < len(parts) < 50 or len(parts[0]) <= BATCH_ROWS)
    block = np.empty((len(parts[0]), len(parts)))
    step = max(256, 2**17 // len(parts))  # Turned a piece at a time, it stays in the cache.
    for start in range(0, len(block), step):
        block[start : start + step] = np.array([each[start : start + step] for each in parts]).T
    return pd.DataFrame(block, columns=list(columns), copy=False)


def numbers_of(table: Table, name: str, missing: list[str]) -> np.ndarray:
    values: np.ndarray = CellReader(Column(name, "number"), missing)(table, name)
    return values


def with_derived(table: Table, derive: dict[str, str], missing: list[str]) -> Table:
    for name, formula in derive.items():
        inputs = {each: numbers_of(table, each, missing) for each in formulas.columns_of(formula)}
        values = pa.array(formulas.evaluate(formula, inputs), from_pandas=True)
        table = replace(table, columns={**table.columns, name: values})
    return table


def ids_of(table: Table, name: str | None) -> np.ndarray | None:
    if name not in table.columns:
        return None
    return to_numpy(as_text(table.columns[name]).fill_null(""))


def weights_of(table: Table, name: str | None, missing: list[str]) -> np.ndarray | None:
    if name is None:
        return None
    weights = numbers_of(table, name, missing)
    if (bad := ~(weights >= 0)).any():
        raise table.bad_cell(name, int(bad.argmax()), "is not a weight, which is 0 or more.")
    return weights
