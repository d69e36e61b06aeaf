"""The one way in: any source becomes a series of Tables. Formats are told by content, not name."""

import itertools
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlrun_cli.data import formats, opening
from mlrun_cli.data.arff import read_arff
from mlrun_cli.data.delimited import read_delimited
from mlrun_cli.data.numbers import read_numbers
from mlrun_cli.data.table import Request, Table, check_size, concatenate, is_text, to_numpy
from mlrun_cli.errors import InputError, Notice, counted

_GATHERED_BYTES = 12 << 20
_ARFF = re.compile(rb"\s*+(%.*\s*+)*+@relation\b", re.IGNORECASE)
# JSON has no comments, but its own error says best what is wrong with one.
_JSON = re.compile(rb'\s*+((#|//|```).*\s*+)*+(\{\s*"|\[\s*\{)')
_SVMLIGHT = re.compile(
    rb"\s*+(#.*\s*+)*+([-+.\d]+\s*\n)*+[-+.\deE]+( +qid:\d+)?([ \t]+\d+:[-+.\deE]+)+\s*(#.*)?\n"
)
_TOTAL = re.compile(
    r"((grand|overall) )?(totals?|sum|summe|gesamt|(?P<mean>average|mean))( ?:)?", re.IGNORECASE
)


def source_name(source: Any) -> str:
    if not isinstance(source, str | Path):
        return "the data"
    if str(source) == "-":
        return "standard input"
    path = Path(source)
    if not opening.is_url(source) and path.is_relative_to(Path.cwd()):
        return str(path.relative_to(Path.cwd()))
    return str(source)


def read_tables(source: Any, request: Request, name: str | None = None) -> Iterator[Table]:
    """At least one Table. They share one list of notices, which is whole after the last."""
    name = name or source_name(source)
    if not isinstance(source, str | Path | bytes):
        yield formats.read_memory(source)
        return
    if not isinstance(source, bytes):
        text = str(source)
        source = (
            opening.download(text) if opening.is_url(text) else None if text == "-" else Path(text)
        )
    notices: list[Notice] = []
    try:
        with opening.reading(name), opening.unpacked(source, name) as stream:
            for table in _by_format(stream, name, request, notices):
                yield replace(table, notices=notices)
    except (
        EOFError,
        zlib.error,
        zipfile.BadZipFile,
        NotImplementedError,
        pa.ArrowInvalid,
    ) as error:
        raise InputError(f"{name} is damaged or cut short: {error}") from error


def read_table(source: Any, request: Request, name: str, rows: int | None = None) -> Table:
    tables, count, size = [], 0, 0
    for table in read_tables(source, request, name):
        tables.append(table if rows is None else table.slice(0, rows - count))
        count += len(tables[-1])
        size += table.size
        check_size(name, count, len(table.columns), size)
        if count == rows:
            break
    return concatenate(tables)


def gathered(tables: Iterator[Table], rows: int) -> Iterator[Table]:
    """Fewer and longer Tables, since each call to a model has a fixed cost."""
    group: list[Table] = []
    count = size = 0
    for table in tables:
        if group and (count + len(table) > rows or size > _GATHERED_BYTES):
            yield concatenate(group)
            group, count, size = [], 0, 0
        group.append(table)
        count, size = count + len(table), size + table.size
    yield concatenate(group)


def _by_format(stream: Any, name: str, request: Request, notices: list[Notice]) -> Iterator[Table]:
    start = stream.peek(8)
    if start.startswith(b"PAR1\x15"):
        return formats.read_parquet(opening.seekable(stream), name)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        table = formats.read_workbook(opening.seekable(stream), name, request, notices)
        return _only_data(iter([table]), notices)

    blocks = opening.text_blocks(stream, name, request, notices)
    first = next(blocks, b"")
    blocks = itertools.chain([first], blocks)
    if _JSON.match(first):
        return formats.read_json(blocks, name, is_array=first.lstrip().startswith(b"["))
    if _ARFF.match(first):
        return read_arff(blocks, name)
    if _SVMLIGHT.match(first):
        return formats.read_svmlight(blocks, name)
    if re.match(rb"\s*<(!doctype|html|\?xml)", first, re.IGNORECASE):
        raise InputError(f"{name} is a web page or XML, not a table. Get the raw file.")
    return _only_data(read_delimited(blocks, name, request, notices), notices)


def _only_data(tables: Iterator[Table], notices: list[Notice]) -> Iterator[Table]:
    """Leave out empty rows, totals, and the headers of files that were joined end to end."""
    held, gaps, headers = None, 0, 0
    for table, empty in _up_to_last_row(tables):
        skipped = empty & ~np.isin(table.lines, table.kept_lines) if empty.any() else empty
        repeats = _repeated_headers(table)
        gaps, headers = gaps + int(skipped.sum()), headers + int(repeats.sum())
        if skipped.any() or repeats.any():
            table = table.filter(~(skipped | repeats))
        if held is None or len(table):
            if held is not None:
                yield held
            held = table
    if held is None:
        return
    if gaps:
        notices.append(
            Notice("empty_rows", f"{held.source}: skipped {counted(gaps, 'empty row')}.")
        )
    if headers:
        message = f"{held.source}: skipped the header where it comes again ({headers:,} in all)."
        notices.append(Notice("header", message))
    if _ends_with_totals(held):
        notices.append(Notice("totals", f"{held.place(-1)}: skipped a row of totals."))
        held, _ = next(_up_to_last_row(iter([held.slice(0, len(held) - 1)])))
    yield held


def _up_to_last_row(tables: Iterator[Table]) -> Iterator[tuple[Table, np.ndarray]]:
    """Each table and which of its rows are empty, without the empty rows below all the data."""
    waiting: list[tuple[Table, np.ndarray]] = []
    for table in tables:
        empty = table.empty_rows()
        end = 0 if empty.all() else len(empty) - int(empty[::-1].argmin())
        if end:
            yield from waiting
            waiting.clear()
        if end < len(table):
            waiting.append((table.slice(end, len(table)), empty[end:]))
            table = table.slice(0, end)
        yield table, empty[:end]


def _repeated_headers(table: Table) -> np.ndarray:
    same = np.full(len(table), len(table.columns) > 1 and all(map(is_text, table.columns.values())))
    for name, cells in table.columns.items():
        if not same.any():
            break
        same &= to_numpy(pc.equal(cells, name).fill_null(False))
    return same


def _ends_with_totals(table: Table) -> bool:
    """The last row says "Total" or "Average", as no other does, and its numbers bear that out."""
    if len(table) < 3 or len(table.columns) < 2:
        return False
    last = {name: cells[-1].as_py() for name, cells in table.columns.items() if is_text(cells)}
    labels = {
        name: label
        for name, text in last.items()
        if (label := _TOTAL.fullmatch((text or "").strip()))
    }
    if len(labels) != 1:
        return False
    [(name, label)] = labels.items()
    if pc.sum(pc.equal(table.columns[name], last[name])).as_py() > 1:
        return False
    columns = [read_numbers(cells, table.decimal).values for cells in table.columns.values()]
    pairs = [(x[-1], x[:-1][np.isfinite(x[:-1])]) for x in columns if np.isfinite(x[-1])]
    pairs = [(value, above) for value, above in pairs if len(above)]
    if label["mean"]:
        return bool(pairs) and all(np.isclose(value, above.mean(), 0.005) for value, above in pairs)
    return not all(last.values()) or any(value > above.max() for value, above in pairs)
