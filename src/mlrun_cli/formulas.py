"""Arithmetic on columns, for `dataset.derive`. Formulas are parsed and walked, never run."""

import ast
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from mlrun_cli.errors import InputError

MAX_LENGTH = 500

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "log": np.log,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sign": np.sign,
    "sin": np.sin,
    "cos": np.cos,
}


def columns_of(formula: str) -> list[str]:
    """The columns that a formula reads, in order of first use. Checks the formula."""
    used: dict[str, float] = {}
    _compute(formula, lambda name: used.setdefault(name, 1.0))
    if not used:
        raise InputError(f'"{formula}" uses no column.')
    return list(used)


def evaluate(formula: str, columns: Mapping[str, Any]) -> np.ndarray:
    """Undefined results, such as a division by zero, are missing values."""
    values = _compute(formula, lambda name: np.asarray(columns[name], dtype=float))
    return np.where(np.isfinite(values), values, np.nan)


def _compute(formula: str, column: Callable[[str], Any]) -> Any:
    def walk(node: ast.expr) -> Any:
        match node:
            case ast.Name(name) | ast.Constant(str(name)):
                return column(name)
            case ast.Constant(int(number) | float(number)):
                return float(number)
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return _OPERATORS[type(operator)](walk(left), walk(right))
            case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
                return _OPERATORS[type(operator)](walk(operand))
            case ast.Call(ast.Name(name), [argument], []) if name in _FUNCTIONS:
                return _FUNCTIONS[name](walk(argument))
        raise SyntaxError

    if len(formula) > MAX_LENGTH:
        raise InputError(f"A formula may have at most {MAX_LENGTH} characters.")
    quoted = re.sub(r"`([^`]*)`", lambda name: repr(name[1]), formula.strip())
    try:
        with np.errstate(all="ignore"):
            return walk(ast.parse(quoted, mode="eval").body)
    except (SyntaxError, ValueError, OverflowError, RecursionError):
        raise InputError(
            f'"{formula}" is not arithmetic on columns. Use numbers, + - * / // % **, '
            f"{', '.join(_FUNCTIONS)}, and `backticks` around a name with spaces."
        ) from None
