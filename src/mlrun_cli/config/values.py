"""What an unquoted YAML word means. It depends on where the word stands.

`no` is a column under `drop` but false under `params`; `1e3` is a name or a number. So the
loader keeps every unquoted word as a `Word`, and each setting reads it as the type it wants.
"""

import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Strict, model_validator
from pydantic_core import PydanticCustomError

from mlrun_cli.errors import suggest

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


def unquoted(value: Any) -> Any:
    """For a setting that is never text, where quotes cannot change the meaning."""
    return typed(Word(value) if isinstance(value, str) else value)


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _plain_params(value: Any) -> Any:
    """A run saves its config, so params hold nothing that YAML cannot."""
    params = typed(value)
    for key, item in params.items() if isinstance(params, dict) else ():
        if not _is_plain(item):
            raise problem_at(key, "must be plain data. Give a model or function by its name.")
    return params


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return value is None or isinstance(value, str | int | float)


def problem_at(key: str, problem: str) -> PydanticCustomError:
    """An error in `key`, below the setting being validated."""
    return PydanticCustomError("setting", "{problem}", {"key": key, "problem": problem})


Typed = BeforeValidator(unquoted)
Flag = Annotated[bool, Strict(), Typed]
Whole = Annotated[int, Strict(), Typed]
Params = Annotated[dict[str, Any], BeforeValidator(_plain_params)]
Names = Annotated[list[str], BeforeValidator(_as_list)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        """The full form of what may be written shorter."""
        return value

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        value = cls.from_shorthand(value)
        if not isinstance(value, dict):
            return value
        for key in value:
            if key not in cls.model_fields:
                hint = suggest(str(key), cls.model_fields)
                if "params" in cls.model_fields and not hint.startswith("Did"):
                    hint = "A parameter goes under params."
                raise problem_at(str(key), f"unknown key. {hint}")
        # A key left empty means its default.
        return {key: item for key, item in value.items() if item is not None}
