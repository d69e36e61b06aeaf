import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import csv
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.linear_model import Perceptron, SGDClassifier, SGDRegressor
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from mlrun_cli.data.shuffling import batched, join, shuffled
from mlrun_cli.workflows import stream


@pytest.fixture
def table(tmp_path, monkeypatch):
    """3,000 rows sorted by class, of which the head holds only the first class."""
    monkeypatch.setattr(stream, "HEAD_ROWS", 300)
    X, y = make_blobs([1200, 1000, 800], 3, cluster_std=2.5, shuffle=False, random_state=1)
    frame = pd.DataFrame(X.round(4), columns=["a", "b", "c"])
    frame["kind"] = np.array(["ant", "bee", "cat"])[y]
    frame.to_csv(tmp_path / "d.csv", index=False)
    (tmp_path / "c.yaml").write_text(
        "dataset: {path: d.csv, target: kind}\nmodel: sgd\nstream: {epochs: 2, batch_rows: 500}\n"
    )
    return frame


def plain(model, frame, columns, target, **options):
    """The documented split and batches, in plain scikit-learn."""
    frame = frame.iloc[np.argsort(np.random.default_rng(0).random(len(frame)))]
    X, y = frame[columns].to_numpy(), frame[target].to_numpy()
    X = StandardScaler().fit(X[750:]).transform(X)
    for start in [*range(750, len(X), 500)] * 2:
        model.partial_fit(X[start : start + 500], y[start : start + 500], **options)
    return y[:750], model.predict(X[:750])


def test_a_file_sorted_by_class_scores_as_plain_scikit_learn(mlrun, table):
    run = mlrun("train", "c.yaml", "-o", "m.joblib", "--json").json
    model = SGDClassifier(random_state=0)
    actual, expected = plain(model, table, ["a", "b", "c"], "kind", classes=["ant", "bee", "cat"])
    assert run["rows"] == 3000
    assert run["warnings"] == []
    assert run["metrics"]["accuracy"]["test"] == metrics.accuracy_score(actual, expected) > 0.9
    np.testing.assert_allclose(joblib.load("m.joblib")[-1].coef_, model.coef_)
    held_out = pd.read_csv(Path(run["run"], "predictions.csv"))
    assert held_out["actual"].tolist() == table["kind"][held_out["row"] - 1].tolist()
    assert mlrun("predict", "m.joblib", *table.iloc[2000:, :3].mean()).out == "cat\n"
    again = mlrun("train", Path(run["run"], "config.yaml"), "--json").json
    assert again["metrics"] == run["metrics"]


def test_check_describes_the_streamed_run(mlrun, table):
    found = mlrun("check", "c.yaml", "--json").json
    assert found["evaluation"]["description"] == "streamed holdout, 2,250 rows train, 750 test"


def test_a_regression_scores_as_plain_scikit_learn(mlrun, table):
    run = mlrun("train", "c.yaml", "dataset.target=c", "dataset.drop=[kind]", "--json").json
    actual, expected = plain(SGDRegressor(random_state=0), table, ["a", "b"], "c")
    assert run["metrics"]["r2"]["test"] == pytest.approx(metrics.r2_score(actual, expected))


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("perceptron", Perceptron(random_state=0)),
        ("gaussian_nb", GaussianNB()),
        ("mlp", MLPClassifier(random_state=0)),
    ],
)
def test_other_classifiers_score_as_plain_scikit_learn(mlrun, table, name, model):
    settings = [f"model={name}", "preprocessing=[standard_scaler]"]
    run = mlrun("train", "c.yaml", *settings, "--json").json
    actual, expected = plain(model, table, ["a", "b", "c"], "kind", classes=["ant", "bee", "cat"])
    assert run["metrics"]["accuracy"]["test"] == metrics.accuracy_score(actual, expected)


def test_mini_batch_k_means_comes_near_k_means(mlrun, table):
    settings = ["model=mini_batch_kmeans", "model.params.n_clusters=6", "preprocessing=[]"]
    assert mlrun("train", "c.yaml", *settings, "-o", "m.joblib").status == 0
    X = table[["a", "b", "c"]]
    best = KMeans(6, n_init=3, random_state=0).fit(X).inertia_
    assert -joblib.load("m.joblib").score(X) < 1.15 * best


