"""Deciding, once and on the whole column, what its cells are; and reading cells by that."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mlrun_cli.data import dates
from mlrun_cli.data.categories import Speller, count_values, learn_levels
from mlrun_cli.data.names import UNNAMED
from mlrun_cli.data.numbers import (
    CURRENCIES,
    MISSING,
    Numbers,
    checked,
    has_fractions,
    plain_numbers,
    read_numbers,
)
from mlrun_cli.data.schema import Column
from mlrun_cli.data.table import (
    Table,
    as_text,
    chunks_of,
    encoded,
    is_numeric,
    is_text,
    matches,
    quoted,
    to_numpy,
)
from mlrun_cli.errors import Notice, counted, listing

if TYPE_CHECKING:
    from mlrun_cli.config.dataset import ColumnType

# Rows, spread over the column, that decide which types are worth trying on all of it.
_SAMPLE = 1000
_DIGIT = re.compile(r"\d")
_MEASURES = re.compile(
    rf"[{CURRENCIES}%]|[mckμ]?[mgl]|m[lL]|lbs?|oz|in|ft|mi|m?s|min|h|°[CF]|[KMGT]B|km/h|mph"
)
_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|index|idx|key|instant|level_0|__index_level_0__"
    r"|(row|record|serial|s|sr|sl)[\W_]*(id|no|nr|num|number|names?)\.?|row|no\.?|nr\.?|#)"
    r"|.*[a-z](Id|ID)"
)
# PASSENGERID, but also "lipid", so it takes stronger evidence.
_RUN_ON_ID_NAME = re.compile(r"(?i)\w{3,40}id")
_SEPARATE_ACCENTS = r"[\x{300}-\x{36f}\x{1160}-\x{11ff}\x{3099}\x{309a}]"
_FIX = (
    "Fix the cell, list it under dataset.missing, or make the column a category in dataset.types."
)


@dataclass(frozen=True)
class Learned:
    column: Column
    # An array that a Dataset's X can hold. None for an identifier.
    values: Any
    notices: tuple[Notice, ...] = ()


class CellReader:
    """Reads one column of any table as it was read in training."""

    def __init__(self, column: Column, missing: list[str]) -> None:
        self.column, self.missing = column, missing
        separator = column.item_separator if column.type == "set" else None
        self.speller = Speller(column.levels, missing, separator)

    def __call__(self, table: Table, name: str) -> Any:
        cells, column = table.columns[name], self.column
        if column.type == "number":
            if pa.types.is_boolean(cells.type):
                cells = pc.cast(cells, pa.int8())
            numbers = read_numbers(cells, table.decimal, self.missing)
            return checked(table, name, numbers, column.unit, "Fix the cell, or leave it blank.")
        if column.type == "date":
            return dates.read_dates(table, name, column.day_first, self.missing)
        if column.type == "text":
            cells = as_text(cells)  # As typed: spaces count in character n-grams.
            blank = pc.is_in(pc.utf8_trim_whitespace(cells), pa.array(["", *self.missing]))
            cells = _composed(pc.if_else(blank, None, cells))
        else:
            cells = self.speller(cells)
        return pd.array(cells, dtype="str")


def _composed(texts: Any) -> Any:
    """macOS may store a letter and its accent apart, which would cut a word in two."""
    if not matches(texts, _SEPARATE_ACCENTS).any():
        return texts
    whole = [text and unicodedata.normalize("NFC", text) for text in texts.to_pylist()]
    return pa.array(whole, texts.type)


def learn_column(
    table: Table,
    name: str,
    kind: ColumnType | None,
    missing: list[str],
    *,
    day_first: bool | None = None,
    may_identify: bool = False,
) -> Learned:
    cells = table.columns[name]
    kind = kind or table.types.get(name)
    if kind is None and pa.types.is_integer(cells.type) and (pc.max(cells).as_py() or 0) >= 10**16:
        kind = "category" if not (may_identify and named_like_id(name)) else None
    if kind == "number" or (kind is None and is_numeric(cells)):
        return _as_numbers(table, name, read_numbers(cells, table.decimal, missing), may_identify)
    if kind is None and dates.is_temporal(cells):
        kind = "date"
    if kind is None:
        values = (
            plain_numbers(cells)
            if table.decimal != "," and not missing and is_text(cells)
            else None
        )
        if values is not None and not _are_codes(cells, values):
            return _as_numbers(table, name, Numbers(values), may_identify)
        sample = _sample(as_text(cells), missing)
        if _mean(sample, [bool(_DIGIT.search(text)) for text in sample]) > 0.5:
            if _mean(sample, dates.looks_like_dates(pa.array(list(sample)))) >= 0.8:
                kind = "date"
            elif numbers := _meant_as_numbers(table, name, sample, missing):
                return _as_numbers(table, name, numbers, may_identify)
        kind = kind or _kind_of_words(sample)
        if kind == "category" and may_identify and _never_repeats(name, cells, sample):
            return Learned(Column(name, kind), None)

    column, notices = Column(name, kind), []
    if kind == "date":
        day_first = dates.learn_order(table, name) if day_first is None else day_first
        date_format = dates.learn_format(cells, day_first)
        column = replace(column, day_first=day_first, date_format=date_format)
    elif kind != "text":
        separator = _item_separator(cells) if kind == "set" else None
        cells = encoded(cells)  # Once, for both counting and reading.
        table = replace(table, columns={name: cells})
        levels, merged = learn_levels(count_values(cells, missing, separator))
        column = replace(column, levels=list(levels), item_separator=separator or "|")
        if merged:
            pairs = listing((f"{quoted(old)} as {quoted(new)}" for old, new in merged.items()), 3)
            notices.append(Notice("spelling", f'Column "{name}": read {pairs}.'))
    values = CellReader(column, missing)(table, name)
    return Learned(replace(column, missing=int(pd.isna(values).sum())), values, tuple(notices))


def _sample(cells: Any, missing: list[str]) -> Counter[str]:
    """Cells that are filled in, whatever type the column turns out to have."""
    for step in dict.fromkeys((max(1, len(cells) // _SAMPLE), 1)):
        sample: Counter[str] = Counter()
        start = 0
        for chunk in chunks_of(cells):
            texts, counts = chunk[-start % step :: step].drop_null().value_counts().flatten()
            for text, count in zip(texts.to_pylist(), counts.to_pylist(), strict=True):
                if text.strip().lower() not in MISSING and text.strip() not in missing:
                    sample[text.strip()] += count
            start += len(chunk)
        if sample.total() >= 10:
            break
    return sample


def _mean(sample: Counter[str], values: Any) -> float:
    """Over the sampled cells, from a value for each different text."""
    return float(np.dot(values, list(sample.values())) / max(sample.total(), 1))


def _meant_as_numbers(
    table: Table, name: str, sample: Counter[str], missing: list[str]
) -> Numbers | None:
    cells = table.columns[name]
    if _mean(sample, [text[0].isalpha() for text in sample]) > 0.6:
        return None
    if len(cells) > 10 * _SAMPLE:
        trial = read_numbers(pa.array(list(sample)), None)
        if trial.unreadable is not None and _mean(sample, trial.unreadable) > 0.6:
            return None
    numbers = read_numbers(cells, table.decimal, missing)
    values, read = numbers.values, ~np.isnan(numbers.values)
    if numbers.unreadable is None or numbers.doubtful is None or numbers.units is None:
        return None if _are_codes(cells, values) else numbers

    units = Counter(numbers.units[read].tolist())
    unit = _unit(numbers)
    good = numbers.doubtful | (read & ((numbers.units == unit) | (numbers.units == "")))
    if len(units) > 1 and all(_MEASURES.fullmatch(each) for each in units if each):
        good |= read  # Mixed units are a fault, not categories.
    bad = numbers.unreadable | (read & ~good)
    if good.sum() <= bad.sum() or _are_codes(cells, values):
        return None
    # `0, 1, 2, 3+` are categories, and so are ticket numbers of which many hold letters.
    rare = bad.sum() <= max(1, good.sum() // 100)
    varied = len(pd.unique(values[good])) > 10 or has_fractions(values[good])
    few_faults = bad.sum() * 9 <= good.sum() or len(pc.unique(cells.filter(bad))) <= 3
    return numbers if rare or (varied and few_faults) else None


def _are_codes(cells: Any, values: np.ndarray) -> bool:
    """Whole numbers with leading zeros, or with more digits than a float can hold."""
    if any(map(has_fractions, (values[:64], values))):
        return False
    # Only cells that are longer than their number need a closer look.
    digits = np.floor(np.log10(np.fmax(np.abs(values), 1))) + 1 + (values < 0)
    longer = (to_numpy(pc.binary_length(cells)) > digits) | (digits > 16)
    return bool(longer.any() and matches(cells, r"^\s*(0\d+|\d{17,})\s*$").any())


def _unit(numbers: Numbers) -> str:
    if numbers.units is None:
        return ""
    units = Counter(numbers.units[~np.isnan(numbers.values)].tolist())
    money = [unit for unit, _ in units.most_common() if unit and unit in CURRENCIES]
    return str(money[0] if money else max(units, key=units.__getitem__, default=""))


def _as_numbers(table: Table, name: str, numbers: Numbers, may_identify: bool) -> Learned:
    unit = _unit(numbers)
    values = checked(table, name, numbers, unit, _FIX)
    blanks = int(np.isnan(values).sum())
    span = (
        [float(end.reduce(values)) for end in (np.fmin, np.fmax)] if blanks < len(values) else None
    )
    column = Column(name, "number", blanks, unit=unit, span=span)
    if may_identify and _numbers_the_rows(table, name, values):
        return Learned(column, None)
    if unit and unit not in CURRENCIES:
        return Learned(column, values, (Notice("units", f'Column "{name}": numbers in {unit}.'),))
    return Learned(column, values)


def _numbers_the_rows(table: Table, name: str, values: np.ndarray) -> bool:
    saved_index = table.has_header and UNNAMED.fullmatch(name) and name == next(iter(table.columns))
    if _RUN_ON_ID_NAME.fullmatch(name) and len(values) >= 10 and (np.diff(values) == 1).all():
        return True
    if not (saved_index or named_like_id(name)) or not np.array_equal(values, np.floor(values)):
        return False
    return bool(saved_index or (np.diff(values) > 0).all()) or len(pd.unique(values)) >= 0.95 * len(
        values
    )


def named_like_id(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name[-100:]))


def _never_repeats(name: str, cells: Any, sample: Counter[str]) -> bool:
    if len(sample) < 0.95 * sample.total() or sample.total() < (2 if named_like_id(name) else 20):
        return False
    return bool(pc.count_distinct(cells).as_py() >= 0.95 * (len(cells) - cells.null_count))


def _kind_of_words(sample: Counter[str]) -> ColumnType:
    if sum("|" in text for text in sample) * 5 >= len(sample):
        items = [item.strip() for text in sample for item in text.split("|")]
        if len(set(items)) < len(items) and sum(map(len, items)) < 30 * len(items):
            return "set"
    words = _mean(sample, [len(text.split()) for text in sample])
    mostly_different = len(sample) > 0.8 * sample.total()
    return "text" if words >= 5 or (words >= 2.5 and mostly_different) else "category"


def _item_separator(cells: Any) -> str:
    if not is_text(cells):
        return "|"
    return next((mark for mark in "|;," if pc.any(pc.match_substring(cells, mark)).as_py()), "|")


def unseen_notice(name: str, unseen: Counter[str], what: str) -> Notice:
    values = (f"{quoted(text)} ({count:,})" for text, count in unseen.most_common() if text)
    total = counted(unseen.total(), "value")
    return Notice(
        "unseen", f'Column "{name}": {total} not seen in training{what}: {listing(values, 5)}.'
    )
