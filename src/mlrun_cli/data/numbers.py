"""Numbers as people write them: `1,5`, `$1,200`, `(3.2)`, `181 mm`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlrun_cli.data.table import (
    Table,
    as_text,
    distinct,
    is_numeric,
    is_text,
    joined,
    matches,
    to_numpy,
)

MISSING = frozenset(
    {"", "?", "na", "n/a", "n.a.", "nan", "<na>", "nat", "null", "none", "\\n"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
CURRENCIES = "$€£¥₹"
# The alphabets' ranges. Arrow compiles a pattern for each column, and \pL takes milliseconds.
LETTERS = r"a-zA-ZÀ-ÖØ-öø-\x{1fff}\x{3040}-\x{d7af}"

_EXPONENT = r"(?:[eE][-+]?\d+)?"
_WHOLE = r"\d+|[1-9]\d{0,2}(?:[ '’]\d{3})+"
_WITH_POINT = rf"(?:(?:{_WHOLE}|[1-9]\d{{0,2}}(?:,\d\d)*(?:,\d{{3}})+)(?:\.\d*)?|\.\d+){_EXPONENT}"
_WITH_COMMA = rf"(?:(?:{_WHOLE}|[1-9]\d{{0,2}}(?:\.\d{{3}})+)(?:,\d+)?|,\d+){_EXPONENT}"
_PARTS = (
    rf"^(?P<sign>[-+(]?) ?(?P<before>[{CURRENCIES}]?) ?(?P<inner>[-(]?)"
    rf"(?P<digits>{_WITH_POINT}|{_WITH_COMMA})(?P<close>[-)]?)"
    rf" ?(?P<after>[{CURRENCIES}%]|[°{LETTERS}][{LETTERS}/]{{0,11}}(?:[23]\b)?|)(?P<end>\)?)$"
)
_SIGNS = {"": 1.0, "+": 1.0, "-": -1.0, "()": -1.0}
_PROBE = 32
_SAMPLE_CELLS = 20_000

# For judging the shape of a file, not for reading it.
LOOKS_NUMERIC = re.compile(rf"[-+−(\s{CURRENCIES}]*[.,]?\d[\d\s.,:/'’TZeE+)%{CURRENCIES}-]*")


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers, with NaN for what is missing or unreadable."""

    values: np.ndarray
    # These are None if every cell is a plain number or missing.
    unreadable: np.ndarray | None = None
    # `1,200`, with nothing to say what the comma is.
    doubtful: np.ndarray | None = None
    units: np.ndarray | None = None


def read_numbers(cells: Any, decimal: str | None, missing: Sequence[str] = ()) -> Numbers:
    if not is_numeric(cells):
        cells = as_text(cells)
    values = plain_numbers(cells) if decimal != "," or is_numeric(cells) else None
    if values is None:
        markers = pa.array(sorted(MISSING | {marker.strip().lower() for marker in missing}))
        cells = pc.utf8_trim_whitespace(cells)
        cells = pc.if_else(pc.is_in(pc.ascii_lower(cells), markers), None, cells)
        if decimal != ",":
            values = plain_numbers(cells)
        elif not pc.any(pc.match_substring(cells, ".")).as_py():
            values = plain_numbers(pc.replace_substring(cells, ",", "."))
    numbers = _decorated(cells, decimal) if values is None else Numbers(values)
    for marker in missing:
        with suppress(ValueError):
            marked = numbers.values == float(marker)
            values = np.where(marked, np.nan, numbers.values)
            numbers = Numbers(values, numbers.unreadable, numbers.doubtful, numbers.units)
    return numbers


def plain_numbers(cells: Any) -> np.ndarray | None:
    if is_numeric(cells):
        return to_numpy(cells).astype(float, copy=False)
    try:
        if len(cells) > 100 * _PROBE:  # A failing cast goes on to the last cell, slowly.
            pc.cast(cells[:_PROBE], pa.float64(), safe=False)
        return to_numpy(pc.cast(cells, pa.float64(), safe=False))
    except pa.ArrowInvalid:
        return None


