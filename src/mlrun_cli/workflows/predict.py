"""Use a saved model on new rows."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.pipeline import Pipeline

from mlrun_cli.data.dataset import Dataset
from mlrun_cli.data.parsing import parse_values, read_rows
from mlrun_cli.data.schema import Schema
from mlrun_cli.engine import predicting
from mlrun_cli.engine.library_messages import failure
from mlrun_cli.engine.shortcuts.base import Prediction
from mlrun_cli.errors import InputError, Notice, listing
from mlrun_cli.files import check_output
from mlrun_cli.store.models import ATTRIBUTE, MODEL_FILE, load_model

MAX_SAMPLE_CELLS = 100_000_000


@dataclass(frozen=True)
class Model:
    estimator: Any
    schema: Schema
    path: Path

    def predict(self, rows: Any, proba: bool = False) -> pd.DataFrame:
        """`rows` is a table's path, a DataFrame, or lists of values in feature order."""
        frames = []
        for batch in read_rows(self.schema, rows):
            frames.append(self.answer(batch, proba))
            for notice in batch.notices:
                warnings.warn(notice.message, stacklevel=2)
        return pd.concat(frames, ignore_index=True) if len(frames) > 1 else frames[0]

    def answer(self, batch: Dataset, proba: bool = False) -> pd.DataFrame:
        if proba and (self.schema.task != "classification" or not self._gives_probabilities):
            fix = predicting.NO_PROBABILITIES if self.schema.task == "classification" else ""
            raise InputError(f"This {self.schema.task} model gives no probabilities. {fix}".strip())
        targets = self.schema.targets
        if proba and len(targets) > 1 and any(len(target.levels) != 2 for target in targets):
            raise InputError("With several targets, probabilities need two classes in each.")
        prediction = self.apply(_at_least_one_row(batch.X), frozenset(["proba"] if proba else []))
        if not len(batch.X):
            prediction = predicting.part(prediction, slice(0))
        return self.with_ids(batch, predicting.as_columns(prediction, self.schema))

    def apply(self, X: pd.DataFrame, outputs: frozenset[str]) -> Prediction:
        model = self.final_step
        if self.schema.task == "clustering" and not hasattr(model, "predict"):
            raise InputError(
                f"{type(model).__name__} cannot place new rows. The labels of the rows that it "
                "clustered are in its run's predictions.csv; kmeans can place new ones."
            )
        try:
            return predicting.predict(model, self.preprocess(X), self.schema, outputs)
        except (ValueError, TypeError) as error:
            raise InputError(f"The model cannot take these rows: {failure(error)}.") from error

    @property
    def final_step(self) -> Any:
        return self.estimator[-1] if isinstance(self.estimator, Pipeline) else self.estimator

    def preprocess(self, X: pd.DataFrame) -> Any:
        """The rows as the final step sees them."""
        rows = X if hasattr(self.estimator, "feature_names_in_") else X.to_numpy()
        ours = hasattr(self.estimator, ATTRIBUTE)
        for name, step in getattr(self.estimator, "steps", [None])[:-1]:
            if step in (None, "passthrough") or (ours and _has_nothing_to_fill(name, rows)):
                continue
            # Our "inputs" step only matches columns by name, as reading has done.
            rows = np.asarray(rows) if ours and name == "inputs" else step.transform(rows)
        return rows

    def with_ids(self, batch: Dataset, columns: dict[str, Any]) -> pd.DataFrame:
        name = self.schema.id
        ids = (
            {} if batch.ids is None or not name else {"id" if name in columns else name: batch.ids}
        )
        return pd.DataFrame(ids | columns, copy=False)

    @property
    def _gives_probabilities(self) -> bool:
        return hasattr(self.final_step, "predict_proba")


def _has_nothing_to_fill(step: str, rows: Any) -> bool:
    return step == "impute" and isinstance(rows, np.ndarray) and not np.isnan(rows).any()


