"""One thread budget for workers, OpenMP, BLAS and estimators' own `n_jobs`."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from typing import Any, Literal

Role = Literal["caller", "pool", "cluster"]

# Read by libraries that load later, by spawned workers, and (the last) by joblib and LightGBM.
_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)
_OMP_PAUSE_HARD = 2
# Fewer cells than this don't repay starting threads within a fit.
_THREADED_CELLS = 20_000

_budget: int | None = None
_role: Role = "caller"


def threads() -> int:
    """How many threads the current task may use."""
    import joblib

    return _budget or int(joblib.cpu_count())


def role() -> Role:
    return _role


def become_worker(kind: Role, count: int) -> None:
    global _role
    _role = kind
    _apply(count)


@contextmanager
def limit_threads(count: int) -> Iterator[None]:
    global _budget
    before = threads()
    if count >= before:
        yield
        return
    budget, variables = _budget, {name: os.environ.get(name) for name in _VARIABLES}
    counts = {library.filepath: library.num_threads for library in _libraries()}
    _apply(count)
    try:
        yield
    finally:
        _budget = budget
        for name, value in variables.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        for library in _libraries():
            library.set_num_threads(counts.get(library.filepath, before))


def joblib_threads(X: Any, helps: bool = True) -> AbstractContextManager[object]:
    """Let a forest or a neighbour search use this task's threads, without saving `n_jobs`."""
    import joblib

    count = threads() if helps and math.prod(X.shape) >= _THREADED_CELLS else 1
    context: AbstractContextManager[object] = joblib.parallel_config("threading", n_jobs=count)
    return context


def release_openmp() -> bool:
    """End OpenMP's idle threads, for which a fork would wait for ever. False if it can't."""
    runtimes = [library.dynlib for library in _libraries() if library.user_api == "openmp"]
    return all(
        hasattr(runtime, "omp_pause_resource_all")
        and runtime.omp_pause_resource_all(_OMP_PAUSE_HARD) == 0
        for runtime in runtimes
    )


def _apply(count: int) -> None:
    global _budget
    _budget = count
    for name in _VARIABLES:
        # A lower limit that the user set stands.
        given = os.environ.get(name, "")
        os.environ[name] = str(min(count, int(given) or count) if given.isdecimal() else count)
    for library in _libraries():
        if library.num_threads > count:
            library.set_num_threads(count)


def _libraries() -> list[Any]:
    return _scan(_packages(len(sys.modules)))


@lru_cache(maxsize=1)
def _packages(_module_count: int) -> frozenset[str]:
    loaded = frozenset(name for name in list(sys.modules) if "." not in name)
    return loaded - sys.stdlib_module_names - {"pebble", "threadpoolctl"}


@lru_cache(maxsize=1)
def _scan(_loaded_packages: frozenset[str]) -> list[Any]:
    """Scanning is slow, and only a newly imported package brings a new thread pool."""
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().lib_controllers)
