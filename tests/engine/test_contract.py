"""Every registry row fits, saves, loads and predicts on mixed columns with blanks."""

import joblib
import numpy as np
import pytest

import mlrun_cli
from mlrun_cli.errors import InputError
from mlrun_cli.registry.models import MODELS
from mlrun_cli.registry.steps import STEPS

FEATURES = ["area", "age", "colour", "sold", "note"]
TARGETS = {"classification": "grade", "regression": "price"}
PARAMS = {
    "voting": {"estimators": ["knn", "decision_tree"]},
    "stacking": {"estimators": ["knn", "decision_tree"]},
    "qda": {"solver": "eigen", "shrinkage": 0.5},
    "mlp": {"hidden_layer_sizes": [4], "max_iter": 20},
    "random_forest": {"n_estimators": 10},
    "extra_trees": {"n_estimators": 10},
}


def check_round_trip(run, mixed, tmp_path):
    model = mlrun_cli.load(run.path)
    task = model.schema.task
    assert "deprecated" not in [warning["name"] for warning in run.record["warnings"]]
    if task == "clustering" and not hasattr(model.final_step, "predict"):
        with pytest.raises(InputError, match="cannot place new rows"):
            model.predict(tmp_path / "table.csv")
        assert sum(run.record["details"]["clusters"].values()) == len(mixed)
        return
    predicted = model.predict(tmp_path / "table.csv")
    assert len(predicted) == len(mixed)
    assert predicted.notna().all(axis=None)
    if task in TARGETS:
        clean = mixed[FEATURES].fillna(np.nan)
        plain = joblib.load(run.model_path).predict(clean)
        assert predicted.prediction.tolist() == pytest.approx(plain.tolist())


@pytest.mark.parametrize(
    ("name", "task"), [(name, task) for name, spec in MODELS.items() for task in spec.classes]
)
def test_model(train, mixed, tmp_path, name, task):
    run = train(
        mixed,
        {"target": TARGETS.get(task, []), "features": FEATURES, "types": {"note": "text"}},
        task=task,
        model={"name": name, "params": PARAMS.get(name, {})},
        evaluation={"test_size": 0.2} if task in TARGETS else {},
    )
    check_round_trip(run, mixed, tmp_path)


@pytest.mark.parametrize(
    ("name", "task"),
    [(name, task) for name in STEPS for task in TARGETS if (name, task) != ("lda", "regression")],
)
def test_step(train, mixed, tmp_path, name, task):
    features = FEATURES if name != "rfe" else FEATURES[:4]
    run = train(
        mixed,
        {"target": TARGETS[task], "features": features, "types": {"note": "text"}},
        preprocessing=[name],
        model="ridge",
        evaluation={"test_size": 0.2},
    )
    check_round_trip(run, mixed, tmp_path)


@pytest.mark.parametrize("name", [name for name, spec in STEPS.items() if spec.takes != "text"])
def test_step_on_numbers_that_it_may_not_write_to(train, mixed, tmp_path, name):
    """A derived column leaves the rows in one shared array, stored by column."""
    roles = {"target": "grade", "features": FEATURES[:2], "derive": {"ratio": "area / age"}}
    steps = [{name: {"percentile": 50}} if name == "select_percentile" else name]
    run = train(mixed, roles, preprocessing=steps, model="ridge", evaluation={"test_size": 0.2})
    plain = joblib.load(run.model_path).predict(mixed[FEATURES[:2]])
    assert mlrun_cli.load(run.path).predict(mixed).prediction.tolist() == plain.tolist()
