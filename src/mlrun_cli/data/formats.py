"""Tables whose cells come typed: workbooks, Parquet, JSON, svmlight, and arrays in memory."""

import datetime
import io
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mlrun_cli.data.delimited import choose_decimal, table_of_rows
from mlrun_cli.data.layout import SAMPLE_ROWS, find_layout
from mlrun_cli.data.names import fold, header_names
from mlrun_cli.data.table import Request, Table, check_size, is_text
from mlrun_cli.errors import InputError, Notice, SettingError, listing, suggest

_BATCH_CELLS = 1_000_000


def read_workbook(stream: Any, source: str, request: Request, notices: list[Notice]) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(stream)
        wanted = request.reading.sheet
        names = [name for name in book.sheet_names if wanted and fold(name) == fold(wanted)]
        if wanted and not names and not request.inherited:
            problem = f'{source} has no sheet "{wanted}". {suggest(wanted, book.sheet_names)}'
            raise SettingError("dataset.sheet", problem)
        sheets = {}
        for name in names or book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            check_size(source, sheet.height, sheet.width)
            if rows := [[_cell_text(cell) for cell in row] for row in sheet.to_python()]:
                sheets[name] = (sheet.start[0] if sheet.start else 0, rows)
    except CalamineError as error:
        raise InputError(f"{source} is not a workbook that can be read: {error}.") from error
    if not sheets:
        raise InputError(f"{source} is empty.")

    name = _choose_sheet({name: rows for name, (_, rows) in sheets.items()}, source, request)
    if len(sheets) > 1:
        notices.append(Notice("sheet", f'{source}: read sheet "{name}".'))
    above, rows = sheets[name]
    layout = find_layout(rows[:SAMPLE_ROWS], source, request)
    notices += layout.notices
    table = table_of_rows(list(enumerate(rows, above + 1))[layout.skip :], layout, source, "row")
    # Real numbers were written with a point above, whatever the config says of text.
    return replace(table, decimal=choose_decimal(table, replace(request, inherited=True), "."))


def _choose_sheet(sheets: dict[str, list[list[str]]], source: str, request: Request) -> str:
    """The only sheet that holds a table, or the only one with the columns that are wanted."""
    wanted = set(map(fold, request.names))
    tables = [
        name for name, rows in sheets.items() if sum(sum(map(bool, row)) > 1 for row in rows) > 1
    ]
    found = {
        name: max(len(wanted.intersection(map(fold, row))) for row in rows[:SAMPLE_ROWS])
        for name, rows in sheets.items()
        if name in tables or not tables
    }
    best = [name for name, count in found.items() if count == max(found.values())]
    if len(best) > 1:
        raise InputError(
            f"{source} has several sheets: {listing(best)}.\n"
            "  Choose one with dataset.sheet, or save it as a file of its own."
        )
    return best[0]


def _cell_text(cell: Any) -> str:
    match cell:
        case float() if cell.is_integer() and abs(cell) < 1e16:
            return str(int(cell))
        case datetime.date():
            return cell.isoformat()
        case list() | tuple() | np.ndarray():
            return "|".join(map(_cell_text, cell))
    return "" if cell is None or pd.isna(cell) else str(cell)


