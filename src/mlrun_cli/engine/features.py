"""Run a fold's rows through preprocessing, keeping each stage for the next candidate."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from mlrun_cli.data.dataset import Dataset
from mlrun_cli.engine.inner_splits import respect_splits
from mlrun_cli.engine.preprocessing import MAX_DENSE_CELLS, Stage
from mlrun_cli.engine.recipes import Recipe
from mlrun_cli.engine.shortcuts.selection import resized
from mlrun_cli.engine.shortcuts.text_counts import ordinary, share_tokens
from mlrun_cli.errors import FitError
from mlrun_cli.registry.tasks import SUPERVISED


@dataclass(frozen=True)
class Features:
    """A fold after some stages."""

    rows: np.ndarray  # The training rows that the filters kept.
    fit: Any
    test: Any | None
    train: Any | None  # The training rows as a saved model would see them, for scoring.
    fitted: tuple[Any, ...] = ()  # None stands for an idle stage.

    def __post_init__(self) -> None:
        # Candidates share these. An estimator told not to copy its input then copies it anyway.
        for rows in (self.fit, self.test, self.train):
            if isinstance(rows, np.ndarray):
                rows.flags.writeable = False

    def query(self) -> Any:
        """Test rows, then training rows: all that is to be predicted, in one call."""
        parts = [part for part in (self.test, self.train) if part is not None]
        if len(parts) < 2:
            return parts[0] if parts else None
        if isinstance(parts[0], pd.DataFrame):
            return pd.concat(parts)
        if any(map(sparse.issparse, parts)):
            return sparse.vstack([sparse.csr_matrix(part) for part in parts], format="csr")
        return np.vstack(parts)


class FoldFeatures:
    """Remembers the last recipe's stages. Candidates come sorted, so that is enough."""

    def __init__(
        self,
        dataset: Dataset,
        table: Any,
        rows: tuple[np.ndarray, np.ndarray | None, np.ndarray | None],
        seed: int,
        shortcuts: bool,
    ) -> None:
        """`rows` are the rows to fit, the rows to test and the training rows to score."""
        self._dataset, self._table, self._rows = dataset, table, rows
        self._seed, self._shortcuts = seed, shortcuts
        self._path: list[tuple[str, Features]] = []

    def for_recipe(self, recipe: Recipe) -> Features:
        stages = recipe.preprocessing.stages
        for depth, (key, stage) in enumerate(zip(recipe.stage_keys, stages, strict=True)):
            if depth >= len(self._path) or self._path[depth][0] != key:
                earlier = self._path[depth][1].fitted[-1] if 0 < depth < len(self._path) else None
                del self._path[depth:]
                before = self._path[-1][1] if depth else self._start(recipe)
                self._path.append((key, self._advance(before, stage, earlier)))
        return self._path[len(stages) - 1][1]

    def pipeline(self, recipe: Recipe, model: Any) -> Pipeline:
        """The ordinary, whole pipeline around a fitted model."""
        stages, features = recipe.preprocessing.stages, self.for_recipe(recipe)
        steps = [(s.name, fitted) for s, fitted in zip(stages, features.fitted, strict=True)]
        if idle := [(stage.name, clone(stage.transformer)) for stage in stages if stage.idle]:
            # A median imputer learns the same from the one row of medians, many times sooner.
            rows = self._path[0][1].fit if len(idle) > 1 else self._table[:1]
            medians = np.median(rows, axis=0, keepdims=True)
            Pipeline(idle).fit(pd.DataFrame(medians, columns=self._dataset.X.columns))
            steps[: len(idle)] = idle
        self._path.clear()  # The fitted stages now belong to the caller.
        pipeline = Pipeline([*steps, ("model", model)])
        ordinary(pipeline)
        return pipeline

    def _start(self, recipe: Recipe) -> Features:
        fit, test, train = self._rows
        for row_filter in recipe.preprocessing.filters:
            cells = np.column_stack([self._column(name)[fit] for name in row_filter.columns])
            fit = fit[clone(row_filter.detector).fit_predict(cells) > 0]
        fit_rows = self._take(fit)
        return Features(
            fit, fit_rows, self._take(test), fit_rows if train is fit else self._take(train)
        )

    def _column(self, name: str) -> np.ndarray:
        dataset = self._dataset
        if name in dataset.X:
            return np.asarray(dataset.X[name])
        targets = [target.name for target in dataset.schema.targets]
        return np.asarray(dataset.y).reshape(len(dataset.X), -1)[:, targets.index(name)]

    def _take(self, rows: np.ndarray | None) -> Any:
        if rows is None:
            return None
        every_row = len(rows) == len(self._table) and (np.diff(rows) == 1).all()
        return self._table[:] if every_row else self._table.take(rows, axis=0)

    def _advance(self, before: Features, stage: Stage, earlier: Any) -> Features:
        """`earlier` is what the last recipe fitted on `before`, if anything."""
        if stage.idle:
            return replace(before, fitted=(*before.fitted, None))
        if stage.name == "dense" and np.prod(before.fit.shape) > MAX_DENSE_CELLS:
            height, width = before.fit.shape
            raise FitError(
                f"{height:,} rows by {width:,} columns must be dense here, and the limit is "
                f"{MAX_DENSE_CELLS:,} cells. Add truncated_svd, or set max_features."
            )
        if self._shortcuts and (transformer := resized(earlier, stage.transformer)):
            fit = transformer.transform(before.fit)
        else:
            fresh = (share_tokens if self._shortcuts else clone)(stage.transformer)
            transformer = respect_splits(fresh, self._dataset, before.rows, self._seed)
            fit = transformer.fit_transform(before.fit, training_target(self._dataset, before.rows))

        def transform(rows: Any) -> Any:
            if rows is before.fit and stage.repeatable:
                return fit
            return None if rows is None else transformer.transform(rows)

        test, train = transform(before.test), transform(before.train)
        return Features(before.rows, fit, test, train, (*before.fitted, transformer))


def training_target(dataset: Dataset, rows: np.ndarray) -> np.ndarray | None:
    """An unsupervised task may have a target for its metrics. Nothing that learns sees it."""
    supervised = dataset.schema.task in SUPERVISED
    return dataset.y[rows] if supervised and dataset.y is not None else None
