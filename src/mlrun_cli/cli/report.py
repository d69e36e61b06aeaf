"""The `report` command."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from mlrun_cli.cli import options
from mlrun_cli.cli.importing import import_scikit_learn
from mlrun_cli.errors import InputError, Notice, counted, listing
from mlrun_cli.files import check_folder, check_output
from mlrun_cli.views import terminal

if TYPE_CHECKING:
    from mlrun_cli.store.runs import Run

REPORT_FILE = "report.html"


class PlotFormat(StrEnum):
    png = "png"
    svg = "svg"


def report(
    path: Annotated[Path, Argument(metavar="RUN", help="A run folder, or a folder of runs.")],
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="FILE", help=f"The page. Default: {REPORT_FILE} in RUN."),
    ] = None,
    plots: Annotated[
        Path | None, Option("--plots", metavar="FOLDER", help="Also write each plot as a file.")
    ] = None,
    plot_format: Annotated[
        PlotFormat, Option("--format", help="The format of those files.")
    ] = PlotFormat.png,
    learning_curve: Annotated[
        bool, Option("--learning-curve", help="Refit on growing shares of the training rows.")
    ] = False,
    validation_curves: Annotated[
        list[str] | None,
        Option(
            "--validation-curve",
            metavar="PARAM=VALUES",
            help="Refit over a parameter, like C=0.1,1,10 or max_depth=1..12. May be repeated.",
        ),
    ] = None,
    bias_variance: Annotated[
        bool, Option("--bias-variance", help="Refit on resampled rows, and split the error.")
    ] = False,
    trust: options.Trust = False,
    jobs: options.Jobs = None,
    no_shortcuts: options.NoShortcuts = False,
) -> None:
    """Write one self-contained HTML page about a run, or about a folder of runs."""
    from mlrun_cli.store.runs import RECORD_FILE, list_runs, load_run

    runs, broken = ([], []) if (path / RECORD_FILE).exists() else list_runs(path)
    run = None if runs else load_run(path)
    if runs and (learning_curve or validation_curves or bias_variance):
        raise InputError(f"{path} holds {counted(len(runs), 'run')}. For curves, name one of them.")
    out = out or (run.path if run else path) / REPORT_FILE
    # Also keeps a slip of the hand from replacing data, a model or a config.
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write {out}: name an .html file. For pictures, use --plots.")
    check_output(out, [])
    if plots:
        check_folder(plots)

    import_scikit_learn()
    from mlrun_cli.views.report.page import write_page, write_plots

    if run:
        from mlrun_cli.engine.compute import Compute
        from mlrun_cli.views.progress import progress_bar
        from mlrun_cli.views.report.run import run_page
        from mlrun_cli.workflows.curves import Request
        from mlrun_cli.workflows.report import gather

        request = Request(learning_curve, tuple(validation_curves or ()), bias_variance)
        with progress_bar() as progress:
            compute = Compute(jobs=jobs, shortcuts=not no_shortcuts, progress=progress)
            findings = gather(run, request, compute, trust=trust)
        page, notices = run_page(findings), findings.notices
    else:
        from mlrun_cli.views.report.sweep import sweep_page

        unread = f"Left out, as they cannot be read: {listing(broken, 5)}."
        notices = [Notice("broken_runs", unread)] if broken else []
        page = sweep_page(path.resolve().name, runs, notices)

    write_page(page, out)
    terminal.warn(notices)
    terminal.write(f"{out}\n")
    if plots:
        written = write_plots(page, plots, plot_format)
        terminal.remark(f"{counted(len(written), 'plot')} in {plots}")


def write_default_report(run: Run) -> Path:
    """For a run that this process has just made, whose model is therefore trusted."""
    from mlrun_cli.views.report.page import write_page
    from mlrun_cli.views.report.run import run_page
    from mlrun_cli.workflows.report import gather

    findings = gather(run, trust=True)
    write_page(run_page(findings), run.path / REPORT_FILE)
    terminal.warn(findings.notices)
    return run.path / REPORT_FILE
