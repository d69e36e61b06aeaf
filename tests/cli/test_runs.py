"""Listing and ranking runs, and a sweep's table."""

import copy
import csv
import io
import json
import re
import statistics
from pathlib import Path

import pytest


@pytest.fixture
def saved(mlrun, iris_run):
    """Write a run's record with the given scores and settings."""

    def save(folder, accuracy, *, name="iris", comparable="aaaaaa", **params):
        record = copy.deepcopy(iris_run.record) | {"name": name, "comparable": comparable}
        record["created"] = f"2030-01-01T00:00:{len(list(Path().glob('runs/*/*'))):02}+00:00"
        record["config"]["model"]["params"] |= params
        error = None if accuracy is None else 1 - accuracy
        record["metrics"] = {"accuracy": {"test": accuracy}, "error_rate": {"test": error}}
        path = Path("runs", name, folder)
        path.mkdir(parents=True)
        (path / "run.json").write_text(json.dumps(record))

    save("old", 0.8, C=1)
    save("top", 0.9, C=10)
    save("new", 0.7, C=100, kernel="linear")
    return save


def folders(result):
    return [Path(record["run"]).name for record in result.json]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", "new top old"),
        ("--limit 2", "new top"),
        ("--sort accuracy", "top old new"),
        ("--sort error_rate", "top old new"),
        ("--best", "top"),
        ("ir*", "new top old"),
        ("wine", ""),
        ("--where accuracy>=0.8", "top old"),
        ("--where model.params.C=1e1", "top"),
        ("--where model.params.kernel!=linear --where model.params.C<10", "old"),
        ("--where model=svm --where created>2030-01-01T00:00:02", "new"),
        ("--where evaluation.stratify=false --best", "top"),
    ],
)
def test_runs_are_chosen_and_ordered(mlrun, saved, options, expected):
    assert folders(mlrun("runs", "--json", *options.split())) == expected.split()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--sort acuracy", 'Did you mean "accuracy"'),
        ("--where acuracy>1", 'Did you mean "accuracy"'),
        ("--where accuracy", "Quote"),
        ("--where accuracy>high", "not a number"),
        ("irs --best --model-path", 'Did you mean "iris"'),
    ],
)
def test_a_mistake_is_named(mlrun, saved, options, message):
    result = mlrun("runs", *options.split())
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_a_run_without_a_test_score_is_listed_but_never_best(mlrun, saved):
    saved("unscored", None)
    assert "unscored" in folders(mlrun("runs", "--json"))
    assert folders(mlrun("runs", "--best", "--sort", "error_rate", "--json")) == ["top"]


def test_unlike_runs_are_never_ranked_together(mlrun, saved):
    assert mlrun("runs", "--best", "--model-path").out == "runs/iris/top/model.joblib\n"
    saved("easy", 0.99, comparable="bbbbbb")
    saved("hard", 0.5, comparable="bbbbbb")

    result = mlrun("runs", "--sort", "accuracy", "--json")
    assert folders(result) == ["easy", "hard", "top", "old", "new"]
    assert "2 groups" in result.err
    shown = mlrun("runs", "--best").out
    assert re.findall(r"Group \w+|easy|top", shown) == [
        "Group bbbbbb",
        "easy",
        "Group aaaaaa",
        "top",
    ]
    refused = mlrun("runs", "--best", "--model-path")
    assert (refused.status, refused.out) == (2, "")
    chosen = mlrun("runs", "--best", "--model-path", "--where", "group=aaaaaa")
    assert chosen.out == "runs/iris/top/model.joblib\n"


def test_csv_has_exact_scores_and_no_formula(mlrun, saved):
    saved("odd", 1 / 3, name="=SUM(A1)")
    newest, *_ = csv.DictReader(io.StringIO(mlrun("runs", "--csv").out))
    assert (newest["name"], newest["group"]) == ("'=SUM(A1)", "aaaaaa")
    assert (float(newest["accuracy"]), newest["model.params.C"]) == (1 / 3, "1.0")


def test_a_broken_run_hides_no_other(mlrun, saved):
    Path("runs/iris/old/run.json").write_text("{")
    result = mlrun("runs", "--json")
    assert folders(result) == ["new", "top"]
    assert "runs/iris/old" in result.err


def test_a_dry_run_lists_and_trains_nothing(mlrun, iris_config):
    result = mlrun("sweep", iris_config, "model.params.C=1,2", "seed=1..3", "--dry-run")
    assert len(result.out.splitlines()) == 6
    assert result.out.splitlines()[-1] == f"{iris_config} model.params.C=2 seed=3"
    assert not Path("runs").exists()


def test_a_sweep_ranks_over_seeds_and_lists_its_failures(mlrun, iris_config):
    arguments = ["sweep", iris_config, "model.params.C=0.01,-1,1", "seed=1,2", "--jobs", 1]
    result = mlrun(*arguments)
    assert result.status == 1
    assert all(f"model.params.C=-1 seed={seed}" in result.err for seed in (1, 2))

    again = mlrun(*arguments, "--json")
    assert "0 trained, 4 already done, 2 failed" in again.err
    expected = [["rank", "C", "accuracy", "spread", "seeds"]]
    for rank, (c, runs) in enumerate([("1", again.json[2:]), ("0.01", again.json[:2])], 1):
        scores = [run["metrics"]["accuracy"]["test"] for run in runs]
        mean, spread = statistics.mean(scores), statistics.stdev(scores)
        expected.append([str(rank), c, f"{mean:.4f}", "±", f"{spread:.4f}", "2"])
    assert [line.split() for line in result.out.splitlines()[1:4]] == expected


def test_a_sweep_over_splits_gets_a_table_for_each(mlrun, iris_config):
    shown = mlrun("sweep", iris_config, "evaluation.test_size=0.2,0.4", "--jobs", 1).out
    assert shown.count("don't compare") == 2


def test_a_sweep_of_configs_shows_their_names_and_not_their_content(mlrun):
    Path("near.yaml").write_text("dataset: {builtin: iris}\nmodel: {name: knn, params: {p: 1}}")
    Path("line.yaml").write_text("dataset: {builtin: iris}\nmodel: lda\npreprocessing: []")
    shown = mlrun("sweep", "near.yaml", "line.yaml", "--jobs", 1).out
    assert shown.splitlines()[1].split() == ["rank", "name", "model.name", "accuracy"]
