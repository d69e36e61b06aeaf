"""Import scikit-learn without scipy.stats, which is a third of the time and is seldom used."""

import importlib
import sys
from contextlib import suppress
from types import ModuleType
from typing import Any

_STATS = "scipy.stats"
# Nearly every model loads these modules, and they ask for these by name.
_MODULES = ("compose", "impute", "isotonic", "linear_model", "model_selection")
_NAMES = ("chi2", "gmean", "rankdata", "spearmanr")


class _StandIn(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return _Later(name) if name in _NAMES else _real(name)


class _Later:
    def __init__(self, name: str) -> None:
        self._name = name

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return _real(self._name)(*arguments, **options)

    def __getattr__(self, attribute: str) -> Any:
        return getattr(_real(self._name), attribute)


def import_scikit_learn() -> None:
    """scipy.stats then loads on first use. Later imports of it are ordinary ones."""
    if _STATS in sys.modules:
        return
    sys.modules[_STATS] = _StandIn(_STATS)
    try:
        with suppress(ImportError):  # What needs more than the stand-in will load the usual way.
            for name in _MODULES:
                importlib.import_module(f"sklearn.{name}")
    finally:
        _withdraw()


def _withdraw() -> None:
    if isinstance(sys.modules.get(_STATS), _StandIn):
        del sys.modules[_STATS]


def _real(name: str) -> Any:
    _withdraw()
    return getattr(importlib.import_module(_STATS), name)
