"""Image folders as datasets: one row an image, of pixels or of a pretrained network's features."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from PIL import Image

from mlrun_cli.data.dataset import Dataset
from mlrun_cli.data.labels import positive_class
from mlrun_cli.data.pictures import find_pictures, open_picture
from mlrun_cli.data.schema import Column, Schema
from mlrun_cli.errors import InputError, Notice, SettingError, counted, listing

if TYPE_CHECKING:
    from mlrun_cli.config.dataset import DatasetConfig
    from mlrun_cli.registry.tasks import Task

MAX_PIXEL_FEATURES = 200_000
MAX_PIXEL_VALUES = 1_000_000_000
_SETTINGS = {"images", "image_size", "embedding", "test_path", "positive_class", "rows"}


def load_images(config: DatasetConfig, task: Task | None) -> Dataset:
    if unused := sorted(set(config.model_dump(exclude_defaults=True)) - _SETTINGS):
        raise SettingError(f"dataset.{unused[0]}", "this is for tables, not for image folders.")
    task = task or "classification"
    if task == "regression":
        raise SettingError("task", "an image folder has classes, not numbers to predict.")
    paths, labels, notices = _scan("dataset.images", str(config.images), task)
    paths, labels = paths[: config.rows], labels[: config.rows]
    training_rows = len(paths)
    if config.test_path:
        more_paths, more_labels, more_notices = _scan("dataset.test_path", config.test_path, task)
        paths, labels, notices = paths + more_paths, labels + more_labels, notices + more_notices

    image = _describe(config, paths)
    values = _features(image, paths)
    y = np.array(labels, dtype=object) if len(labels) == len(paths) else None
    prefix = "embedding" if image["embedding"] else "pixel"
    spans = np.column_stack([values.min(axis=0), values.max(axis=0)]).tolist()
    targets = [] if y is None else [Column("class", "category", levels=sorted(set(labels)))]
    schema = Schema(
        task=task,
        features=[Column(f"{prefix}_{n}", "number", span=span) for n, span in enumerate(spans)],
        targets=targets,
        id="image",
        positive_class=positive_class(config.positive_class, targets, y),
        image=image,
    )
    digest = hashlib.sha256(values.data)
    digest.update(repr(labels).encode())
    return replace(
        _dataset(schema, paths, values, y, notices),
        source=str(config.images),
        digest=digest.hexdigest(),
        test_rows=len(paths) - training_rows,
    )


def read_images(schema: Schema, paths: Sequence[str | Path], *, labelled: bool = False) -> Dataset:
    """Image files, or folders of them, read as in training."""
    assert schema.image is not None
    files, notices = find_pictures(paths)
    y = None
    if labelled and schema.targets:
        y = np.array(_classes(Path(paths[0]), files), dtype=object)
    return _dataset(schema, files, _features(schema.image, files), y, notices)


def _dataset(
    schema: Schema,
    paths: list[Path],
    values: np.ndarray,
    y: np.ndarray | None,
    notices: list[Notice],
) -> Dataset:
    return Dataset(
        schema=schema,
        X=pd.DataFrame(values, columns=schema.feature_names, copy=False),
        y=y,
        source=counted(len(paths), "image"),
        digest="",
        row_numbers=np.arange(1, len(paths) + 1),
        ids=np.array([str(path) for path in paths], dtype=object),
        notices=notices,
    )


def _scan(key: str, folder: str, task: Task) -> tuple[list[Path], list[str], list[Notice]]:
    root = Path(folder)
    if not root.is_dir():
        raise SettingError(key, f"{root} is not a folder.")
    paths, notices = find_pictures([root])
    if task != "classification" and any(path.parent == root for path in paths):
        return paths, [], notices
    labels = _classes(root, paths)
    folders = {path.name for path in root.iterdir() if path.is_dir() and path.name[0] != "."}
    if empty := sorted(folders - set(labels)):
        notices.append(Notice("empty_class", f"In {root}, no images for {listing(empty)}."))
    return paths, labels, notices


def _classes(root: Path, paths: list[Path]) -> list[str]:
    places = [path.relative_to(root).parts for path in paths]
    for path, place in zip(paths, places, strict=True):
        if len(place) < 2:
            raise InputError(f"{path} has no class. Use one folder of images for each class.")
    return [place[0] for place in places]


def _describe(config: DatasetConfig, paths: list[Path]) -> dict[str, Any]:
    """How an image becomes a row. It is saved in the Schema."""
    if config.embedding:
        from mlrun_cli.data.resnet import ResNet

        return {"embedding": config.embedding, "weights": ResNet(config.embedding).digest}
    width, height = config.image_size or open_picture(paths[0]).size
    colour = any(open_picture(path).mode == "RGB" for path in paths)
    return {
        "embedding": None,
        "width": width,
        "height": height,
        "mode": "RGB" if colour else "L",
        "resize": config.image_size is not None,
    }


def _features(image: dict[str, Any], paths: list[Path]) -> np.ndarray:
    if not image["embedding"]:
        return _pixels(image, paths)
    from mlrun_cli.data.resnet import ResNet

    network = ResNet(image["embedding"])
    if network.digest != image["weights"]:
        raise InputError(
            f"{image['embedding']} has changed since this model was trained. Train it again."
        )
    return network.embeddings(paths).astype(np.float64)


def _pixels(image: dict[str, Any], paths: list[Path]) -> np.ndarray:
    size = width, height = image["width"], image["height"]
    features = width * height * len(image["mode"])
    if features > MAX_PIXEL_FEATURES or features * len(paths) > MAX_PIXEL_VALUES:
        raise InputError(
            f"{counted(len(paths), 'image')} of {width} x {height} give {features:,} values each; "
            f"the limits are {MAX_PIXEL_FEATURES:,} each and {MAX_PIXEL_VALUES:,} in all.\n"
            "  Shrink them with dataset.image_size, such as [64, 64], or set dataset.embedding."
        )
    values = np.empty((len(paths), features))
    for row, path in zip(values, paths, strict=True):
        picture = open_picture(path).convert(image["mode"])
        if picture.size != size and not image["resize"]:
            raise InputError(
                f"{path} is {picture.width} x {picture.height} pixels, not {width} x {height}. "
                f"To resize every image, train with dataset.image_size: [{width}, {height}]."
            )
        row[:] = np.asarray(picture.resize(size, Image.Resampling.BICUBIC)).ravel()
    values /= 255
    return values
