"""Selection by filter: the columns' scores do not depend on how many are kept."""

from copy import copy
from typing import Any

_SIZES = {"SelectKBest": "k", "SelectPercentile": "percentile"}


def resized(fitted: Any, wanted: Any) -> Any | None:
    """`wanted` as if fitted on the rows that `fitted` was, or None if it needs its own fit."""
    kind = type(wanted)
    size = _SIZES.get(kind.__name__) if kind.__module__.startswith("sklearn.") else None
    # Mutual information comes as a partial with its seed, and partials are never equal.
    if not size or type(fitted) is not kind or repr(fitted.score_func) != repr(wanted.score_func):
        return None
    return copy(fitted).set_params(**{size: getattr(wanted, size)})
