"""The values that a search may try for one parameter."""

import math
import re
from dataclasses import dataclass
from typing import Any, Literal

from mlrun_cli.errors import SettingError

MAX_CANDIDATES = 100_000
DEFAULT_POINTS = 10

_WHOLE_RANGE = re.compile(r"(-?[0-9]{1,18}) *\.\. *(-?[0-9]{1,18})")
_FORMS = "give a list, 1..49, {log: [0.01, 1000], points: 11} or {linear: [0, 1], points: 5}."


@dataclass(frozen=True)
class Range:
    """Both ends are included."""

    kind: Literal["log", "linear", "int"]
    low: float
    high: float
    points: int | None = None


def whole_range(text: Any) -> range | None:
    """The numbers that `1..5` stands for; None for anything else."""
    match = _WHOLE_RANGE.fullmatch(text) if isinstance(text, str) else None
    if match and int(match[1]) > int(match[2]):
        raise SettingError("", f"{text} is empty. Put the smaller number first.")
    return range(int(match[1]), int(match[2]) + 1) if match else None


def parse_dimension(spec: Any) -> list[Any] | Range:
    if isinstance(spec, dict):
        return _parse_range(spec)
    if numbers := whole_range(spec):
        return Range("int", numbers[0], numbers[-1])
    if isinstance(spec, str) and ".." in spec:
        raise SettingError("", f"{spec} is not a range of whole numbers; {_FORMS}")
    if spec == []:
        raise SettingError("", f"there is nothing to try; {_FORMS}")
    items = spec if isinstance(spec, list) else [spec]
    parts = [whole_range(item) or [item] for item in items]
    _check_size(sum(map(len, parts)))
    return [value for part in parts for value in part]


def grid_values(spec: Any) -> list[Any]:
    dimension = spec if isinstance(spec, Range) else parse_dimension(spec)
    if isinstance(dimension, list):
        return dimension
    low, high, points = dimension.low, dimension.high, dimension.points or DEFAULT_POINTS
    if dimension.kind == "int":
        _check_size(int(high - low) + 1)
        return list(range(int(low), int(high) + 1))

    import numpy as np

    _check_size(points)
    spaced = np.geomspace if dimension.kind == "log" else np.linspace
    # Rounded, so that 0.1 is not 0.09999999999999999.
    values = [float(f"{value:.15g}") for value in spaced(low, high, points)]
    if isinstance(low, int) and isinstance(high, int) and all(map(float.is_integer, values)):
        return [int(value) for value in values]
    return values


def _parse_range(spec: dict[str, Any]) -> Range:
    points = spec.get("points")
    match [item for item in spec.items() if item[0] != "points"]:
        case [("log" | "linear" as kind, [int() | float() as low, int() | float() as high])]:
            if not -math.inf < low < high < math.inf:
                raise SettingError("", "a range goes from a smaller number to a larger one.")
            if kind == "log" and low <= 0:
                raise SettingError("", "a log range must start above 0.")
            if points is not None and not (isinstance(points, int) and points >= 2):
                raise SettingError("", "points must be a whole number, 2 or more.")
            return Range("log" if kind == "log" else "linear", low, high, points)
    raise SettingError("", _FORMS)


def _check_size(size: int) -> None:
    if size > MAX_CANDIDATES:
        raise SettingError(
            "",
            f"{size:,} values are more than a grid's limit of {MAX_CANDIDATES:,}. "
            "Narrow the range, or use method: random.",
        )
