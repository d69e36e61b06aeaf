"""Commands that use a saved model."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mlrun_cli.cli import options
from mlrun_cli.cli.importing import import_scikit_learn
from mlrun_cli.errors import InputError, listing
from mlrun_cli.files import check_output
from mlrun_cli.views import terminal

_INPUT_HELP = "A table of rows, or - for standard input."


def predict(
    model: options.ModelFile,
    values: Annotated[
        list[str] | None,
        Argument(metavar="VALUE", help="One row: values in feature order, or name=value."),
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

    import_scikit_learn()
    from mlrun_cli.views.rows import show_json_rows, show_rows, show_values
    from mlrun_cli.workflows.predict import load, predict_file, predict_values

    loaded = load(model, trust=trust)
    if values:
        frame, notices = predict_values(loaded, values, proba)
        if as_json:
            show_json_rows([frame])
        elif out or proba:
            show_rows(frame, out)
        else:
            show_values(frame)
    elif source and as_json:
        from mlrun_cli.data.parsing import read_rows

        batches = list(read_rows(loaded.schema, _rows_source(source)))
        show_json_rows(loaded.answer(batch, proba) for batch in batches)
        notices = [notice for batch in batches for notice in batch.notices]
    elif source:
        with terminal.guarded_output():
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
    import_scikit_learn()
    from mlrun_cli.views.outcome import show_evaluation
    from mlrun_cli.workflows.evaluate import evaluate
    from mlrun_cli.workflows.predict import load

    found = evaluate(load(model, trust=trust), _rows_source(source), options.names(metrics))
    show_evaluation(found, as_json=as_json)


def transform(
    model: options.ModelFile,
    file: Annotated[str | None, Argument(metavar="FILE", help="The same as --input.")] = None,
    source: Annotated[str | None, Option("--input", metavar="FILE", help=_INPUT_HELP)] = None,
    out: options.OutTable = None,
    trust: options.Trust = False,
) -> None:
    """Apply a decomposition, or a model's preprocessing, to a file."""
    given = source or file
    if not given or (source and file):
        raise InputError("Name one table to transform, with --input FILE.")
    _check_out(out, model, given)

    import_scikit_learn()
    from mlrun_cli.workflows.predict import load, transform_file

    with terminal.guarded_output():
        notices = transform_file(load(model, trust=trust), _rows_source(given), out)
    terminal.warn(notices)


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

    import_scikit_learn()
    from mlrun_cli.views.rows import show_rows
    from mlrun_cli.workflows.predict import load, sample

    show_rows(sample(load(model, trust=trust), rows, seed), out)


def _rows_source(source: str) -> Path | str:
    return source if source == "-" or "://" in source else Path(source)


def _check_out(out: Path | None, model: Path, source: str | None) -> None:
    if out:
        check_output(out, [model, source])