def _decorated(cells: Any, decimal: str | None) -> Numbers:
    texts, codes = distinct(cells)
    texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "−", "-")
    parts = pc.extract_regex(texts, _PARTS)
    sign, before, inner, digits, close, after, end = (
        part.fill_null("") for part in parts.flatten()
    )
    signs = pc.binary_join_element_wise(sign, inner, close, end, pa.scalar("", sign.type))
    factor = to_numpy(pa.array(_SIGNS.values()).take(pc.index_in(signs, pa.array(list(_SIGNS)))))
    units = pc.binary_join_element_wise(before, after, pa.scalar("", sign.type))

    point, comma = matches(digits, f"^{_WITH_POINT}$"), matches(digits, f"^{_WITH_COMMA}$")
    doubtful = np.zeros(len(texts), bool)
    if decimal is None:
        doubtful = point & comma & matches(digits, ",") & ~matches(units, "[$£¥₹]")
    by_comma = comma if decimal == "," else comma & ~point & (decimal is None)
    by_point = point & (decimal != ",") & ~doubtful
    plain = pc.if_else(
        by_comma,
        pc.replace_substring(pc.replace_substring_regex(digits, "[. '’]", ""), ",", "."),
        pc.replace_substring_regex(digits, "[, '’]", ""),
    )
    values = factor * to_numpy(pc.cast(pc.if_else(by_comma | by_point, plain, None), pa.float64()))
    return Numbers(
        values=np.append(values, np.nan)[codes],
        unreadable=np.append(np.isnan(values) & ~doubtful, False)[codes],
        doubtful=np.append(doubtful, False)[codes],
        units=np.append(to_numpy(units), "")[codes],
    )


def has_fractions(values: np.ndarray) -> bool:
    return bool((values > np.floor(values)).any())


def decimal_marks(table: Table) -> set[str]:
    """The marks used by numbers near the top that can be read in only one way."""
    texts = [cells for cells in table.columns.values() if is_text(cells)][:_SAMPLE_CELLS]
    rows = _SAMPLE_CELLS // max(len(texts), 1)
    sample = joined((cells[:rows] for cells in texts), pa.string()).combine_chunks()
    if not pc.any(pc.match_substring(sample, ",")).as_py():
        return {"."} if matches(sample, r"^[-+ ]*(\d*\.(\d\d?|\d{4,})|0?\.\d+) *$").any() else set()
    sample = pc.replace_substring_regex(sample, rf"^[-+−( {CURRENCIES}]+|\D+$|[\pZ]", "")
    point, comma = matches(sample, f"^{_WITH_POINT}$"), matches(sample, f"^{_WITH_COMMA}$")
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def checked(table: Table, name: str, numbers: Numbers, unit: str, fix: str) -> np.ndarray:
    """The values, unless a cell is not a finite number in this unit."""
    values = numbers.values
    if numbers.doubtful is not None and numbers.doubtful.any():
        raise table.bad_cell(
            name,
            int(numbers.doubtful.argmax()),
            "could have a decimal comma or a thousands comma.\n"
            '  Set dataset.decimal to "," or ".", or write the number without a comma.',
        )
    if numbers.unreadable is not None and numbers.units is not None:
        allowed = ["", unit] if unit else ["", *CURRENCIES]
        bad = numbers.unreadable | ~np.isin(numbers.units, allowed)
        if bad.any():
            kind = f"a number in {unit}" if unit else "a number"
            others = int((~bad & ~np.isnan(values)).sum())
            peers = f", as the other {others:,} values are" if others > 1 else ""
            raise table.bad_cell(name, int(bad.argmax()), f"is not {kind}{peers}.\n  {fix}")
    if (infinite := np.isinf(values)).any():
        raise table.bad_cell(name, int(infinite.argmax()), f"is not a finite number.\n  {fix}")
    return values
