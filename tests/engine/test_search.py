from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import model_selection as ms
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression, mutual_info_regression
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import mlrun_cli
from mlrun_cli.config.loading import load_config
from mlrun_cli.engine import search
from mlrun_cli.engine.experiment import prepare
from mlrun_cli.errors import FitError, InputError
from mlrun_cli.registry.models import MODELS

FEATURES = ["a", "b", "c"]
CLASSIFY = {"target": "kind", "features": FEATURES}
REGRESS = {"target": "amount", "features": FEATURES}
FOLDS = ms.KFold(5, shuffle=True, random_state=0)


def scores(run):
    return [candidate["score"] for candidate in run.record["tuning"]["candidates"]]


def warnings(run):
    return {warning["name"]: warning["message"] for warning in run.record["warnings"]}


def test_a_grid_over_a_step_and_the_model(train, table):
    space = {"pca.n_components": [1, 2, 3], "alpha": [0.1, 10, 1000]}
    run = train(table, REGRESS, preprocessing=["pca"], model="ridge", tuning={"space": space})
    fit, test = ms.train_test_split(table, random_state=0)
    grid = {"pca__n_components": [1, 2, 3], "model__alpha": [0.1, 10, 1000]}
    plain = ms.GridSearchCV(Pipeline([("pca", PCA()), ("model", Ridge())]), grid, cv=FOLDS)
    plain.fit(fit[FEATURES], fit.amount)
    assert scores(run) == pytest.approx(plain.cv_results_["mean_test_score"].tolist(), abs=1e-9)
    assert run.metrics["r2"]["test"] == pytest.approx(plain.score(test[FEATURES], test.amount))


@pytest.mark.parametrize("functions", [["mutual_info"], ["mutual_info", "f_regression"]])
def test_columns_are_scored_once_for_every_size_of_selection(train, table, monkeypatch, functions):
    fits, fit = [], SelectKBest.fit
    monkeypatch.setattr(SelectKBest, "fit", lambda *given: fits.append(1) or fit(*given))
    space = {"select_k_best.k": [1, 2, 3], "select_k_best.score_func": functions}
    run = train(
        table, REGRESS, preprocessing=["select_k_best"], model="ridge", tuning={"space": space}
    )
    assert len(functions) > 1 or len(fits) == 5 + 1

    plain = [partial(mutual_info_regression, random_state=0), f_regression][: len(functions)]
    grid = {"selectkbest__k": [1, 2, 3], "selectkbest__score_func": plain}
    rows, _ = ms.train_test_split(table, random_state=0)
    expected = ms.GridSearchCV(make_pipeline(SelectKBest(), Ridge()), grid, cv=FOLDS)
    expected.fit(rows[FEATURES], rows.amount)
    assert scores(run) == pytest.approx(expected.cv_results_["mean_test_score"], abs=1e-12)


def test_a_model_that_works_in_place_does_not_spoil_the_next_candidate(train, table):
    table[FEATURES] += 5
    model = {"name": "lasso", "params": {"copy_X": False}}
    run = train(
        table, REGRESS, preprocessing=[], model=model, tuning={"space": {"alpha": [0.1] * 30}}
    )
    fit = ms.train_test_split(table, random_state=0)[0]
    expected = ms.cross_val_score(Lasso(0.1), fit[FEATURES], fit.amount, cv=FOLDS).mean()
    assert scores(run) == pytest.approx([expected] * len(scores(run)))


def test_tuning_under_cv_is_nested(train, table):
    run = train(
        table,
        REGRESS,
        preprocessing=[],
        model="knn",
        tuning={"space": {"n_neighbors": "1..12"}, "metric": "mae"},
        evaluation={"protocol": "cv"},
    )
    inner = ms.GridSearchCV(
        KNeighborsRegressor(),
        {"n_neighbors": range(1, 13)},
        cv=FOLDS,
        scoring="neg_mean_absolute_error",
    )
    X, y = table[FEATURES], table.amount
    expected = ms.cross_val_score(inner, X, y, cv=FOLDS, scoring="r2")
    assert run.metrics["r2"]["folds"] == pytest.approx(expected.tolist(), abs=1e-9)
    assert run.record["tuning"]["best_params"] == inner.fit(X, y).best_params_


