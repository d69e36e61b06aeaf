"""Nearest neighbours: one query, for the largest k, answers every k and both weightings.

Which of several equally distant rows a query returns depends on k. So a row
whose k-th place is tied between different targets goes to the real estimator,
and so does a row whose weighted vote is decided by rounding.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone, is_classifier
from sklearn.neighbors import VALID_METRICS, KNeighborsClassifier, KNeighborsRegressor
from threadpoolctl import threadpool_info

from mlrun_cli.engine.shortcuts.base import Prediction, Split, ask, is_count

VARIES = frozenset({"n_neighbors", "weights"})

CLOSE = 1e-12  # Relative: distances or votes this near may be ordered by rounding.
SPARE = 3  # Neighbours past the largest k, to see where a tie at the k-th place ends.


def accepts(model: Any) -> bool:
    return (
        type(model) in (KNeighborsClassifier, KNeighborsRegressor)
        and is_count(model.n_neighbors)
        and model.weights in ("uniform", "distance")
        and model.metric not in ("precomputed", "nan_euclidean")
    )


def predictions(
    models: Sequence[Any], split: Split, outputs: frozenset[str]
) -> Iterator[Prediction | None]:
    # From half the rows up, algorithm="auto" changes method, and with it the rounding.
    limit = split.X_train.shape[0] // 2
    usable = [model for model in models if model.n_neighbors < limit]
    if not usable or (is_classifier(models[0]) and np.ndim(split.y_train) > 1):
        yield from (None for _ in models)
        return
    query = _Query(max(usable, key=lambda model: model.n_neighbors), split)
    for model in models:
        usable_k = model.n_neighbors < limit
        yield query.answer(model.n_neighbors, model.weights, outputs) if usable_k else None


class _Query:
    """The neighbours of every query row, nearest first."""

    def __init__(self, largest: Any, split: Split) -> None:
        self.model = split.fit(clone(largest))
        self.rows = split.X_query.tocsr() if issparse(split.X_query) else np.asarray(split.X_query)
        width = min(largest.n_neighbors + SPARE, split.X_train.shape[0])
        self.distances, indices = self.model.kneighbors(self.rows, width)
        targets = np.asarray(split.y_train)
        if is_classifier(largest):
            targets = np.searchsorted(self.model.classes_, targets)
        self.targets = targets[indices]
        self.contested = _contested(self.distances, self.targets)
        self.closeness = _closeness(self.distances)
        self.tallies: dict[str, tuple[int, Any]] = {}

    def answer(self, k: int, weighting: str, outputs: frozenset[str]) -> Prediction | None:
        unsure = self.contested[:, k - 1].copy()
        if weighting == "distance":
            unsure &= self.closeness[:, k - 1] > 0  # Beside an exact match, others have no say.
        if is_classifier(self.model):
            votes = self._votes(k, weighting)
            if weighting == "distance":
                unsure |= (votes >= votes.max(axis=1, keepdims=True) * (1 - CLOSE)).sum(axis=1) > 1
            values = self.model.classes_[votes.argmax(axis=1)]
            proba = votes / votes.sum(axis=1, keepdims=True) if "proba" in outputs else None
        else:
            values, proba = self._means(k, weighting), None
        if unsure.any():
            self.model.set_params(n_neighbors=k, weights=weighting)
            if not self._same_when_asked_apart(unsure, k):
                return None
            real = ask(self.model, self.rows[unsure], outputs)
            values[unsure] = real.values
            if proba is not None:
                proba[unsure] = real.proba
        return Prediction(values, proba)

    def _votes(self, k: int, weighting: str) -> Any:
        """Votes by class, carried on from the last k that was asked for."""
        counted, votes = self.tallies.get(weighting, (0, None))
        if votes is None or counted > k:
            counted, votes = 0, np.zeros((len(self.targets), len(self.model.classes_)))
        every_row = np.arange(len(votes))
        for place in range(counted, k):
            weight = self.closeness[:, place] if weighting == "distance" else 1.0
            votes[every_row, self.targets[:, place]] += weight
        self.tallies[weighting] = (k, votes)
        return votes

    def _means(self, k: int, weighting: str) -> Any:
        # Summed afresh for each k: a running sum rounds differently, and reorders tied scores.
        targets = self.targets[:, :k]
        if weighting == "uniform":
            return targets.mean(axis=1)
        weights = self.closeness[:, :k, None] if targets.ndim == 3 else self.closeness[:, :k]
        return (targets * weights).sum(axis=1) / weights.sum(axis=1)

    def _same_when_asked_apart(self, rows: Any, k: int) -> bool:
        """Whether these rows, queried alone, break their ties as they do among all rows.

        A tree takes rows one by one. Brute force works in blocks, whose shape can
        change both the rounding of distances and how threads divide the work.
        """
        if self._uses_tree:
            return True
        if not self._single_threaded:
            return False
        return np.array_equal(self.model.kneighbors(self.rows[rows])[0], self.distances[rows, :k])

    @cached_property
    def _uses_tree(self) -> bool:
        model = self.model
        if issparse(self.rows) or model.algorithm == "brute":
            return False
        return model.algorithm != "auto" or (
            model.n_features_in_ <= 15
            and model.effective_metric_ in VALID_METRICS["ball_tree"]
            and model.effective_metric_params_.get("p", 1) >= 1
        )

    @cached_property
    def _single_threaded(self) -> bool:
        pools = threadpool_info()
        return all(pool["num_threads"] == 1 for pool in pools if pool["user_api"] == "openmp")


def _contested(distances: Any, targets: Any) -> Any:
    """For each row and k - 1: is the k-th place tied with the next, among unlike targets?"""
    tied = np.diff(distances, axis=1) <= CLOSE * distances[:, 1:]
    unlike = (targets[:, 1:] != targets[:, :-1]).reshape(*tied.shape, -1).any(axis=2)
    unlike[:, -1] = True  # A tie that runs off the end may hold anything.
    contested = tied & unlike
    places = range(1, tied.shape[1])
    for place in places:
        contested[:, place] |= tied[:, place] & contested[:, place - 1]
    for place in reversed(places):
        contested[:, place - 1] |= tied[:, place - 1] & contested[:, place]
    return contested


def _closeness(distances: Any) -> Any:
    """Distance weights: 1 / distance, or 1 for exact matches and 0 for the rest of their row."""
    with np.errstate(divide="ignore"):
        weights = 1.0 / distances
    matched = np.isinf(weights[:, 0])
    weights[matched] = np.isinf(weights[matched])
    return weights
