"""`key=value` from the command line, applied to a config before it is validated."""

from typing import Any

from mlrun_cli.config.dataset import SOURCES
from mlrun_cli.config.values import Word
from mlrun_cli.config.yaml_text import MAX_DEPTH, Document, unless_null
from mlrun_cli.errors import InputError, SettingError, suggest

# Below these keys, the rest of a dotted key is one name: a column's, or `step.param`.
_FLAT = ("space", "types", "derive", "class_weight")
_NAMELESS = ("dataset", "evaluation", "tuning", "stream")


def split_override(override: str) -> tuple[str, str]:
    key, equals, text = override.partition("=")
    if not equals or not all(key.split(".")) or key.count(".") > MAX_DEPTH:
        raise InputError(f'"{override}" is not an override. Write key=value: model.params.C=10')
    return key.strip(), text


def apply_override(config: dict[str, Any], override: str) -> None:
    key, text = split_override(override)
    is_yaml = text.startswith(("[", "{", '"', "'"))
    value = Document(text, override).data if is_yaml else unless_null(Word(text))
    path = key.split(".")
    flat = next((at for at, part in enumerate(path[:-1], start=1) if part in _FLAT), None)
    if flat:
        path[flat:] = [".".join(path[flat:])]
    try:
        _set(config, path, value, parent="")
    except SettingError as error:
        raise InputError(f"{override}: {error.problem}") from None

    # A new source, or a new kind of model section, takes the old one's place.
    if value is not None and len(path) == 2 and path[0] == "dataset" and path[1] in SOURCES:
        for source in set(SOURCES) - {path[1]}:
            config["dataset"].pop(source, None)
    if value is not None and key in ("model", "models"):
        config.pop("models" if key == "model" else "model", None)


def _set(holder: Any, path: list[str], value: Any, parent: str) -> Any:
    """`holder` with the value in place, and shorthands on the way written out."""
    if not path:
        return value
    first, rest = path[0], path[1:]
    if isinstance(holder, list):
        at = _position(holder, first, parent)
        if parent == "preprocessing" and rest:
            holder[at] = _set_in_step(holder[at], rest, value)
        else:
            holder[at] = _set(holder[at], rest, value, first)
        return holder
    if holder is None and parent in ("preprocessing", "models"):
        raise SettingError("", f"the config lists no {parent}. Give the list: {parent}=[{first}]")
    if not isinstance(holder, dict):
        is_name = isinstance(holder, str) and parent not in _NAMELESS
        holder = {"name": holder} if is_name else {}
    holder[first] = _set(holder.get(first), rest, value, first)
    return holder


def _set_in_step(step: Any, path: list[str], value: Any) -> Any:
    name = _name(step)
    if not (isinstance(step, dict) and "name" in step):
        step = {"name": name, "params": step.get(name) if isinstance(step, dict) else None}
    if path[0] == name and path[1:]:
        path = path[1:]
    return _set(step, path if path[0] in ("name", "params") else ["params", *path], value, name)


def _position(items: list[Any], label: str, parent: str) -> int:
    names = [_name(item) for item in items]
    if names.count(label) > 1:
        raise SettingError("", f"{parent} has {label} more than once. Give its position, from 0.")
    if label in names and not label.isdecimal():
        return names.index(label)
    if label in map(str, range(len(items))):
        return int(label)
    raise SettingError("", f'{parent} has no item "{label}". {suggest(label, names)}')


def _name(item: Any) -> str:
    return str(item.get("name", next(iter(item), "")) if isinstance(item, dict) else item)