def test_random_search_draws_what_scikit_learn_draws(train, table):
    tuning = {"method": "random", "trials": 6, "space": {"alpha": {"log": [0.01, 1000]}}}
    run = train(table, REGRESS, preprocessing=[], model="ridge", tuning=tuning)
    fit = ms.train_test_split(table, random_state=0)[0]
    plain = ms.RandomizedSearchCV(
        Ridge(), {"alpha": stats.loguniform(0.01, 1000)}, n_iter=6, cv=FOLDS, random_state=0
    ).fit(fit[FEATURES], fit.amount)
    assert scores(run) == pytest.approx(plain.cv_results_["mean_test_score"].tolist(), abs=1e-9)


def test_bayesian_search_is_seeded_and_scores_like_scikit_learn(train, table):
    space = {"alpha": {"log": [0.01, 1000]}, "fit_intercept": [True, False]}
    tuning = {"method": "bayes", "trials": 14, "space": space}
    one, two = (
        train(table, REGRESS, jobs, preprocessing=[], model="ridge", tuning=tuning)
        for jobs in (1, 2)
    )
    fit = ms.train_test_split(table, random_state=0)[0]
    expected = [
        ms.cross_val_score(Ridge(**each["params"]), fit[FEATURES], fit.amount, cv=FOLDS).mean()
        for each in one.record["tuning"]["candidates"]
    ]
    assert len(expected) == 14
    assert scores(one) == scores(two) == pytest.approx(expected, abs=1e-9)


def test_results_do_not_depend_on_jobs(train):
    generator = np.random.default_rng(0)
    bits = pd.DataFrame(generator.integers(0, 2, (1100, 20))).add_prefix("bit")
    bits["y"] = np.where(bits.iloc[:, :3].sum(axis=1) + generator.normal(size=1100) > 1, "a", "b")
    tuning = {"space": {"n_neighbors": [2, 5], "weights": ["uniform", "distance"]}}
    one, two = (train(bits, {"target": "y"}, jobs, model="knn", tuning=tuning) for jobs in (1, 2))
    assert (scores(one), one.metrics) == (scores(two), two.metrics)


def test_no_group_is_on_both_sides_of_any_split(train, table, monkeypatch):
    searched = []
    original = search.inner_folds
    monkeypatch.setattr(
        search, "inner_folds", lambda *args: searched.extend(found := original(*args)) or found
    )
    run = train(
        table,
        {"target": "label", "features": FEATURES, "group": "patient"},
        model={"name": "svm", "calibrate": True},
        tuning={"space": {"C": [1, 10]}, "folds": 3},
        evaluation={"protocol": "cv", "folds": 3},
    )
    calibration = mlrun_cli.load(run.path).final_step.cv
    patients = table.patient.to_numpy()
    assert (len(searched), len(calibration)) == (12, 5)
    for fit, test in [(fold.train, fold.test) for fold in searched] + calibration:
        assert set(patients[fit]).isdisjoint(patients[test])


def test_stacking_is_refused_in_time(train, table):
    model = {"name": "stacking", "params": {"estimators": ["ridge", "knn"]}}
    with pytest.raises(InputError, match=r"stacking .* cannot respect time"):
        train(table, {**REGRESS, "time": "day"}, model=model)


def test_failed_candidates_are_recorded_and_never_win(train, table):
    run = train(table, CLASSIFY, model="knn", tuning={"space": {"n_neighbors": [500, -1, 5]}})
    too_many, negative, fine = run.record["tuning"]["candidates"]
    assert (too_many["score"], negative["score"], fine["error"]) == (None, None, None)
    assert "n_neighbors" in too_many["error"] and "n_neighbors" in negative["error"]
    assert run.record["tuning"]["best_params"] == {"n_neighbors": 5}
    assert warnings(run)["failed"].startswith("2 of 3 candidates failed")
    with pytest.raises(FitError, match="All 2 candidates failed"):
        train(table, CLASSIFY, model="knn", tuning={"space": {"n_neighbors": [500, 600]}})


