"""Write a saved model as ONNX or skops."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlrun_cli.data.parsing import read_rows
from mlrun_cli.data.schema import Column, Schema
from mlrun_cli.errors import InputError
from mlrun_cli.files import check_output, replacing
from mlrun_cli.store.exports import export_onnx, export_skops, original_outputs
from mlrun_cli.store.models import load_model

CHECK_ROWS = 1000
_EXPORTERS = {"onnx": export_onnx, "skops": export_skops}


def export(
    model: Path, form: str, out: Path, source: Path | str | None = None, *, trust: bool = False
) -> dict[str, Any]:
    """Check the export on the first rows of `source`, or else on made-up rows, and write it."""
    check_output(out, [model, model / "model.joblib", source])
    estimator, schema = load_model(model, trust=trust)
    with warnings.catch_warnings(action="ignore"):  # The check is what counts.
        rows = _made_up_rows(estimator, schema) if source is None else _first_rows(schema, source)
        exported = _EXPORTERS[form](estimator, schema, rows)
    with replacing(out) as draft:
        draft.write_bytes(exported.content)
    return {
        "file": str(out),
        "format": form,
        "rows_checked": len(rows),
        "rows_differing": exported.rows_differing,
        "inputs": exported.inputs,
        "outputs": exported.outputs,
        "trusted": exported.trusted,
    }


def _first_rows(schema: Schema, source: Path | str) -> pd.DataFrame:
    rows = next(read_rows(schema, source, batch_rows=CHECK_ROWS)).X
    if rows.empty:
        raise InputError(f"{source} has no rows to check the export on.")
    return rows.head(CHECK_ROWS)


def _made_up_rows(estimator: Any, schema: Schema) -> pd.DataFrame:
    """Rows over the ranges and categories of training, with blanks if the model takes them."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame({column.name: _made_up(column, random) for column in schema.features})
    # Half of the rows have about one blank each.
    blank = random.random(rows.shape) < 1 / max(rows.shape[1], 4)
    blank[::2] = False
    with_blanks = rows.mask(blank)
    try:
        original_outputs(estimator, with_blanks)
    except ValueError:
        return rows
    return with_blanks


def _made_up(column: Column, random: np.random.Generator) -> pd.Series:
    if column.type == "date":
        return pd.Series(pd.date_range("2000-01-01", periods=CHECK_ROWS, freq="251h"))
    if column.type != "number":
        words = [str(level) for level in column.levels] or ["some text", "other words"]
        return pd.Series(random.choice(words, CHECK_ROWS), dtype="str")
    if column.span:
        # Half of them crowd the low end, where most values of a long-tailed column lie.
        low, high = column.span
        values = low + (high - low) * random.random(CHECK_ROWS) ** random.choice([1, 5], CHECK_ROWS)
    else:
        values = 10 ** random.uniform(-2, 3, CHECK_ROWS)
    return pd.Series(values)
