"""Every protocol scores as plain scikit-learn does on the same split."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, metrics
from sklearn import model_selection as ms
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mlrun_cli
from mlrun_cli.errors import InputError

FEATURES = ["a", "b", "c"]
CLASSIFY = {"target": "kind", "features": FEATURES}
REGRESS = {"target": "amount", "features": FEATURES}


def scaled(model):
    return make_pipeline(StandardScaler(), model)


def holdout(y, **options):
    return [tuple(ms.train_test_split(np.arange(len(y)), **options))]


CLASSIFICATION_SPLITS = [
    ({}, lambda y: ms.StratifiedKFold(5, shuffle=True, random_state=0)),
    ({"folds": 3, "shuffle": False}, lambda y: ms.StratifiedKFold(3)),
    ({"stratify": False, "seed": 4}, lambda y: ms.KFold(5, shuffle=True, random_state=4)),
    ({"repeats": 2}, lambda y: ms.RepeatedStratifiedKFold(n_repeats=2, random_state=0)),
    ({"protocol": "holdout"}, lambda y: holdout(y, random_state=0, stratify=y)),
    ({"test_size": 20, "stratify": False}, lambda y: holdout(y, test_size=20, random_state=0)),
    ({"protocol": "holdout", "shuffle": False}, lambda y: holdout(y, shuffle=False)),
    (
        {"protocol": "holdout", "repeats": 3},
        lambda y: ms.StratifiedShuffleSplit(3, test_size=0.25, random_state=0),
    ),
]


@pytest.mark.parametrize(("evaluation", "splitter"), CLASSIFICATION_SPLITS)
def test_classification_protocols(train, table, evaluation, splitter):
    run = train(table, CLASSIFY, model="logistic_regression", evaluation=evaluation)
    X, y, cv = table[FEATURES], table.kind, splitter(table.kind)
    plain = ms.cross_validate(scaled(LogisticRegression()), X, y, cv=cv, return_train_score=True)
    accuracy = run.metrics["accuracy"]
    assert accuracy["folds"] == pytest.approx(plain["test_score"].tolist(), abs=1e-12)
    assert accuracy["train"] == pytest.approx(plain["train_score"].mean(), abs=1e-12)
    dummy = ms.cross_val_score(DummyClassifier(), X, y, cv=cv)
    assert accuracy["baseline"] == pytest.approx(dummy.mean(), abs=1e-12)


@pytest.mark.parametrize(
    ("dataset", "evaluation", "splitter"),
    [
        (REGRESS, {}, ms.GroupKFold(5, shuffle=True, random_state=0)),
        (REGRESS, {"shuffle": False}, ms.GroupKFold(5)),
        (REGRESS, {"test_size": 0.3}, ms.GroupShuffleSplit(1, test_size=0.3, random_state=0)),
        (CLASSIFY, {}, ms.StratifiedGroupKFold(5, shuffle=True, random_state=0)),
    ],
)
def test_group_protocols(train, table, dataset, evaluation, splitter):
    name, model = ("ridge", Ridge())
    if dataset is CLASSIFY:
        name, model = "logistic_regression", LogisticRegression()
    run = train(table, {**dataset, "group": "patient"}, model=name, evaluation=evaluation)
    plain = ms.cross_val_score(
        scaled(model), table[FEATURES], table[dataset["target"]], cv=splitter, groups=table.patient
    )
    assert next(iter(run.metrics.values()))["folds"] == pytest.approx(plain.tolist(), abs=1e-12)


def test_unsorted_times_split_in_order_with_ties_together(train, table):
    run = train(table, {**REGRESS, "time": "day"}, model="ridge")
    days = np.sort(table.day.unique())
    splits = [
        tuple(np.flatnonzero(table.day.isin(days[part])) for part in pair)
        for pair in ms.TimeSeriesSplit(5).split(days)
    ]
    plain = ms.cross_val_score(scaled(Ridge()), table[FEATURES], table.amount, cv=splits)
    assert run.metrics["r2"]["folds"] == pytest.approx(plain.tolist(), abs=1e-12)


def test_a_holdout_in_time_tests_the_last_days(train, table):
    run = train(table, {**REGRESS, "time": "day"}, model="ridge", evaluation={"test_size": 0.2})
    tested = table.day.iloc[pd.read_csv(run.predictions_path).row - 1]
    assert sorted(tested) == sorted(table.day)[-18:]


def test_leave_one_out_scores_the_pooled_predictions(train, table):
    table = table[:30]
    run = train(table, REGRESS, model="ridge", evaluation={"protocol": "loo"})
    for key, model in (("test", scaled(Ridge())), ("baseline", DummyRegressor())):
        pooled = ms.cross_val_predict(model, table[FEATURES], table.amount, cv=ms.LeaveOneOut())
        assert run.metrics["r2"][key] == pytest.approx(metrics.r2_score(table.amount, pooled))


def test_a_separate_test_file(train, table, tmp_path):
    table[60:].iloc[:, ::-1].to_csv(tmp_path / "test.csv", index=False)
    run = train(table[:60], {**REGRESS, "test_path": str(tmp_path / "test.csv")}, model="ridge")
    plain = scaled(Ridge()).fit(table[FEATURES][:60], table.amount[:60])
    expected = plain.score(table[FEATURES][60:], table.amount[60:])
    assert run.metrics["r2"]["test"] == pytest.approx(expected)
    evaluated = mlrun_cli.evaluate(mlrun_cli.load(run.path), tmp_path / "test.csv")
    assert evaluated["metrics"]["r2"]["test"] == pytest.approx(expected)


def test_weights_reach_the_fit_and_the_score(train, table):
    run = train(table, {**REGRESS, "weight": "weight"}, model="ridge")
    X, y, weight = table[FEATURES].to_numpy(), table.amount.to_numpy(), table.weight.to_numpy()
    expected = [
        scaled(Ridge())
        .fit(X[fit], y[fit], ridge__sample_weight=weight[fit])
        .score(X[test], y[test], sample_weight=weight[test])
        for fit, test in ms.KFold(5, shuffle=True, random_state=0).split(X)
    ]
    assert run.metrics["r2"]["folds"] == pytest.approx(expected)
    with pytest.raises(InputError, match="knn cannot weigh"):
        train(table, {**REGRESS, "weight": "weight"}, model="knn")


@pytest.mark.parametrize(
    ("evaluation", "whole"),
    [({"test_size": 0.25}, False), ({"test_size": 0.25, "refit": True}, True), ({}, True)],
)
def test_which_rows_the_saved_model_saw(train, table, evaluation, whole):
    run = train(table, REGRESS, model="ridge", evaluation=evaluation)
    rows = table if whole else ms.train_test_split(table, random_state=0)[0]
    plain = scaled(Ridge()).fit(rows[FEATURES], rows.amount)
    saved = joblib.load(run.model_path)
    assert saved.predict(table[FEATURES]) == pytest.approx(plain.predict(table[FEATURES]))
    assert run.record["evaluation"]["saved_model_rows"] == len(rows)


def test_a_score_on_the_fitted_rows_is_not_a_test_score(train, table):
    r2 = train(table, REGRESS, model="ridge", evaluation={"protocol": "none"}).metrics["r2"]
    plain = scaled(Ridge()).fit(table[FEATURES], table.amount)
    assert r2["test"] is None
    assert r2["train"] == pytest.approx(plain.score(table[FEATURES], table.amount))


@pytest.mark.parametrize(
    ("count", "evaluation", "message"),
    [
        (3, {}, r'class "rare" has only 3 rows, too few for 5 folds. Set evaluation.folds to 3'),
        (1, {"protocol": "holdout"}, r'class "rare" has only 1 row, too few for a holdout'),
        (1, {"stratify": False}, r'class "rare" \(1 row\) with nothing to train on'),
        (1, {"protocol": "loo"}, r'class "rare" \(1 row\) with nothing to train on'),
    ],
)
def test_small_classes_are_named_before_any_fit(train, table, tmp_path, count, evaluation, message):
    table.loc[: count - 1, "kind"] = "rare"
    with pytest.raises(InputError, match=message):
        train(table, CLASSIFY, model="knn", evaluation=evaluation)
    assert not (tmp_path / "runs").exists()


def test_the_saved_config_trains_to_the_same_numbers(train, table, tmp_path):
    run = train(table, CLASSIFY, model="decision_tree", tuning="auto", seed=3)
    again = mlrun_cli.train(run.config_path, runs_dir=tmp_path / "again")
    assert again.metrics == run.metrics
    assert again.record["fingerprint"] == run.record["fingerprint"]


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer"])
def test_a_built_in_set_splits_as_in_a_plain_script(name, tmp_path):
    config = {"dataset": {"builtin": name}, "model": "ridge", "evaluation": {"test_size": 0.25}}
    run = mlrun_cli.train(config, runs_dir=tmp_path)
    _, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    [(_, test)] = holdout(y, random_state=0, stratify=y)
    assert pd.read_csv(run.predictions_path).row.tolist() == (test + 1).tolist()
