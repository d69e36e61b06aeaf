"""Saved models: a pickled estimator on which its schema rides as plain data."""

from __future__ import annotations

import io
import pickle
import re
import warnings
from contextlib import nullcontext
from pathlib import Path
from typing import Any, BinaryIO

from mlrun_cli.data.schema import Schema
from mlrun_cli.errors import InputError
from mlrun_cli.store.guard import Refused, guarded

FORMAT = 1
MODEL_FILE = "model.joblib"
ATTRIBUTE = "mlrun_"


def write_model(path: Path, estimator: Any, schema: Schema) -> None:
    setattr(estimator, ATTRIBUTE, {"format": FORMAT, "schema": schema.to_plain()})
    with path.open("wb") as file:
        # joblib.load reads this too, and joblib's own pickler is written in Python.
        pickle.dump(estimator, file, protocol=5)


def load_model(path: str | Path, trust: bool = False) -> tuple[Any, Schema]:
    """Open a model file or a run folder's model, saved by mlrun or by someone's own script."""
    path = Path(path)
    if path.is_dir():
        if not (path / MODEL_FILE).exists():
            raise InputError(f'{path} holds no {MODEL_FILE}. "mlrun runs" lists the runs.')
        path /= MODEL_FILE
    try:
        with path.open("rb") as file:
            source = file if file.seekable() else io.BytesIO(file.read())
            estimator = _unpickle(source, path, trust)
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error

    saved = getattr(estimator, "__dict__", {}).get(ATTRIBUTE)
    if saved is None:
        from mlrun_cli.store.foreign import adopt

        return adopt(estimator, path)
    if saved["format"] > FORMAT:
        raise InputError(f"{path} was saved by a newer mlrun. Upgrade to open it.")
    return estimator, Schema.from_plain(saved["schema"])


def _unpickle(file: BinaryIO, path: Path, trust: bool) -> Any:
    from sklearn.exceptions import InconsistentVersionWarning

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", InconsistentVersionWarning)
        try:
            with nullcontext() if trust else guarded():
                estimator = _read(file)
        except Exception as error:
            # Another version's classes can fail to load before any of them reports its version.
            file.seek(0)
            if found := re.search(rb"_sklearn_version.{1,8}?(\d+\.\d+[\w.]*)", file.read(), re.S):
                _check_version(found[1].decode(), path)
            raise InputError(f"{path} {_explain(error)}") from error
    for warning in caught:
        if isinstance(warning.message, InconsistentVersionWarning):
            _check_version(warning.message.original_sklearn_version, path)
    return estimator


class _JoblibFormat(Exception):
    """The file holds arrays in joblib's own layout."""


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module == "joblib.numpy_pickle":
            raise _JoblibFormat
        return super().find_class(module, name)


def _read(file: BinaryIO) -> Any:
    import joblib

    start = file.read(1)
    file.seek(0)
    if start == pickle.PROTO:
        try:
            return _PlainUnpickler(file).load()
        except _JoblibFormat:
            file.seek(0)
    return joblib.load(file)


def _check_version(saved: str, path: Path) -> None:
    from sklearn import __version__ as installed

    if saved.split(".")[:2] != installed.split(".")[:2]:
        raise InputError(
            f"{path} was saved under scikit-learn {saved}, and this mlrun runs {installed}. "
            f'Train it again, or use it from Python after: pip install "scikit-learn=={saved}"'
        )


def _explain(error: Exception) -> str:
    if isinstance(error, Refused):
        return (
            f"names {error}, which is not a known estimator or array type, so it was not loaded. "
            "Loading it could run any code; if you trust its source, add --trust."
        )
    if isinstance(error, ModuleNotFoundError):
        return f'needs the module "{error.name}", which is not installed.'
    if isinstance(error, AttributeError):
        return f"needs code that is not here: {error}."
    if isinstance(error, MemoryError):
        return "is damaged, or does not fit in memory."
    return "is not a saved model, or is cut short or damaged. Copy or train it again."
