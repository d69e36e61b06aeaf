import json
import sys
from pathlib import Path

import joblib
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import skops.io
import yaml
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression

MIXED = ["age", "fare (£)", "port", "cabin"]


@pytest.fixture
def people(mlrun):
    """Numbers and categories, both with blanks that say something of the target."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": random.normal(40, 12, 400).round(1),
            "fare (£)": random.lognormal(3, 1, 400).round(2),
            "port": random.choice(["Cork", "Dover", "Århus"], 400),
            "cabin": [f"C{n}" for n in random.integers(0, 130, 400)],
        }
    ).mask(random.random((400, 4)) < 0.15)
    signal = frame["age"].fillna(20) / 12 + frame["port"].isna() + (frame["port"] == "Cork")
    frame["price"] = np.exp((signal + random.normal(0, 0.5, 400)) / 2).round(3)
    frame["fate"] = np.where(frame["price"] > 6, "lived", "died")
    frame["day"] = pd.date_range("2020-01-01", periods=400)
    frame["note"] = [f"a few words on person {n % 7}" for n in range(400)]
    frame.to_csv("d.csv", index=False)
    return frame


def train(mlrun, model, features=MIXED, target="fate", derive=None, **more):
    dataset = {"path": "d.csv", "features": features, "target": target, "derive": derive or {}}
    config = {"dataset": dataset, "model": model, "evaluation": {"protocol": "none"}, **more}
    Path("c.yaml").write_text(yaml.safe_dump(config))
    result = mlrun("train", "c.yaml", "-o", "m.joblib", "-j", 1)
    assert result.status == 0, result.err
    return joblib.load("m.joblib")


def run_onnx(path, rows):
    """As the manual tells users to."""
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    if session.get_inputs()[0].name == "X":
        return session.run(None, {"X": rows.to_numpy("float32")})
    feed = {
        each.name: rows[[each.name]].to_numpy("float32")
        if each.type == "tensor(float)"
        else rows[[each.name]].fillna("").to_numpy(object)
        for each in session.get_inputs()
    }
    return session.run(None, feed)


def test_the_iris_model_runs_in_onnxruntime(mlrun, project):
    run = mlrun("train", project / "configs/svm_iris.yaml", "--json").json
    result = mlrun("export", run["run"], "--format", "onnx")
    assert "1,000 of 1,000 made-up rows agree" in result.out
    (labels,) = run_onnx(f"{run['run']}/model.onnx", pd.DataFrame([[3.2, 1.1], [1.4, 0.2]]))
    assert labels.tolist() == ["versicolor", "setosa"]


@pytest.mark.parametrize(
    ("model", "more"),
    [
        ("logistic_regression", {}),
        ("logistic_regression", {"features": MIXED[:2]}),
        ("linear_svm", {"features": ["port"]}),
        (
            "lda",
            {"preprocessing": ["target_encoder", "standard_scaler", {"pca": {"n_components": 3}}]},
        ),
        ({"name": "random_forest", "params": {"n_estimators": 10}}, {}),
        ({"name": "hist_gradient_boosting", "params": {"max_iter": 10}}, {}),
        ("bagging", {}),
        ("lda", {"features": MIXED[:3], "preprocessing": ["rfe", {"select_k_best": {"k": 2}}]}),
        (
            {"name": "voting", "params": {"estimators": ["lda", "sgd", "ridge"]}},
            {"features": MIXED[:2]},
        ),
        ({"name": "svm", "calibrate": True}, {"features": MIXED[:3]}),
        ({"name": "logistic_regression", "threshold": 0.2}, {}),
        ({"name": "gaussian_nb", "threshold": "f1"}, {"features": MIXED[:3]}),
        ({"name": "ridge", "target_transform": "log1p"}, {"target": "price"}),
        ({"name": "decision_tree", "target_transform": "standardize"}, {"target": "price"}),
        ({"name": "kmeans", "params": {"n_clusters": 3}}, {}),
        ({"name": "pca", "params": {"n_components": 2}}, {}),
    ],
)
def test_onnx_predicts_as_the_original(mlrun, people, model, more):
    original = train(mlrun, model, **more)
    result = mlrun("export", "m.joblib")
    assert (result.status, result.err) == (0, "")
    people.loc[:5, ["port", "cabin"]] = "never seen"
    rows = people[more.get("features", MIXED)]
    found = run_onnx("m.onnx", rows)
    expected = getattr(original, "predict", None) or original.transform
    if found[0].dtype.kind == "f":
        np.testing.assert_allclose(found[0], expected(rows), rtol=1e-4, atol=1e-4)
    else:
        assert found[0].tolist() == expected(rows).tolist()
    if hasattr(original, "predict_proba"):
        np.testing.assert_allclose(found[1], original.predict_proba(rows), atol=1e-4)
        metadata = {each.key: each.value for each in onnx.load("m.onnx").metadata_props}
        assert json.loads(metadata["classes"]) == ["died", "lived"]


@pytest.mark.parametrize(
    ("model", "more", "named"),
    [
        (
            "ridge",
            {"features": ["age", "day"]},
            '(DateParts) to ONNX: it takes the date column "day"',
        ),
        ("ridge", {"features": ["age", "note"]}, '"tfidf" (TfidfVectorizer)'),
        ("ridge", {"features": ["age", "b"], "derive": {"b": "age * 2"}}, '"derive" (Derive)'),
        ("ridge", {"preprocessing": ["knn_imputer"]}, "(KNNImputer) to ONNX"),
        ("ridge", {"preprocessing": ["iterative_imputer"]}, '"iterative_imputer"'),
        ("gradient_descent", {}, '"model" (GradientDescentClassifier)'),
    ],
)
def test_what_onnx_cannot_hold_is_named_and_goes_to_skops(mlrun, people, model, more, named):
    original = train(mlrun, model, **more)
    Path("m.onnx").write_text("earlier")
    result = mlrun("export", "m.joblib", "--format", "onnx")
    assert result.status == 2
    assert named in result.err
    assert Path("m.onnx").read_text() == "earlier"

    done = mlrun("export", "m.joblib", "-o", "m.skops", "--input", "d.csv", "--json").json
    assert done["rows_checked"] == 400
    copy = skops.io.load("m.skops", trusted=done["trusted"])
    rows = people[original.feature_names_in_]
    assert copy.predict(rows).tolist() == original.predict(rows).tolist()


def test_an_export_that_predicts_otherwise_is_not_written(mlrun, people):
    """32 bits can't tell these times apart."""
    people.assign(time=1.7e9 + people["price"]).to_csv("d.csv", index=False)
    train(mlrun, "logistic_regression", ["time"])
    for rows in ([], ["--input", "d.csv"]):
        result = mlrun("export", "m.joblib", *rows)
        assert result.status == 2
        assert "differs from the original" in result.err
        assert not Path("m.onnx").exists()


def test_a_model_from_someones_own_script_exports(mlrun):
    X, y = load_iris(return_X_y=True)
    original = LogisticRegression(max_iter=500).fit(X, y)
    joblib.dump(original, "own.joblib")
    assert mlrun("export", "own.joblib").status == 0
    assert run_onnx("own.onnx", pd.DataFrame(X))[0].tolist() == original.predict(X).tolist()


def test_bad_requests_are_refused(mlrun, people, monkeypatch):
    train(mlrun, "ridge")
    assert "also an input" in mlrun("export", "m.joblib", "-o", "m.joblib").err
    assert "skops" in mlrun("export", "m.joblib", "--format", "onnx", "-o", "m.skops").err
    monkeypatch.setitem(sys.modules, "skl2onnx", None)
    assert 'pip install ".[export]"' in mlrun("export", "m.joblib").err
