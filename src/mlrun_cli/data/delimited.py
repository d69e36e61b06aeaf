"""Delimited text. Arrow parses regular blocks; the csv module takes the rest, and names faults."""

import itertools
import re
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from mlrun_cli.data.layout import (
    SAMPLE_ROWS,
    Layout,
    Row,
    find_layout,
    find_separator,
    split_rows,
)
from mlrun_cli.data.numbers import decimal_marks
from mlrun_cli.data.opening import BLOCK_BYTES
from mlrun_cli.data.table import Request, Table, matches, to_numpy
from mlrun_cli.errors import InputError, Notice, counted

_THREADS = 2


def read_delimited(
    blocks: Iterator[bytes], source: str, request: Request, notices: list[Notice]
) -> Iterator[Table]:
    first, line = next(blocks, b""), 1
    if declared := re.match(rb'"?sep=(.)"?\n', first):  # Excel's own hint.
        separator, first, line = declared[1].decode(), first[declared.end() :], 2
    else:
        separator = find_separator(_head(first), request)
    blocks = itertools.chain([first], blocks)
    if len(mark := separator.encode()) > 1:
        blocks, separator = (block.replace(mark, b"\x1e") for block in blocks), "\x1e"
    records = _whole_records(blocks, separator, source, notices)

    first = next(records, b"")
    sample = split_rows(_head(first), separator)
    if first.count(b"\n", 0, len(first)) > SAMPLE_ROWS:
        sample = sample[:-1] or sample  # The last may be cut short.
    layout = find_layout([row for _, row in sample], source, request)
    notices += layout.notices
    above = sample[layout.skip][0] if layout.skip < len(sample) else _head(first).count("\n")
    first = b"".join(first.split(b"\n", above)[above:])

    parser = _Parser(source, separator, layout)
    top = parser(first, line + above)
    decimal = choose_decimal(top, request, "." if separator == "," else None)
    yield replace(top, decimal=decimal)

    numbers = request.numbers if decimal != "," and layout.has_header else frozenset()
    parser = replace(parser, decimal=decimal, numbers=numbers)
    yield from _in_threads(parser, records, line + above + first.count(b"\n"))


def choose_decimal(table: Table, request: Request, usual: str | None) -> str | None:
    given = request.reading.decimal
    if given and not request.inherited:
        return given
    marks = decimal_marks(table)
    return marks.pop() if len(marks) == 1 else usual or (None if marks else given)


