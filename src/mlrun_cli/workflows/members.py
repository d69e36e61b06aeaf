"""Run many configs as the tasks of one executor. The caller reads the data and saves the runs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mlrun_cli.config.dataset import DatasetConfig
from mlrun_cli.config.experiment import Config
from mlrun_cli.config.loading import load_config, located
from mlrun_cli.data.dataset import Dataset
from mlrun_cli.data.sources import load_dataset
from mlrun_cli.engine.compute import Compute
from mlrun_cli.engine.executors.base import Executor, Lost, open_executor
from mlrun_cli.engine.experiment import prepare
from mlrun_cli.engine.library_messages import failure
from mlrun_cli.engine.trials import LARGE_CELLS
from mlrun_cli.errors import MlrunError, SettingError
from mlrun_cli.files import check_folder
from mlrun_cli.registry.tasks import Task
from mlrun_cli.store.runs import Run, list_runs
from mlrun_cli.workflows.record import Draft, fingerprint
from mlrun_cli.workflows.train import for_training, run_experiment

# Members wait for a later batch once the datasets in memory pass this many cells.
BATCH_CELLS = 100_000_000


class Result(NamedTuple):
    run: Run | None
    skipped: bool = False
    error: str | None = None


@dataclass
class _Batch:
    shortcuts: bool
    datasets: dict[str, Dataset] = field(default_factory=dict)
    configs: dict[str, Config] = field(default_factory=dict)  # By fingerprint.

    def load(self, config: DatasetConfig, task: Task | None, seed: int) -> Dataset:
        key = repr((config, task, seed if config.generate else None))
        if key not in self.datasets:
            self.datasets[key] = load_dataset(config, task, seed)
        return self.datasets[key]

    @property
    def cells(self) -> int:
        return sum(math.prod(dataset.X.shape) for dataset in self.datasets.values())


def run_members(
    sources: Sequence[tuple[Path, Sequence[str]]], runs_dir: Path, compute: Compute
) -> list[Result]:
    check_folder(runs_dir)
    earlier = (run for run in list_runs(runs_dir)[0] if run.model_path.exists())
    done = {run.record.get("fingerprint"): Result(run, skipped=True) for run in earlier}
    keys: list[str | Result] = []
    batch = _Batch(compute.shortcuts)
    with open_executor(compute.jobs, compute.scheduler) as executor:
        for place, source in enumerate(sources, 1):
            try:
                keys.append(key := _enlist(batch, *source))
                if key in done:
                    del batch.configs[key]
            except MlrunError as error:
                keys.append(Result(None, error=str(error)))
            if place == len(sources) or batch.cells > BATCH_CELLS:
                for waiting, (key, result) in enumerate(_run_batch(batch, executor, runs_dir), 1):
                    done[key] = result
                    if compute.progress:
                        finished = place - len(batch.configs) + waiting
                        compute.progress("Sweeping", finished, len(sources))
                batch = _Batch(compute.shortcuts)
    return [done[key] if isinstance(key, str) else key for key in keys]


def _enlist(batch: _Batch, path: Path, overrides: Sequence[str]) -> str:
    with located(path, overrides):
        config = for_training(load_config(path, overrides))
        if config.stream:
            raise SettingError("stream", "a sweep holds its rows in memory. Loop over train.")
        experiment = prepare(config, batch.load)
    key = fingerprint(experiment.config, experiment.dataset)
    batch.configs[key] = config
    return key


def _run_batch(batch: _Batch, executor: Executor, runs_dir: Path) -> Iterator[tuple[str, Result]]:
    keys = list(batch.configs)
    large = len(keys) > 4 or batch.cells >= LARGE_CELLS
    for place, outcome in executor.map(_run_member, batch, keys, large=large):
        if isinstance(outcome, Draft):
            yield keys[place], Result(outcome.save(runs_dir))
        else:
            error = outcome.reason if isinstance(outcome, Lost) else outcome
            yield keys[place], Result(None, error=error)


def _run_member(batch: _Batch, key: str) -> Draft | str:
    try:
        experiment = prepare(batch.configs[key], batch.load)
        return run_experiment(experiment, Compute(shortcuts=batch.shortcuts))
    except Exception as error:
        return f"{failure(error)}."
