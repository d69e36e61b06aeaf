from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import arff
from sklearn.datasets import load_diabetes, load_linnerud, load_wine
from sklearn.ensemble import RandomForestClassifier, StackingClassifier, VotingClassifier
from sklearn.linear_model import ElasticNet, Lasso, LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, hamming_loss, mean_absolute_error
from sklearn.model_selection import (
    LeaveOneOut,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
    train_test_split,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier


def score(run, metric, rows="test"):
    return run["metrics"][metric][rows]


def held_out(run):
    return pd.read_csv(Path(run["run"]) / "predictions.csv")


def selection(run, key):
    return [column[key] for column in run["details"]["selection"]]


def kept(run):
    return [column["feature"] for column in run["details"]["selection"] if column["kept"]]


@pytest.mark.parametrize(
    "config",
    ["svm_iris", "classification/iris_logistic_regression", "classification/iris_linear_svm"],
)
def test_a_middling_flower_is_versicolor(train, mlrun, config):
    assert mlrun("predict", train(config)["model"], 3.2, 1.1).out == "versicolor\n"


def test_only_a_curved_boundary_solves_xor(train):
    assert score(train("classification/xor_svm"), "accuracy") > 0.9
    assert score(train("classification/xor_svm", "model.params.kernel=linear"), "accuracy") < 0.7


def test_a_message_is_classified_from_the_command_line(train, mlrun):
    run = train("text/sms_spam")
    assert run["rows"] == 5574
    spam = "free entry, text WIN to claim your prize"
    assert mlrun("predict", run["model"], spam, "see you at home").out.split() == ["spam", "ham"]


def test_multi_label_equals_scikit_learn(train, shared_data):
    data = pd.DataFrame(arff.loadarff(shared_data / "emotions.arff")[0])
    X, X_test, y, y_test = train_test_split(
        data.iloc[:, :-6], data.iloc[:, -6:].astype(int), random_state=0
    )
    predicted = make_pipeline(StandardScaler(), KNeighborsClassifier()).fit(X, y).predict(X_test)
    run = train("classification/emotions_multi_label")
    assert score(run, "accuracy") == pytest.approx(accuracy_score(y_test, predicted))
    assert score(run, "hamming_loss") == pytest.approx(hamming_loss(y_test, predicted))


def test_multi_output_equals_scikit_learn(train):
    X, y = load_linnerud(return_X_y=True)
    predicted = cross_val_predict(make_pipeline(StandardScaler(), Ridge()), X, y, cv=LeaveOneOut())
    run = train("regression/linnerud_multi_output")
    assert score(run, "mae") == pytest.approx(mean_absolute_error(y, predicted))


def test_a_tuned_threshold_finds_more_of_the_rare_class(train):
    config, quick = "classification/customers_threshold", "evaluation.protocol=holdout"
    tuned, plain = train(config, quick), train(config, quick, "model.threshold=null")
    assert tuned["positive_class"] == "yes"
    assert tuned["details"]["threshold"] < 0.5
    assert score(tuned, "recall") > score(plain, "recall")
    assert score(tuned, "roc_auc") == pytest.approx(score(plain, "roc_auc"))


@pytest.mark.parametrize(
    "config", ["regression/food_trucks", "regression/food_trucks_gradient_descent"]
)
def test_food_trucks(train, mlrun, config):
    run = train(config)
    (line,) = run["details"]["coefficients"]
    assert (round(line["intercept"], 4), round(line["weights"]["population"], 4)) == (
        -3.8958,
        1.193,
    )
    profits = mlrun("predict", run["model"], 3.5, 7).out.split()
    assert [round(float(profit), 4) for profit in profits] == [0.2798, 4.4555]


def test_descent_keeps_its_costs_and_says_when_it_diverges(train):
    config = "regression/food_trucks_gradient_descent"
    costs = train(config)["details"]["cost_history"]
    assert (round(costs[0], 2), round(costs[-1], 3)) == (32.07, 4.477)
    with pytest.raises(AssertionError, match="diverged"):
        train(config, "model.params.learning_rate=0.03")


@pytest.mark.parametrize(
    "config", ["regression/generated_least_squares", "regression/generated_polynomial"]
)
def test_a_plane_is_found_exactly(train, config):
    assert score(train(config), "mse") < 1e-20


def test_elastic_net_equals_scikit_learn(train):
    X, y = load_diabetes(return_X_y=True)
    X, X_test, y, y_test = train_test_split(X[:150], y[:150], test_size=0.2, random_state=42)
    run = train("regression/diabetes_penalties", "model=elastic_net")
    assert score(run, "r2") == pytest.approx(ElasticNet().fit(X, y).score(X_test, y_test))


def test_depth_underfits_then_overfits_and_no_test_row_is_filtered(train):
    def grown(depth, *more):
        return train("regression/melbourne_depth", f"model.params.max_depth={depth}", *more)

    shallow, middling, deep = grown(2), grown(10), grown(None)
    forest = grown(None, "model.name=random_forest", "model.params.n_estimators=10")
    assert score(shallow, "mae") > score(middling, "mae") < score(deep, "mae")
    assert score(shallow, "mae", "train") > score(deep, "mae", "train") < score(deep, "mae") / 5
    assert score(forest, "mae") < score(middling, "mae")
    assert middling["details"]["outliers_removed"] > 0
    assert len(held_out(middling)) == 13_580 // 4


def test_no_later_day_trains(train, shared_data):
    rentals = pd.read_csv(shared_data / "bike/day.csv").cnt
    assert list(held_out(train("regression/bike_rentals")).actual) == list(rentals[584:])


def test_iris_grid(train):
    tuning = train("tuning/iris_grid")["tuning"]
    assert tuning["best_params"] == {"kernel": "linear", "C": 1}
    assert tuning["best_score"] == pytest.approx(0.98)


def test_abalone_grid(train):
    run = train("tuning/abalone_knn_grid")
    assert run["tuning"]["best_params"] == {"n_neighbors": 17, "weights": "distance"}
    assert round(run["tuning"]["best_score"], 6) == 0.537704
    assert round(score(run, "rmse"), 4) == 2.1237


def test_a_comparison_ranks_every_model(train):
    ranked = train("tuning/wine_compare", command="compare")["comparison"]["models"]
    assert {"logistic_regression", "decision_tree", "knn", "svm"} <= {r["model"] for r in ranked}
    assert [r["score"] for r in ranked] == sorted((r["score"] for r in ranked), reverse=True)


KNN, LINEAR = ("knn", KNeighborsClassifier()), ("linear", LogisticRegression())
ENSEMBLES = {
    "ensembles/wine_voting": VotingClassifier([LINEAR, KNN, ("nb", GaussianNB())], voting="soft"),
    "ensembles/wine_stacking": StackingClassifier(
        [KNN, ("tree", DecisionTreeClassifier(random_state=0))], LogisticRegression()
    ),
}


@pytest.mark.parametrize("config", ENSEMBLES)
def test_an_ensemble_equals_scikit_learn(train, config):
    plain = make_pipeline(StandardScaler(), ENSEMBLES[config])
    folds = StratifiedKFold(shuffle=True, random_state=0)
    expected = cross_val_score(plain, *load_wine(return_X_y=True), cv=folds)
    assert score(train(config), "accuracy", "folds") == pytest.approx(expected)


def test_chi_squared_scores(train):
    run = train("features/pima_chi_squared")
    expected = [111.52, 1411.887, 17.605, 53.108, 2175.565, 127.669, 5.393, 181.304]
    assert [round(value, 3) for value in selection(run, "score")] == expected
    assert kept(run) == ["plas", "test", "mass", "age"]


def test_recursive_elimination_ranks(train):
    run = train("features/pima_rfe")
    assert selection(run, "rank") == [1, 2, 3, 5, 6, 1, 1, 4]
    assert kept(run) == ["preg", "mass", "pedi"]


def test_a_lasso_selects_the_columns_it_uses(train):
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    expected = X.columns[Lasso().fit(X, y).coef_ != 0]
    assert kept(train("features/diabetes_lasso_selection")) == list(expected)


def test_a_forest_selects_on_training_rows_only(train):
    X, y = load_wine(return_X_y=True, as_frame=True)
    X, _, y, _ = train_test_split(X, y, stratify=y, random_state=0)
    importances = RandomForestClassifier(random_state=0).fit(X, y).feature_importances_
    expected = X.columns[np.sort(importances.argsort()[-4:])]
    assert kept(train("features/wine_tree_selection")) == list(expected)
