"""Rows of predictions or samples."""

from pathlib import Path

import pandas as pd

from mlrun_cli.data.writing import table_writer
from mlrun_cli.views import terminal


def show_values(frame: pd.DataFrame) -> None:
    """One bare prediction a line. Several targets share a line."""
    predictions = frame[[name for name in frame.columns if name.startswith("prediction")]]
    rows = predictions.itertuples(index=False)
    terminal.write("".join(",".join(map(str, row)) + "\n" for row in rows))


def show_rows(frame: pd.DataFrame, out: Path | None, *, as_json: bool = False) -> None:
    if as_json:
        terminal.write_json(frame.to_dict("records"))
    else:
        with table_writer(out) as write:
            write(frame)
