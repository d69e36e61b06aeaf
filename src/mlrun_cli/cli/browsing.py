"""Commands that read saved runs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mlrun_cli.cli import options
from mlrun_cli.errors import InputError, Notice, listing, suggest
from mlrun_cli.views import terminal


def runs(
    names: Annotated[
        list[str] | None,
        Argument(metavar="NAME", help="Only runs of these names. * matches anything."),
    ] = None,
    where: Annotated[
        list[str] | None,
        Option(
            "--where",
            metavar="TEST",
            help="Only runs that pass, like model.params.C=10 or 'accuracy>0.9'. Repeatable.",
        ),
    ] = None,
    sort: Annotated[
        str | None, Option("--sort", metavar="METRIC", help="Rank by this metric, best first.")
    ] = None,
    best: Annotated[
        bool, Option("--best", help="Only the best run, of each group that can be compared.")
    ] = False,
    limit: Annotated[
        int | None, Option("--limit", "-n", metavar="N", min=1, help="At most N runs a group.")
    ] = None,
    model_path: Annotated[
        bool, Option("--model-path", help="Print only model paths; with --best, exactly one.")
    ] = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV, with every metric.")] = False,
    as_json: options.AsJson = False,
    runs_dir: options.RunsDir = options.RUNS,
) -> None:
    """List, filter and rank saved runs.

    Newest first, in groups that share their data and evaluation. Scores rank only within a group.

    Example: mlrun predict "$(mlrun runs svm_iris --best --model-path)" 3.2 1.1
    """
    if model_path + as_csv + as_json > 1:
        raise InputError("Choose one of --model-path, --csv and --json.")

    from mlrun_cli.store.runs import list_runs
    from mlrun_cli.views import listings
    from mlrun_cli.workflows.runs import comparable_groups, ranked, select

    saved, broken = list_runs(runs_dir)
    if broken:
        terminal.warn([Notice("broken_run", f"Cannot read {listing(broken, 3)}.")])
    groups = comparable_groups(select(saved, names or [], where or []))
    if groups and (sort or best):
        groups = ranked(groups, sort)
    groups = [group[: 1 if best else limit] for group in groups]
    found = [run for group in groups for run in group]

    if not found:
        problem = f"No run in {runs_dir} matches." if saved else f"No runs in {runs_dir}."
        known = sorted({run.record["name"] for run in saved})
        if names and names[0] not in known:
            problem = f"{problem} {suggest(names[0], known)}".strip()
        if model_path:
            raise InputError(problem)
        terminal.remark(problem)
    if (sort or best) and len(groups) > 1 and (model_path or as_json):
        mixed = f"These runs form {len(groups)} groups that differ in their data or evaluation"
        if model_path and best:
            raise InputError(
                f"{mixed}, so none is best.\n"
                "  See them with mlrun runs --best, and choose one by NAME or --where group=ID."
            )
        terminal.warn([Notice("unlike_runs", f"{mixed}. Each group is ranked on its own.")])

    if model_path:
        terminal.write("".join(f"{run.model_path}\n" for run in found))
    elif as_json:
        terminal.write_json([run.record for run in found])
    elif as_csv:
        terminal.write(listings.runs_csv(found))
    else:
        terminal.show(*(listings.runs_table(group, sort, bool(sort or best)) for group in groups))


def show(
    run: Annotated[Path, Argument(metavar="RUN", help="A run folder.")],
    everything: Annotated[
        bool, Option("--all", help="Show every class, candidate and coefficient.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Print a saved run."""
    from mlrun_cli.store.runs import load_run
    from mlrun_cli.views.outcome import show_run
    from mlrun_cli.views.summary import MOST_ROWS

    show_run(load_run(run), as_json=as_json, most=10**9 if everything else MOST_ROWS)
