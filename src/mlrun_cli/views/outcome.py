"""A run, an evaluation or a prediction, on the terminal."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from mlrun_cli.errors import Notice, listing
from mlrun_cli.views import summary, terminal

if TYPE_CHECKING:
    from mlrun_cli.store.runs import Run

_NEXT_COMMAND = {
    "decomposition": ("Transform", "mlrun transform {} --input FILE"),
    "density": ("Sample", "mlrun sample {} --rows 10"),
}


def show_run(
    run: Run,
    *,
    as_json: bool,
    most: int = summary.MOST_ROWS,
    model: Path | None = None,
) -> None:
    record = run.record
    if as_json:
        terminal.write_json(record)
    else:
        terminal.heading(summary.headline(record))
        terminal.show(*summary.tables(record, most))
        label, command = _NEXT_COMMAND.get(
            record["task"], ("Predict", "mlrun predict {} --input FILE")
        )
        terminal.fields(
            {
                "Run": str(run.path),
                "Model": str(model or run.model_path),
                "Fitted on": record["evaluation"]["saved_model_saw"],
                label: command.format(shlex.quote(str(model or run.path))),
            }
        )
    warn_of(record)


def show_evaluation(record: summary.Record, *, as_json: bool) -> None:
    if as_json:
        terminal.write_json(record)
    else:
        terminal.show(
            summary.confusion_table(record),
            summary.classes_table(record),
            summary.metrics_table(record),
        )
    warn_of(record)


def show_check(arguments: list[str], found: summary.Record, *, as_json: bool) -> None:
    if as_json:
        terminal.write_json(found)
    else:
        terminal.heading(summary.headline(found))
        terminal.show(summary.columns_table(found))
        terminal.fields(
            {
                "Evaluation": found["evaluation"]["description"],
                "Metrics": listing(found["config"]["evaluation"]["metrics"]),
                "Ready": f"mlrun {found['kind']} {shlex.join(arguments)}",
            }
        )
    warn_of(found)


def warn_of(record: summary.Record) -> None:
    terminal.warn(Notice(each["name"], each["message"]) for each in record.get("warnings", []))
