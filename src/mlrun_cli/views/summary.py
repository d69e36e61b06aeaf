"""What a run found, as tables. Each function takes a run's record, the content of run.json."""

import os
import textwrap
from collections import Counter, defaultdict
from typing import Any

from mlrun_cli.errors import counted, listing
from mlrun_cli.registry.tasks import SUPERVISED
from mlrun_cli.views.tables import Table, number, seconds, setting, settings, spread, table

Record = dict[str, Any]

MOST_ROWS = 10
MOST_CLASSES = 10


def headline(record: Record) -> str:
    target = f" of {listing(record['target'], 4)}" if record.get("target") else ""
    task = record["task"] + (target if record["task"] in SUPERVISED else "")
    undecided = record["kind"] == "compare" and "metrics" not in record  # As `check` sees it.
    return f"{record['name']}: {'a comparison' if undecided else record['model_name']}, {task}"


def tables(record: Record, most: int = MOST_ROWS) -> list[Table]:
    """Every table that fits the run, with the scores last, where a terminal leaves the eye."""
    found = [
        columns_table(record, most),
        *detail_tables(record, most),
        confusion_table(record, most),
        classes_table(record, most),
        comparison_table(record),
        tuning_table(record, most),
        metrics_table(record),
    ]
    return [each for each in found if each and each.rows]


