"""Which names a model file may load. A guard against surprises, not a sandbox."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

_ESTIMATOR_PACKAGES = ("sklearn", "lightgbm", "xgboost", "mlrun_cli.estimators")

# Modules whose classes are parts of fitted estimators.
_HELPER_MODULES = (
    "sklearn._loss",
    "sklearn.calibration",
    "sklearn.cluster",
    "sklearn.compose._column_transformer",
    "sklearn.ensemble._hist_gradient_boosting",
    "sklearn.gaussian_process",
    "sklearn.impute._iterative",
    "sklearn.linear_model._sgd_fast",
    "sklearn.metrics._dist_metrics",
    "sklearn.metrics._scorer",
    "sklearn.model_selection._split",
    "sklearn.neighbors",
    "sklearn.neural_network._stochastic_optimizers",
    "sklearn.tree._tree",
    "sklearn.utils._bunch",
    "sklearn.utils._encode",
    "sklearn.utils._metadata_requests",
)
# Modules whose functions only compute: scores, and the constructors of compiled types.
_FUNCTION_MODULES = (
    "sklearn._loss",
    "sklearn.cluster._kmeans",
    "sklearn.feature_selection",
    "sklearn.metrics",
    "sklearn.neighbors",
    "sklearn.neural_network._base",
)
# By top-level package, since libraries move their types between private modules.
_PLAIN_NAMES = {
    "builtins": "bool bytearray bytes complex dict float frozenset int list object range set "
    "slice str tuple",
    "collections": "OrderedDict defaultdict deque",
    "datetime": "date datetime timedelta timezone",
    "functools": "partial",
    "joblib": "NumpyArrayWrapper",
    "lightgbm": "Booster",
    "xgboost": "Booster",
    "numpy": "dtype ndarray matrix MaskedArray scalar _frombuffer _reconstruct _mareconstruct "
    "asarray copy ravel squeeze mean median max min RandomState Generator MT19937 PCG64 "
    "SeedSequence __bit_generator_ctor __generator_ctor __randomstate_ctor "
    "__pyx_unpickle_SeedSequence",
    "pandas": "Index RangeIndex _new_Index ArrowStringArray StringArray StringDtype NA Series "
    "DataFrame BlockManager SingleBlockManager _unpickle_block Categorical CategoricalDtype "
    "DatetimeArray __pyx_unpickle_NDArrayBacked",
    "pyarrow": "_restore_array py_buffer type_for_alias",
    "scipy": "csr_matrix csc_matrix coo_matrix dia_matrix csr_array csc_array coo_array dia_array "
    "BSpline _BSpline interp1d asarray rv_continuous_frozen rv_discrete_frozen randint_gen "
    "reciprocal_gen uniform_gen",
}

_active = ContextVar("guarding", default=False)


class Refused(Exception):
    """The pickle names something that is not allowed."""


@contextmanager
def guarded() -> Iterator[None]:
    _install()
    token = _active.set(True)
    try:
        yield
    finally:
        _active.reset(token)


@cache
def _install() -> None:
    # Unlike an Unpickler subclass, a hook also sees the pickles that joblib nests in its files.
    sys.addaudithook(_audit)


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if event == "pickle.find_class" and _active.get() and not _allowed(*args):
        raise Refused(ascii(".".join(args)[:200]).replace("'", '"'))


@cache
def _allowed(module: str, name: str) -> bool:
    package = module.partition(".")[0]
    # A dotted name walks attributes to anywhere; these modules act when imported.
    if "." in name or any(part in module for part in ("__main__", "test", "setup", "f2py")):
        return False
    if name in _PLAIN_NAMES.get(package, "").split():
        return True
    if package not in ("numpy", "scipy") and not _within(module, _ESTIMATOR_PACKAGES):
        return False

    import numpy as np
    from sklearn.base import BaseEstimator

    found = getattr(importlib.import_module(module), name)
    # Judge by where it is defined, not by a module that imports it.
    home = getattr(found, "__module__", None) or ""
    if isinstance(found, np.ufunc):
        return True
    if not isinstance(found, type):
        return _within(home, _FUNCTION_MODULES)
    return issubclass(found, BaseEstimator | np.generic) or _within(home, _HELPER_MODULES)


def _within(module: str, packages: tuple[str, ...]) -> bool:
    return any(f"{module}.".startswith(f"{package}.") for package in packages)
