"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

RUNS = Path("runs")

ConfigFile = Annotated[Path, Argument(metavar="CONFIG", help="A YAML config.")]
Overrides = Annotated[
    list[str] | None,
    Argument(metavar="KEY=VALUE", help="Settings to change, like model.params.C=10."),
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A run folder or a .joblib file.")]
DataFile = Annotated[str, Argument(metavar="DATA", help="A table: a file or a URL.")]

AsJson = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.")]
RunsDir = Annotated[Path, Option("--runs-dir", metavar="FOLDER", help="Where runs are kept.")]
Trust = Annotated[
    bool, Option("--trust", help="Load a model that holds code of any kind, which then runs.")
]
OutTable = Annotated[
    Path | None,
    Option(
        "--out",
        "-o",
        metavar="FILE",
        help="Write a .csv, .parquet, .jsonl or .xlsx file. Default: print CSV.",
    ),
]

Target = Annotated[
    list[str] | None,
    Option("--target", metavar="COLUMN", help="The column to predict. Repeat it for several."),
]
TaskName = Annotated[
    str | None,
    Option("--task", metavar="TASK", help="Such as classification or regression, if in doubt."),
]
Columns = Annotated[
    str | None,
    Option("--columns", metavar="A,B", help="Column names for a file without a header."),
]

OutModel = Annotated[
    Path | None, Option("--out", "-o", metavar="FILE", help="Also write the model to this file.")
]
Report = Annotated[bool, Option("--report", help="Also write the HTML report.")]
Jobs = Annotated[
    int | None, Option("--jobs", "-j", metavar="N", min=1, help="Cores to use. Default: all.")
]
NoShortcuts = Annotated[
    bool, Option("--no-shortcuts", help="Fit every candidate afresh. Same scores, more time.")
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run the fits on a Dask cluster.")
]


def names(text: str | None) -> list[str]:
    return [name.strip() for name in (text or "").split(",") if name.strip()]
