"""Tables as plain data, which the terminal and the HTML report both draw."""

import json
import re
from dataclasses import dataclass
from typing import Any

_as_json = json.JSONEncoder(ensure_ascii=False).encode
_NUMERIC = re.compile(r"[-+± ]*[\d.,]+(e[-+]?\d+)?(%| s)?|")


@dataclass(frozen=True)
class Table:
    """Cells are users' text: whoever draws them escapes them."""

    title: str
    headers: list[str]
    rows: list[list[str]]
    note: str = ""
    # The (row, column) of cells to look at first.
    strong: frozenset[tuple[int, int]] = frozenset()

    def is_numeric(self, column: int) -> bool:
        return all(_NUMERIC.fullmatch(row[column]) for row in self.rows)


def table(
    title: str,
    headers: list[str],
    rows: list[list[str]],
    note: str = "",
    *,
    most: int | None = None,
    strong_column: str | None = None,
) -> Table:
    """A table of the first `most` rows, without empty columns. `strong_column` marks a top cell."""
    if most is not None and len(rows) > most:
        rows, note = rows[:most], f"The first {most:,} of {len(rows):,}. {note}".strip()
    used = [index for index in range(len(headers)) if any(row[index] for row in rows)]
    headers = [headers[index] for index in used]
    strong = frozenset((0, index) for index, name in enumerate(headers) if name == strong_column)
    return Table(title, headers, [[row[index] for index in used] for row in rows], note, strong)


def number(value: float | None) -> str:
    """A score or a weight, with enough digits to compare."""
    if value is None:
        return ""
    size = abs(value)
    if size >= 1e12 or 0 < size < 1e-3:
        return f"{value:.2e}"
    return f"{value:z,.{0 if size >= 1e4 else 2 if size >= 100 else 4}f}"


def spread(value: float | None) -> str:
    return "" if value is None else f"± {number(value)}"


def seconds(value: float | None) -> str:
    return "" if value is None else f"{value:,.2f} s"


def setting(value: Any) -> str:
    """A config value as one would type it."""
    if isinstance(value, float):
        return repr(float(f"{value:.6g}"))
    return value if isinstance(value, str) else _as_json(value)


def settings(values: dict[str, Any] | None) -> str:
    return ", ".join(f"{key}={setting(value)}" for key, value in (values or {}).items())
