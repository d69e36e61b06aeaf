"""The `export` command."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from mlrun_cli.cli import options
from mlrun_cli.errors import InputError, counted, listing
from mlrun_cli.views import terminal


class Format(StrEnum):
    onnx = "onnx"
    skops = "skops"


def export(
    model: options.ModelFile,
    form: Annotated[
        Format | None, Option("--format", help="Default: from the name of --out, else onnx.")
    ] = None,
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="FILE", help="Default: beside the model, by its name."),
    ] = None,
    source: Annotated[
        Path | None,
        Option("--input", metavar="FILE", help="Rows to check it on. Default: made-up rows."),
    ] = None,
    as_json: options.AsJson = False,
    trust: options.Trust = False,
) -> None:
    """Write a model as ONNX or skops, once it predicts as the original does.

    Example: mlrun export model.joblib --format onnx
    """
    named = Format.__members__.get(out.suffix[1:].lower()) if out else None
    if form and named and form != named:
        raise InputError(f"--format is {form}, but {out} is the name of a {named} file.")
    form = form or named or Format.onnx
    out = out or (model / "model" if model.is_dir() else model).with_suffix(f".{form}")

    from mlrun_cli.workflows.export import export

    done = export(model, form.value, out, source, trust=trust)
    if as_json:
        terminal.write_json(done)
        return
    same = done["rows_checked"] - done["rows_differing"]
    rows = counted(done["rows_checked"], "row" if source else "made-up row")
    lines = {"Wrote": str(out), "Checked": f"{same:,} of {rows} agree with the original"}
    if form is Format.onnx:
        lines |= {"Inputs": listing(done["inputs"]), "Outputs": listing(done["outputs"])}
    else:
        lines["Load"] = f"skops.io.load({str(out)!r}, trusted={done['trusted']})"
    terminal.fields(lines)
