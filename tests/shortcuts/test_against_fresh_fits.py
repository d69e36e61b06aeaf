"""Each shortcut answers as a fresh fit does, on the data that makes this hard."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from scipy.stats import rankdata
from sklearn import ensemble, naive_bayes
from sklearn.base import clone, is_classifier
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import ParameterGrid
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC, SVR
from threadpoolctl import threadpool_limits

from mlrun_cli.engine.shortcuts import kernel_svm
from mlrun_cli.engine.shortcuts.base import Split, ask, load_shortcut
from mlrun_cli.estimators import LabelEncoded

OUTPUTS = frozenset({"proba", "decision"})
LABELS = np.array(["spam", "eggs", "Ham", "10"], dtype=object)


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


def make_split(model, seed, *, cells, columns=4, classes=3, weighted=False, sparse=False, rows=70):
    rng = np.random.default_rng(seed)
    shape = (rows + 25, columns)
    X = {
        "smooth": lambda: rng.random(shape),
        "binary": lambda: rng.integers(2, size=shape).astype(float),
        "thirds": lambda: rng.integers(4, size=shape) / 3,
        "repeated": lambda: rng.random(shape)[rng.integers(40, size=shape[0])],
    }[cells]()
    y = X[:, 0] + X[:, 1] + rng.normal(0, 0.4, len(X))
    if is_classifier(model):
        y = LABELS[(rankdata(y).astype(int) - 1) * classes // len(y)]
    if sparse:
        X = csr_matrix(X)
    return Split(X[:rows], y[:rows], rng.uniform(0.2, 3, rows) if weighted else None, X[rows:])


def data(**fixed):
    choices = {
        "seed": st.integers(0, 10**6),
        "cells": st.sampled_from(["smooth", "binary", "thirds", "repeated"]),
        "classes": st.sampled_from([2, 3, 4]),
        "weighted": st.booleans(),
        "sparse": st.booleans(),
    }
    return st.fixed_dictionaries(choices | {k: st.sampled_from(v) for k, v in fixed.items()})


def answered(name, model, grid, split, outputs=OUTPUTS):
    """Check every answer against a fresh fit, and return the share that was not declined."""
    shortcut = load_shortcut(name)
    assert grid.keys() <= shortcut.VARIES
    models = [clone(model).set_params(**params) for params in ParameterGrid(grid)]
    assert all(map(shortcut.accepts, models))
    answers = list(shortcut.predictions(models, split, outputs))
    for candidate, answer in zip(models, answers, strict=True):
        if answer is not None:
            assert_same(answer, ask(split.fit(clone(candidate)), split.X_query, outputs), model)
    return np.mean([answer is not None for answer in answers])


def assert_same(answer, fresh, model):
    if is_classifier(model):
        np.testing.assert_array_equal(answer.values, fresh.values)
    else:
        np.testing.assert_allclose(answer.values, fresh.values, rtol=0, atol=1e-11, strict=True)
    for ours, theirs in [(answer.proba, fresh.proba), (answer.decision, fresh.decision)]:
        assert (ours is None) == (theirs is None)
        if ours is not None:
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-11, strict=True)
            # ROC AUC depends on the order alone, and so on the last bit of a near tie.
            np.testing.assert_array_equal(rankdata(ours, axis=0), rankdata(theirs, axis=0))


K_GRID = {"n_neighbors": [1, 2, 5, 12, 3], "weights": ["uniform", "distance"]}


@settings(max_examples=30)
@given(
    st.sampled_from([KNeighborsClassifier, KNeighborsRegressor]),
    st.sampled_from([{}, {"p": 1}, {"metric": "cosine"}, {"algorithm": "brute"}]),
    data(weighted=[False], columns=[3, 6, 20]),
)
def test_neighbours(kind, params, options):
    model = kind(**params)
    answered("neighbours", model, K_GRID, make_split(model, **options))


@pytest.mark.parametrize("model", [KNeighborsClassifier(), KNeighborsRegressor()])
@pytest.mark.parametrize("columns", [5, 20])
def test_neighbours_answers_despite_ties(model, columns):
    split = make_split(model, 0, cells="binary", columns=columns)
    assert answered("neighbours", model, K_GRID, split) == 1


def test_neighbours_leaves_a_k_that_changes_the_algorithm_or_cannot_fit():
    model = KNeighborsRegressor()
    split = make_split(model, 0, cells="repeated")
    assert answered("neighbours", model, {"n_neighbors": [3, 34, 35, 500]}, split) == 0.5


@pytest.mark.parametrize(
    ("name", "model", "grid"),
    [
        ("neighbours", KNeighborsRegressor(), K_GRID),
        ("forest", ensemble.RandomForestRegressor(random_state=0), {"n_estimators": [2, 4]}),
        ("ridge", Ridge(), {"alpha": [0.1, 10]}),
    ],
)
def test_several_targets(name, model, grid):
    split = make_split(model, 1, cells="thirds")
    y = np.column_stack([split.y_train, split.y_train.round()])
    assert answered(name, model, grid, Split(split.X_train, y, None, split.X_query)) == 1


@pytest.mark.parametrize(
    "model",
    [
        ensemble.RandomForestClassifier(random_state=3, class_weight="balanced_subsample"),
        ensemble.RandomForestRegressor(random_state=3, max_samples=0.7),
        ensemble.ExtraTreesClassifier(random_state=3, min_samples_leaf=2),
        ensemble.ExtraTreesRegressor(random_state=3),
    ],
    ids=repr,
)
@settings(max_examples=4)
@given(options=data())
def test_forest(model, options):
    assert answered("forest", model, {"n_estimators": [6, 1, 2]}, make_split(model, **options)) == 1


STOPS_EARLY = {"n_iter_no_change": 1, "validation_fraction": 0.3, "learning_rate": 0.9}


@pytest.mark.parametrize(
    "model",
    [
        ensemble.HistGradientBoostingClassifier(min_samples_leaf=3, max_features=0.5),
        ensemble.HistGradientBoostingRegressor(early_stopping=True, **STOPS_EARLY),
        ensemble.GradientBoostingClassifier(**STOPS_EARLY),
        ensemble.GradientBoostingRegressor(subsample=0.6),
        ensemble.AdaBoostClassifier(),
        ensemble.AdaBoostRegressor(),
    ],
    ids=repr,
)
@settings(max_examples=3)
@given(options=data(sparse=[False]))
def test_boosting(model, options):
    model = clone(model).set_params(random_state=5)
    grid = {"max_iter" if hasattr(model, "max_iter") else "n_estimators": [9, 1, 4]}
    assert answered("boosting", model, grid, make_split(model, **options)) == 1


def test_boosting_answers_for_rounds_past_an_early_stop():
    model = ensemble.HistGradientBoostingRegressor(
        early_stopping=True, random_state=0, **STOPS_EARLY
    )
    split = make_split(model, 0, cells="smooth")
    assert 1 < split.fit(clone(model)).n_iter_ < 30
    assert answered("boosting", model, {"max_iter": [1, 30, 60]}, split) == 1


@pytest.mark.parametrize("name", ["LGBMClassifier", "LGBMRegressor", "XGBRegressor"])
@settings(max_examples=3)
@given(options=data())
def test_boosting_libraries(name, options):
    if name.startswith("LGBM"):
        kind = getattr(pytest.importorskip("lightgbm"), name)
        model, dart = kind(min_child_samples=3, verbose=-1), kind(boosting_type="dart")
    else:
        kind = getattr(pytest.importorskip("xgboost"), name)
        model, dart = kind(), kind(booster="dart")
    model.set_params(random_state=1, colsample_bytree=0.7, n_jobs=1)
    split = make_split(model, **options)
    assert answered("boosting", model, {"n_estimators": [7, 1, 3]}, split) == 1
    assert not load_shortcut("boosting").accepts(dart.set_params(n_estimators=5))


def test_boosting_keeps_text_labels_for_xgboost():
    kind = pytest.importorskip("xgboost").XGBClassifier
    models = [LabelEncoded(kind(n_estimators=count, n_jobs=1)) for count in (5, 2)]
    split, shortcut = (
        make_split(models[0], 0, cells="smooth", weighted=True),
        load_shortcut("boosting"),
    )
    assert all(map(shortcut.accepts, models))
    for model, answer in zip(models, shortcut.predictions(models, split, OUTPUTS), strict=True):
        assert_same(answer, ask(split.fit(clone(model)), split.X_query, OUTPUTS), model)


@settings(max_examples=25)
@given(
    st.sampled_from(
        [
            Ridge(),
            Ridge(fit_intercept=False),
            RidgeClassifier(),
            RidgeClassifier(class_weight="balanced"),
        ]
    ),
    data(columns=[5, 90]),
)
def test_ridge(model, options):
    share = answered("ridge", model, {"alpha": [0.01, 1, 300]}, make_split(model, **options))
    assert share == (0 if options["sparse"] else 1)


@settings(max_examples=50)
@given(
    st.sampled_from([SVC(), SVC(class_weight="balanced"), SVR()]),
    st.sampled_from(
        [
            {},
            {"gamma": "auto"},
            {"gamma": 40.0},
            {"kernel": "linear"},
            {"kernel": "poly", "coef0": 1, "gamma": 0.2},
        ]
    ),
    st.sampled_from([OUTPUTS, frozenset()]),
    data(columns=[4, 40]),
)
def test_kernel_svm(model, params, outputs, options):
    model = clone(model).set_params(**params)
    split = make_split(model, **options)
    share = answered("kernel_svm", model, {"C": [0.1, 1, 20, 25, 30, 2]}, split, outputs)
    if options["cells"] == "smooth" and params.get("gamma") != 40:
        assert share == 1


def test_kernel_svm_spans_blocks_and_keeps_to_its_budget(monkeypatch):
    split = make_split(SVC(), 0, cells="repeated", rows=300)
    assert answered("kernel_svm", SVC(), {"C": [1, 10]}, split) == 1
    monkeypatch.setattr(kernel_svm, "KERNEL_BUDGET_BYTES", 8 * 300 * 300)
    assert answered("kernel_svm", SVC(), {"C": [1, 10]}, split) == 0


def test_kernel_svm_stops_fitting_once_c_no_longer_binds(monkeypatch):
    model = SVC(gamma=2)
    split = make_split(model, 0, cells="smooth", columns=12)
    costs = [0.1, 100, 200, 400, 800, 0.5]
    assert answered("kernel_svm", model, {"C": costs, "tol": [0.001, 0.1]}, split) == 1
    fitted, fit = [], SVC.fit
    monkeypatch.setattr(SVC, "fit", lambda self, *data: fitted.append(self.C) or fit(self, *data))
    list(kernel_svm.predictions([SVC(C=c, gamma=2) for c in costs], split, OUTPUTS))
    assert fitted == [0.1, 100, 200, 0.5]


def test_kernel_svm_declines_rows_that_weigh_nothing():
    split = make_split(SVC(), 0, cells="smooth", weighted=True)
    split.weights[3] = 0
    assert answered("kernel_svm", SVC(), {"C": [1, 10]}, split) == 0


@settings(max_examples=20)
@given(
    st.sampled_from(
        [
            naive_bayes.MultinomialNB(),
            naive_bayes.ComplementNB(),
            naive_bayes.ComplementNB(norm=True),
            naive_bayes.BernoulliNB(binarize=0.5),
        ]
    ),
    data(),
)
def test_naive_bayes(model, options):
    split = make_split(model, **options)
    assert answered("naive_bayes", model, {"alpha": [0.001, 1, 7.5]}, split) == 1


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("neighbours", KNeighborsClassifier(n_neighbors=0)),
        ("neighbours", KNeighborsClassifier(weights=np.exp)),
        ("forest", ensemble.RandomForestClassifier(n_estimators=2.5)),
        ("boosting", ensemble.HistGradientBoostingRegressor(max_iter=0)),
        ("ridge", Ridge(alpha=-1)),
        ("ridge", Ridge(solver="sag")),
        ("ridge", Ridge(positive=True)),
        ("kernel_svm", SVC(kernel="sigmoid")),
        ("kernel_svm", SVC(class_weight={0: 0, 1: 1})),
        ("naive_bayes", naive_bayes.MultinomialNB(alpha=-1)),
        ("naive_bayes", naive_bayes.GaussianNB()),
    ],
)
def test_invalid_or_inexact_settings_are_left_to_a_fresh_fit(name, model):
    assert not load_shortcut(name).accepts(model)
