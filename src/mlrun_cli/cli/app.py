"""The command line, and the one place where errors become exit statuses."""

import functools
import io
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from mlrun_cli.cli import applying, browsing, describing, training
from mlrun_cli.cli.export import export
from mlrun_cli.cli.label import label
from mlrun_cli.cli.parsing import Command, TakesNegativeValues, Wraps
from mlrun_cli.cli.report import report
from mlrun_cli.errors import MlrunError
from mlrun_cli.views import terminal

UNEXPECTED, USAGE, INTERRUPTED, CLOSED_PIPE = 1, 2, 130, 141


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        # Typer would give a closed pipe the status of a failed fit, and hide an EOFError.
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            raise typer.Exit(CLOSED_PIPE) from None
        except EOFError as error:
            raise RuntimeError(f"a file ended early ({error})") from error


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        terminal.say(f"mlrun {version('mlrun-cli')}")
        raise typer.Exit


def _mlrun(
    debug: Annotated[
        bool, typer.Option("--debug", help="Show tracebacks. Goes before or after the command.")
    ] = False,
    version: Annotated[
        bool,
        typer.Option("--version", help="Print the version.", callback=_print_version),
    ] = False,
) -> None:
    """Run scikit-learn experiments from a YAML file.

    \b
    From a table to predictions:
      mlrun init data.csv --target price -o price.yaml
      mlrun train price.yaml -o model.joblib
      mlrun predict model.joblib --input new.csv
    """


def warm(
    command: Annotated[
        list[str], typer.Argument(metavar="COMMAND", help="A command and its arguments, after --.")
    ],
) -> None:
    """Run a script whose mlrun calls skip the cost of starting.

    Example: mlrun warm -- bash loop.sh
    """
    from mlrun_cli.cli.warm import run_warm

    raise typer.Exit(run_warm(command))


@functools.cache
def command_line() -> Any:
    """The group of all commands."""
    app = typer.Typer(
        cls=_Commands,
        callback=_mlrun,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
    )
    special: dict[object, type[Command]] = {applying.predict: TakesNegativeValues, warm: Wraps}
    for command in (
        training.train,
        applying.predict,
        applying.evaluate,
        training.compare,
        training.sweep,
        warm,
        browsing.runs,
        browsing.show,
        report,
        describing.inspect,
        describing.init,
        training.check,
        describing.models,
        describing.schema,
        applying.transform,
        applying.sample,
        export,
        label,
    ):
        app.command(cls=special.get(command, Command))(command)
    return typer.main.get_command(app)


def run(argv: Sequence[str]) -> int:
    """Run one command and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper) and (
        sys.stdout.errors == "strict" or sys.stdout.encoding != "utf-8"
    ):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every encoding has every letter.
    end = argv.index("--") if "--" in argv else len(argv)
    debug = "--debug" in argv[:end]
    arguments = [*(each for each in argv[:end] if each != "--debug"), *argv[end:]]
    try:
        status = command_line().main(
            arguments or ["--help"],
            prog_name="mlrun",
            standalone_mode=False,
            windows_expand_args=False,
        )
        return int(status or 0)
    except SystemExit as exit_:  # How typer ends shell completion.
        return exit_.code if isinstance(exit_.code, int) else int(exit_.code is not None)
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        if debug:
            import traceback

            terminal.remark(traceback.format_exc())
        message, status = _explain(error)
        terminal.error(message)
        return status


def _explain(error: Exception) -> tuple[str, int]:
    if isinstance(error, MlrunError):
        return str(error), error.exit_status
    if isinstance(error, typer.TyperException):
        context = getattr(error, "ctx", None)
        command = context.command_path if context else "mlrun"
        return f"{error.format_message()}\n  See: {command} --help", USAGE
    if isinstance(error, MemoryError):
        return "Out of memory. Try fewer rows (dataset.rows) or --jobs 1.", UNEXPECTED
    if isinstance(error, OSError) and error.strerror:
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror}.", USAGE
    cause = " ".join(str(error).split())[:300].rstrip(".")
    return f"Unexpected {type(error).__name__}: {cause}. Add --debug for the traceback.", UNEXPECTED
