"""Evaluate a config, fit its model and save the run."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mlrun_cli.config.experiment import Config
from mlrun_cli.config.loading import Source, load_config, located
from mlrun_cli.data.checks import check_data
from mlrun_cli.engine.compute import Compute
from mlrun_cli.engine.evaluation import evaluate
from mlrun_cli.engine.executors.base import open_executor
from mlrun_cli.engine.experiment import Experiment, prepare
from mlrun_cli.engine.trials import Engine
from mlrun_cli.errors import SettingError
from mlrun_cli.files import check_folder, check_output
from mlrun_cli.store.runs import Run
from mlrun_cli.workflows.record import Draft, draft, overview, warnings_record


def train(
    config: Source,
    overrides: Sequence[str] = (),
    *,
    runs_dir: str | Path = "runs",
    output: str | Path | None = None,
    compute: Compute | None = None,
) -> Run:
    """Run a config: a YAML file's path, or its content as a dict. Overrides are `key=value`."""
    with located(config, overrides):
        loaded = for_training(load_config(config, overrides))
        return _run(loaded, config, runs_dir, output, compute)


def compare(
    config: Source,
    overrides: Sequence[str] = (),
    *,
    runs_dir: str | Path = "runs",
    output: str | Path | None = None,
    compute: Compute | None = None,
) -> Run:
    """Rank `models` (or the default list) on shared folds, then test and save the winner."""
    with located(config, overrides):
        loaded = load_config(config, overrides)
        if loaded.stream:
            raise SettingError("stream", "a comparison needs its rows in memory. Use dataset.rows.")
        return _run(loaded, config, runs_dir, output, compute, compare=True)


def check(config: Source, overrides: Sequence[str] = ()) -> dict[str, Any]:
    """All that `train` does before its first fit. Returns what it would do."""
    with located(config, overrides):
        loaded = load_config(config, overrides)
        if loaded.stream:
            from mlrun_cli.workflows.stream import check_streamed

            return check_streamed(loaded)
        experiment = prepare(loaded)
        notices = [*experiment.dataset.notices, *check_data(experiment.dataset)]
        summary = overview(experiment, experiment.candidates[0])
    return summary | {"warnings": warnings_record(notices)}


def for_training(config: Config) -> Config:
    if config.model is None and not config.models:
        raise SettingError("model", 'name a model, such as "model: random_forest".')
    if config.model and config.model.space and config.tuning is None:
        raise SettingError("model.space", "a single model's space belongs under tuning.space.")
    return config


def _run(
    config: Config,
    source: Source,
    runs_dir: str | Path,
    output: str | Path | None,
    compute: Compute | None,
    compare: bool = False,
) -> Run:
    runs_dir, compute = Path(runs_dir), compute or Compute()
    check_folder(runs_dir)
    if output is not None:
        own = source if isinstance(source, str | Path) else None
        check_output(Path(output), [own, config.dataset.path, config.dataset.test_path])
    if config.stream:
        from mlrun_cli.workflows.stream import train_streamed

        return train_streamed(config, runs_dir, None if output is None else Path(output), compute)
    return run_experiment(prepare(config, compare=compare), compute).save(runs_dir, output)


def run_experiment(experiment: Experiment, compute: Compute) -> Draft:
    started = time.perf_counter()
    with open_executor(compute.jobs, compute.scheduler) as executor:
        outcome = evaluate(Engine(experiment, executor, compute))
        return draft(experiment, outcome, time.perf_counter() - started)
