"""Cells as a file holds them, before anyone has decided what they mean."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlrun_cli.data.schema import Reading
from mlrun_cli.errors import InputError, Notice

if TYPE_CHECKING:
    from mlrun_cli.config.dataset import ColumnType

MAX_COLUMNS = 100_000
# Of what is held in memory at once. Streamed files may be of any length.
MAX_CELLS = 500_000_000
MAX_BYTES = 4 << 30


@dataclass(frozen=True)
class Request:
    """What a caller already knows about the table that it asks for."""

    reading: Reading = field(default_factory=Reading)
    # Names that a header would hold.
    names: tuple[str, ...] = ()
    # Columns whose cells are wanted as typed. In others, a reader may convert plain numbers.
    verbatim: tuple[str, ...] = ()
    # The options describe the training file, not this one: they only settle what is in doubt.
    inherited: bool = False
    # Answers will be set beside the rows, so a row of blank cells must keep its place.
    keeps_places: bool = False


@dataclass(frozen=True)
class Table:
    source: str
    # Arrow arrays by name: text, numbers, booleans or timestamps. A blank is null or "".
    columns: dict[str, Any]
    # Each row's place in the source, counted in `unit`s.
    lines: np.ndarray
    unit: str = "row"
    has_header: bool = True
    decimal: str | None = "."
    # What the format itself says.
    types: dict[str, ColumnType] = field(default_factory=dict)
    target: list[str] = field(default_factory=list)
    absent_is_zero: bool = False
    notices: list[Notice] = field(default_factory=list)
    # The lines of empty rows that stay if data follows them.
    kept_lines: list[int] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def size(self) -> int:
        return sum(cells.get_total_buffer_size() for cells in self.columns.values())

    def slice(self, start: int, stop: int) -> Table:
        columns = {name: cells[start:stop] for name, cells in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[start:stop])

    def filter(self, keep: np.ndarray) -> Table:
        mask = pa.array(keep)
        columns = {name: cells.filter(mask) for name, cells in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[keep])

    def named(self, names: list[str]) -> Table:
        types = zip(names, map(self.types.get, self.columns), strict=True)
        renamed = dict(zip(self.columns, names, strict=True))
        return replace(
            self,
            columns={renamed[name]: cells for name, cells in self.columns.items()},
            types={name: kind for name, kind in types if kind},
            target=[renamed[name] for name in self.target],
        )

    def empty_rows(self) -> np.ndarray:
        """In a table of one column there are none: an empty line is a missing value."""
        columns = self.columns.values()
        if len(columns) < 2 or any(not (each.null_count or is_text(each)) for each in columns):
            return np.zeros(len(self), bool)
        rows = np.arange(len(self))
        for cells in sorted(columns, key=lambda each: (is_text(each), each.null_count)):
            if not len(rows):
                break
            part = cells if len(rows) == len(self) else cells.take(rows)
            if is_text(part):
                part = pc.equal(pc.utf8_trim_whitespace(part), "")
                rows = rows[to_numpy(part.fill_null(True))]
            else:
                rows = rows[to_numpy(part.is_null())]
        return np.isin(np.arange(len(self)), rows)

    def place(self, row: int) -> str:
        return f"{self.source}, {self.unit} {self.lines[row]}" if self.unit else self.source

    def bad_cell(self, name: str, row: int, problem: str) -> InputError:
        value = self.columns[name][int(row)].as_py()
        shown = "a blank" if value is None else quoted(value)
        return InputError(f'{self.place(row)}, column "{name}": {shown} {problem}')


def quoted(value: object) -> str:
    text = " ".join(str(value).split())
    return f'"{text}"' if len(text) <= 60 else f'"{text[:57]}..."'


def is_text(cells: Any) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def is_numeric(cells: Any) -> bool:
    return bool(pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type))


def as_text(cells: Any) -> Any:
    return cells if is_text(cells) else pc.cast(cells, pa.string())


def to_numpy(cells: Any) -> np.ndarray:
    if len(chunks := chunks_of(cells)) > 1 and is_numeric(cells):
        return np.concatenate([to_numpy(chunk) for chunk in chunks])  # Faster than Arrow's own.
    values: np.ndarray = cells.to_numpy(zero_copy_only=False)
    return values


def chunks_of(cells: Any) -> list[Any]:
    return list(getattr(cells, "chunks", [cells]))


def joined(parts: Iterable[Any], kind: Any) -> Any:
    return pa.chunked_array([chunk for part in parts for chunk in chunks_of(part)], kind)


def matches(cells: Any, pattern: str) -> np.ndarray:
    return to_numpy(pc.match_substring_regex(cells, pattern).fill_null(False))


def encoded(cells: Any) -> Any:
    """As one dictionary array of text, which takes no time if it is one already."""
    cells = cells if pa.types.is_dictionary(cells.type) else pc.dictionary_encode(as_text(cells))
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def distinct(cells: Any) -> tuple[Any, np.ndarray]:
    """The different texts, and each cell's position among them. A null comes after them all."""
    cells = encoded(cells)
    codes = cells.indices.fill_null(len(cells.dictionary)) if cells.null_count else cells.indices
    return cells.dictionary, to_numpy(codes)


def check_size(source: str, rows: int, columns: int, size: int = 0) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{source} has {columns:,} columns. The limit is {MAX_COLUMNS:,}.")
    if rows * columns > MAX_CELLS or size > MAX_BYTES:
        raise InputError(
            f"{source} is too large to hold in memory: the limits are {MAX_CELLS:,} cells and "
            f"{MAX_BYTES >> 30} GB.\n  Take a part with dataset.rows, or set stream: true."
        )


def concatenate(tables: list[Table]) -> Table:
    first = tables[0]
    if len(tables) == 1:
        return first
    columns = {}
    for name in dict.fromkeys(name for table in tables for name in table.columns):
        parts = [column_of(table, name) for table in tables]
        if len({part.type for part in parts}) > 1:
            common = pa.float64() if all(map(is_numeric, parts)) else pa.string()
            parts = [_cast(part, common, first.decimal) for part in parts]
        columns[name] = joined(parts, parts[0].type)
    lines = np.concatenate([table.lines for table in tables])
    return replace(first, columns=columns, lines=lines, notices=tables[-1].notices)


def _cast(cells: Any, kind: Any, decimal: str | None) -> Any:
    """Numbers that go back to text get their file's decimal mark back."""
    cast = pc.cast(cells, kind, safe=False)
    if decimal == "," and is_numeric(cells) and is_text(cast):
        return pc.replace_substring(cast, ".", ",")
    return cast


def column_of(table: Table, name: str) -> Any:
    """A column that the format may leave unwritten in some rows."""
    if name in table.columns:
        return table.columns[name]
    if table.absent_is_zero:
        return pa.array(np.zeros(len(table)))
    return pa.nulls(len(table), pa.string())
