"""Small jobs, where importing scikit-learn is nearly all of the time."""

import json
import shlex
import shutil
from pathlib import Path

from benchmarks.measure import Failed
from benchmarks.workload import (
    MLRUN,
    PROJECT,
    WITHIN_A_FIFTH,
    Bench,
    Workload,
    require_close,
    same_metrics,
    script,
)

IRIS = str(PROJECT / "datasets" / "iris.csv")
ROW = ["6.1", "2.8", "4.0", "1.3"]
CALLS, SCRIPT_CALLS = 40, 4  # Every call of the script costs the same, so a few stand for all.
ESTIMATED = f"(script: {SCRIPT_CALLS} calls timed, times {CALLS // SCRIPT_CALLS})"
MANY_RUNS = 5000
PLAIN_TRAIN = script("iris_train", IRIS, 1)


def iris(bench: Bench) -> str:
    dataset = {"path": IRIS, "target": "species"}
    return bench.config(dataset=dataset, preprocessing=["standard_scaler"], model="svm")


def trained(bench: Bench) -> Path:
    """Train on both sides, and give mlrun's run folder."""
    bench.run(*PLAIN_TRAIN)
    run = bench.run(MLRUN, "train", iris(bench), "-o", "model.joblib", "--json")
    return bench.folder / json.loads(run)["run"]


def loop(calls: int, *command: object) -> list:
    """A shell loop, in whose command ``{}`` stands for the count."""
    line = shlex.join(map(str, command)).replace("{}", "'$i'")
    return ["sh", "-ec", f"for i in $(seq {calls}); do {line}; done"]


def same_labels(ours: str, theirs: str) -> str:
    if set(ours.split()) != set(theirs.split()):
        raise Failed(f"the labels are {ours!r} and {theirs!r}.")
    return "same label"


def same_accuracy_by_c(bench: Bench, theirs: str) -> str:
    runs = json.loads(bench.run(MLRUN, "runs", "--json"))
    found = {r["config"]["model"]["params"]["C"]: r["metrics"]["accuracy"]["test"] for r in runs}
    if len(found) != CALLS:
        raise Failed(f"{len(found)} of {CALLS} runs were saved.")
    for c, line in enumerate(theirs.splitlines(), 1):
        require_close(f"accuracy at C={c}", found[c], json.loads(line)["accuracy"])
    return f"{CALLS} runs; same accuracy"


def cold_train(bench: Bench) -> Workload:
    ours = [MLRUN, "train", iris(bench), "--json"]
    title = "Iris SVM: cross-validate and save"
    return Workload(title, WITHIN_A_FIFTH, ours, PLAIN_TRAIN, same_metrics, repeats=5)


def cold_predict(bench: Bench) -> Workload:
    trained(bench)
    ours, plain = [MLRUN, "predict", "model.joblib", *ROW], script("iris_predict", *ROW)
    return Workload("Predict one row", "1x", ours, plain, same_labels, repeats=5)


def light(*arguments: object) -> Workload:
    title = f"`{arguments[0]}`, against the training script"
    return Workload(title, "5x", [MLRUN, *arguments], PLAIN_TRAIN, repeats=3)


def runs(bench: Bench) -> Workload:
    trained(bench)
    return light("runs")


def many_runs(bench: Bench) -> Workload:
    first = trained(bench)
    for number in range(1, MANY_RUNS):
        copy = first.with_name(f"{first.name}{number:04}")
        shutil.copytree(first, copy, copy_function=lambda old, new: Path(new).hardlink_to(old))
    return Workload(f"`runs` on {MANY_RUNS:,} runs", "under 1 s", [MLRUN, "runs"], repeats=3)


def trainings(bench: Bench, how: str, target: str, ours: list) -> Workload:
    return Workload(
        f"{CALLS} trainings {how} {ESTIMATED}",
        target,
        ours,
        loop(SCRIPT_CALLS, *script("iris_train", IRIS, "{}")),
        lambda _, theirs: same_accuracy_by_c(bench, theirs),
        script_factor=CALLS / SCRIPT_CALLS,
    )


def warm_train(bench: Bench) -> Workload:
    calls = loop(CALLS, MLRUN, "train", iris(bench), "model.params.C={}")
    return trainings(bench, "under `warm`", "6x", [MLRUN, "warm", "--", *calls])


def sweep(bench: Bench) -> Workload:
    ours = [MLRUN, "sweep", iris(bench), f"model.params.C=1..{CALLS}"]
    return trainings(bench, "by `sweep`", "12x", ours)


def warm_predict(bench: Bench) -> Workload:
    trained(bench)
    return Workload(
        f"{CALLS} predictions under `warm` {ESTIMATED}",
        "12x",
        [MLRUN, "warm", "--", *loop(CALLS, MLRUN, "predict", "model.joblib", *ROW)],
        loop(SCRIPT_CALLS, *script("iris_predict", *ROW)),
        same_labels,
        script_factor=CALLS / SCRIPT_CALLS,
    )


WORKLOADS = {
    "cold_train": cold_train,
    "cold_predict": cold_predict,
    "help": lambda _: light("--help"),
    "runs": runs,
    "show": lambda bench: light("show", trained(bench)),
    "many_runs": many_runs,
    "warm_train": warm_train,
    "warm_predict": warm_predict,
    "sweep": sweep,
}
