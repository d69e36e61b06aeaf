"""Delimited text. Arrow parses regular blocks; the csv module takes the rest, and names faults."""

import itertools
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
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
from mlrun_cli.data.names import bare_name
from mlrun_cli.data.numbers import decimal_marks, has_fractions
from mlrun_cli.data.opening import BLOCK_BYTES
from mlrun_cli.data.table import Request, Table, is_numeric, matches, to_numpy
from mlrun_cli.errors import InputError, Notice, counted

_THREADS = 2
_TOP_BYTES = 256 << 10
# Each column of each block has a fixed cost, so a wide table takes longer blocks.
_BYTES_A_COLUMN, _MOST_BLOCK_CELLS = 8 << 10, 1_500_000
_BLANKS = ["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "?"]
_BLANK_CELLS = pc.SetLookupOptions(pa.array(_BLANKS))
_CODE = r"^(0\w+|\d{17,})$"


def read_delimited(
    blocks: Iterator[bytes], source: str, request: Request, notices: list[Notice]
) -> Iterator[Table]:
    first, line = next(blocks, b""), 1
    if declared := re.match(rb'"?sep=(.)"?\n', first):  # Excel's own hint.
        separator, first, line = declared[1].decode(), first[declared.end() :], 2
    else:
        separator = find_separator(_head(first), request)
    blocks = itertools.chain(_top_and_rest(first), blocks)
    if len(mark := separator.encode()) > 1:
        blocks, separator = (block.replace(mark, b"\x1e") for block in blocks), "\x1e"
    records = _whole_records(blocks, separator, source, notices)

    first = next(records, b"")
    sample = split_rows(_head(first), separator)
    if _count_lines(first) > SAMPLE_ROWS:
        sample = sample[:-1] or sample  # The last may be cut short.
    layout = find_layout([row for _, row in sample], source, request)
    notices += layout.notices
    above = sample[layout.skip][0] if layout.skip < len(sample) else _head(first).count("\n")
    first = b"".join(first.split(b"\n", above)[above:])

    parser = _Parser(source, separator, layout, request.keeps_places)
    top = parser(first, line + above)
    decimal = choose_decimal(top, request, "." if separator == "," else None)
    top, line = replace(top, decimal=decimal), line + above + _count_lines(first)
    if (second := next(records, None)) is None:
        yield top
        return
    # A long file is read much faster if plain numbers never become strings.
    top = _with_numbers(top, _convertible(top, request))
    types = {name: cells.type for name, cells in top.columns.items() if is_numeric(cells)}
    yield top
    parser = replace(parser, decimal=decimal, types=types)
    cell_bytes = len(first) // max(len(top) * layout.width, 1)
    size = min(layout.width * _BYTES_A_COLUMN, cell_bytes * _MOST_BLOCK_CELLS, 8 * BLOCK_BYTES)
    yield from _in_threads(parser, _merged(itertools.chain([second], records), size), line)


def _merged(blocks: Iterator[bytes], size: int) -> Iterator[bytes]:
    group: list[bytes] = []
    for block in blocks:
        group.append(block)
        if sum(map(len, group)) >= size:
            yield b"".join(group)
            group.clear()
    if group:
        yield b"".join(group)


def _top_and_rest(block: bytes) -> list[bytes]:
    """The top of a file is read as text, to judge it by. Keep that part short."""
    cut = block.find(b"\n", max(_TOP_BYTES, len(_head(block)))) + 1
    return [block[:cut], block[cut:]] if 0 < cut < len(block) // 4 else [block]


def _convertible(top: Table, request: Request) -> list[str]:
    names, given = list(top.columns), request.reading.columns
    if len(given) != len(names):
        if not top.has_header and request.verbatim:
            return []  # Nothing here says which column is which.
        given = names
    if not (verbatim := set(map(bare_name, request.verbatim))):
        return names
    pairs = zip(names, given, strict=True)
    return [pair[0] for pair in pairs if verbatim.isdisjoint(map(bare_name, pair))]


def _with_numbers(table: Table, names: Iterable[str]) -> Table:
    """Those of these columns that hold plain numbers, and no codes such as 007, converted."""
    numbers = {name: _as_numbers(table.columns[name], table.decimal) for name in names}
    result = replace(table, columns=table.columns | numbers)
    # A row of NA must not come to look like an empty one.
    return result if (result.empty_rows() == table.empty_rows()).all() else table


def _as_numbers(cells: Any, decimal: str | None) -> Any:
    head = [text for text in cells[:8].to_pylist() if text and text not in _BLANKS]
    whole = all(text.lstrip("-").isdecimal() for text in head)
    for kind in [pa.int64()] * whole + [pa.float64()]:
        with suppress(pa.ArrowInvalid):
            if len(cells) > 100:  # A failing cast goes on to the last cell, slowly.
                _cast(cells[:32], kind, decimal)
            numbers = _cast(cells, kind, decimal)
            fractions = kind == pa.float64() and has_fractions(to_numpy(numbers[:32]))
            return numbers if fractions or not matches(cells, _CODE).any() else cells
    return cells


def _cast(cells: Any, kind: Any, decimal: str | None) -> Any:
    if decimal == ",":  # A point must fail here: it may group thousands.
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "_"), ",", ".")
    if (blank := pc.is_in(cells, options=_BLANK_CELLS)).unique().true_count:
        cells = pc.if_else(blank, None, cells)
    return pc.cast(cells, kind)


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
            line += _count_lines(block)
            if len(pending) > _THREADS:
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
    mark = _escaped(separator)
    pad = "" if separator == " " else " *"
    cell = rf'(?:{pad}"[^"]*(?:""[^"]*)*"{pad}|{pad}(?:[^" \n{mark}][^\n{mark}]*)?)'
    row = rf"(?:{cell}{mark})*{cell}\n"
    rest, warned = b"", False
    for block, following in itertools.pairwise(itertools.chain(blocks, [b""])):
        block, rest = rest + block if rest else block, b""
        if b'"' in block and not _found(block, f"^(?:{row})*$"):
            open_row = rf'(?:{cell}{mark})*{pad}"[^"]*(?:""[^"]*)*'
            if (
                following
                and len(block) < 8 * BLOCK_BYTES
                and _found(block, f"^(?:{row})*{open_row}$")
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


def _count_lines(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


def _escaped(separator: str) -> str:
    return rf"\x{ord(separator):02x}"


def _found(block: bytes, pattern: str) -> bool:
    return bool(matches(pa.array([block], pa.binary()), pattern)[0])


def _quote_strays(block: bytes, separator: bytes, row: str) -> bytes:
    lines = block.splitlines(keepends=True)
    texts = pa.array(lines, pa.binary())
    stray = ~matches(texts, f"^{row}$")
    opens_quote = matches(texts, f'(^|{_escaped(separator.decode())}) *"')
    if 2 * stray.sum() > opens_quote.sum() or (separator == b"\t" and opens_quote.mean() < 0.05):
        stray = opens_quote  # This file does not quote its cells at all.
    for at in np.flatnonzero(stray):
        cells = lines[at].removesuffix(b"\n").split(separator)
        lines[at] = separator.join(b'"%s"' % cell.replace(b'"', b'""') for cell in cells) + b"\n"
    return b"".join(lines)


@dataclass(frozen=True)
class _Parser:
    source: str
    separator: str
    layout: Layout
    keeps_places: bool
    decimal: str | None = None
    # Of the columns that have held only plain numbers so far.
    types: dict[str, Any] = field(default_factory=dict)

    def __call__(self, block: bytes, line: int) -> Table:
        table = self._parse(block, line)
        if not (self.keeps_places and (empty := table.empty_rows()).any()):
            return table
        texts = block.split(b"\n")  # Bare separators are a row of blanks; a blank line is none.
        kept = [at for at in table.lines[empty] if texts[at - line].strip(b" ")]
        return replace(table, kept_lines=kept)

    def _parse(self, block: bytes, line: int) -> Table:
        has_quotes = b'"' in block
        if self.separator == " " and not has_quotes:
            block = b"".join(b" ".join(each.split()) + b"\n" for each in block.splitlines())
        padded = has_quotes and (
            self.separator == " " or _found(block, f'[\n{self._mark}] +"|^ +"')
        )
        if not padded:
            with suppress(pa.ArrowInvalid):
                if self.types and not self._may_hold_codes(block):
                    table = self._by_arrow(block, line, self.types)
                    if not table.empty_rows().any():  # It may have been a row of NA.
                        return table
            with suppress(pa.ArrowInvalid):
                return _with_numbers(self._by_arrow(block, line, {}), self.types)
        rows = [(line + above, row) for above, row in split_rows(block.decode(), self.separator)]
        table = table_of_rows(rows, self.layout, self.source, "line")
        return _with_numbers(replace(table, decimal=self.decimal), self.types)

    @property
    def _mark(self) -> str:
        return _escaped(self.separator)

    def _may_hold_codes(self, block: bytes) -> bool:
        """Whether a cell starts with a zero that a whole number would lose."""
        if pa.int64() not in self.types.values():
            return False
        data = np.frombuffer(b"\n" + block[:2], np.uint8), np.frombuffer(block, np.uint8)
        for part in (data[0], *(data[1][at : at + 65_538] for at in range(0, len(block), 65_536))):
            before, after = part[:-2], part[2:]
            starts = (before == ord(self.separator)) | (before <= ord('"'))
            if (starts & (part[1:-1] == ord("0")) & ((after - 48 < 10) | (after == 120))).any():
                return True
        return False

    def _by_arrow(self, block: bytes, line: int, numbers: dict[str, Any]) -> Table:
        names = self.layout.names
        spare = [f"\0{at}" for at in range(len(names), self.layout.width)]
        types = {name: numbers.get(name, pa.string()) for name in names + spare}
        parsed = csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=list(types)),
            csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=types,
                decimal_point=self.decimal or ".",
                null_values=_BLANKS if numbers else [""],
                strings_can_be_null=not numbers,
            ),
        )
        if any(pc.max(pc.binary_length(parsed[name])).as_py() for name in spare):
            raise pa.ArrowInvalid("a cell has no name")
        lines = np.arange(line, line + len(parsed))
        if b'"' in block and _count_lines(block) != len(parsed):
            for cells in (parsed[name] for name in names if name not in numbers):
                lines[1:] += to_numpy(pc.count_substring(cells, "\n").fill_null(0)).cumsum()[:-1]
        columns = dict(zip(names, parsed.columns, strict=False))
        return Table(self.source, columns, lines, "line", self.layout.has_header, self.decimal)


def table_of_rows(rows: list[tuple[int, Row]], layout: Layout, source: str, unit: str) -> Table:
    """Blank cells past the last column are dropped. Any other uneven row is refused."""
    count = len(layout.names)
    for line, row in rows:
        if len(row) == count:
            continue
        if "".join(row[count:]).strip() or (len(row) < layout.least and "".join(row).strip()):
            fix = (
                "Put quotes around a value that holds the separator"
                if len(row) > count
                else "Complete the row, or delete it"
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
