"""Run mlrun beside plain scripts, as whole processes, and print a Markdown table.

Times are wall time, the median where a command is repeated. Memory is the peak
of the proportional set size of all of a command's processes, sampled five times
a second. The exit status is 1 if a command fails or two results differ.
"""

import argparse
import compileall
import os
import statistics
import sys
import tempfile
from pathlib import Path

import mlrun_cli
from benchmarks import api, files, reports, searches, startup, training
from benchmarks.measure import Failed, measure
from benchmarks.workload import Bench, Workload

GROUPS = {
    "search": searches.WORKLOADS,
    "startup": startup.WORKLOADS,
    "files": files.WORKLOADS,
    "api": api.WORKLOADS,
    "reports": reports.WORKLOADS,
    "training": training.SUPERVISED,
    "unsupervised": training.UNSUPERVISED,
}
HEADERS = ("Workload", "Script", "mlrun", "Speed", "Target", "Script MB", "mlrun MB", "Results")


def parse_options() -> argparse.Namespace:
    names = "\n".join(f"  {group}: {' '.join(members)}" for group, members in GROUPS.items())
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog=f"groups and their workloads:\n{names}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", help="groups or workloads (default: all)")
    parser.add_argument("--scale", type=float, default=1, help="multiply generated data's rows")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    parser.add_argument("--mlrun-only", action="store_true", help="skip the plain scripts")
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave it afterwards")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("MLRUN_CLI_TEST_DATA"),
        help="the folder of public datasets (default: $MLRUN_CLI_TEST_DATA)",
    )
    options = parser.parse_args()
    known = {name for group, members in GROUPS.items() for name in (group, *members)}
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"no workload is called {unknown[0]}. Choose from:\n{names}")
    return options


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def run(workload: Workload, folder: Path, options: argparse.Namespace) -> float | None:
    """Print the workload's row, and return how many times faster mlrun was."""
    commands = [workload.mlrun]
    if workload.script and not options.mlrun_only:
        commands.append(workload.script)
    # In turns, so that a slow spell of the machine falls on both.
    rounds = [[measure(command, folder) for command in commands] for _ in range(workload.repeats)]
    sides = list(zip(*rounds, strict=True))
    seconds = [statistics.median(m.cpu if options.cpu else m.wall for m in side) for side in sides]
    memory = [f"{max(m.megabytes for m in side):,.0f}" for side in sides]
    ours = f"{seconds[0]:.2f} s"
    if len(sides) == 1:
        print_row(workload.title, "", ours, "", workload.target, "", memory[0], "")
        return None
    verdict = workload.check(*(side[-1].output for side in sides)) if workload.check else ""
    script = seconds[1] * workload.script_factor
    speed = script / seconds[0]
    cells = (f"{script:.2f} s", ours, f"{speed:.2f}x", workload.target, memory[1], memory[0])
    print_row(workload.title, *cells, verdict)
    return speed


def main() -> int:
    options = parse_options()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    compileall.compile_dir(Path(mlrun_cli.__file__).parent, quiet=1)
    print_row(*HEADERS)
    print_row(*["---"] * len(HEADERS))
    status = 0
    for group, members in GROUPS.items():
        speeds = {}
        for name, prepare in members.items():
            if options.names and not {group, name} & set(options.names):
                continue
            with tempfile.TemporaryDirectory(prefix="mlrun-benchmark-") as scratch:
                folder = options.keep.resolve() / name if options.keep else Path(scratch)
                folder.mkdir(parents=True, exist_ok=True)
                try:
                    workload = prepare(Bench(folder, options.data, options.scale))
                    speeds[name] = run(workload, folder, options)
                except Failed as failure:
                    print_row(name, *[""] * (len(HEADERS) - 2), "FAILED")
                    print(f"{name}: {failure}", file=sys.stderr)
                    status = 1
        shared = [speeds.get(name) for name in searches.SHARED]
        if all(shared):
            mean = f"**{statistics.geometric_mean(shared):.2f}x**"
            print_row("**Geometric mean of the six that share**", "", "", mean, "5x", "", "", "")
    return status


if __name__ == "__main__":
    sys.exit(main())
