"""What a shortcut is: shared work that predicts exactly what fresh fits would.

A shortcut takes a group of unfitted models of one class, which differ only in
the parameters it names in ``VARIES``, and yields one prediction for each. Where
it cannot promise the fresh fit's answer it yields ``None``, and the caller fits
that model in the ordinary way. An exception means the same for the models left.
"""

from __future__ import annotations

import importlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Protocol, cast


@dataclass(frozen=True)
class Split:
    """One fold, preprocessed: the rows to learn from and the rows to predict."""

    X_train: Any
    y_train: Any
    weights: Any | None
    X_query: Any

    def fit(self, model: Any) -> Any:
        """Fit ``model`` on the training rows, with their weights if there are any."""
        weights = {} if self.weights is None else {"sample_weight": self.weights}
        return model.fit(self.X_train, self.y_train, **weights)


@dataclass(frozen=True)
class Prediction:
    """What ``predict``, ``predict_proba`` and ``decision_function`` would return.

    The last two are filled when asked for, if the model has that method.
    """

    values: Any
    proba: Any | None = None
    decision: Any | None = None


class Shortcut(Protocol):
    """The names that every shortcut module defines."""

    VARIES: frozenset[str]

    def accepts(self, model: Any) -> bool:
        """Whether this unfitted model may join a group."""

    def predictions(
        self, models: Sequence[Any], split: Split, outputs: frozenset[str]
    ) -> Iterator[Prediction | None]:
        """One answer for each model, in order. The models stay unfitted."""


def load_shortcut(name: str) -> Shortcut:
    """The shortcut that a model's registry entry names."""
    return cast(Shortcut, importlib.import_module(f"{__package__}.{name}"))


def ask(fitted: Any, rows: Any, outputs: frozenset[str], **options: Any) -> Prediction:
    """A fitted model's own answers; ``options`` go to each of its methods."""

    def output(name: str, method: str) -> Any | None:
        if name in outputs and hasattr(fitted, method):
            return getattr(fitted, method)(rows, **options)
        return None

    return Prediction(
        fitted.predict(rows, **options),
        output("proba", "predict_proba"),
        output("decision", "decision_function"),
    )


def is_count(value: Any) -> bool:
    """Whether a parameter is a whole number from 1 up. Others are left to ``fit`` to refuse."""
    return isinstance(value, Integral) and int(value) >= 1


def is_positive(value: Any) -> bool:
    """Whether a parameter is one finite number above 0."""
    return isinstance(value, Real) and 0 < float(value) < math.inf
