"""Run folders, which appear whole or not at all."""

from __future__ import annotations

import os
import re
import shutil
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from mlrun_cli.errors import InputError
from mlrun_cli.files import replacing
from mlrun_cli.store.models import MODEL_FILE, write_model

if TYPE_CHECKING:
    import pandas as pd

    from mlrun_cli.data.schema import Schema

FORMAT = 1
RECORD_FILE = "run.json"
CONFIG_FILE = "config.yaml"
PREDICTIONS_FILE = "predictions.csv"
_REQUIRED = {
    "format": int,
    "created": str,
    "name": str,
    "metrics": dict,
    "config": dict,
    "data": dict,
    "evaluation": dict,
    "comparable": str,
    "model_name": str,
    "task": str,
    "target": list,
}


@dataclass(frozen=True)
class Run:
    path: Path
    record: dict[str, Any]

    @property
    def model_path(self) -> Path:
        return self.path / MODEL_FILE

    @property
    def config_path(self) -> Path:
        return self.path / CONFIG_FILE

    @property
    def predictions_path(self) -> Path:
        return self.path / PREDICTIONS_FILE

    @property
    def metrics(self) -> dict[str, dict[str, Any]]:
        return dict(self.record["metrics"])


def save_run(
    runs_dir: str | Path,
    record: dict[str, Any],
    config_text: str,
    estimator: Any,
    schema: Schema,
    predictions: pd.DataFrame | None = None,
    output: str | Path | None = None,
) -> Run:
    """Write a new run, and its model to `output` too. If a write fails, neither appears."""
    now = datetime.now().astimezone()
    experiment = re.sub(r"[^\w.+=-]+", "_", record["name"]).strip(".")[:60] or "run"
    folder = Path(runs_dir, experiment, f"{now:%Y%m%d-%H%M%S}-{os.urandom(4).hex()}")
    head = {"format": FORMAT, **_locations(str(folder)), "created": now.isoformat()}
    options = orjson.OPT_INDENT_2 | orjson.OPT_NON_STR_KEYS | orjson.OPT_APPEND_NEWLINE
    document = orjson.dumps(head | record | head, default=_plain, option=options)

    with ExitStack() as drafts:
        if output:
            copy = drafts.enter_context(replacing(Path(output)))
            write_model(copy, estimator, schema)
        draft = Run(drafts.enter_context(replacing(folder)), record)
        draft.path.mkdir()
        if output:
            shutil.copyfile(copy, draft.model_path)
        else:
            write_model(draft.model_path, estimator, schema)
        draft.config_path.write_text(config_text, encoding="utf-8")
        if predictions is not None:
            _write_predictions(draft.predictions_path, predictions)
        (draft.path / RECORD_FILE).write_bytes(document)
    return Run(folder, orjson.loads(document))


def load_run(path: str | Path) -> Run:
    """Open a run by its folder or by a file in it."""
    path = Path(path)
    folder = path.parent if path.name in (RECORD_FILE, MODEL_FILE, CONFIG_FILE) else path
    if not (folder / RECORD_FILE).is_file():
        why = f"it holds no {RECORD_FILE}" if folder.is_dir() else "there is no such folder"
        raise InputError(f'{path} is not a run: {why}. "mlrun runs" lists the runs.')
    return _read(str(folder))


def list_runs(runs_dir: str | Path) -> tuple[list[Run], list[Path]]:
    """The runs, oldest first, and the run folders that can't be read."""
    runs, broken = [], []
    for experiment in _folders(Path(runs_dir)):
        # `runs_dir` may itself be one experiment's folder.
        is_run = os.path.exists(os.path.join(experiment, RECORD_FILE))
        for folder in [experiment] if is_run else _folders(experiment):
            try:
                runs.append(_read(folder))
            except InputError:
                broken.append(Path(folder))
    runs.sort(key=lambda run: datetime.fromisoformat(run.record["created"]).timestamp())
    return runs, broken


def _folders(parent: str | Path) -> list[str]:
    try:
        with os.scandir(parent) as entries:
            # Hidden folders are drafts.
            return sorted(e.path for e in entries if e.is_dir() and not e.name.startswith("."))
    except OSError:
        return []


def _read(folder: str) -> Run:
    source = os.path.join(folder, RECORD_FILE)
    try:
        with open(source, "rb", buffering=0) as file:
            record = orjson.loads(file.read())
        if isinstance(record["format"], int) and record["format"] > FORMAT:
            raise InputError(f"{source} was written by a newer mlrun. Upgrade to open it.")
        if not all(isinstance(record[key], kind) for key, kind in _REQUIRED.items()):
            raise TypeError
        datetime.fromisoformat(record["created"])
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}.") from error
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"{source} is damaged. Train its {CONFIG_FILE} again.") from error
    record.update(_locations(folder))  # The folder may have moved since it was written.
    return Run(Path(folder), record)


def _locations(folder: str) -> dict[str, str]:
    return {"run": folder, "model": os.path.join(folder, MODEL_FILE)}


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _write_predictions(path: Path, predictions: pd.DataFrame) -> None:
    from mlrun_cli.data.writing import table_writer

    try:
        with table_writer(path) as write:
            write(predictions)
    except InputError as error:
        if isinstance(error.__cause__, OSError):
            raise error.__cause__ from None  # To be reported under the run's name, not the draft's.
        raise
