"""Tables that describe a dataset or the registry."""

from collections import Counter
from typing import Any

from mlrun_cli.errors import counted, listing
from mlrun_cli.views.summary import Record, left_out_note
from mlrun_cli.views.tables import Table, table

MOST_COLUMNS = 40
LONGEST_VALUE = 21
_BARS = "·▁▂▃▄▅▆▇█"


def profile_tables(profile: Record, most: int | None) -> list[Table]:
    columns = profile["columns"]
    types = Counter(column["type"] for column in columns)
    note = left_out_note(profile["left_out"])
    if any(column.get("correlation") is not None for column in columns):
        note = f"corr is the correlation with the target. {note}".strip()
    if most and len(columns) > most:
        # What bears on the target, or has blanks, is what a wide table's reader looks for.
        columns = sorted(columns, key=lambda c: (-abs(c.get("correlation") or 0), -c["missing"]))
        note = f"Add --all for the rest. {note}".strip()
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in types.most_common())
    title = f"{counted(profile['rows'], 'row')}, {counted(len(columns), 'feature')}: {kinds}"
    tables = [_columns(title, columns, note, most)]
    targets = profile["target"]
    if len(targets) == 1 and targets[0].get("top"):
        tables.append(_class_balance(targets[0], profile["rows"], most))
    elif targets:
        tables.append(_columns("Target", targets, "", most))
    return tables


def _columns(title: str, columns: list[Record], note: str, most: int | None) -> Table:
    rows = [
        [
            column["name"],
            column["type"],
            f"{column['missing']:,}" if column["missing"] else "",
            "" if column.get("distinct") is None else f"{column['distinct']:,}",
            _values(column),
            _sparkline(column["histogram"]["counts"]) if column.get("histogram") else "",
            "" if column.get("correlation") is None else f"{column['correlation']:+.2f}",
        ]
        for column in columns
    ]
    headers = ["column", "type", "missing", "distinct", "values", "shape", "corr"]
    return table(title, headers, rows, note, most=most)


def _values(column: Record) -> str:
    if column.get("min") is not None:
        return f"{_brief(column['min'])} to {_brief(column['max'])}"
    values = [_brief(value) for value, _ in column.get("top") or []]
    while len(values) > 1 and len(", ".join(values)) > LONGEST_VALUE:
        values.pop()
    return ", ".join(values) + (", …" if (column.get("distinct") or 0) > len(values) > 0 else "")


def _brief(value: Any) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"
    text = str(value)
    return text if len(text) <= LONGEST_VALUE else text[: LONGEST_VALUE - 1] + "…"


def _sparkline(counts: list[int]) -> str:
    # Rounded up, so that a bin with any row shows.
    return "".join(_BARS[-(-8 * count // max(*counts, 1))] for count in counts)


def _class_balance(target: Record, total: int, most: int | None) -> Table:
    largest = max(count for _, count in target["top"])
    rows = [
        [str(label), f"{count:,}", f"{count / total:.1%}", "█" * -(-20 * count // largest)]
        for label, count in target["top"]
    ]
    title = f"Target: {target['name']}, {target['distinct']:,} classes"
    return table(title, ["class", "rows", "share", ""], rows, most=most)


def registry_tables(catalogue: dict[str, list[Record]]) -> list[Table]:
    def about(entry: Record) -> str:
        extra = f' (pip install ".[{entry["extra"]}]")' if entry.get("extra") else ""
        return str(entry["summary"]) + extra

    def tasks(entry: Record) -> str:
        both = set(entry["tasks"]) == {"classification", "regression"}
        return "supervised" if both else listing(entry["tasks"])

    models = [[each["name"], tasks(each), about(each)] for each in catalogue["models"]]
    steps = [[each["name"], each["takes"], about(each)] for each in catalogue["steps"]]
    metrics = [
        [each["name"], tasks(each), "higher" if each["higher_is_better"] else "lower", about(each)]
        for each in catalogue["metrics"]
    ]
    return [
        table("Preprocessing steps", ["name", "takes", "about"], steps),
        table("Metrics", ["name", "tasks", "better", "about"], metrics),
        table(
            "Models",
            ["name", "tasks", "about"],
            models,
            "supervised: classification and regression. A scikit-learn class name works too.",
        ),
    ]
