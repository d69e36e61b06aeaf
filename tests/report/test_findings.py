"""The figures behind the plots, against plain scikit-learn."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection
from sklearn.cluster import KMeans
from sklearn.datasets import load_diabetes, make_blobs
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils import resample

from mlrun_cli.engine.compute import Compute
from mlrun_cli.workflows.curves import ROUNDS, SHARES, Request
from mlrun_cli.workflows.report import gather

DIABETES = {"builtin": "diabetes", "rows": 200}
HOLDOUT = {"protocol": "holdout"}
ONE_CORE = Compute(jobs=1)


def findings(run, **request):
    return gather(run, Request(**request), ONE_CORE)


def diabetes():
    X, y = load_diabetes(return_X_y=True)
    return X[:200], y[:200]


def saved(table, path):
    table.to_csv(path, index=False)
    return {"path": str(path), "target": "y"}


def test_importance_equals_scikit_learns_on_the_test_rows(make_run):
    run = make_run(DIABETES, "ridge", preprocessing=[], evaluation=HOLDOUT | {"metrics": ["mse"]})
    X, X_test, y, y_test = model_selection.train_test_split(*diabetes(), random_state=0)
    found = findings(run).importance
    expected = permutation_importance(
        Ridge().fit(X, y),
        X_test,
        y_test,
        scoring="neg_mean_squared_error",
        n_repeats=found.drops.shape[1],
        random_state=0,
    )
    np.testing.assert_allclose(found.drops, expected.importances, atol=1e-8)


@pytest.mark.parametrize(
    "evaluation",
    [HOLDOUT, HOLDOUT | {"refit": True}, {"protocol": "cv"}, {"protocol": "none"}],
    ids=["holdout", "refit", "cv", "none"],
)
def test_a_model_that_memorises_noise_finds_nothing_important(evaluation, make_run, tmp_path):
    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.normal(size=(600, 3)), columns=list("abc"))
    table["y"] = generator.choice(["no", "yes"], 600)
    run = make_run(saved(table, tmp_path / "noise.csv"), "decision_tree", evaluation=evaluation)
    found = findings(run)
    # On its training rows, each column would be worth about 0.35, and the area would be 1.
    assert abs(found.importance.drops.mean(axis=1)).max() < 0.1
    scores = found.class_scores
    assert roc_auc_score(scores.actual == "yes", scores.scores["yes"]) < 0.6


@pytest.mark.parametrize("with_data", [True, False])
def test_curves_follow_the_positive_class(with_data, make_run, tmp_path):
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(size=80) + [0, 1] * 40})
    dataset = saved(table.assign(y=["a", "b"] * 40), tmp_path / "t.csv") | {"positive_class": "a"}
    run = make_run(dataset, "svm", evaluation=HOLDOUT | {"metrics": ["roc_auc"]})
    if not with_data:
        Path(dataset["path"]).unlink()
    scores = findings(run).class_scores
    area = roc_auc_score(scores.actual == "a", scores.scores["a"])
    assert area == pytest.approx(run.metrics["roc_auc"]["test"])


def test_the_surest_mistakes_come_first(make_run, iris):
    run = make_run(iris, "logistic_regression", preprocessing=[])
    table = pd.read_csv(iris["path"])
    folds = model_selection.StratifiedKFold(5, shuffle=True, random_state=0)
    proba = model_selection.cross_val_predict(
        LogisticRegression(),
        table[iris["features"]],
        table.species,
        cv=folds,
        method="predict_proba",
    )
    wrong = np.unique(table.species)[proba.argmax(axis=1)] != table.species
    expected = pd.Series(proba.max(axis=1))[wrong].sort_values(ascending=False)
    worst = findings(run).worst
    assert list(worst["row"]) == list(expected.index + 1)
    np.testing.assert_allclose(worst["probability"], expected, atol=1e-6)
    assert list(worst["petal_width"]) == list(table.petal_width[expected.index])


def test_worst_rows_of_a_test_file_show_that_files_features(make_run, tmp_path):
    train = pd.DataFrame({"x": np.arange(30) + 0.5, "y": np.arange(30) + 0.5})
    test = pd.DataFrame({"x": [100.5, 200.5, 300.5], "y": [101.5, 0.5, 310.5]})
    dataset = saved(train, tmp_path / "a.csv")
    dataset["test_path"] = saved(test, tmp_path / "b.csv")["path"]
    worst = findings(make_run(dataset, "linear_regression")).worst
    assert list(worst["x"]) == [200.5, 300.5, 100.5]


def test_elbow_equals_kmeans_inertia(make_run):
    dataset = {"generate": {"name": "blobs", "params": {"n_samples": 60}}}
    run = make_run(dataset, {"name": "kmeans", "params": {"n_clusters": 3}}, preprocessing=[])
    X, _ = make_blobs(60, random_state=0)
    elbow = findings(run).layout.elbow
    expected = [KMeans(count, random_state=0).fit(X).inertia_ for count in range(2, 11)]
    np.testing.assert_allclose(elbow.inertia, expected)


def test_learning_curve_equals_scikit_learns(make_run):
    curve = findings(make_run(DIABETES, "ridge", preprocessing=[]), learning=True).curves.learning
    folds = model_selection.KFold(5, shuffle=True, random_state=0)
    sizes, train, test = model_selection.learning_curve(
        Ridge(), *diabetes(), train_sizes=SHARES, cv=folds, shuffle=True, random_state=0
    )
    assert curve.values == list(sizes)
    np.testing.assert_allclose([curve.train, curve.test], [train, test], atol=1e-9)


@pytest.mark.parametrize("shortcuts", [True, False])
def test_validation_curve_equals_scikit_learns_at_the_tuned_settings(shortcuts, make_run, iris):
    tuning = {"space": {"weights": ["distance"]}}
    run = make_run(iris, "knn", preprocessing=[], tuning=tuning, evaluation={"protocol": "cv"})
    request = Request(validation=["n_neighbors=1,4,30,500"])
    found = gather(run, request, Compute(jobs=1, shortcuts=shortcuts))
    table = pd.read_csv(iris["path"])
    expected = model_selection.validation_curve(
        KNeighborsClassifier(weights="distance"),
        table[iris["features"]],
        table.species,
        param_name="n_neighbors",
        param_range=[1, 4, 30],
        cv=model_selection.StratifiedKFold(5, shuffle=True, random_state=0),
    )
    (curve,) = found.curves.validation
    np.testing.assert_allclose([curve.train, curve.test], expected, atol=1e-9)
    assert found.notices[0].message.startswith("n_neighbors 500: left off the curve")


def test_bias_and_variance_equal_a_plain_bootstrap(make_run):
    run = make_run(DIABETES, "decision_tree", evaluation=HOLDOUT)
    (split,) = findings(run, bias_variance=True).curves.bias_variance
    X, y = diabetes()
    train, test = model_selection.train_test_split(np.arange(200), random_state=0)
    generator = np.random.RandomState(0)
    draws = [np.sort(resample(train, random_state=generator)) for _ in range(ROUNDS)]
    tree = DecisionTreeRegressor(random_state=0)
    rounds = np.array([tree.fit(X[rows], y[rows]).predict(X[test]) for rows in draws])
    assert split.variance[0] == pytest.approx(rounds.var(axis=0).mean())
    assert split.error[0] == pytest.approx(((rounds - y[test]) ** 2).mean())
    assert split.bias[0] + split.variance[0] == pytest.approx(split.error[0])


def test_a_constant_classifier_is_all_bias(make_run, tmp_path):
    table = pd.DataFrame({"x": np.arange(80) / 7, "y": ["a", "a", "a", "b"] * 20})
    run = make_run(saved(table, tmp_path / "t.csv"), "dummy", evaluation=HOLDOUT)
    (split,) = findings(run, bias_variance=True).curves.bias_variance
    assert (split.error[0], split.bias[0], split.variance[0]) == (0.25, 0.25, 0)


@pytest.mark.parametrize(
    ("file", "content", "names"),
    [
        ("model.joblib", "cut short", ["no_model"]),
        ("predictions.csv", "", ["no_predictions"]),
        ("predictions.csv", "row,fold,prediction\n1,1,setosa\n", ["no_predictions"]),
        ("predictions.csv", "row,fold,actual,prediction\n999,1,a,b\n", ["no_predictions"]),
        ("config.yaml", None, ["no_config", "no_data"]),
    ],
)
def test_a_damaged_file_costs_only_its_own_plots(file, content, names, make_run, iris):
    run = make_run(iris, "lda", evaluation=HOLDOUT)
    (run.path / file).unlink()
    if content is not None:
        (run.path / file).write_text(content)
    found = findings(run)
    assert [notice.name for notice in found.notices] == names
    assert (found.importance is None) == ("no_data" in names)


def test_the_config_may_name_the_datas_new_place_but_change_nothing_else(make_run, iris, tmp_path):
    run = make_run(iris, "lda", evaluation=HOLDOUT)
    shutil.move(iris["path"], tmp_path / "moved.csv")
    assert "iris.csv" in findings(run).notices[0].message
    text = run.config_path.read_text().replace("iris.csv", "moved.csv")
    run.config_path.write_text(text)
    assert findings(run).notices == []
    run.config_path.write_text(text.replace("seed: 0", "seed: 1"))
    assert "has been edited" in findings(run).notices[0].message


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--validation-curve", "gama=1,2"], 'Did you mean "gamma"?'),
        (["--validation-curve", "tol"], "give the values to try"),
        (["--validation-curve", "C=1..5000"], "2 to 200 values, not 5,000"),
        (["--validation-curve", "C={log: [0, 1]}"], "--validation-curve C="),
        (["--out", "iris.csv"], "name an .html file"),
        (["--plots", "iris.csv"], "not a writable folder"),
    ],
)
def test_bad_options_are_refused_and_write_nothing(options, message, mlrun, make_run, iris):
    run = make_run(iris, "svm", evaluation=HOLDOUT)
    result = mlrun("report", run.path, *options)
    assert result.status == 2
    assert message in result.err
    assert not (run.path / "report.html").exists()
    assert len(pd.read_csv(iris["path"])) == 150


def test_curves_are_refused_where_they_cannot_be_had(mlrun, make_run, iris):
    run, clusters = make_run(iris, "lda"), make_run(iris, "kmeans")
    assert "not clustering" in mlrun("report", clusters.path, "--learning-curve").err
    assert "name one of them" in mlrun("report", "runs", "--learning-curve").err
    assert "is not a run" in mlrun("report", "nowhere").err
    Path(iris["path"]).unlink()
    assert "Curves need the run's data" in mlrun("report", run.path, "--learning-curve").err


def test_training_alone_loads_no_plotting(project, tmp_path):
    script = (
        "import sys; from mlrun_cli.cli.app import run; assert run(sys.argv[1:]) == 0; "
        "assert not {'matplotlib', 'jinja2'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", script, "train", project / "configs/svm_iris.yaml"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_an_id_column_may_be_called_score(make_run, tmp_path):
    table = pd.DataFrame({"score": [f"{n:03}" for n in range(40)], "x": np.arange(40) % 7 / 2})
    dataset = saved(table.assign(y=["a", "b"] * 20), tmp_path / "t.csv") | {"id": "score"}
    worst = findings(make_run(dataset, "lda", evaluation=HOLDOUT)).worst
    assert len(worst)
    assert list(worst["score"]) == [f"{row - 1:03}" for row in worst["row"]]


def test_a_streamed_run_is_not_read_into_memory(make_run, iris):
    found = findings(make_run(iris, "gaussian_nb", stream=True))
    assert "was streamed" in found.notices[0].message
    assert found.profile is None
    assert set(found.predictions["actual"]) == {"setosa", "versicolor", "virginica"}
