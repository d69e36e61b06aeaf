"""Dates in ISO form, with a month's name, or as three numbers in a known order."""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mlrun_cli.data.numbers import LETTERS, MISSING
from mlrun_cli.data.table import Table, distinct, is_text, matches, to_numpy

_TIME = r"(?:,?[T ] *\d\d?:\d\d.*)?"
_YEAR_FIRST = rf"\d{{4}}[-/.](?:0?\d|1[0-2])[-/.]\d\d?{_TIME}|\d{{4}}-(?:0[1-9]|1[0-2])"
_YEAR_LAST = rf"^(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}|\d\d)({_TIME})$"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_NAMED = (
    rf"(?:[{LETTERS}]{{3,9}},? )?"
    rf"(?:{_DAY}[- /]{_MONTH}|{_MONTH}[- /]{_DAY}),?[- /](?:\d{{4}}|\d\d){_TIME}"
    rf"|{_MONTH}[- ]\d{{4}}"
)
_ANY = rf"^(?:{_YEAR_FIRST}|{_NAMED})$|{_YEAR_LAST}"
_STAMP = "datetime64[us]"


def looks_like_dates(texts: Any) -> np.ndarray:
    return matches(texts, _ANY)


def is_temporal(cells: Any) -> bool:
    return bool(pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type))


def _plain(cells: Any) -> Any:
    with suppress(pa.ArrowInvalid):
        pc.cast(cells[:32], pa.timestamp("us"))  # A failing cast goes on to the last cell, slowly.
        return pc.cast(cells, pa.timestamp("us"))
    return None


def learn_order(table: Table, name: str) -> bool | None:
    """Whether the day comes first, going by every cell. None if the year always does."""
    if not is_text(table.columns[name]) or _plain(table.columns[name]) is not None:
        return None
    cells = pc.utf8_trim_whitespace(table.columns[name])
    year_last = matches(cells, r"^\d\d?[-/.]\d\d?[-/.]\d")
    if not year_last.any():
        return None
    days_first = matches(cells, r"^(1[3-9]|[23]\d)[-/.]\d\d?[-/.]").sum()
    days_second = matches(cells, r"^\d\d?[-/.](1[3-9]|[23]\d)[-/.]").sum()
    if days_first or days_second:
        return bool(days_first >= days_second)
    if matches(cells, r"^\d\d?\.\d\d?\.").any():  # Nobody writes month.day.year.
        return True
    raise table.bad_cell(
        name,
        int(year_last.argmax()),
        "could have the day or the month first, and no other cell settles it.\n"
        "  Set dataset.date_order to day_first or month_first.",
    )


def learn_format(cells: Any, day_first: bool | None) -> str | None:
    """For those who hand the saved estimator dates as text."""
    if day_first is None or not is_text(cells):
        return None
    with warnings.catch_warnings(action="ignore"):
        first = cells.drop_null()[0].as_py().strip()
        found: str | None = pd.tseries.api.guess_datetime_format(first, dayfirst=day_first)
    return found


def read_dates(table: Table, name: str, day_first: bool | None, missing: list[str]) -> np.ndarray:
    """Times with an offset are moved to UTC."""
    cells = table.columns[name]
    if is_temporal(cells):
        return to_numpy(cells).astype(_STAMP)
    if is_text(cells) and not missing and (plain := _plain(cells)) is not None:
        return to_numpy(plain)

    texts, codes = distinct(cells)
    texts = pc.utf8_trim_whitespace(texts)
    markers = pa.array(sorted(MISSING | {marker.lower() for marker in missing}))
    absent = to_numpy(pc.is_in(pc.utf8_lower(texts), markers))
    iso = pc.replace_substring_regex(texts, r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3")
    if day_first is not None:
        iso = pc.replace_substring_regex(
            iso, _YEAR_LAST, r"\3-\2-\1\4" if day_first else r"\3-\1-\2\4"
        )
        short = pc.replace_substring_regex(iso, r"^([0-6]\d-\d\d?-)", r"20\1")
        iso = pc.replace_substring_regex(short, r"^([7-9]\d-\d\d?-)", r"19\1")
    readable = matches(iso, f"^(?:{_YEAR_FIRST}|{_NAMED})$") & ~absent
    stamps = np.full(len(texts) + 1, "NaT", _STAMP)
    for style in ("ISO8601", "mixed"):
        if len(todo := np.flatnonzero(readable & np.isnat(stamps[:-1]))):
            with warnings.catch_warnings(action="ignore"):
                parsed = pd.to_datetime(
                    to_numpy(iso.take(todo)), format=style, errors="coerce", utc=True
                )
            stamps[todo] = parsed.tz_localize(None).to_numpy(_STAMP)
    if (bad := np.append(np.isnat(stamps[:-1]) & ~absent, False)[codes]).any():
        form = {True: "31/12/2024 or ", False: "12/31/2024 or ", None: ""}[day_first]
        problem = f"is not a date like {form}2024-12-31.\n  Fix the cell, or leave it blank."
        raise table.bad_cell(name, int(bad.argmax()), problem)
    dates: np.ndarray = stamps[codes]
    return dates
