"""Each example config gives the figure that plain scikit-learn gives, to every digit shown."""

import pytest

from mlrun_cli.config.loading import load_config

# fmt: off
FIGURES = [
    ("svm_iris", "", "accuracy 0.9778"),
    ("svm_iris", "model.params.gamma=1", "accuracy 0.9778"),
    ("svm_iris", "model.params.gamma=10", "accuracy 1.0000"),
    ("classification/iris_perceptron", "", "accuracy 0.8889"),
    ("classification/iris_logistic_regression", "", "accuracy 0.9778"),
    ("classification/iris_linear_svm", "", "accuracy 0.9778"),
    ("classification/iris_knn", "", "accuracy 0.6000"),
    ("classification/iris_decision_tree", "", "accuracy 0.9778"),
    ("classification/iris_random_forest", "", "accuracy 0.9556"),
    ("classification/iris_all_features", "", "accuracy 0.9667"),
    ("classification/blobs_svm", "", "accuracy 0.9604"),
    ("classification/generated_knn", "", "accuracy 0.824"),
    ("classification/generated_gaussian_process", "", "accuracy 0.924"),
    ("classification/generated_qda", "", "accuracy 0.900"),
    ("classification/generated_naive_bayes", "", "accuracy 0.864"),
    ("classification/generated_decision_tree", "", "accuracy 0.8952"),
    ("classification/generated_random_forest", "", "accuracy 0.884"),
    ("classification/generated_logistic_regression", "", "accuracy 0.952"),
    ("text/sms_spam", "", "accuracy 0.9266"),
    ("regression/generated_random_forest", "", "mse 1.0154"),
    ("regression/generated_svr", "", "mse 0.00389"),
    ("regression/diabetes_penalties", "", "r2 0.2430"),
    ("regression/diabetes_penalties", "model=ridge", "r2 0.2194"),
    ("regression/boston", "", "r2 0.6883, r2:train 0.7668"),
    ("regression/boston", "model=gradient_boosting", "r2 0.8525, r2:train 0.9859"),
    ("regression/boston", "model=random_forest", "r2 0.8334, r2:train 0.9810"),
    ("regression/boston_decision_tree", "", "mse 9.68"),
    ("regression/abalone_knn", "", "rmse 2.3594, rmse:train 1.6751"),
    ("ensembles/abalone_bagging", "", "rmse 2.1205"),
    ("clustering/blobs_affinity_propagation", "",
     "homogeneity 0.872, completeness 0.872, v_measure 0.872, ari 0.912, ami 0.871, "
     "silhouette_squared 0.753, silhouette 0.558"),
    ("clustering/blobs_kmeans", "", "inertia 72.476"),
    ("clustering/blobs_kmeans", "model.params.n_clusters=4", "inertia 62.841"),
    ("clustering/breast_cancer_kmeans", "", "ari 0.4914"),
    ("clustering/moons_dbscan", "", "ari 1.0000"),
    ("clustering/moons_kmeans", "", "ari 0.2564"),
]
# fmt: on


@pytest.mark.parametrize(("config", "overrides", "figures"), FIGURES)
def test_figure(train, config, overrides, figures):
    metrics = train(config, *overrides.split())["metrics"]
    for label, expected in map(str.split, figures.split(",")):
        name, _, rows = label.partition(":")
        digits = len(expected.partition(".")[2])
        assert f"{metrics[name][rows or 'test']:.{digits}f}" == expected, label


def test_every_config_loads_and_is_tested_and_listed(project):
    tests = "".join(path.read_text() for path in (project / "tests/experiments").glob("*.py"))
    manual = (project / "docs/toolbox.md").read_text(encoding="utf-8")
    for path in (project / "configs").rglob("*.yaml"):
        name = path.relative_to(project / "configs").with_suffix("").as_posix()
        dataset = load_config(path).dataset
        assert dataset.sha256 or "://" not in (dataset.path or ""), name
        assert name in manual
        assert name in tests or dataset.images  # Images have tests of their own.