def _at_least_one_row(X: pd.DataFrame) -> pd.DataFrame:
    """A header alone gets a header back, and only an answer says what its columns are."""
    return X if len(X) else X.reindex([0])


def load(path: str | Path, trust: bool = False) -> Model:
    """Open a run folder or a model file. `trust` lets the file name any Python object."""
    path = Path(path)
    return Model(*load_model(path, trust), path / MODEL_FILE if path.is_dir() else path)


def predict_values(
    model: Model, values: Sequence[str], proba: bool = False
) -> tuple[pd.DataFrame, list[Notice]]:
    batch = parse_values(model.schema, list(values))
    return model.answer(batch, proba), batch.notices


def predict_file(
    model: Model, source: str | Path, out: Path | None = None, proba: bool = False
) -> list[Notice]:
    """Streams, so the file may be larger than memory. Without `out`, writes CSV to stdout."""
    return _convert(model, source, out, lambda batch: model.answer(batch, proba))


def transform_file(model: Model, source: str | Path, out: Path | None = None) -> list[Notice]:
    """Write a decomposition's components or, for any other model, its preprocessed columns."""
    from mlrun_cli.engine.details import Trace

    passes_through = getattr(model.final_step, "func", False) is None
    if model.schema.task == "decomposition" and not passes_through:
        return predict_file(model, source, out)
    if not isinstance(model.estimator, Pipeline):
        raise InputError("This model has no preprocessing or decomposition to apply.")
    names = Trace(model.schema.feature_names).through(model.estimator[:-1]).names

    def preprocessed(batch: Dataset) -> Iterator[pd.DataFrame]:
        rows = model.preprocess(_at_least_one_row(batch.X))[: len(batch.X)]
        step = max(1, 10_000_000 // len(names))  # Word counts are written dense, a few at a time.
        for start in range(0, rows.shape[0] or 1, step):
            piece = rows[start : start + step]
            frame = pd.DataFrame(piece.toarray() if issparse(piece) else piece, columns=names)
            if batch.ids is not None and model.schema.id:
                frame.insert(0, model.schema.id, batch.ids[start : start + step])
            yield frame

    return _convert(model, source, out, preprocessed)


def _convert(
    model: Model,
    source: str | Path,
    out: Path | None,
    convert: Callable[[Dataset], pd.DataFrame | Iterator[pd.DataFrame]],
) -> list[Notice]:
    from mlrun_cli.data.writing import table_writer

    if out is not None:
        check_output(out, [source, model.path])
    notices: list[Notice] = []
    with table_writer(out) as write:
        for batch in read_rows(model.schema, source):
            frames = convert(batch)
            for frame in [frames] if isinstance(frames, pd.DataFrame) else frames:
                write(frame)
            notices += batch.notices
    return notices


def sample(model: Model, count: int, seed: int = 0) -> pd.DataFrame:
    """Draw new rows from a density model, in the data's own units."""
    from copy import copy

    from mlrun_cli.engine.details import Trace

    if model.schema.task != "density" or not hasattr(model.final_step, "sample"):
        raise InputError("Only a density model, such as gaussian_mixture, can be sampled.")
    if other := [column.name for column in model.schema.features if column.type != "number"]:
        raise InputError(f"Only numbers can be sampled. Train without {listing(other)}.")
    if not 0 < count * len(model.schema.features) <= MAX_SAMPLE_CELLS:
        raise InputError(f"Ask for at least one row, and at most {MAX_SAMPLE_CELLS:,} cells.")
    trace = Trace(model.schema.feature_names)
    if isinstance(model.estimator, Pipeline) and len(model.estimator) > 1:
        trace = trace.through(model.estimator[:-1])
    density = copy(model.final_step)
    if "random_state" in density.get_params():
        rows = density.set_params(random_state=seed).sample(count)[0]
    else:
        rows = density.sample(count, random_state=seed)
    # A mixture draws one component after another, so the first rows alone would mislead.
    rows = np.random.default_rng(seed).permutation(rows)
    return pd.DataFrame((rows - trace.shift) / trace.scale, columns=trace.names)
