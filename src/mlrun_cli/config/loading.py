"""From a file or a mapping, with overrides, to a Config, and back."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from mlrun_cli.config.experiment import Config, StepConfig
from mlrun_cli.config.overrides import apply_override, split_override
from mlrun_cli.config.values import Section
from mlrun_cli.config.yaml_text import MAX_BYTES, Document, Key, to_yaml
from mlrun_cli.errors import InputError, SettingError, suggest

Source = str | Path | Mapping[str, Any] | Config

_PATHS = ("path", "test_path", "images", "embedding")
_EXPECTED = {
    "int_type": "a whole number",
    "float_parsing": "a number",
    "float_type": "a number",
    "bool_type": "true or false",
    "string_type": "one name or value",
    "list_type": "a list",
    "dict_type": "keys with values",
    "model_type": "keys with values",
}


def load_config(source: Source, overrides: Sequence[str] = ()) -> Config:
    """Paths come back absolute: a file's are relative to it, others to the working directory."""
    if isinstance(source, str | Path):
        data = _read(Path(source)).data
        _anchor_paths(data, Path(source).parent)
        if data.get("name") is None:
            data["name"] = Path(source).stem.lstrip(".")
    else:
        # Defaults stay unset: which keys were given helps to choose the protocol.
        data = _copy(
            source.model_dump(exclude_unset=True) if isinstance(source, Config) else source
        )
    for override in overrides:
        apply_override(data, override)
    _anchor_paths(data, Path())
    with located(source, overrides):
        try:
            return Config.model_validate(data)
        except ValidationError as error:
            raise _first_problem(error) from None


def to_plain(config: Section) -> dict[str, Any]:
    """The settings as a file would give them, less those that are unset or empty."""
    if isinstance(config, StepConfig):
        return {
            config.name: config.params | ({"columns": config.columns} if config.columns else {})
        }
    return {
        key: _copy(value)
        for key, value in config
        if value is not None and (value not in ([], {}) or key == "preprocessing")
    }


def dump_config(config: Config) -> str:
    return to_yaml(to_plain(config))


@contextmanager
def located(source: Source, overrides: Sequence[str] = ()) -> Iterator[None]:
    """Say where the setting of a SettingError was given: a file's line, or an override."""
    try:
        yield
    except SettingError as error:
        place = _place(_bare(tuple(error.key.split("."))), source, overrides)
        raise InputError(f"{place}: {error}" if place else str(error)) from error


def _read(path: Path) -> Document:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the config {path}: {error.strerror}.") from error
    document = Document(content, str(path))
    if not isinstance(document.data, dict):
        raise InputError(
            f"{path} is not a config: it has no keys like dataset: and model:. "
            "To make one from a table, run: mlrun init DATA --target COLUMN"
        )
    return document


def _copy(value: Any) -> Any:
    if isinstance(value, Section):
        return _copy(to_plain(value))
    if isinstance(value, Mapping):
        return {key: _copy(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_copy(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _anchor_paths(data: dict[str, Any], folder: Path) -> None:
    dataset = data.get("dataset")
    if not isinstance(dataset, dict):
        return
    for key in _PATHS:
        path = dataset.get(key)
        if isinstance(path, str) and "://" not in path and "\0" not in path:
            # The folder is resolved so that `..` leaves it the way the system does.
            full = os.path.normpath(folder.resolve() / os.path.expanduser(path))
            if key != "embedding" or os.path.isdir(full):  # Or else it is a published model's name.
                dataset[key] = full


def _first_problem(error: ValidationError) -> SettingError:
    # Of a union's branches, ours has the message worth reading.
    problems = error.errors()
    problem = next((each for each in problems if each["type"] == "setting"), problems[0])
    kind, context, given = problem["type"], problem.get("ctx", {}), problem["input"]
    path = [str(part) for part in problem["loc"] if "[" not in str(part)]
    shown = f'"{given[:60]}"' if isinstance(given, str) else f"{given!r:.60}"
    if kind == "setting":
        path.append(context["key"])
        message = context["problem"]
    elif kind == "value_error":
        message = str(context["error"])
    elif kind == "missing":
        message = "is required."
    elif kind == "literal_error":
        choices = context["expected"].split("'")[1::2]
        message = f"{shown} is unknown. {suggest(str(given), choices)}"
    elif kind in _EXPECTED:
        message = f"must be {_EXPECTED[kind]}, not {shown}."
    else:
        message = f"{problem['msg'].replace('Input should', 'must')}, not {shown}."
    return SettingError(".".join(filter(None, path)), message)


def _place(key: Key, source: Source, overrides: Sequence[str]) -> str:
    is_section = len(key) == 1 and key[0] in Config.model_fields
    for override in reversed(overrides):
        given = _bare(tuple(split_override(override)[0].split(".")))
        if key[: len(given)] == given or (any(key) and given[: len(key)] == key and not is_section):
            return f"override {override}"
    if not isinstance(source, str | Path):
        return ""
    lines: dict[Key, int] = {}
    with suppress(InputError):  # It may have gone since it was read, or have been a pipe.
        document = _read(Path(source)) if Path(source).is_file() else None
        for path, line in document.lines.items() if document else ():
            for spelling in _spellings(_bare(tuple(".".join(path).split(".")))):
                lines.setdefault(spelling, line)
    nearest = next((key[:end] for end in range(len(key), 0, -1) if key[:end] in lines), None)
    return f"{source}:{lines[nearest]}" if nearest else str(source)


def _bare(key: Key) -> Key:
    return tuple(part for part in key if part != "params")


def _spellings(key: Key) -> list[Key]:
    """A step's settings go by its position, its name, or both."""
    if key[:1] != ("preprocessing",) or len(key) < 3:
        return [key]
    return [key, (*key[:2], *key[3:]), (key[0], *key[2:])]