def _head(block: bytes) -> str:
    lines = block.split(b"\n", SAMPLE_ROWS)
    # Very wide rows are slow to judge, and a few say enough.
    count = max(12, min(SAMPLE_ROWS, 200_000 // (len(lines[len(lines) // 2]) + 1)))
    return b"\n".join(lines[:count]).decode().removesuffix("\n") + "\n"


def _in_threads(
    parse: Callable[[bytes, int], Table], blocks: Iterator[bytes], line: int
) -> Iterator[Table]:
    pending: deque[Future[Table]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for block in blocks:
            pending.append(pool.submit(parse, block, line))
            line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            if len(pending) > 2 * _THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _whole_records(
    blocks: Iterator[bytes], separator: str, source: str, notices: list[Notice]
) -> Iterator[bytes]:
    """Blocks that end between rows, and whose quotes all pair up.

    Parsers let one stray quote swallow the rows after it. So where quotes do not pair up, every
    line is a row, and the quotes of a line that is not well formed are ordinary characters.
    """
    mark = rf"\x{ord(separator):02x}"
    pad = "" if separator == " " else " *"
    cell = rf'(?:{pad}"[^"]*(?:""[^"]*)*"{pad}|{pad}(?:[^" \n{mark}][^\n{mark}]*)?)'
    row = rf"(?:{cell}{mark})*{cell}\n"
    rest, warned = b"", False
    for block, following in itertools.pairwise(itertools.chain(blocks, [b""])):
        block, rest = rest + block if rest else block, b""
        if b'"' in block and not _fits(block, f"^(?:{row})*$"):
            open_row = rf'(?:{cell}{mark})*{pad}"[^"]*(?:""[^"]*)*'
            if (
                following
                and len(block) < 4 * BLOCK_BYTES
                and _fits(block, f"^(?:{row})*{open_row}$")
            ):
                whole = re.match(f"(?:(?>{row}))*+".encode(), block)
                end = whole.end() if whole else 0
                block, rest = block[:end], block[end:]
            else:
                block = _quote_strays(block, separator.encode(), row)
                if not warned:
                    notices.append(Notice("quotes", f"{source}: stray quotes were kept as text."))
                warned = True
        if block:
            yield block


def _fits(block: bytes, pattern: str) -> bool:
    return bool(matches(pa.array([block], pa.binary()), pattern)[0])


def _quote_strays(block: bytes, separator: bytes, row: str) -> bytes:
    lines = block.splitlines(keepends=True)
    for at in np.flatnonzero(~matches(pa.array(lines, pa.binary()), f"^{row}$")):
        cells = lines[at].removesuffix(b"\n").split(separator)
        lines[at] = separator.join(b'"%s"' % cell.replace(b'"', b'""') for cell in cells) + b"\n"
    return b"".join(lines)


@dataclass(frozen=True)
class _Parser:
    source: str
    separator: str
    layout: Layout
    decimal: str | None = None
    numbers: frozenset[str] = frozenset()

    def __call__(self, block: bytes, line: int) -> Table:
        has_quotes = b'"' in block
        if self.separator == " " and not has_quotes:
            block = b"".join(b" ".join(each.split()) + b"\n" for each in block.splitlines())
        padded = has_quotes and (self.separator == " " or re.search(self._padding, block))
        for numbers in () if padded else dict.fromkeys((self.numbers, frozenset[str]())):
            with suppress(pa.ArrowInvalid):
                return self._by_arrow(block, line, numbers, has_quotes)
        rows = [(line + above, row) for above, row in split_rows(block.decode(), self.separator)]
        return replace(table_of_rows(rows, self.layout, self.source, "line"), decimal=self.decimal)

    @property
    def _padding(self) -> bytes:
        return rb' "(?<=[ \n%s] ")' % re.escape(self.separator.encode())

    def _by_arrow(
        self, block: bytes, line: int, numbers: frozenset[str], has_quotes: bool
    ) -> Table:
        names = self.layout.names
        spare = [f"\0{at}" for at in range(len(names), self.layout.width)]
        types = {name: pa.float64() if name in numbers else pa.string() for name in names + spare}
        parsed = csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=list(types)),
            csv.ParseOptions(
                delimiter=self.separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            csv.ConvertOptions(
                check_utf8=False, column_types=types, null_values=[""], strings_can_be_null=True
            ),
        )
        if any(parsed[name].null_count < len(parsed) for name in spare):
            raise pa.ArrowInvalid("a cell has no name")
        lines = np.arange(line, line + len(parsed))
        if has_quotes and block.count(b"\n") != len(parsed):
            for cells in (parsed[name] for name in names if name not in numbers):
                lines[1:] += to_numpy(pc.count_substring(cells, "\n").fill_null(0)).cumsum()[:-1]
        columns = dict(zip(names, parsed.columns, strict=False))
        return Table(self.source, columns, lines, "line", self.layout.has_header, self.decimal)


def table_of_rows(rows: list[tuple[int, Row]], layout: Layout, source: str, unit: str) -> Table:
    """Blank cells past the last column are dropped. Any other row of the wrong length is refused."""
    count = len(layout.names)
    for line, row in rows:
        if len(row) == count:
            continue
        if "".join(row[count:]).strip() or (len(row) < layout.least and "".join(row).strip()):
            fix = (
                "Put quotes around a value that holds the separator"
                if len(row) > count
                else ("Complete the row, or delete it")
            )
            raise InputError(
                f"{source}, {unit} {line}: {counted(len(row), 'value')}, but the table has "
                f"{counted(count, 'column')}.\n  {fix}; or set dataset.separator."
            )
        row[:] = (row + [""] * count)[:count]
    cells: Any = zip(*(row for _, row in rows), strict=True) if rows else [()] * count
    columns = {
        name: pa.array([cell or None for cell in column], pa.string())
        for name, column in zip(layout.names, cells, strict=True)
    }
    lines = np.array([line for line, _ in rows], dtype=np.int64)
    return Table(source, columns, lines, unit, layout.has_header)
