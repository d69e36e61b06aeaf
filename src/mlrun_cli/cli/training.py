"""Commands that fit models and write runs."""

from __future__ import annotations

import json
import shlex
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from mlrun_cli.cli import options
from mlrun_cli.cli.importing import import_scikit_learn
from mlrun_cli.errors import FitError, InputError
from mlrun_cli.views import terminal
from mlrun_cli.views.outcome import show_check, show_run

if TYPE_CHECKING:
    from mlrun_cli.engine.compute import Compute
    from mlrun_cli.store.runs import Run

CONFIG_SUFFIXES = (".yaml", ".yml")


def train(
    config: options.ConfigFile,
    overrides: options.Overrides = None,
    out: options.OutModel = None,
    report: options.Report = False,
    stream: Annotated[
        bool, Option("--stream", help="Learn in batches from a file larger than memory.")
    ] = False,
    as_json: options.AsJson = False,
    runs_dir: options.RunsDir = options.RUNS,
    jobs: options.Jobs = None,
    no_shortcuts: options.NoShortcuts = False,
    scheduler: options.Scheduler = None,
) -> None:
    """Evaluate a model, fit it and save a run.

    Example: mlrun train configs/svm_iris.yaml model.params.C=10 -o model.joblib
    """
    import_scikit_learn()
    from mlrun_cli.workflows.train import train

    changes = [*(["stream=true"] if stream else []), *(overrides or [])]
    with _computing(jobs, scheduler, no_shortcuts) as compute:
        run = train(config, changes, runs_dir=runs_dir, output=out, compute=compute)
    _finish(run, out, report, as_json)


def compare(
    source: Annotated[
        str, Argument(metavar="CONFIG|DATA", help="A YAML config, or a table with --target.")
    ],
    overrides: options.Overrides = None,
    target: options.Target = None,
    task: options.TaskName = None,
    columns: options.Columns = None,
    models: Annotated[
        str | None,
        Option("--models", metavar="A,B", help="The models to try. Default: all that suit."),
    ] = None,
    time_limit: Annotated[
        float | None,
        Option("--time-limit", metavar="SECONDS", help="End any one fit that takes longer."),
    ] = None,
    out: options.OutModel = None,
    report: options.Report = False,
    as_json: options.AsJson = False,
    runs_dir: options.RunsDir = options.RUNS,
    jobs: options.Jobs = None,
    no_shortcuts: options.NoShortcuts = False,
    scheduler: options.Scheduler = None,
) -> None:
    """Rank several models on shared folds and save the winner.

    Example: mlrun compare datasets/iris.csv --target species
    """
    is_config = source.lower().endswith(CONFIG_SUFFIXES)
    if not is_config and not target:
        raise InputError(f"Name the column of {source} to predict, with --target COLUMN.")

    import_scikit_learn()
    from mlrun_cli.workflows.describe import data_config
    from mlrun_cli.workflows.train import compare

    header = options.names(columns) or None
    config = Path(source) if is_config else data_config(source, target, task, header)
    chosen: dict[str, Any] = {
        "models": options.names(models) or None,
        "evaluation.time_limit": time_limit,
    }
    if is_config:
        chosen |= {"dataset.target": target, "dataset.columns": header, "task": task}
    changes = [
        f"{key}={json.dumps(value, ensure_ascii=False)}"
        for key, value in chosen.items()
        if value is not None
    ]
    with _computing(jobs, scheduler, no_shortcuts) as compute:
        run = compare(
            config,
            [*changes, *(overrides or [])],
            runs_dir=runs_dir,
            output=out,
            compute=compute,
        )
    _finish(run, out, report, as_json)


def sweep(
    arguments: Annotated[
        list[str],
        Argument(
            metavar="CONFIG|KEY=A,B",
            help="Configs, and the settings to vary, like model.params.C=1,10 seed=1..5.",
        ),
    ],
    dry_run: Annotated[bool, Option("--dry-run", help="List the runs and stop.")] = False,
    as_json: options.AsJson = False,
    runs_dir: options.RunsDir = options.RUNS,
    jobs: options.Jobs = None,
    no_shortcuts: options.NoShortcuts = False,
    scheduler: options.Scheduler = None,
) -> None:
    """Train every combination of settings, one run each.

    Runs that are already saved are not repeated. Failed ones don't stop the rest.

    Example: mlrun sweep configs/svm_iris.yaml model.params.C=0.1,1,10 seed=1..5
    """
    configs = [Path(each) for each in arguments if "=" not in each or Path(each).is_file()]
    overrides = [each for each in arguments if Path(each) not in configs]
    if not configs:
        raise InputError("Name a config to sweep: mlrun sweep CONFIG key=a,b")

    from mlrun_cli.views.listings import sweep_tables
    from mlrun_cli.workflows.runs import shared_warnings
    from mlrun_cli.workflows.sweep import members, sweep

    if dry_run:
        planned = [[str(each.config_path), *each.overrides] for each in members(configs, overrides)]
        if as_json:
            terminal.write_json([{"config": each[0], "overrides": each[1:]} for each in planned])
        else:
            terminal.write("".join(f"{shlex.join(each)}\n" for each in planned))
        return

    import_scikit_learn()
    with _computing(jobs, scheduler, no_shortcuts) as compute:
        results = sweep(configs, overrides, runs_dir=runs_dir, compute=compute)
    runs = [each.run for each in results if each.run]
    failed = [each for each in results if each.run is None]
    if as_json:
        terminal.write_json([run.record for run in runs])
    else:
        terminal.show(*sweep_tables(runs))
    terminal.warn(shared_warnings(runs))
    by_error = defaultdict(list)
    for each in failed:
        by_error[each.error].append([str(each.member.config_path), *each.member.overrides])
    for error, commands in by_error.items():
        terminal.error("\n  ".join([str(error), *map(shlex.join, commands)]))
    skipped = sum(each.skipped for each in results)
    terminal.remark(
        f"{len(runs) - skipped:,} trained, {skipped:,} already done, {len(failed):,} failed."
    )
    if failed:
        raise Exit(FitError.exit_status)


def check(
    config: options.ConfigFile, overrides: options.Overrides = None, as_json: options.AsJson = False
) -> None:
    """Check a config and its data, without fitting."""
    import_scikit_learn()
    from mlrun_cli.workflows.train import check

    changes = overrides or []
    show_check([str(config), *changes], check(config, changes), as_json=as_json)


@contextmanager
def _computing(jobs: int | None, scheduler: str | None, no_shortcuts: bool) -> Iterator[Compute]:
    from mlrun_cli.engine.compute import Compute
    from mlrun_cli.views.progress import progress_bar

    with progress_bar() as progress:
        yield Compute(jobs=jobs, scheduler=scheduler, shortcuts=not no_shortcuts, progress=progress)


def _finish(run: Run, out: Path | None, report: bool, as_json: bool) -> None:
    # The run is shown first: it is saved, whatever becomes of the report.
    show_run(run, as_json=as_json, model=out)
    if report:
        from mlrun_cli.cli.report import write_default_report

        terminal.remark(f"Report: {write_default_report(run)}")
