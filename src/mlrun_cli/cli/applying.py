"""Commands that use a saved model."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from mlrun_cli.cli import options
from mlrun_cli.errors import InputError, listing
from mlrun_cli.files import check_output
from mlrun_cli.views import terminal

_NEGATIVE = re.compile(r"-[$€£]?[.,]?\d")
# No real argument can hold this character.
_VALUE_MARK = "\0"
_INPUT_HELP = "A table of rows, or - for standard input."


class TakesNegativeValues(TyperCommand):
    """Hides `-3.2` from the option parser, which still refuses a mistyped option."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        marked = [
            _VALUE_MARK + argument
            if _NEGATIVE.match(argument) and before not in ("--input", "--out", "-o")
            else argument
            for before, argument in zip(["", *args], args, strict=False)
        ]
        return super().parse_args(ctx, marked)


def predict(
    model: options.ModelFile,
    values: Annotated[
        list[str] | None,
        Argument(metavar="[VALUE]...", help="One row: values in feature order, or name=value."),
    ] = None,
    source: Annotated[str | None, Option("--input", metavar="FILE", help=_INPUT_HELP)] = None,
    out: options.OutTable = None,
    proba: Annotated[bool, Option("--proba", help="Add each class's probability.")] = False,
    as_json: options.AsJson = False,
    trust: options.Trust = False,
) -> None:
    """Predict one row of values, or every row of a file.

    A model of one feature takes any number of values, one row each.

    Example: mlrun predict model.joblib 3.2 1.1

    Example: mlrun predict model.joblib --input new.csv --out predictions.csv
    """
    if values and source:
        raise InputError("Give values or --input FILE, not both.")
    if as_json and out:
        raise InputError("--json prints its result, so it can't go with --out. Use a .jsonl file.")
    _check_out(out, model, source)

    from mlrun_cli.views.rows import show_rows, show_values
    from mlrun_cli.workflows.predict import load, predict_file, predict_values

    loaded = load(model, trust=trust)
    if values:
        cells = [value.removeprefix(_VALUE_MARK) for value in values]
        frame, notices = predict_values(loaded, cells, proba)
        if out or as_json or proba:
            show_rows(frame, out, as_json=as_json)
        else:
            show_values(frame)
    elif source:
        notices = predict_file(loaded, _rows_source(source), out, proba)
    else:
        features = listing(loaded.schema.feature_names)
        raise InputError(f"Give --input FILE, or a value for each of: {features}.")
    terminal.warn(notices)


def evaluate(
    model: options.ModelFile,
    source: Annotated[
        str, Argument(metavar="FILE", help="A table with the target, or - for standard input.")
    ],
    metrics: Annotated[
        str | None,
        Option("--metrics", metavar="A,B", help="The metrics. Default: the usual for the task."),
    ] = None,
    as_json: options.AsJson = False,
    trust: options.Trust = False,
) -> None:
    """Score a saved model on new labelled data."""
    from mlrun_cli.views.outcome import show_evaluation
    from mlrun_cli.workflows.predict import evaluate, load

    found = evaluate(load(model, trust=trust), _rows_source(source), options.names(metrics))
    show_evaluation(found, as_json=as_json)


def transform(
    model: options.ModelFile,
    file: Annotated[str | None, Argument(metavar="[FILE]", help="The same as --input.")] = None,
    source: Annotated[str | None, Option("--input", metavar="FILE", help=_INPUT_HELP)] = None,
    out: options.OutTable = None,
    trust: options.Trust = False,
) -> None:
    """Apply a decomposition, or a model's preprocessing, to a file."""
    given = source or file
    if not given or (source and file):
        raise InputError("Name one table to transform, with --input FILE.")
    _check_out(out, model, given)

    from mlrun_cli.workflows.predict import load, transform_file

    terminal.warn(transform_file(load(model, trust=trust), _rows_source(given), out))


def sample(
    model: options.ModelFile,
    rows: Annotated[int, Option("--rows", "-n", metavar="N", min=1, help="How many.")] = 10,
    seed: Annotated[
        int, Option("--seed", metavar="N", min=0, max=2**32 - 1, help="The random seed.")
    ] = 0,
    out: options.OutTable = None,
    trust: options.Trust = False,
) -> None:
    """Draw new rows from a density model."""
    _check_out(out, model, None)

    from mlrun_cli.views.rows import show_rows
    from mlrun_cli.workflows.predict import load, sample

    show_rows(sample(load(model, trust=trust), rows, seed), out)


def _rows_source(source: str) -> Path | str:
    return source if source == "-" or "://" in source else Path(source)


def _check_out(out: Path | None, model: Path, source: str | None) -> None:
    if out:
        check_output(out, [model, source])
