"""A whole search scores each candidate alike with shortcuts, without them and by GridSearchCV."""

import importlib

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn import config_context, ensemble
from sklearn.base import clone, is_classifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, train_test_split
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, SVR
from threadpoolctl import threadpool_limits

from mlrun_cli.engine.compute import Compute
from mlrun_cli.workflows.train import train

ROWS, FOLDS = 120, 3
STOPS_EARLY = {"early_stopping": True, "n_iter_no_change": 1, "learning_rate": 0.8}
K = {"n_neighbors": [1, 2, 4, 7], "weights": ["uniform", "distance"]}
ALPHA = {"alpha": [0.01, 1.0, 30.0]}
C = {"C": [0.1, 1.0, 10.0], "gamma": ["scale", 0.05]}
TREES = {"n_estimators": [2, 5], "max_features": [1, 3]}

# The shortcut, the model, its grid, the metric, the kind of cells, and whether rows have weights.
CASES = [
    ("neighbours", KNeighborsClassifier(), K, "accuracy", "binary", False),
    ("neighbours", KNeighborsClassifier(), K, "roc_auc", "repeated", False),
    ("neighbours", KNeighborsRegressor(), K, "r2", "binary", False),
    ("neighbours", KNeighborsClassifier(), K, "accuracy", "text", False),
    ("forest", ensemble.RandomForestClassifier(), TREES, "roc_auc", "repeated", True),
    ("forest", ensemble.ExtraTreesRegressor(), TREES, "r2", "text", False),
    (
        "boosting",
        ensemble.HistGradientBoostingRegressor(min_samples_leaf=4, **STOPS_EARLY),
        {"max_iter": [1, 3, 25, 40]},
        "r2",
        "repeated",
        True,
    ),
    ("boosting", ensemble.GradientBoostingClassifier(), TREES, "roc_auc", "binary", False),
    ("ridge", Ridge(), ALPHA, "r2", "repeated", True),
    ("ridge", RidgeClassifier(), ALPHA, "roc_auc", "binary", False),
    ("kernel_svm", SVC(), C, "roc_auc", "repeated", True),
    ("kernel_svm", SVC(), C, "accuracy", "text", False),
    ("kernel_svm", SVR(), C, "r2", "binary", False),
    ("naive_bayes", MultinomialNB(), ALPHA, "roc_auc", "text", True),
]


def make_table(cells, labelled, rng):
    if cells == "repeated":
        X = pd.DataFrame(rng.random((50, 5)).round(3)[rng.integers(50, size=ROWS)])
    else:
        X = pd.DataFrame(rng.integers(2, size=(ROWS, 5)))
    signal = X[0] + X[1] + rng.normal(0, 0.4, ROWS)
    y = np.where(signal > signal.quantile(0.6), "spam", "ham") if labelled else signal.round(3)
    if cells == "text":
        filler = rng.integers(200, size=(ROWS, 6))
        words = np.hstack([X + 1000 + 2 * np.arange(5), filler])
        X = pd.DataFrame({"": [" ".join(f"w{word}" for word in row) for row in words]})
    return X.add_prefix("x").assign(y=y, w=rng.integers(1, 5, size=ROWS) / 2)


def grid_search(table, model, grid, metric, weighted, seed):
    text = "x" in table
    steps = [("tfidf", TfidfVectorizer())] if text else []
    if "random_state" in model.get_params():
        model = clone(model).set_params(random_state=seed)
    classifies = is_classifier(model)
    rows, _ = train_test_split(table, random_state=seed, stratify=table.y if classifies else None)
    search = GridSearchCV(
        Pipeline([*steps, ("model", model)]),
        {f"model__{name}": values for name, values in grid.items()},
        scoring=metric,
        cv=(StratifiedKFold if classifies else KFold)(FOLDS, shuffle=True, random_state=seed),
        refit=False,
    )
    X = rows.x if text else rows.drop(columns=["y", "w"]).astype(float)
    if not weighted:
        return search.fit(X, rows.y)
    with config_context(enable_metadata_routing=True):  # Weights go to the fit and to the score.
        search.estimator[-1].set_fit_request(sample_weight=True)
        search.scoring = get_scorer(metric).set_score_request(sample_weight=True)
        return search.fit(X, rows.y, sample_weight=rows.w.to_numpy())


@pytest.mark.parametrize("seed", range(len(CASES)), ids=lambda i: f"{CASES[i][0]}-{CASES[i][4]}")
def test_every_candidate_scores_the_same(seed, tmp_path, monkeypatch):
    name, model, grid, metric, cells, weighted = CASES[seed]
    table = make_table(cells, is_classifier(model), np.random.default_rng(seed))
    table.to_csv(tmp_path / "data.csv", index=False)
    defaults = type(model)().get_params()
    config = {
        "seed": seed,
        "task": "classification" if is_classifier(model) else "regression",
        "dataset": {
            "path": str(tmp_path / "data.csv"),
            "target": "y",
            "types": {"x": "text"} if cells == "text" else {},
            **({"weight": "w"} if weighted else {"drop": ["w"]}),
        },
        "preprocessing": ["tfidf"] if cells == "text" else [],
        "model": {
            "name": type(model).__name__,
            "params": {k: v for k, v in model.get_params().items() if v != defaults[k]},
        },
        "tuning": {"method": "grid", "space": grid, "folds": FOLDS, "metric": metric},
    }
    shortcut = importlib.import_module(f"mlrun_cli.engine.shortcuts.{name}")
    real, answers = shortcut.predictions, []

    def watched(*arguments):
        for answer in real(*arguments):
            answers.append(answer)
            yield answer

    monkeypatch.setattr(shortcut, "predictions", watched)
    with threadpool_limits(1):
        expected = grid_search(table, model, grid, metric, weighted, seed)
        plain = train(config, runs_dir=tmp_path, compute=Compute(jobs=1, shortcuts=False))
        assert not answers
        quick = train(config, runs_dir=tmp_path, compute=Compute(jobs=1))
        assert any(answer is not None for answer in answers)

    def bare(params):
        return {key.removeprefix("model__"): value for key, value in params.items()}

    results = expected.cv_results_
    for run in (quick, plain):
        tuning = run.record["tuning"]
        assert len(tuning["candidates"]) == len(results["params"])
        for params, score in zip(results["params"], results["mean_test_score"], strict=True):
            (found,) = (c for c in tuning["candidates"] if c["params"] == bare(params))
            assert found["score"] == pytest.approx(score, abs=1e-9)
        assert tuning["best_params"] == bare(expected.best_params_)
    assert quick.record["metrics"] == plain.record["metrics"]
    assert repr(joblib.load(quick.model_path)) == repr(joblib.load(plain.model_path))


def test_a_class_missing_from_a_training_fold_keeps_its_column(tmp_path):
    table = make_table("repeated", True, np.random.default_rng(0))
    table["day"] = range(ROWS)
    table.loc[60::5, "y"] = "eggs"  # First in order, and absent from the early folds.
    table.to_csv(tmp_path / "data.csv", index=False)
    config = {
        "dataset": {"path": str(tmp_path / "data.csv"), "target": "y", "time": "day"},
        "model": "knn",
        "tuning": {"space": K, "folds": FOLDS, "metric": "log_loss"},
    }
    runs = [
        train(config, runs_dir=tmp_path, compute=Compute(1, shortcuts=s)) for s in (True, False)
    ]
    quick, plain = ([c["score"] for c in run.record["tuning"]["candidates"]] for run in runs)
    assert None not in plain
    assert quick == plain
