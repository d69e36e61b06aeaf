"""Train on a file larger than memory, with a model that learns batch by batch.

The file is read once and shuffled on disk, since a model ends up fitting the last rows of a sorted
file. The first shuffled rows are held out. They and a sample of the training rows then form an
ordinary small dataset, which the usual code preprocesses, scores and records.
"""

import math
import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import sklearn

from mlrun_cli.config.experiment import Config
from mlrun_cli.data.checks import check_data
from mlrun_cli.data.dataset import Dataset
from mlrun_cli.data.opening import is_url
from mlrun_cli.data.schema import Schema
from mlrun_cli.data.shuffling import Spool, batched, join, shuffled
from mlrun_cli.data.sources import load_dataset
from mlrun_cli.data.survey import Survey
from mlrun_cli.engine.compute import Compute
from mlrun_cli.engine.executors.base import open_executor
from mlrun_cli.engine.experiment import Experiment, prepare, resolve_metrics, task_of
from mlrun_cli.engine.incremental import BATCH_CELLS, evaluate_in_batches, rows_within
from mlrun_cli.errors import InputError, Notice, SettingError, counted, listing, under
from mlrun_cli.registry.building import build_model
from mlrun_cli.registry.steps import find_step
from mlrun_cli.store.runs import Run
from mlrun_cli.workflows.record import draft, overview, warnings_record

# Column types are decided on this many rows.
HEAD_ROWS = 10_000
# Bounds on what stays in memory: the training sample, and the held-out rows.
SAMPLE_ROWS = 50_000
TEST_CELLS, TEST_ROWS = 2_500_000, 100_000
_MODELS = "sgd, perceptron, gaussian_nb, multinomial_nb, mlp or mini_batch_kmeans"


def train_streamed(config: Config, runs_dir: Path, output: Path | None, compute: Compute) -> Run:
    if compute.scheduler:
        raise InputError("Streamed training runs on one machine. Leave out --scheduler.")
    started = time.perf_counter()
    # Beside the runs, because the system's temporary folder is often memory.
    folder = next(path for path in (runs_dir, *runs_dir.absolute().parents) if path.is_dir())
    with (
        closing(Spool(folder)) as training,
        open_executor(compute.jobs, None),  # For its thread budget.
        sklearn.config_context(working_memory=16),
    ):
        experiment, classes = _prepare(config, training)
        outcome = evaluate_in_batches(experiment, training, classes, compute)
        run = draft(experiment, outcome, time.perf_counter() - started)
    _count_whole_file(run.record, experiment, training.count)
    return run.save(runs_dir, output)


def check_streamed(config: Config) -> dict[str, Any]:
    """All that `train_streamed` does before it fits."""
    with closing(Spool(Path.cwd())) as training:
        experiment, _ = _prepare(config, training)
    summary = overview(experiment, experiment.candidates[0])
    _count_whole_file(summary, experiment, training.count)
    notices = [*experiment.dataset.notices, *check_data(experiment.dataset)]
    return summary | {"warnings": warnings_record(notices)}


def _prepare(config: Config, training: Spool) -> tuple[Experiment, Counter[Any]]:
    sample, classes = _split(config, _read_head(config), training)
    evaluation = config.evaluation.model_copy(update={"protocol": "holdout", "stratify": False})
    return prepare(config.model_copy(update={"evaluation": evaluation}), lambda *_: sample), classes


def _count_whole_file(record: dict[str, Any], experiment: Experiment, trained: int) -> None:
    """The record so far counts the rows of the sample."""
    tested, refit = experiment.dataset.test_rows, experiment.config.evaluation.refit
    record["rows"] = rows = trained + tested
    record["comparable"] += f"-streamed-{rows}"
    record["evaluation"] |= {
        "description": f"streamed holdout, {trained:,} rows train, {tested:,} test",
        "saved_model_rows": rows if refit else trained,
        "saved_model_saw": f"all {rows:,} rows" if refit else f"the {trained:,} training rows",
    }


