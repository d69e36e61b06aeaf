"""Commands that describe data, configs and the registry."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mlrun_cli.cli import options
from mlrun_cli.files import check_output, replacing
from mlrun_cli.views import terminal


def inspect(
    data: options.DataFile,
    overrides: options.Overrides = None,
    target: options.Target = None,
    task: options.TaskName = None,
    columns: options.Columns = None,
    everything: Annotated[bool, Option("--all", help="Show every column and class.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Describe a table: types, blanks, ranges and the target.

    Example: mlrun inspect datasets/iris.csv --target species
    """
    from mlrun_cli.views.catalogue import MOST_COLUMNS, profile_tables
    from mlrun_cli.views.outcome import warn_of
    from mlrun_cli.workflows.describe import data_config, inspect

    found = inspect(data_config(data, target, task, options.names(columns)), overrides or [])
    if as_json:
        terminal.write_json(found)
    else:
        terminal.show(*profile_tables(found, None if everything else MOST_COLUMNS))
    warn_of(found)


def init(
    data: options.DataFile,
    overrides: options.Overrides = None,
    target: options.Target = None,
    task: options.TaskName = None,
    columns: options.Columns = None,
    model: Annotated[
        str | None,
        Option("--model", metavar="NAME", help="The model. Default: one that suits the data."),
    ] = None,
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="FILE", help="Write the config here. Default: print it."),
    ] = None,
) -> None:
    """Write a commented config for a table, ready to train.

    Example: mlrun init datasets/iris.csv --target species -o iris.yaml
    """
    import shlex

    from mlrun_cli.workflows.describe import data_config, starter_config

    if out:
        check_output(out, [data])
    config = data_config(data, target, task, options.names(columns), model)
    text, notices = starter_config(config, overrides or [], out.parent if out else None)
    if out:
        with replacing(out) as draft:
            draft.write_text(text, encoding="utf-8")
        terminal.fields({"Config": str(out), "Train": f"mlrun train {shlex.quote(str(out))}"})
    else:
        terminal.write(text)
    terminal.warn(notices)


def models(
    task: Annotated[
        str | None, Argument(metavar="TASK", help="Only what serves this task.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """List the models, preprocessing steps and metrics."""
    from mlrun_cli.views.catalogue import registry_tables
    from mlrun_cli.workflows.catalogue import catalogue

    found = catalogue(task)
    if as_json:
        terminal.write_json(found)
    else:
        terminal.show(*registry_tables(found))


def schema() -> None:
    """Print the config's JSON Schema, for editors."""
    from mlrun_cli.config.json_schema import json_schema

    terminal.write_json(json_schema())
