"""Libraries' warnings and exceptions, in our words."""

import re
import warnings
from collections.abc import Iterable

from sklearn.exceptions import ConvergenceWarning

from mlrun_cli.errors import MlrunError, Notice

_FAILURES = {
    "empty vocabulary": "a text column has an empty vocabulary: none of its words has two or "
    "more letters and is not a stop word",
    "y should be a 1d array": "one of its steps learns from one target, and there are several",
    "no terms remain": "a text column has an empty vocabulary after min_df and max_df",
}
# About our own arrangements, and nothing that a user can act on.
_IRRELEVANT = re.compile(
    r"valid feature names|unknown categories|fork\(\)|unique classes is|y_true|pos_label"
)


def failure(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, MlrunError):
        return str(error).rstrip(".")
    text = _first_lines(error) or type(error).__name__
    return next((ours for theirs, ours in _FAILURES.items() if theirs in text), text)


def notices(caught: Iterable[warnings.WarningMessage]) -> tuple[Notice, ...]:
    found = (_notice(each.category, str(each.message)) for each in caught)
    return tuple(dict.fromkeys(notice for notice in found if notice))


def _notice(category: type[Warning], text: str) -> Notice | None:
    if issubclass(category, DeprecationWarning | ResourceWarning) or _IRRELEVANT.search(text):
        return None
    if issubclass(category, ConvergenceWarning) and "distinct clusters" not in text:
        advice = "Raise max_iter, or scale the features."
        return Notice("convergence", f"The solver stopped before it converged. {advice}")
    if issubclass(category, FutureWarning):
        return Notice("deprecated", f"{_first_lines(text)}.")
    if "are constant" in text:
        return Notice(
            "constant", "Some columns are constant, so feature selection ranks them last."
        )
    if "Ill-conditioned" in text or "ill-conditioned" in text or "collinear" in text:
        advice = "Scale them, drop some, or regularize more."
        return Notice("collinear", f"Some features nearly repeat others. {advice}")
    if "encountered in" in text:
        return None  # Arithmetic on the way. A result that is not finite fails its trial.
    return Notice("library", f"While fitting: {_first_lines(text)}.")


def _first_lines(message: object) -> str:
    text = " ".join(str(message).strip().split("\n\n")[0].split())
    return (text if len(text) <= 300 else text[:300] + "…").rstrip(".")
