"""Many runs at once: the `runs` list and a sweep's ranking."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from mlrun_cli.data.escaping import spreadsheet_text
from mlrun_cli.errors import counted, listing
from mlrun_cli.store.runs import Run
from mlrun_cli.views.tables import Table, number, setting, settings, spread, table
from mlrun_cli.workflows.runs import (
    differing_settings,
    first_metric,
    group_id,
    score,
    sweep_rankings,
)

MOST_SETTINGS = 4
LONGEST_SETTING = 40


def runs_table(runs: Sequence[Run], metric: str | None, is_ranked: bool) -> Table:
    """One group of comparable runs."""
    metric = metric or first_metric(runs)
    varied = [
        {key: value for key, value in each.items() if key not in ("name", "model.name")}
        for each in differing_settings(runs)
    ]
    for each in varied:
        if each.get("models"):
            each["models"] = [model["name"] for model in each["models"]]
    short = _short_keys(varied)
    models = {run.record["model_name"] for run in runs}
    rows = [
        [
            str(run.path),
            run.record["model_name"] if len(models) > 1 else "",
            number(score(run, metric)),
            spread(run.record["metrics"].get(metric, {}).get("std")),
            _some_settings({short[key]: value for key, value in differing.items()}),
        ]
        for run, differing in zip(runs, varied, strict=True)
    ]
    return table(
        f"Group {group_id(runs[0])}: {listing(sorted(models), 3)} on {_ground(runs[0])}",
        ["run", "model", metric, "spread", "settings that differ"],
        rows,
        strong_column=metric if is_ranked else None,
    )


def runs_csv(runs: Sequence[Run]) -> str:
    metrics = list(dict.fromkeys(name for run in runs for name in run.record["metrics"]))
    varied = differing_settings(runs)
    fixed = ["run", "name", "created", "task", "rows", "model_name"]
    keys = list(dict.fromkeys(key for each in varied for key in each if key not in fixed))
    rows: list[list[Any]] = [[*fixed, "group", *metrics, *keys]]
    rows += [
        [
            *(run.record[key] for key in fixed),
            group_id(run),
            *(score(run, metric) for metric in metrics),
            *(_exact(differing.get(key)) for key in keys),
        ]
        for run, differing in zip(runs, varied, strict=True)
    ]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def sweep_tables(runs: Sequence[Run]) -> list[Table]:
    rankings = sweep_rankings(runs)
    tables = []
    for metric, variants in rankings:
        short = _short_keys([variant.settings for variant in variants])
        seeded = any(len(variant.runs) > 1 for variant in variants)
        rows = [
            [
                str(place),
                *(_clipped(each.settings[key]) if key in each.settings else "" for key in short),
                number(each.mean(metric)),
                spread(each.spread(metric)),
                str(len(each.runs)) if seeded else "",
            ]
            for place, each in enumerate(variants, 1)
        ]
        best = variants[0]
        notes = ["Mean and standard deviation over seeds."] if seeded else []
        if len(rankings) > 1:
            notes.append("Other tables differ in data or evaluation, and don't compare with this.")
        notes.append(f"A run of the first row: {best.runs[0].path}")
        headers = ["rank", *short.values(), metric, "spread", "seeds"]
        title = (
            f"{counted(sum(len(each.runs) for each in variants), 'run')}: {_ground(best.runs[0])}"
        )
        tables.append(table(title, headers, rows, "\n".join(notes), strong_column=metric))
    return tables


def _ground(run: Run) -> str:
    """What a run was scored on."""
    record = run.record
    target = listing(record["target"], 3) or record["task"]
    source = record["data"]["source"].rsplit("/", 1)[-1]
    return f"{source}, {target}, {record['evaluation']['description']}"


def _short_keys(varied: Sequence[dict[str, Any]]) -> dict[str, str]:
    """Each key without `model.params.`, where that leaves no two the same."""
    keys = dict.fromkeys(key for each in varied for key in each)
    short = {key: key.removeprefix("model.params.") for key in keys}
    return {key: key if name in keys else name for key, name in short.items()}


def _some_settings(values: dict[str, Any]) -> str:
    given = [(key, value) for key, value in values.items() if value not in (None, [])]
    text = settings({key: _clipped(value) for key, value in given[:MOST_SETTINGS]})
    return text + (", ..." if len(given) > MOST_SETTINGS else "")


def _clipped(value: Any) -> str:
    text = setting(value)
    half = LONGEST_SETTING // 2
    return text if len(text) <= LONGEST_SETTING else f"{text[:half]}...{text[-half:]}"


def _exact(value: Any) -> Any:
    return setting(value) if isinstance(value, bool | list) else value
