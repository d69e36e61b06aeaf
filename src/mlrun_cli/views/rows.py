"""Rows of predictions or samples."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from mlrun_cli.views import terminal


def show_values(frame: pd.DataFrame) -> None:
    """One bare prediction a line. Several targets or components share a line."""
    predictions = [name for name in frame.columns if name.startswith("prediction")]
    rows = (frame[predictions] if predictions else frame).itertuples(index=False)
    terminal.write("".join(",".join(map(str, row)) + "\n" for row in rows))


def show_rows(frame: pd.DataFrame, out: Path | None) -> None:
    from mlrun_cli.data.writing import table_writer

    with terminal.guarded_output(), table_writer(out) as write:
        write(frame)


def show_json_rows(frames: Iterable[pd.DataFrame]) -> None:
    terminal.write_json([row for frame in frames for row in frame.to_dict("records")])
