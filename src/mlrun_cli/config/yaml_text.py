"""YAML to plain data and back, keeping each key's line and each unquoted word as typed."""

from typing import Any

import yaml

from mlrun_cli.config.values import Word, typed
from mlrun_cli.errors import InputError

MAX_BYTES = 1_000_000
MAX_DEPTH = 30
# Aliases can make a small file huge. A node counts as 20 characters plus its text.
_MAX_EXPANDED = 5 * MAX_BYTES
_NULLS = ("", "~", "null", "Null", "NULL")

Key = tuple[str, ...]


class Document:
    """Parsed YAML: `data`, and the line of every key and list item in `lines`."""

    def __init__(self, content: bytes | str, origin: str) -> None:
        self.origin = origin
        self.lines: dict[Key, int] = {}
        self._size = 0
        if len(content) > MAX_BYTES:
            raise InputError(f"{origin} is over {MAX_BYTES:,} bytes, too large for a config.")
        root = self._compose(content)
        self.data: Any = None if root is None else self._read(root, ())

    def _compose(self, content: bytes | str) -> Any:
        try:
            return yaml.compose(content, yaml.BaseLoader)
        except RecursionError:
            raise InputError(f"{self.origin}: nested over {MAX_DEPTH} levels deep.") from None
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            problem = ", ".join(filter(None, (error.context, error.problem)))
            hint = " Indent with spaces, not tabs." if "'\\t'" in problem else ""
            if mark and "\xa0" in (mark.buffer or ""):
                hint += " The file has no-break spaces: make them ordinary ones."
            place = f"{self.origin}:{mark.line + 1}" if mark else self.origin
            raise InputError(f"{place}: not valid YAML: {problem}.{hint}") from None
        except (yaml.YAMLError, ValueError):
            raise InputError(f"{self.origin} is not YAML text. Save it as UTF-8.") from None

    def _read(self, node: yaml.Node, key: Key) -> Any:
        self._size += 20 + (len(node.value) if isinstance(node, yaml.ScalarNode) else 0)
        if self._size > _MAX_EXPANDED:
            raise self._error(node, "the config is too large once its aliases are expanded.")
        if len(key) > MAX_DEPTH:
            raise self._error(node, f"nested over {MAX_DEPTH} levels deep.")
        if node.tag.removeprefix("tag:yaml.org,2002:") not in ("str", "seq", "map"):
            raise self._error(node, f"tags like {node.tag} are not supported.")
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else Word(node.value)
        if isinstance(node, yaml.MappingNode):
            return self._read_mapping(node, key)
        return [self._child(item, item, (*key, str(at))) for at, item in enumerate(node.value)]

    def _read_mapping(self, node: yaml.Node, key: Key) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for label, item in node.value:
            if not isinstance(label, yaml.ScalarNode):
                raise self._error(label, "a key must be a name.")
            path = (*key, label.value)
            if label.value in own:
                first = self.lines[path]
                raise self._error(label, f"{'.'.join(path)}: given twice, first on line {first}.")
            value = self._child(label, item, path)
            if label.value == "<<" and not label.style and isinstance(value, dict):
                merged.update(value)
            else:
                own[label.value] = unless_null(value)
        return merged | own

    def _child(self, label: yaml.Node, node: yaml.Node, key: Key) -> Any:
        self.lines[key] = label.start_mark.line + 1
        return self._read(node, key)

    def _error(self, node: yaml.Node, problem: str) -> InputError:
        return InputError(f"{self.origin}:{node.start_mark.line + 1}: {problem}")


def unless_null(value: Any) -> Any:
    return None if isinstance(value, Word) and value in _NULLS else value


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    safe = typed(Word(text)) == text and text.isprintable()
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, None if safe else '"')


def _represent_list(dumper: yaml.SafeDumper, items: list[Any]) -> yaml.Node:
    inline = not any(isinstance(item, dict) for item in items)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=inline)


_Dumper.add_representer(str, _represent_text)
_Dumper.add_representer(list, _represent_list)


def to_yaml(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
