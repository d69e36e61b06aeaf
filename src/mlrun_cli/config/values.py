"""What an unquoted YAML word means. It depends on where the word stands.

`no` is a column under `drop` but false under `params`; `1e3` is a name or a number. So the
loader keeps every unquoted word as a `Word`, and each setting reads it as the type it wants.
"""

import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

_CONSTANTS = {
    **dict.fromkeys(("true", "True", "TRUE", "yes", "Yes", "on"), True),
    **dict.fromkeys(("false", "False", "FALSE", "no", "No", "off"), False),
    **dict.fromkeys(("null", "Null", "NULL", "None", "~", ""), None),
    **dict.fromkeys(("inf", ".inf"), float("inf")),
    **dict.fromkeys(("-inf", "-.inf"), float("-inf")),
    **dict.fromkeys(("nan", ".nan"), float("nan")),
}
_INTEGER = re.compile(r"[-+]?\d{1,30}(_\d{3})*", re.ASCII)
_DECIMAL = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)


class Word(str):
    """An unquoted scalar."""


def typed(value: Any) -> Any:
    """Turn words into the numbers, booleans and nulls that they spell. Keys stay text."""
    if isinstance(value, dict):
        return {str(key): typed(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [typed(item) for item in value]
    if not isinstance(value, Word):
        return value.tolist() if hasattr(value, "tolist") else value
    if _INTEGER.fullmatch(value):
        return int(value)
    if _DECIMAL.fullmatch(value):
        return float(value)
    return _CONSTANTS.get(value, str(value))


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Typed = BeforeValidator(typed)
Params = Annotated[dict[str, Any], Typed]
Names = Annotated[list[str], BeforeValidator(_as_list, json_schema_input_type=str | list[str])]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )
