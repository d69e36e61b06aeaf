"""Naive Bayes: the counts are taken once, and each alpha only smooths them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB

from mlrun_cli.engine.shortcuts.base import Prediction, Split, ask, is_positive

VARIES = frozenset({"alpha"})


def accepts(model: Any) -> bool:
    return (
        type(model) in (MultinomialNB, ComplementNB, BernoulliNB)
        and is_positive(model.alpha)
        and model.force_alpha is True
    )


def predictions(
    models: Sequence[Any], split: Split, outputs: frozenset[str]
) -> Iterator[Prediction | None]:
    fitted = split.fit(clone(models[0]))
    for model in models:
        fitted.feature_log_prob_ = _smoothed(fitted, model.alpha)
        yield ask(fitted, split.X_query, outputs)


def _smoothed(fitted: Any, alpha: float) -> Any:
    """The ``feature_log_prob_`` that a fit with this alpha would learn."""
    if isinstance(fitted, ComplementNB):
        others = fitted.feature_all_ + alpha - fitted.feature_count_
        logged = np.log(others / others.sum(axis=1, keepdims=True))
        return logged / logged.sum(axis=1, keepdims=True) if fitted.norm else -logged
    counts = fitted.feature_count_ + alpha
    binary = isinstance(fitted, BernoulliNB)
    totals = fitted.class_count_ + alpha * 2 if binary else counts.sum(axis=1)
    return np.log(counts) - np.log(totals[:, None])