def columns_table(record: Record, most: int = MOST_ROWS) -> Table:
    """Columns that were treated alike share a row."""
    data = record["data"]
    alike = defaultdict(list)
    for column in data["columns"]:
        alike[column["type"], column["treatment"]].append(column)
    rows = [
        [
            listing((column["name"] for column in columns), most // 2 + 1),
            kind,
            f"{missing:,}" if (missing := sum(column["missing"] for column in columns)) else "",
            treatment or "as it is",
        ]
        for (kind, treatment), columns in alike.items()
    ]
    size = f"{counted(record['rows'], 'row')}, {counted(len(record['features']), 'feature')}"
    source = data["source"].removeprefix(os.getcwd() + os.sep)
    return table(
        f"Data: {size}",
        ["columns", "type", "missing", "treatment"],
        rows,
        f"From {source}. {left_out_note(data['left_out'])}".strip(),
        most=2 * most,
    )


def left_out_note(left_out: dict[str, str]) -> str:
    by_reason = defaultdict(list)
    for name, reason in left_out.items():
        by_reason[reason].append(name)
    parts = [f"{listing(names, 6)} ({reason})" for reason, names in by_reason.items()]
    return f"Left out: {'; '.join(parts)}." if parts else ""


def metrics_table(record: Record) -> Table:
    scored = "test" if record["task"] in SUPERVISED else "score"
    rows = [[name, *_score_cells(scores)] for name, scores in record["metrics"].items()]
    notes = []
    if any(row[4] for row in rows):
        notes.append("The baseline ignores the features.")
    if record.get("positive_class") is not None:
        notes.append(f"Positive class: {record['positive_class']}.")
    details = record.get("details") or {}
    if details.get("threshold") is not None:
        notes.append(f"Decision threshold: {number(details['threshold'])}.")
    if details.get("outliers_removed"):
        notes.append(f"Outliers left out of the saved model: {details['outliers_removed']:,}.")
    how = record.get("evaluation", {}).get("description") or counted(record["rows"], "row")
    headers = ["metric", scored, "spread", "train", "baseline"]
    return table(f"Scores: {how}", headers, rows, " ".join(notes), strong_column=scored)


def _score_cells(scores: Record) -> list[str]:
    values = [scores.get(key) for key in ("test", "std", "train", "baseline")]
    if abs(values[0] or 0) >= 0.01:  # Beside such a score, a baseline of -1e-6 is zero.
        values = [value and round(value, 4) for value in values]
    return [number(values[0]), spread(values[1]), number(values[2]), number(values[3])]


def confusion_table(record: Record, most: int = MOST_ROWS) -> Table | None:
    """The matrix, or with many classes its largest mistakes."""
    found = record.get("classification")
    if not found or not found.get("confusion"):
        return None
    labels, counts = [str(label) for label in found["labels"]], found["confusion"]
    if len(labels) <= MOST_CLASSES and sum(map(len, labels)) <= 50:
        return Table(
            "Confusion matrix",
            ["actual \\ predicted", *labels],
            [[label, *map("{:,}".format, row)] for label, row in zip(labels, counts, strict=True)],
            strong=frozenset((index, index + 1) for index in range(len(labels))),
        )
    mistakes = Counter(
        {
            (actual, predicted): count
            for actual, row in zip(labels, counts, strict=True)
            for predicted, count in zip(labels, row, strict=True)
            if count and actual != predicted
        }
    )
    rows = [[*pair, f"{count:,}"] for pair, count in mistakes.most_common()]
    return table("Commonest mistakes", ["actual", "predicted", "rows"], rows, most=most)


def classes_table(record: Record, most: int = MOST_ROWS) -> Table | None:
    if not record.get("classification"):
        return None
    classes, title = record["classification"]["per_class"], "Classes"
    if len(classes) > most:
        classes, title = sorted(classes, key=lambda each: each["f1"]), "Classes, weakest first"
    scores = ["precision", "recall", "f1"]
    rows = [
        [str(each["label"]), *(number(each[name]) for name in scores), f"{each['support']:,.0f}"]
        for each in classes
    ]
    return table(title, ["class", *scores, "rows"], rows, most=most)


def tuning_table(record: Record, most: int = MOST_ROWS) -> Table | None:
    if not (tuning := record.get("tuning")):
        return None
    candidates = tuning["candidates"]
    scored = [each for each in candidates if each["score"] is not None]
    scored.sort(key=lambda each: abs(each["score"] - tuning["best_score"]))
    scored.sort(key=lambda each: each["params"] != tuning["best_params"])
    shown = scored[: max(most // 2, 1)]
    keys = list(dict.fromkeys(key for each in shown for key in each["params"]))
    rows = [
        [
            *(setting(each["params"][key]) if key in each["params"] else "" for key in keys),
            number(each["score"]),
            spread(each.get("std")),
        ]
        for each in shown
    ]
    note = "Selection scores chose the settings, so they are not test scores."
    if failed := len(candidates) - len(scored):
        note += f" {counted(failed, 'candidate')} failed."
    score = f"selection {tuning['metric']}"
    title = f"Tuning: best of {counted(len(candidates), 'candidate')}, {tuning['method']} search"
    return table(title, [*keys, score, "spread"], rows, note, strong_column=score)


def comparison_table(record: Record) -> Table | None:
    if not (comparison := record.get("comparison")):
        return None
    models = comparison["models"]
    rows = [
        [
            each["model"],
            number(each["score"]),
            spread(each.get("std")),
            seconds(each.get("seconds")),
            each["verdict"],
            settings(each.get("params")),
        ]
        for each in models
    ]
    notes = ["Selection scores chose the winner, so they are not test scores."]
    notes += [
        f"{each['model']} failed: {textwrap.shorten(each['error'], 120, placeholder='…')}"
        for each in models
        if each.get("error")
    ]
    notes += [f"{name} was skipped: {why}" for name, why in comparison["skipped"].items()]
    headers = ["model", comparison["metric"], "spread", "time", "verdict", "settings"]
    return table("Leaderboard", headers, rows, "\n".join(notes), strong_column="model")


def detail_tables(record: Record, most: int = MOST_ROWS) -> list[Table]:
    """What the saved model learned."""
    details = record.get("details") or {}
    found = []
    if selection := details.get("selection"):
        found.append(_selection(selection, most))
    if coefficients := details.get("coefficients"):
        found.append(_coefficients(coefficients, most))
    if importances := details.get("importances"):
        rows = [[name, number(importances[name])] for name in _largest_first(importances)]
        found.append(table("Largest importances", ["feature", "importance"], rows[:most]))
    if clusters := details.get("clusters"):
        rows = [
            ["noise (-1)" if str(label) == "-1" else str(label), f"{size:,}"]
            for label, size in clusters.items()
        ]
        found.append(table("Clusters", ["cluster", "rows"], rows, most=most))
    if components := details.get("components"):
        found.append(_components(components, most))
    if costs := details.get("cost_history"):
        rows = [[f"{step + 1:,}", number(costs[step])] for step in sorted({0, len(costs) - 1})]
        found.append(table("Cost", ["step", "cost"], rows))
    return found


def _largest_first(values: dict[str, float]) -> list[str]:
    return sorted(values, key=lambda name: -abs(values[name] or 0))


def _selection(selection: list[Record], most: int) -> Table:
    ranked = sorted(selection, key=lambda each: (not each["kept"], each.get("rank") or 0))
    rows = [
        [
            each["feature"],
            number(each.get("score")),
            str(each.get("rank") or ""),
            "kept" if each["kept"] else "dropped",
        ]
        for each in ranked
    ]
    title = f"Feature selection: {sum(each['kept'] for each in selection):,} kept"
    return table(title, ["feature", "score", "rank", "outcome"], rows, most=most)


def _coefficients(coefficients: list[Record], most: int) -> Table:
    shown = coefficients[: most // 2]
    sizes: dict[str, float] = {}
    for each in shown:
        for name, weight in each["weights"].items():
            sizes[name] = max(sizes.get(name, 0), abs(weight or 0))
    rows = [["(intercept)", *(number(each.get("intercept")) for each in shown)]]
    rows += [
        [name, *(number(each["weights"].get(name)) for each in shown)]
        for name in _largest_first(sizes)[:most]
    ]
    headers = ["feature", *(str(each["target"]) for each in shown)]
    note = f"{len(shown)} of {len(coefficients):,} outputs." if shown != coefficients else ""
    if len(shown) == 1:
        return table(f"Largest coefficients for {headers[1]}", ["feature", "weight"], rows)
    return table("Largest coefficients", headers, rows, note)


def _components(components: list[Record], most: int) -> Table:
    rows = [
        [
            str(place),
            "" if each.get("explained_variance") is None else f"{each['explained_variance']:.1%}",
            ", ".join(f"{name} {load:+.2f}" for name, load in list(each["top"].items())[:5]),
        ]
        for place, each in enumerate(components, 1)
    ]
    return table("Components", ["component", "variance", "largest loadings"], rows, most=most)
