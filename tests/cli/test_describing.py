"""inspect, init, check, models and schema."""

import csv
import os
import re
from pathlib import Path

import pandas as pd
import pytest

from mlrun_cli.registry.models import MODELS

QUICK = ["model.params.n_estimators=5", "--jobs", 1]


def write_table(name, header, rows):
    with open(name, "w", newline="") as file:
        csv.writer(file).writerows([header, *rows] if header else rows)


def test_inspect_agrees_with_pandas(mlrun, project):
    path = project / "datasets" / "iris.csv"
    table = pd.read_csv(path)
    found = mlrun("inspect", path, "--target", "petal_width", "--json").json
    column = next(each for each in found["columns"] if each["name"] == "petal_length")
    assert (column["min"], column["max"]) == (table.petal_length.min(), table.petal_length.max())
    assert column["correlation"] == pytest.approx(table.petal_length.corr(table.petal_width))
    assert re.search(r"setosa +50 +33\.3%", mlrun("inspect", path, "--target", "species").out)


def test_inspect_shortens_a_wide_table(mlrun):
    rows = [[(row * 7 + column) % 11 / 2 for column in range(100)] for row in range(20)]
    write_table("wide.csv", [f"c{column}" for column in range(100)], rows)
    assert mlrun("inspect", "wide.csv").out.count(" number ") == 40
    assert mlrun("inspect", "wide.csv", "--all").out.count(" number ") == 100


@pytest.mark.parametrize("target", ["no", "1e3", "price: $ #", "a, [b]", "größe", "null"])
def test_init_writes_a_config_that_trains_from_anywhere(mlrun, target):
    rows = [[row / 3, "ab"[row % 2], row % 7 + row / 9] for row in range(30)]
    write_table("my data.csv", ["size", "kind\nmodel: x", target], rows)
    assert mlrun("init", "my data.csv", "--target", target, "-o", "configs/a.yaml").status == 0
    assert "path: ../my data.csv" in Path("configs/a.yaml").read_text()
    os.chdir("configs")
    record = mlrun("train", "a.yaml", *QUICK, "--json").json
    assert (record["target"], record["task"], record["rows"]) == ([target], "regression", 30)


def test_an_ambiguous_target_needs_a_task_except_to_inspect(mlrun):
    write_table("wine.csv", None, [[row / 7, row % 3] for row in range(30)])
    arguments = ["wine.csv", "--columns", "acid,grade", "--target", "grade"]
    assert "3 classes" in mlrun("inspect", *arguments).out
    for command in ("init", "compare"):
        result = mlrun(command, *arguments)
        assert result.status == 2
        assert "--task" in result.err
    Path("configs").mkdir()
    Path("configs/wine.yaml").write_text(mlrun("init", *arguments, "--task", "regression").out)
    assert mlrun("check", "configs/wine.yaml", "--json").json["task"] == "regression"


@pytest.mark.parametrize("task", ["clustering", "decomposition", "anomaly", "density"])
def test_init_serves_tasks_without_a_target(mlrun, project, task):
    table = project / "datasets" / "iris.csv"
    mlrun("init", table, "dataset.drop=species", "--task", task, "-o", "a.yaml")
    result = mlrun("train", "a.yaml", "--jobs", 1)
    assert result.status == 0, result.err
    assert result.out.splitlines()[0].endswith(task)


def test_titanic_goes_from_init_to_named_predictions(mlrun, shared_data):
    mlrun("init", shared_data / "titanic/train.csv", "--target", "Survived", "-o", "titanic.yaml")
    trained = mlrun("train", "titanic.yaml", *QUICK, "-o", "model.joblib")
    assert trained.status == 0, trained.err
    lines = mlrun(
        "predict", "model.joblib", "--input", shared_data / "titanic/test.csv"
    ).out.split()
    assert (lines[0], len(lines)) == ("PassengerId,prediction", 419)


def test_check_fits_and_saves_nothing(mlrun, iris_config):
    result = mlrun("check", iris_config, "evaluation.test_size=0.2")
    assert "120 rows train, 30 test" in result.out
    assert os.listdir() == []


def test_models_lists_the_registry(mlrun):
    assert {each["name"] for each in mlrun("models", "--json").json["models"]} >= set(MODELS)
    shown = mlrun("models", "clustering").out
    assert "kmeans" in shown
    assert "random_forest" not in shown


def test_schema_describes_the_config(mlrun):
    assert {"dataset", "model", "evaluation"} <= set(mlrun("schema").json["properties"])
