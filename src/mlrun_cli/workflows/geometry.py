"""Where an unsupervised model puts the rows: maps, silhouettes, the elbow and eigenfaces."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_samples
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from mlrun_cli.data.dataset import Dataset
from mlrun_cli.data.schema import Schema
from mlrun_cli.engine.scoring import Evidence, score
from mlrun_cli.engine.shortcuts.base import Prediction
from mlrun_cli.workflows.explain import plain_features, sample

NOISE = "-1"
ELBOW_ROWS = 2_000
MOST_PICTURES = 16


@dataclass(frozen=True)
class Map:
    names: list[str]
    points: np.ndarray
    total: int
    # Each point's cluster or class, as text; or its score.
    labels: Any = None
    scores: Any = None


@dataclass(frozen=True)
class Elbow:
    counts: list[int]
    inertia: list[float]
    silhouette: list[float]
    chosen: int
    rows: int


@dataclass(frozen=True)
class Geometry:
    map: Map | None = None
    silhouettes: pd.Series | None = None  # Indexed by cluster.
    elbow: Elbow | None = None


def locate(pipeline: Pipeline, dataset: Dataset, predictions: pd.DataFrame | None) -> Geometry:
    """`predictions` are indexed by their rows' places in the dataset."""
    if dataset.schema.task == "decomposition":
        return Geometry(_component_map(pipeline, dataset))
    if predictions is None:
        return Geometry()
    shown = predictions.iloc[sample(len(predictions))]
    X = dataset.X.iloc[shown.index]
    seen = _as_seen(pipeline, X)
    names, points = _flatten(X, seen, dataset.schema)
    if dataset.schema.task != "clustering":
        return Geometry(Map(names, points, len(predictions), scores=shown["score"].to_numpy()))
    labels = shown["prediction"].to_numpy(dtype=str)
    # Labels from the models of different folds have nothing to do with each other.
    if predictions["fold"].nunique() > 1:
        model = pipeline[-1]
        fresh = model.labels_[shown.index] if hasattr(model, "labels_") else model.predict(seen)
        labels = fresh.astype(str)
    return Geometry(
        Map(names, points, len(predictions), labels),
        _silhouettes(seen, labels),
        _elbow(pipeline[-1], seen[sample(len(labels), ELBOW_ROWS)], dataset.schema),
    )


def component_pictures(pipeline: Pipeline, schema: Schema) -> np.ndarray | None:
    """The first components of the step that decomposes an image's pixels."""
    if not schema.image or schema.image["embedding"]:
        return None
    shape = (schema.image["height"], schema.image["width"], -1)
    for _, step in pipeline.steps:
        if hasattr(step, "components_") and step.components_.shape[1] == len(schema.features):
            return np.array([each.reshape(shape) for each in step.components_[:MOST_PICTURES]])
    return None


def _as_seen(pipeline: Pipeline, X: pd.DataFrame) -> Any:
    seen = pipeline[:-1].transform(X) if len(pipeline) > 1 else X
    return seen.to_numpy() if isinstance(seen, pd.DataFrame) else seen


def _flatten(X: pd.DataFrame, seen: Any, schema: Schema) -> tuple[list[str], np.ndarray]:
    """Two features as they are; more, projected."""
    if plain_features(schema, 2):
        return schema.feature_names, X.to_numpy()
    rows = np.arange(1, len(X) + 1)
    if min(seen.shape) < 3:
        first = X.iloc[:, 0] if plain_features(schema, 1) else _dense(seen)[:, 0]
        return ["Rows, in order", schema.feature_names[0]], np.column_stack([rows, first])
    if isinstance(seen, np.ndarray):  # Some models take missing values.
        seen = pd.DataFrame(seen).pipe(lambda frame: frame.fillna(frame.mean()).fillna(0))
        if schema.task == "anomaly":  # Its forests need no scaling, but a projection does.
            seen = StandardScaler().fit_transform(seen)
    projection = PCA(2, random_state=0).fit(seen)
    shares = enumerate(np.nan_to_num(projection.explained_variance_ratio_), 1)
    names = [f"Principal axis {place} ({share:.0%} of variance)" for place, share in shares]
    return names, projection.transform(seen)


def _dense(matrix: Any) -> np.ndarray:
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)


def _component_map(pipeline: Pipeline, dataset: Dataset) -> Map | None:
    rows = sample(len(dataset.X))
    points = _dense(pipeline.transform(dataset.X.iloc[rows]))
    if points.shape[1] < 2:
        return None
    labels = (
        dataset.y[rows].astype(str) if dataset.y is not None and dataset.schema.classes else None
    )
    return Map(["Component 1", "Component 2"], points[:, :2], len(dataset.X), labels)


def _silhouettes(seen: Any, labels: np.ndarray) -> pd.Series | None:
    clustered = np.flatnonzero(labels != NOISE)
    labels = labels[clustered]
    if not 1 < len(set(labels)) < len(labels):
        return None
    return pd.Series(silhouette_samples(seen[clustered], labels), index=labels)


def _elbow(model: Any, seen: Any, schema: Schema) -> Elbow | None:
    if not (chosen := model.get_params().get("n_clusters")):
        return None
    step = max(1, chosen // 5)
    counts = sorted({chosen, *range(max(2, step), 10 * step + 1, step)})
    counts = [count for count in counts if count < seen.shape[0]]
    scores = []
    for count in counts:
        labels = clone(model).set_params(n_clusters=count).fit_predict(seen)
        evidence = Evidence(schema, None, Prediction(labels), X=seen)
        scores.append(score(evidence, ["inertia", "silhouette"]))
    if len(scores) < 2:
        return None
    inertia, silhouette = ([each[name] for each in scores] for name in scores[0])
    return Elbow(counts, inertia, silhouette, chosen, seen.shape[0])
