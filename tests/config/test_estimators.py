import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification, make_regression
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, LogisticRegression
from xgboost import XGBClassifier

from mlrun_cli.errors import FitError
from mlrun_cli.estimators import (
    DateParts,
    Derive,
    GradientDescentClassifier,
    GradientDescentRegressor,
    LabelEncoded,
    OutlierFilter,
)

WEIGHTS = np.random.RandomState(0).uniform(0.5, 2, 200)


def test_descent_reaches_least_squares():
    X, y = make_regression(200, 3, noise=5, bias=2, random_state=0)
    ours = GradientDescentRegressor(tol=1e-7).fit(X, y, WEIGHTS)
    exact = LinearRegression().fit(X, y, WEIGHTS)
    assert ours.predict(X) == pytest.approx(exact.predict(X), abs=1e-5)
    assert ours.cost_history_[0] == pytest.approx(np.average(y**2, weights=WEIGHTS) / 2)
    assert np.all(np.diff(ours.cost_history_) < 1e-12)


@pytest.mark.parametrize("classes", [2, 3])
def test_descent_reaches_logistic_regression(classes):
    X, y = make_classification(
        200, 4, n_informative=4, n_redundant=0, n_classes=classes, flip_y=0.2, random_state=0
    )
    y = np.array(["a", "b", "c"])[y]
    ours = GradientDescentClassifier(tol=1e-8).fit(X, y, WEIGHTS)
    exact = LogisticRegression(C=np.inf, tol=1e-10).fit(X, y, WEIGHTS)
    assert ours.predict_proba(X) == pytest.approx(exact.predict_proba(X), abs=1e-5)
    assert list(ours.predict(X)) == list(exact.predict(X))


def test_descent_says_when_it_diverges_or_stops_short():
    X, y = make_regression(50, 2, random_state=0)
    with pytest.raises(FitError, match=r"diverged.*Lower learning_rate from 5"):
        GradientDescentRegressor(learning_rate=5).fit(X, y)
    with pytest.warns(ConvergenceWarning):
        GradientDescentRegressor(learning_rate=0.001, max_iter=5).fit(X, y)


def test_formulas_build_on_each_other_and_leave_the_input_alone():
    frame = pd.DataFrame({"a": [6.0, 1.0], "b": [3.0, 0.0]})
    step = Derive({"ratio": "a / b", "twice": "ratio * 2"}, ["b"]).fit(frame)
    expected = pd.DataFrame({"a": [6.0, 1.0], "ratio": [2, np.nan], "twice": [4, np.nan]})
    pd.testing.assert_frame_equal(step.transform(frame), expected)
    pd.testing.assert_frame_equal(step.transform(frame.to_numpy()), expected)
    assert list(step.get_feature_names_out()) == list(expected)
    assert list(frame) == ["a", "b"]


def test_a_date_gives_the_same_parts_as_text_or_parsed():
    text = pd.DataFrame({"sold": ["03/01/1970", None]})
    parsed = pd.DataFrame({"sold": pd.to_datetime(["1970-01-03", None])})
    step = DateParts("%d/%m/%Y").fit(parsed)
    for frame in (text, parsed):
        np.testing.assert_array_equal(step.transform(frame), [[2, 1970, 1, 3, 5], [np.nan] * 5])
    assert step.get_feature_names_out()[1] == "sold_year"


@pytest.mark.parametrize("method", ["iqr", "zscore"])
def test_the_filter_marks_far_values_but_not_blanks(method):
    X = np.column_stack([np.r_[np.arange(30.0), np.nan, 1000], np.ones(32)])
    assert list(OutlierFilter(method).fit_predict(X)) == [1] * 31 + [-1]


def test_xgboost_takes_text_labels():
    X, y = make_classification(60, random_state=0)
    labels = np.array(["ham", "spam"])
    plain = XGBClassifier(n_estimators=3, n_jobs=1)
    assert list(LabelEncoded(plain).fit(X, labels[y]).predict(X)) == list(
        labels[plain.fit(X, y).predict(X)]
    )
