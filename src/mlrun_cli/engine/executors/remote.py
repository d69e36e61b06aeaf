"""What runs on a cluster's worker."""

import pickle
import platform
from functools import cache
from importlib import metadata
from typing import Any

from mlrun_cli.engine.executors.budget import become_worker
from mlrun_cli.errors import InputError

# Those that pickles or scores depend on. The extras count only where both sides have them.
_PACKAGES = ("mlrun-cli", "scikit-learn", "numpy", "scipy", "pandas", "distributed")
_EXTRAS = ("lightgbm", "xgboost", "xgboost-cpu")

_loaded: dict[tuple[str, ...], Any] = {}


@cache
def versions() -> dict[str, str]:
    found = {"Python": ".".join(platform.python_version_tuple()[:2])}
    for name in (*_PACKAGES, *_EXTRAS):
        for distribution in metadata.distributions(name=name):
            found.setdefault(name, distribution.version)
    return found


def check_versions(here: dict[str, str], there: dict[str, str], who: str) -> None:
    names = [name for name in here if here[name] != there.get(name, here[name])]
    if names:
        differences = ", ".join(f"{name} {there[name]} (here {here[name]})" for name in names)
        raise InputError(f"{who} has {differences}. Install the same versions, and restart it.")


def run_task(job: bytes, header: bytes, *arrays: bytes) -> bytes:
    """Everything travels as our own pickles, so that Dask never looks inside it."""
    expected, keys, call = pickle.loads(job)
    check_versions(expected, versions(), f"A worker on {platform.node()}")
    try:
        function, task = pickle.loads(call)
        if (shared := _loaded.get(keys)) is None:
            shared = pickle.loads(header, buffers=map(bytearray, arrays))
            _loaded.clear()
            _loaded[keys] = shared
        become_worker("cluster", 1)
        return pickle.dumps(function(shared, task), protocol=5)
    except ModuleNotFoundError as error:
        raise InputError(f"{error.name} is not installed on {platform.node()}.") from error
