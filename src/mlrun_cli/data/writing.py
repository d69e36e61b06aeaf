"""Writing tables a batch at a time, as CSV, Parquet, JSON Lines or Excel."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mlrun_cli.data.escaping import FORMULA
from mlrun_cli.data.table import is_numeric
from mlrun_cli.errors import InputError
from mlrun_cli.files import replacing

Write = Callable[[pd.DataFrame], None]

_ROWS_FOR_THREAD = 10_000
EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767


@contextmanager
def table_writer(target: Path | None) -> Iterator[Write]:
    """The file appears only if the block succeeds. With no target, CSV goes to standard output."""
    with ExitStack() as stack:
        if target is None:
            sys.stdout.flush()
            stack.callback(sys.stdout.flush)
            write = _csv_writer(sys.stdout.buffer.write)  # UTF-8, whatever the locale.
        elif make := _WRITERS.get(target.suffix.lower()):
            draft = stack.enter_context(replacing(target))
            write = make(stack.enter_context(draft.open("wb")), stack)
        else:
            endings = ".csv, .tsv, .parquet, .jsonl or .xlsx"
            raise InputError(f"Cannot write {target}: end its name in {endings}.")
        yield stack.enter_context(_in_background(write))


@contextmanager
def _in_background(write: Write) -> Iterator[Write]:
    """Write one large batch while the caller works out the next."""
    pending: list[Future[None]] = []

    def submit(frame: pd.DataFrame) -> None:
        if pending:
            pending.pop().result()
        if len(frame) < _ROWS_FOR_THREAD:
            write(frame)
        else:
            pending.append(pool.submit(write, frame))

    with ThreadPoolExecutor(1) as pool:
        yield submit
        if pending:
            pending.pop().result()


def read_written(path: Path) -> pd.DataFrame:
    """A CSV file from `table_writer`, as the strings that were written. Blanks are ""."""
    frame = pd.read_csv(path, header=None, dtype=str, na_filter=False, skip_blank_lines=False)
    for name, cells in frame.items():
        frame[name] = cells.str.replace(f"^'({FORMULA})", r"\1", regex=True)
    return frame[1:].set_axis(list(frame.iloc[0]), axis=1).reset_index(drop=True)


def _arrow(values: Any) -> Any:
    try:
        cells = pa.array(values, from_pandas=True)
    except pa.ArrowException:  # Values of several types.
        cells = pa.array(values.astype("str"), from_pandas=True)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _csv_cells(cells: Any, separator: str, alone: bool) -> Any:
    if pa.types.is_boolean(cells.type):
        cells = pc.if_else(cells, "True", "False")
    elif pa.types.is_timestamp(cells.type):
        cells = pc.replace_substring_regex(pc.cast(cells, pa.string()), r"( 00:00:00)?\.0+$", "")
    text = pc.cast(cells, pa.string()).fill_null("")
    needs_quotes = f'["\r\n{separator}]' + ("|^$" if alone else "")
    if (alone and cells.null_count) or not is_numeric(cells):
        different = pc.unique(text)
        if pc.any(pc.match_substring_regex(different, f"^{FORMULA}|{needs_quotes}")).as_py():
            text = pc.replace_substring_regex(text, f"^({FORMULA})", r"'\1", max_replacements=1)
            inside = pc.replace_substring(text, '"', '""')
            in_quotes = pc.binary_join_element_wise('"', inside, '"', "")
            text = pc.if_else(pc.match_substring_regex(text, needs_quotes), in_quotes, text)
    return text


def _csv_writer(put: Callable[[Any], object], separator: str = ",") -> Write:
    started = False

    def write(frame: pd.DataFrame) -> None:
        nonlocal started
        alone = frame.shape[1] == 1
        if not started:
            names = _csv_cells(pa.array(map(str, frame.columns), pa.string()), separator, alone)
            put(f"{separator.join(names.to_pylist())}\n".encode())
            started = True
        if len(frame):
            columns = [_csv_cells(_arrow(cells), separator, alone) for _, cells in frame.items()]
            lines = pc.binary_join_element_wise(*columns, separator)
            joined = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
            put(joined[0].as_buffer())
            put(b"\n")

    return write


def _parquet_writer(file: Any, stack: ExitStack) -> Write:
    from pyarrow import parquet

    writer = None

    def write(frame: pd.DataFrame) -> None:
        nonlocal writer
        table = pa.table(
            [_arrow(cells) for _, cells in frame.items()], list(map(str, frame.columns))
        )
        writer = writer or stack.enter_context(parquet.ParquetWriter(file, table.schema))
        writer.write_table(table.cast(writer.schema))

    return write


def _rows(frame: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    return zip(*(_arrow(cells).to_pylist() for _, cells in frame.items()), strict=True)


def _json_writer(file: Any, _: ExitStack) -> Write:
    import orjson

    def write(frame: pd.DataFrame) -> None:
        names = list(map(str, frame.columns))
        records = (dict(zip(names, row, strict=True)) for row in _rows(frame))
        file.writelines(orjson.dumps(each, str, orjson.OPT_APPEND_NEWLINE) for each in records)

    return write


def _excel_writer(file: Any, stack: ExitStack) -> Write:
    import xlsxwriter

    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    sheet = stack.enter_context(xlsxwriter.Workbook(file, options)).add_worksheet()
    done = 0

    def write(frame: pd.DataFrame) -> None:
        nonlocal done
        if max(done, 1) + len(frame) > EXCEL_ROWS or frame.shape[1] > EXCEL_COLUMNS:
            raise InputError(
                f"An Excel sheet holds {EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns. "
                "Write .csv or .parquet instead."
            )
        for row in [*([] if done else [map(str, frame.columns)]), *_rows(frame)]:
            for at, cell in enumerate(row):
                if isinstance(cell, str) or cell in (np.inf, -np.inf):
                    if len(text := str(cell)) > EXCEL_CHARACTERS:
                        raise InputError("A value is too long for Excel. Write .csv instead.")
                    sheet.write_string(done, at, text)
                else:
                    sheet.write(done, at, cell)
            done += 1

    return write


_WRITERS: dict[str, Callable[[Any, ExitStack], Write]] = {
    **dict.fromkeys((".csv", ".txt", ""), lambda file, _: _csv_writer(file.write)),
    ".tsv": lambda file, _: _csv_writer(file.write, "\t"),
    **dict.fromkeys((".parquet", ".pq"), _parquet_writer),
    **dict.fromkeys((".jsonl", ".ndjson"), _json_writer),
    ".xlsx": _excel_writer,
}