def test_a_best_value_at_the_edge_is_named(train, table):
    run = train(table, REGRESS, model="ridge", tuning={"space": {"alpha": [1e3, 1e4, 1e5]}})
    assert "The best alpha, 1000, is at the edge" in warnings(run)["edge"]


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({"alpah": [1]}, 'Did you mean "alpha"'),
        ({"alpha": "1..1000", "tol": "1..1000", "max_iter": "1..1000"}, "1,000,000,000 points"),
    ],
)
def test_a_bad_space_is_refused(train, table, space, message):
    with pytest.raises(InputError, match=message):
        train(table, REGRESS, model="ridge", tuning={"space": space})


def test_compare_ranks_on_training_rows_and_tests_the_winner(train, table):
    models = ["gaussian_nb", "logistic_regression"]
    run = train(table, CLASSIFY, command=mlrun_cli.compare, models=models)
    fit, test = ms.train_test_split(table, random_state=0, stratify=table.kind)
    plain = {
        "gaussian_nb": GaussianNB(),
        "logistic_regression": make_pipeline(StandardScaler(), LogisticRegression()),
    }
    cv = ms.StratifiedKFold(5, shuffle=True, random_state=0)
    folds = {n: ms.cross_val_score(m, fit[FEATURES], fit.kind, cv=cv) for n, m in plain.items()}
    winner, other = sorted(folds, key=lambda name: -folds[name].mean())
    gap = folds[winner] - folds[other]
    t = gap.mean() / np.sqrt(gap.var(ddof=1) * (1 / 5 + 1 / 4))
    first, second, dummy = run.record["comparison"]["models"]
    assert (first["model"], second["model"], dummy["model"]) == (winner, other, "dummy")
    assert second["score"] == pytest.approx(folds[other].mean())
    assert second["p_value"] == pytest.approx(2 * stats.t.sf(t, 4), rel=1e-3)
    assert [x["verdict"] for x in (second, dummy)] == ["not distinguishable", "worse"]
    expected = plain[winner].fit(fit[FEATURES], fit.kind).score(test[FEATURES], test.kind)
    assert run.metrics["accuracy"]["test"] == pytest.approx(expected)


def test_the_default_list_names_what_it_skips(config_for):
    rows = MODELS["svm"].max_rows + 1
    big = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 2)), columns=["x", "y"])
    experiment = prepare(load_config(config_for(big, {"target": "y"})), compare=True)
    assert "too slow" in experiment.skipped["svm"]
    assert "svm" not in [candidate.label for candidate in experiment.candidates]


def test_a_time_limit_ends_one_fit_and_the_rest_go_on(train, table):
    endless = {"kernel": "poly", "degree": 9, "gamma": 100, "C": 1e9}
    run = train(
        table,
        REGRESS,
        jobs=2,
        command=mlrun_cli.compare,
        models=[{"name": "svm", "params": endless}, "ridge"],
        tuning={"validation_size": 0.2},
        evaluation={"time_limit": 3},
    )
    board = {row["model"]: row for row in run.record["comparison"]["models"]}
    assert (board["ridge"]["verdict"], board["svm"]["verdict"]) == ("leader", "failed")
    assert "time limit" in board["svm"]["error"]


def test_the_number_of_clusters_can_be_tuned(tmp_path):
    centres = [[0, 0], [9, 0], [0, 9], [9, 9]]
    config = {
        "dataset": {"generate": {"name": "blobs", "params": {"centers": centres}}},
        "model": "kmeans",
        "tuning": {"space": {"n_clusters": "1..7"}},
    }
    tuning = mlrun_cli.train(config, runs_dir=tmp_path).record["tuning"]
    assert (tuning["metric"], tuning["best_params"]) == ("silhouette", {"n_clusters": 4})
