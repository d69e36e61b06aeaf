import sys

import numpy as np
import pytest
from sklearn.datasets import make_regression
from sklearn.utils import get_tags

from mlrun_cli.config.spaces import grid_values
from mlrun_cli.errors import InputError, SettingError
from mlrun_cli.registry.building import build_model, build_step, check_values
from mlrun_cli.registry.metrics import find_metric
from mlrun_cli.registry.models import MODELS, all_models, find_model, model_traits
from mlrun_cli.registry.steps import STEPS, find_step


@pytest.mark.parametrize("name", MODELS)
def test_a_models_row_is_true_of_its_classes(name):
    spec = MODELS[name]
    needed = {"estimators": ["decision_tree"]} if name in ("voting", "stacking") else {}
    for task in spec.classes:
        model = build_model(name, needed, task, 7)
        assert model.get_params().get("random_state", 7) == 7
        if name not in ("dummy", "xgboost"):  # These take more than their tags say.
            takes = get_tags(model).input_tags
            assert takes.sparse or not spec.sparse
            assert takes.allow_nan or not spec.nan
        for param, values in spec.space.items():
            for value in grid_values(values):
                check_values(build_model(name, {**needed, param: value}, task, 0))


@pytest.mark.parametrize("name", STEPS)
def test_every_step_builds(name):
    step = build_step(name, {}, "classification", 0)
    check_values(step)
    assert hasattr(step, "fit_predict" if STEPS[name].filters_rows else "fit_transform")


@pytest.mark.parametrize(
    ("name", "task"),
    [
        ("SVR", "regression"),
        ("sklearn.svm.SVC", "classification"),
        ("NuSVC", "classification"),
        ("sklearn.cluster.Birch", "clustering"),
        ("sklearn.decomposition.KernelPCA", "decomposition"),
    ],
)
def test_a_class_name_or_path_is_a_model(name, task):
    assert list(find_model(name).classes) == [task]
    assert type(build_model(name, {}, task, 0)).__name__ == name.rpartition(".")[2]


@pytest.mark.parametrize(
    ("name", "params", "key", "hint"),
    [
        ("svm", {"gama": 1}, "gama", 'Did you mean "gamma"'),
        ("svm", {"C": -1}, "C", "range"),
        ("xgboost", {"max_dept": 1}, "max_dept", '"max_depth"'),
        ("lightgbm", {"num_leafs": 1}, "num_leafs", '"num_leaves"'),
        ("bagging", {"estimator": "knnn"}, "estimator", '"knn"'),
        ("bagging", {"estimator": "os.system"}, "estimator", "not a scikit-learn estimator"),
        ("bagging", {"estimator": {"name": "svm", "params": {"c": 1}}}, "estimator.params.c", "C"),
        ("gradient_descent", {"learning_rate": -1}, "learning_rate", "above 0"),
        ("voting", {}, "", '"estimators"'),
        ("lasso", {}, "", "regression, not classification"),
    ],
)
def test_a_bad_param_is_named(name, params, key, hint):
    with pytest.raises(SettingError) as caught:
        check_values(build_model(name, params, "classification", 0))
    assert caught.value.key == key
    assert hint in caught.value.problem


def test_plain_values_become_what_scikit_learn_wants():
    def built(name, **params):
        return build_model(name, params, "classification", 3)

    assert built("mlp", hidden_layer_sizes=[4, 2]).hidden_layer_sizes == (4, 2)
    assert built("svm", class_weight={"0": 1, "01": 2}).class_weight == {0: 1, "01": 2}
    assert built("svm", random_state=1).random_state == 1
    assert not built("svm", verbose=True).verbose
    assert built("bagging", estimator={"name": "svm", "C": 2}).estimator.C == 2
    inner = built("bagging", estimator="svm", **{"estimator.C": 5}).estimator
    assert (inner.C, inner.random_state) == (5, 3)
    assert list(dict(built("voting", estimators=["knn", "knn"]).estimators)) == ["knn", "knn_2"]


def test_an_ensemble_needs_what_its_members_need():
    assert not model_traits("bagging", {}).scale
    mixed = model_traits("voting", {"estimators": ["random_forest", {"name": "knn"}]})
    assert (mixed.scale, mixed.nan, mixed.trees) == (True, False, False)


def test_selection_suits_a_regression():
    X, y = make_regression(200, 20, n_informative=3, shuffle=False, random_state=0)
    step = build_step("select_k_best", {"k": 3}, "regression", 0).fit(X, y)
    assert list(step.get_support(indices=True)) == [0, 1, 2]
    with pytest.raises(SettingError, match="does not suit regression"):
        build_step("select_k_best", {"score_func": "chi2"}, "regression", 0)


def test_target_encoding_is_seeded_and_takes_whole_prices_as_numbers():
    X, y = np.arange(60).reshape(-1, 1) % 4, np.arange(60) % 7
    first, second = (
        build_step("target_encoder", {}, "regression", 0).fit_transform(X, y) for _ in range(2)
    )
    assert first.shape == (60, 1)
    assert np.array_equal(first, second)


def test_a_vectorizer_cannot_be_told_to_open_files():
    with pytest.raises(SettingError, match='no parameter "input"'):
        build_step("tfidf", {"input": "filename"}, "classification", 0)


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    with pytest.raises(InputError, match=r'pip install "\.\[boosting\]"'):
        build_model("lightgbm", {}, "regression", 0)


def test_a_package_adds_rows_through_entry_points(tmp_path, monkeypatch, mlrun):
    (tmp_path / "my_rows.py").write_text(
        "from mlrun_cli.registry.metrics import MetricSpec\n"
        "from mlrun_cli.registry.models import ModelSpec\n"
        "from mlrun_cli.registry.steps import StepSpec\n"
        "model = ModelSpec('centroid', {'classification': 'sklearn.neighbors.NearestCentroid'})\n"
        "step = StepSpec('kernel_pca', 'sklearn.decomposition.KernelPCA')\n"
        "metric = MetricSpec('kappa', ('classification',),"
        " function='sklearn.metrics.cohen_kappa_score')\n"
    )
    info = tmp_path / "my_rows-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: my-rows\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[mlrun_cli.models]\ncentroid = my_rows:model\n"
        "[mlrun_cli.steps]\nkernel_pca = my_rows:step\nbroken = my_rows:absent\n"
        "[mlrun_cli.metrics]\nkappa = my_rows:metric\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert "centroid" in all_models()
    assert find_metric("kappa").higher_is_better
    with pytest.raises(InputError, match='plug-in "broken"'):
        find_step("broken")

    (tmp_path / "c.yaml").write_text(
        "dataset: {builtin: iris}\npreprocessing: [kernel_pca]\nmodel: centroid\n"
        "evaluation: {metrics: [kappa, accuracy], protocol: none}"
    )
    metrics = mlrun("train", "c.yaml", "--json").json["metrics"]
    # Of three equal classes, chance gets a third right.
    assert metrics["kappa"]["train"] == pytest.approx((metrics["accuracy"]["train"] - 1 / 3) * 1.5)
