import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC

from mlrun_cli.data.schema import Column, Schema
from mlrun_cli.engine.scoring import Evidence, score
from mlrun_cli.engine.shortcuts.base import Prediction
from mlrun_cli.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@given(st.integers(0, 10_000), st.integers(2, 5), st.integers(2, 30), st.booleans())
def test_label_metrics_equal_scikit_learns(seed, classes, rows, weighted):
    generator = np.random.default_rng(seed)
    labels = list("abcde"[:classes])
    y, predicted = generator.choice(np.array(labels, dtype=object), (2, rows))
    weights = generator.uniform(0.1, 3, rows) if weighted else None
    positive = labels[seed % 2] if classes == 2 else None
    schema = Schema("classification", [], [Column("y", "category", levels=labels)])
    schema = Schema(**{**vars(schema), "positive_class": positive})
    averaged = {"labels": [positive]} if positive else {}
    averaged |= {"average": "macro", "zero_division": 0, "sample_weight": weights}
    expected = {
        "accuracy": metrics.accuracy_score(y, predicted, sample_weight=weights),
        "error_rate": metrics.zero_one_loss(y, predicted, sample_weight=weights),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted, sample_weight=weights),
        "mcc": metrics.matthews_corrcoef(y, predicted, sample_weight=weights),
        "precision": metrics.precision_score(y, predicted, **averaged),
        "recall": metrics.recall_score(y, predicted, **averaged),
        "f1": metrics.f1_score(y, predicted, **averaged),
    }
    ours = score(Evidence(schema, y, Prediction(predicted), weights), list(expected))
    assert ours == pytest.approx(expected, abs=1e-7)


@given(st.integers(0, 10_000), st.integers(1, 3), st.integers(2, 30), st.booleans())
def test_regression_metrics_equal_scikit_learns(seed, targets, rows, weighted):
    generator = np.random.default_rng(seed)
    y, predicted = generator.normal(size=(2, rows, targets)[: 2 + (targets > 1)]).round(1)
    weights = generator.uniform(0.1, 3, rows) if weighted else None
    schema = Schema("regression", [], [Column(f"y{n}", "number") for n in range(targets)])
    functions = {
        "r2": metrics.r2_score,
        "mae": metrics.mean_absolute_error,
        "mse": metrics.mean_squared_error,
        "rmse": metrics.root_mean_squared_error,
        "mape": metrics.mean_absolute_percentage_error,
    }
    expected = {name: f(y, predicted, sample_weight=weights) for name, f in functions.items()}
    ours = score(Evidence(schema, y, Prediction(predicted), weights), list(expected))
    assert ours == pytest.approx(expected, rel=1e-9)


def held_out(table, target, model):
    fit, test = train_test_split(table, random_state=0, stratify=table[target])
    return model.fit(fit[["a", "b"]], fit[target]), test[["a", "b"]], test[target]


@pytest.mark.parametrize(("given_class", "positive"), [(None, "Cardiac"), ("NonCardiac",) * 2])
def test_every_metric_uses_the_positive_class(train, table, given_class, positive):
    run = train(
        table,
        {"target": "label", "features": ["a", "b"], "positive_class": given_class},
        model="svm",
        preprocessing=[],
        evaluation={"test_size": 0.25, "metrics": ["recall", "roc_auc", "average_precision"]},
    )
    model, X, y = held_out(table, "label", SVC())
    ranking = model.decision_function(X) * (1 if positive == "NonCardiac" else -1)
    assert run.record["positive_class"] == positive
    assert {name: each["test"] for name, each in run.metrics.items()} == pytest.approx(
        {
            "recall": metrics.recall_score(y, model.predict(X), pos_label=positive),
            "roc_auc": metrics.roc_auc_score(y == positive, ranking),
            "average_precision": metrics.average_precision_score(y == positive, ranking),
        }
    )


def test_probability_metrics_of_several_classes(train, table):
    run = train(
        table,
        {"target": "kind", "features": ["a", "b"]},
        model="logistic_regression",
        preprocessing=[],
        evaluation={"test_size": 0.25, "metrics": ["log_loss", "roc_auc", "average_precision"]},
    )
    model, X, y = held_out(table, "kind", LogisticRegression())
    proba = model.predict_proba(X)
    assert {name: each["test"] for name, each in run.metrics.items()} == pytest.approx(
        {
            "log_loss": metrics.log_loss(y, proba),
            "roc_auc": metrics.roc_auc_score(y, proba, multi_class="ovr"),
            "average_precision": metrics.average_precision_score(y.to_numpy(str), proba),
        }
    )


@pytest.mark.parametrize(
    ("metric", "message"), [("log_loss", "calibrate: true"), ("rmse", "rmse is for regression")]
)
def test_a_metric_that_does_not_fit_is_refused(train, table, metric, message):
    with pytest.raises(InputError, match=message):
        dataset = {"target": "label", "features": ["a"]}
        train(table, dataset, model="svm", evaluation={"metrics": [metric]})