def test_refit_and_class_weights_count_the_whole_file(mlrun, table):
    settings = ["evaluation.refit=true", "-o", "m.joblib"]
    mlrun("train", "c.yaml", "model=multinomial_nb", *settings)
    assert joblib.load("m.joblib")[-1].class_count_.tolist() == [2400, 2000, 1600]  # Two epochs.
    mlrun("train", "c.yaml", "model.params.class_weight=balanced", *settings)
    weights = joblib.load("m.joblib")[-1].class_weight
    assert weights == pytest.approx({"ant": 1000 / 1200, "bee": 1, "cat": 1000 / 800})


def test_late_categories_blanks_and_spellings_are_learned(mlrun, table):
    table["home"] = table["kind"].map({"ant": "hill", "bee": "hive", "cat": "house"})
    table.loc[2900:, ["home", "kind"]] = ["House", "CAT"]
    table.loc[2500:2509, "a"] = np.nan
    table.loc[2600:2602, "kind"] = None
    table.to_csv("d.csv", index=False)
    settings = ["dataset.features=[a,home]", "model=gaussian_nb"]
    run = mlrun("train", "c.yaml", *settings, "-o", "m.joblib", "--json").json
    assert (run["rows"], run["data"]["columns"][0]["missing"]) == (2997, 10)
    assert run["classification"]["labels"] == ["ant", "bee", "cat"]
    assert run["metrics"]["accuracy"]["test"] == 1
    assert {"spelling", "blank_target"} <= {warning["name"] for warning in run["warnings"]}
    result = mlrun("predict", "m.joblib", "a=", "home=hive")
    assert (result.out, result.err) == ("bee\n", "")


def test_the_positive_class_comes_from_the_whole_file(mlrun, table):
    settings = ["c.yaml", "dataset.rows=2200", "--json"]
    run = mlrun("train", *settings).json
    assert (run["rows"], run["positive_class"]) == (2200, "bee")
    assert mlrun("train", *settings, "dataset.positive_class=ant").json["positive_class"] == "ant"


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("model=svm", "batch by batch"),
        ("evaluation.protocol=cv", "evaluation.protocol"),
        ("dataset.group=a", "dataset.group"),
        ("tuning=auto", "in memory"),
        ("dataset.rows=1000", "only one class"),
        ("evaluation.test_size=3000", "only 3,000 rows"),
    ],
)
def test_what_cannot_be_streamed_is_named(mlrun, table, setting, message):
    result = mlrun("train", "c.yaml", setting)
    assert result.status == 2
    assert message in result.err


def test_sorted_amounts_do_not_pass_for_classes(mlrun, table):
    table.assign(kind=np.arange(3000) // 200).to_csv("d.csv", index=False)
    assert "Set task" in mlrun("train", "c.yaml").err


def test_a_bad_cell_late_in_the_file_leaves_nothing(mlrun, table):
    with Path("d.csv").open("a") as file:
        file.write("1,2O,3,cat\n")
    result = mlrun("train", "c.yaml", "-o", "m.joblib")
    assert result.status == 2
    assert "line 3002" in result.err.replace(",0", "0")
    assert sorted(path.name for path in Path().iterdir()) == ["c.yaml", "d.csv"]


@pytest.mark.parametrize("size", [7, 1000])
def test_the_shuffle_is_the_same_at_any_size(tmp_path, size):
    rows = {"X": pd.DataFrame({"a": np.arange(600.0)}), "y": np.arange(600)}
    parts = list(shuffled(batched([rows], 250), 5, size, tmp_path))
    assert max(len(part["X"]) for part in parts) <= size
    expected = np.argsort(np.random.default_rng(5).random(600)).tolist()
    assert join(parts)["X"]["a"].tolist() == join(parts)["y"].tolist() == expected


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_memory_stays_under_500_mb(tmp_path):
    """In memory, these 1,000,000 rows take 160 MB a copy. One-digit cells are the densest."""
    X = np.random.default_rng(0).integers(0, 10, (50_000, 20))
    block = pa.table({f"x{n}": x for n, x in enumerate(X.T)} | {"y": (X[:, 0] > 4) * 1})
    with csv.CSVWriter(tmp_path / "d.csv", block.schema) as writer:
        for _ in range(20):
            writer.write(block)
    script = """
from mlrun_cli.workflows.train import train
run = train({"dataset": {"path": "d.csv", "target": "y"}, "model": "sgd", "stream": True})
print(run.record["rows"], open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    rows, kilobytes = map(int, printed.split())
    assert rows == 1_000_000
    assert kilobytes * 1024 < 500e6
