"""Weka's ARFF. SciPy's reader takes neither text columns nor sparse rows."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from mlrun_cli.data.delimited import table_of_rows
from mlrun_cli.data.layout import Layout, Row
from mlrun_cli.data.names import header_names
from mlrun_cli.data.table import Table, check_size
from mlrun_cli.errors import InputError

if TYPE_CHECKING:
    from mlrun_cli.config.dataset import ColumnType

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"(?:^|,)\s*({_QUOTED}|[^,]*)\s*")
_SPARSE_CELL = re.compile(rf"(\d{{1,9}})\s+({_QUOTED}|[^,}}]*)")
_TYPES: dict[str, ColumnType] = {"{": "category", "n": "number", "r": "number", "i": "number"}


def read_arff(blocks: Iterator[bytes], source: str) -> Iterator[Table]:
    attributes: list[tuple[str, str]] = []
    layout, line = None, 0
    for block in blocks:
        rows = []
        for text in map(bytes.decode, map(bytes.strip, block.splitlines())):
            line += 1
            if not text or text.startswith("%"):
                continue
            if layout:
                rows.append((line, _row(text, attributes, f"{source}, line {line}")))
                check_size(source, len(rows), len(attributes))
            elif attribute := _ATTRIBUTE.fullmatch(text):
                attributes.append((_unquoted(attribute[1]), attribute[2].strip()))
            elif text.lower().startswith("@data"):
                names = header_names((name for name, _ in attributes), source)
                layout = Layout(names, True, 0, len(names), len(names))
        if layout:
            kinds = zip(layout.names, (kind[:1].lower() for _, kind in attributes), strict=True)
            types = {name: _TYPES[kind] for name, kind in kinds if kind in _TYPES}
            yield replace(table_of_rows(rows, layout, source, "line"), types=types)
    if not layout:
        raise InputError(f"{source} is not valid ARFF: it has no @data line.")


def _row(text: str, attributes: list[tuple[str, str]], place: str) -> Row:
    if not text.startswith("{"):
        return [_unquoted(cell) for cell in _CELL.findall(text)]
    # What a sparse row leaves out is zero, or a category's first value.
    row = [_first_value(kind) if kind.startswith("{") else "0" for _, kind in attributes]
    for index, cell in _SPARSE_CELL.findall(text):
        if int(index) >= len(row):
            raise InputError(f"{place}: there is no attribute number {index}.")
        row[int(index)] = _unquoted(cell)
    return row


def _first_value(nominal: str) -> str:
    return _unquoted(_CELL.findall(nominal.strip("{}"))[0])


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", lambda found: " " if found[1] in "nrt" else found[1], cell[1:-1])
    return "" if cell == "?" else cell
