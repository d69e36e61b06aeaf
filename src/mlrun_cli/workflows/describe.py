"""From a bare table: a description of it, and a first config."""

import os
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from mlrun_cli.config.experiment import Config
from mlrun_cli.config.loading import load_config
from mlrun_cli.data.checks import check_data
from mlrun_cli.data.dataset import Dataset
from mlrun_cli.data.profile import profile
from mlrun_cli.data.sources import load_dataset
from mlrun_cli.errors import InputError, Notice, SettingError, counted, listing
from mlrun_cli.registry.models import find_model
from mlrun_cli.registry.tasks import SUPERVISED, Task

# From here on, one split gives a steady score and boosting beats a forest.
MANY_ROWS = 10_000

_UNSUPERVISED_MODELS = {
    "clustering": "kmeans",
    "decomposition": "pca",
    "anomaly": "isolation_forest",
    "density": "gaussian_mixture",
}


def data_config(
    data: str,
    target: Sequence[str] | None = None,
    task: str | None = None,
    columns: Sequence[str] | None = None,
    model: str | None = None,
) -> dict[str, Any]:
    """The config that a table and a few options stand for."""
    source = "images" if os.path.isdir(data) else "path"
    dataset = {source: data, "target": target, "columns": columns}
    config = {
        "name": Path(data).absolute().name.lstrip(".").partition(".")[0],
        "task": task,
        "dataset": {key: value for key, value in dataset.items() if value},
        "model": model,
    }
    return {key: value for key, value in config.items() if value}


def inspect(source: Mapping[str, Any], overrides: Sequence[str] = ()) -> dict[str, Any]:
    config = load_config(source, overrides)
    labelled = config.dataset.target or config.dataset.images
    try:
        dataset = _load(config, config.task or (None if labelled else "clustering"))
    except SettingError as error:
        if error.key != "task" or config.task:
            raise
        # Nothing is fitted here, and a few whole numbers read best as counts.
        dataset = _load(config, "classification")
    return {**profile(dataset), "warnings": [asdict(each) for each in _notices(dataset)]}


def starter_config(
    source: Mapping[str, Any], overrides: Sequence[str], folder: Path | None
) -> tuple[str, list[Notice]]:
    """Commented YAML to keep in `folder`. With no folder its paths are absolute."""
    for override in overrides:
        if not override.startswith("dataset."):
            raise InputError(f"{override}: init takes dataset settings only. Edit what it writes.")
    config = load_config(source, overrides)
    task = config.task
    if task is None and config.model and len(tasks := find_model(config.model.name).classes) == 1:
        [task] = tasks
    if not (config.dataset.target or config.dataset.images) and task in (None, *SUPERVISED):
        raise InputError(
            "Name the column to predict with --target, or give a --task that needs none,"
            " such as clustering."
        )
    dataset = _load(config, task)
    notices = _notices(dataset)
    identifiers = [name for name, reason in dataset.left_out.items() if reason == "identifier"]
    if len(identifiers) == 1 and not config.dataset.id:
        # Given its role, the column is copied to predictions and needs no warning.
        roles = config.dataset.model_copy(update={"id": identifiers[0]})
        config = config.model_copy(update={"dataset": roles})
        notices = [notice for notice in notices if notice.name != "identifier"]
    lines = [
        *_comment(f"{counted(len(dataset.X), 'row')}. Train with: mlrun train THIS_FILE"),
        *(line for notice in notices for line in _comment(f"Note: {notice.message}")),
        _entry("task", dataset.schema.task),
        "",
        *_dataset_lines(config, dataset, folder),
        "",
        *_model_lines(config, dataset),
    ]
    return "\n".join(lines) + "\n", notices


def _load(config: Config, task: Task | None) -> Dataset:
    return load_dataset(config.dataset, task, config.seed)


def _notices(dataset: Dataset) -> list[Notice]:
    return [*dataset.notices, *check_data(dataset)]


def _dataset_lines(config: Config, dataset: Dataset, folder: Path | None) -> list[str]:
    given = config.dataset.model_dump(mode="json", exclude_defaults=True)
    for key in ("path", "test_path", "images"):
        if folder and key in given and "://" not in given[key]:
            given[key] = os.path.relpath(os.path.realpath(given[key]), folder.resolve())
    if len(given.get("target", [])) == 1:
        [given["target"]] = given["target"]
    lines = [_entry(key, value) for key, value in given.items()]
    if config.dataset.images:
        return ["dataset:", *(f"  {line}" for line in lines)]
    features = dataset.schema.features
    for kind in dict.fromkeys(column.type for column in features):
        lines += _comment(f"Read as {kind}: {listing(c.name for c in features if c.type == kind)}")
    dates = [column.name for column in features if column.type == "date"]
    hints = {
        "drop": "[COLUMN]  # Leave out what you won't know when you predict.",
        "types": "{COLUMN: category}  # Or number, text, date, set.",
        "group": "COLUMN  # Keep one patient's or customer's rows in one fold.",
        "time": f"{_scalar(dates[0]) if dates else 'COLUMN'}  # Always test on later rows.",
    }
    lines += [f"# {key}: {hint}" for key, hint in hints.items() if key not in given]
    return ["dataset:", *(f"  {line}" for line in lines)]


def _model_lines(config: Config, dataset: Dataset) -> list[str]:
    task = dataset.schema.task
    name = config.model.name if config.model else _suitable_model(dataset)
    if task not in find_model(name).classes:
        raise InputError(f"{name} does not do {task}. See: mlrun models {task}")
    lines = [
        "# Blanks, categories, dates and text are prepared to suit the model.",
        "model:",
        f"  {_entry('name', name)}  # For others: mlrun models {task}",
        "  params: {}",
    ]
    if task not in SUPERVISED:
        return lines
    protocol = "holdout" if len(dataset.X) >= MANY_ROWS or dataset.test_rows else "cv"
    return [
        *lines,
        "",
        "# tuning: auto  # Search the model's usual settings.",
        "",
        "evaluation:",
        f"  protocol: {protocol}  # holdout, cv, loo or none.",
        "  refit: true  # After scoring, fit the saved model on all rows.",
    ]


def _suitable_model(dataset: Dataset) -> str:
    schema = dataset.schema
    texts = sum(column.type == "text" for column in schema.features)
    if schema.task not in SUPERVISED:
        sparse = texts and schema.task == "decomposition"
        return "truncated_svd" if sparse else _UNSUPERVISED_MODELS[schema.task]
    if 2 * texts >= len(schema.features) or len(schema.features) > 1000:
        return "logistic_regression" if schema.task == "classification" else "ridge"
    many = len(dataset.X) >= MANY_ROWS and len(schema.targets) == 1
    return "hist_gradient_boosting" if many else "random_forest"


def _scalar(value: Any) -> str:
    """A value as YAML on one line."""
    style = '"' if "\\" in repr(value) else None
    listed = yaml.safe_dump(
        [value], default_flow_style=True, default_style=style, allow_unicode=True, width=10**9
    )
    return listed.strip()[1:-1]


def _entry(key: str, value: Any) -> str:
    return f"{key}: {_scalar(value)}"


def _comment(text: str) -> list[str]:
    """No line break in a column's name can end the comment."""
    one_line = "".join(letter if letter.isprintable() else " " for letter in text)
    return [f"# {line}" for line in textwrap.wrap(one_line, 76)]