def _simple(cells: Any) -> Any:
    """Any Arrow array as text, numbers, booleans or timestamps."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return _simple(pc.cast(cells, kind.value_type))
    if pa.types.is_floating(kind):
        return pc.if_else(pc.is_nan(cells), None, cells)
    if pa.types.is_decimal(kind):
        return pc.cast(cells, pa.float64())
    if is_text(cells) or pa.types.is_string_view(kind):
        return pc.cast(cells, pa.string())
    plain = (pa.types.is_integer, pa.types.is_boolean, pa.types.is_timestamp, pa.types.is_date)
    return cells if any(test(kind) for test in plain) else _texts(cells.to_pylist())


def _texts(values: Any) -> Any:
    return pa.array([_cell_text(value) or None for value in values], pa.string())


def _column(values: Any) -> Any:
    if getattr(values, "dtype", None) == np.float64:
        return pa.array(values.to_numpy(), from_pandas=True)
    try:
        return _simple(pa.array(values, from_pandas=True))
    except (pa.ArrowException, OverflowError):  # Values of several types.
        return _texts(values)


def read_parquet(stream: Any, source: str) -> Iterator[Table]:
    from pyarrow import parquet

    file = parquet.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20)
    names = header_names(file.schema_arrow.names, source)
    check_size(source, 0, len(names))
    batches = file.iter_batches(max(1, _BATCH_CELLS // max(len(names), 1)), use_threads=False)
    done = 0
    for batch in batches if file.metadata.num_rows else [file.schema_arrow.empty_table()]:
        columns = dict(zip(names, map(_simple, batch.columns), strict=True))
        yield Table(source, columns, np.arange(done + 1, done + len(batch) + 1))
        done += len(batch)


def read_memory(data: Any, source: str = "the data") -> Table:
    """A DataFrame, an array, rows as lists or dicts, or one row."""
    if isinstance(data, dict) and not any(map(np.ndim, data.values())):
        data = [data]
    if hasattr(data, "toarray"):
        check_size(source, *data.shape)
        data = data.toarray()
    try:
        frame = pd.DataFrame(data)
    except (ValueError, TypeError) as error:
        raise InputError(f"Cannot read {source} as a table: {error}") from error
    check_size(source, *frame.shape)
    has_header = any(isinstance(name, str) for name in frame.columns)
    names = header_names((str(name) if has_header else "" for name in frame.columns), source)
    columns = {name: _column(cells) for name, (_, cells) in zip(names, frame.items(), strict=True)}
    return Table(source, columns, np.arange(1, len(frame) + 1), has_header=has_header)


def read_json(blocks: Iterator[bytes], source: str, is_array: bool) -> Iterator[Table]:
    import orjson

    def load(text: bytes, line: int) -> Any:
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(text)
        try:
            return json.loads(text)  # Slower, but it takes the NaN that Python writes.
        except (RecursionError, UnicodeError):
            raise InputError(f"{source}, line {line}: not valid JSON.") from None
        except json.JSONDecodeError as error:
            place = f"{source}, line {line + error.lineno - 1}"
            raise InputError(f"{place}: not valid JSON: {error.msg}.") from None

    def table_of(records: dict[int, Any], unit: str) -> Table:
        for line, record in records.items():
            if not isinstance(record, dict):
                raise InputError(f'{source}, {unit} {line}: expected an object, like {{"x": 1}}.')
            if record.keys() - keys.keys():
                keys.update(dict.fromkeys(record))
        check_size(source, len(records), len(keys))
        cells = (_column([record.get(key) for record in records.values()]) for key in keys)
        columns = dict(zip(header_names(keys, source), cells, strict=True))
        return Table(source, columns, np.fromiter(records, np.int64), unit)

    keys: dict[str, None] = {}
    if is_array:
        text = bytearray()
        for block in blocks:
            text += block
            check_size(source, 0, 0, 4 * len(text))  # Parsed, it takes several times as much.
        yield table_of(dict(enumerate(load(bytes(text), 1), 1)), "record")
        return
    done = 0
    for block in blocks:
        lines = block.splitlines()
        numbered = enumerate(lines, done + 1)
        yield table_of({at: load(line, at) for at, line in numbered if line.strip()}, "line")
        done += len(lines)


def read_svmlight(blocks: Iterator[bytes], source: str) -> Iterator[Table]:
    """Columns take their index as written, so that two files agree: `3:0.5` is `x3`."""
    from sklearn.datasets import load_svmlight_file

    done = 0
    for block in blocks:
        try:
            X, y = load_svmlight_file(io.BytesIO(block), zero_based=True)
        except (ValueError, OverflowError) as error:
            raise InputError(f"{source} is not valid svmlight data: {error}.") from error
        first = 0 if (X.indices == 0).any() else 1
        check_size(source, *X.shape)
        dense = X.toarray(order="F")
        columns = {f"x{at}": pa.array(dense[:, at]) for at in range(first, X.shape[1])}
        yield Table(
            source,
            {"target": pa.array(y), **columns},
            np.arange(done + 1, done + len(y) + 1),
            target=["target"],
            absent_is_zero=True,
        )
        done += len(y)
