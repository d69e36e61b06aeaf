"""Names from outside the registry: dotted paths and other packages' entry points."""

import importlib
import sys
from typing import Any, TypeVar

from mlrun_cli.errors import InputError, SettingError

Row = TypeVar("Row")


def import_path(path: str) -> Any:
    """For paths that the registry or a plug-in supplies."""
    module, _, name = path.replace(":", ".").rpartition(".")
    return getattr(importlib.import_module(module), name)


def estimator_class(path: str) -> Any:
    """For paths that a config supplies."""
    parts = path.split(".")
    refusal = SettingError("", f'"{path}" is not a scikit-learn estimator class.')
    # Importing is running: `antigravity` opens a browser, and a `__main__` starts its program.
    if parts[0] in sys.stdlib_module_names or not all(
        part.isidentifier() and not part.startswith("__") for part in parts
    ):
        raise refusal
    try:
        found = import_path(path)
    except (ImportError, AttributeError) as error:
        raise SettingError("", f'cannot import "{path}": {error}.') from error

    from sklearn.base import BaseEstimator

    if not (isinstance(found, type) and issubclass(found, BaseEstimator)):
        raise refusal
    return found


def scikit_learn_class(name: str) -> Any:
    """The estimator class of that name, or None."""
    if not name[:1].isupper():
        return None
    from sklearn.utils.discovery import all_estimators

    return dict(all_estimators()).get(name)


def plugin_names(kind: str) -> list[str]:
    return sorted(_entry_points(kind).names)


def load_plugin(kind: str, name: str, expected: type[Row]) -> Row | None:
    """The row that an installed package offers under `name`, or None."""
    for entry in _entry_points(kind).select(name=name):
        try:
            row = entry.load()
        except Exception as error:
            raise InputError(f'The plug-in "{name}" ({entry.value}) failed: {error}') from error
        if not isinstance(row, expected):
            raise InputError(f'The plug-in "{name}" ({entry.value}) is not a {expected.__name__}.')
        return row
    return None


def _entry_points(kind: str) -> Any:
    # Scanning reads every installed package's metadata, so built-in names never come here.
    from importlib.metadata import entry_points

    return entry_points(group=f"mlrun_cli.{kind}")