def _read_head(config: Config) -> Dataset:
    """Refuse what can't be streamed, and read the first rows."""
    data, evaluation, model = config.dataset, config.evaluation, config.model
    if model is None or config.tuning:
        key = "tuning" if model else "models"
        raise SettingError(key, "a search needs its rows in memory. Use dataset.rows, not stream.")
    unsupported = {
        **{f"dataset.{key}": getattr(data, key) for key in ("group", "time", "test_path")},
        **{f"model.{key}": getattr(model, key) for key in ("calibrate", "target_transform")},
        "model.threshold": model.threshold is not None,
        "evaluation.protocol": evaluation.protocol not in (None, "holdout"),
        "evaluation.folds": evaluation.protocol is None and "folds" in evaluation.model_fields_set,
        "evaluation.repeats": evaluation.repeats > 1,
        "evaluation.shuffle": not evaluation.shuffle,
        "evaluation.stratify": evaluation.stratify,
        "evaluation.time_limit": evaluation.time_limit,
        "preprocessing": any(find_step(s.name).filters_rows for s in config.preprocessing or []),
    }
    if refused := [key for key, given in unsupported.items() if given]:
        key = refused[0]
        what = "a step that filters rows" if key == "preprocessing" else "this setting"
        raise SettingError(key, f"{what} can't go with stream, which uses one random holdout.")
    path = data.path
    if not path or path == "-" or (not is_url(path) and Path(path).is_fifo()):
        raise SettingError("stream", "this needs a file under dataset.path.")

    first = {"rows": min(data.rows or HEAD_ROWS, HEAD_ROWS), "positive_class": None}
    head = load_dataset(data.model_copy(update=first), task_of(config), config.seed)
    if head.schema.task == "classification" and len(head.schema.targets) > 1:
        raise SettingError("dataset.target", "a streamed classifier learns one target.")
    with under("model.params"):
        bare = build_model(model.name, model.params, head.schema.task, config.seed)
    if not hasattr(bare, "partial_fit"):
        advice = "Change its params." if hasattr(type(bare), "partial_fit") else f"Use {_MODELS}."
        raise SettingError("model", f"{model.name} can't learn batch by batch. {advice}")
    resolve_metrics(evaluation.metrics, head)
    return head


def _split(config: Config, head: Dataset, training: Spool) -> tuple[Dataset, Counter[Any]]:
    """Fill `training`. Returns the small dataset and the classes' sizes."""
    data, evaluation = config.dataset, config.evaluation
    survey, size = Survey(head), min(SAMPLE_ROWS, rows_within(BATCH_CELLS, head.schema, config))
    seed = config.seed if evaluation.seed is None else evaluation.seed
    parts = shuffled(survey.read(str(data.path), data.rows, size), seed, size, training.folder)
    parts = chain([next(parts)], parts)  # Now the whole file has been read.
    schema, notices = survey.finish(data.positive_class)
    _check_classes(config, schema)

    wanted = evaluation.test_size
    wanted = math.ceil(wanted * survey.rows) if isinstance(wanted, float) else wanted
    if wanted >= survey.rows:
        raise SettingError("evaluation.test_size", f"{head.source} has only {survey.rows:,} rows.")
    tested = left = min(wanted, TEST_ROWS, rows_within(TEST_CELLS, schema, config))
    test_parts = []
    for rows in map(survey.respell, parts):
        cut = min(left, len(rows["X"]))
        left -= cut
        if cut:
            test_parts.append({name: values[:cut] for name, values in rows.items()})
        if cut < len(rows["X"]):
            training.append({name: values[cut:] for name, values in rows.items()})

    if tested < wanted and "test_size" in evaluation.model_fields_set:
        message = f"To bound memory, {tested:,} rows are held out, not {wanted:,}. The rest train."
        notices = [*notices, Notice("sampled", message)]
    empty = [name for name, why in head.left_out.items() if why == "empty"]
    if empty and survey.rows > len(head.X):
        message = f"Left out {listing(empty)}: empty in the first {HEAD_ROWS:,} rows."
        notices = [*notices, Notice("empty", f"{message} Move rows with a value to the top.")]
    first = next(batched(training, min(SAMPLE_ROWS, rows_within(BATCH_CELLS, schema, config))))
    both = join([first, *test_parts])
    sample = replace(head, schema=schema, test_rows=tested, notices=notices, **both)
    return sample, survey.classes


def _check_classes(config: Config, schema: Schema) -> None:
    """The first rows of a sorted file can pass for classes when they are not."""
    if schema.task != "classification":
        return
    name, classes = schema.targets[0].name, schema.classes
    if len(classes) < 2:
        raise SettingError("dataset.target", f'"{name}" has only one class, {classes[0]}.')
    typed = task_of(config) or name in config.dataset.types
    if not typed and len(classes) > 2 and type(classes[0]) is int:
        problem = f'"{name}" holds {counted(len(classes), "different whole number")}.'
        raise SettingError("task", f"{problem} Set task to classification or regression.")
