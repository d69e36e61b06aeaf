"""The built-in models. Adding one is adding a row."""

from dataclasses import dataclass, field
from typing import Any

from mlrun_cli.registry.tasks import Task


@dataclass(frozen=True)
class ModelSpec:
    name: str
    classes: dict[Task, str]
    summary: str = ""
    # What its input must be like.
    scale: bool = False
    sparse: bool = False
    nan: bool = False
    trees: bool = False
    non_negative: bool = False
    # It holds a number for every pair of rows.
    pairwise: bool = False
    slow_predict: bool = False
    # It takes blanks, but fails on a column that has nothing else.
    bins: bool = False
    # Its classifier calls scipy.stats, which is better loaded once than in every worker.
    calls_stats: bool = False
    # Whether `compare` tries it unasked, and up to how many rows.
    compare: bool = False
    max_rows: int | None = None
    space: dict[str, Any] = field(default_factory=dict)
    defaults: dict[str, Any] = field(default_factory=dict)
    task_defaults: dict[Task, dict[str, Any]] = field(default_factory=dict)
    shortcut: str | None = None
    extra: str | None = None


def _both(stem: str) -> dict[Task, str]:
    return {"classification": f"{stem}Classifier", "regression": f"{stem}Regressor"}


def _log(low: float, high: float, points: int) -> dict[str, Any]:
    return {"log": [float(low), float(high)], "points": points}


_LINEAR = "sklearn.linear_model"
_ENSEMBLE = "sklearn.ensemble"
_FOREST = {"n_estimators": [50, 100, 200], "max_features": ["sqrt", 0.5, 1.0]}
_ROUNDS = [50, 100, 200, 400]
_RATES = [0.03, 0.1, 0.3]
_SMOOTHING = {"alpha": _log(0.001, 10, 9)}
_CLUSTERS = {"n_clusters": "2..10"}

# fmt: off
ROWS = [
    ModelSpec("dummy", _both("sklearn.dummy.Dummy"), "The commonest class, or the mean",
              sparse=True, nan=True),
    ModelSpec("knn", _both("sklearn.neighbors.KNeighbors"), "k nearest neighbours",
              scale=True, sparse=True, slow_predict=True, compare=True, max_rows=100_000,
              space={"n_neighbors": "1..25", "weights": ["uniform", "distance"]},
              shortcut="neighbours", calls_stats=True),
    ModelSpec("svm", {"classification": "sklearn.svm.SVC", "regression": "sklearn.svm.SVR"},
              "Kernel support vector machine",
              scale=True, sparse=True, slow_predict=True, compare=True, max_rows=10_000,
              space={"C": _log(0.1, 1000, 5), "gamma": _log(0.0001, 1, 5)}, shortcut="kernel_svm"),
    ModelSpec("linear_svm",
              {"classification": "sklearn.svm.LinearSVC", "regression": "sklearn.svm.LinearSVR"},
              "Linear support vector machine, for many rows or columns",
              scale=True, sparse=True, space={"C": _log(0.001, 100, 6)}),
    ModelSpec("logistic_regression", {"classification": f"{_LINEAR}.LogisticRegression"},
              "Linear model of class probabilities",
              scale=True, sparse=True, compare=True, space={"C": _log(0.001, 1000, 7)}),
    ModelSpec("linear_regression", {"regression": f"{_LINEAR}.LinearRegression"}, "Least squares",
              scale=True, sparse=True, compare=True),
    ModelSpec("perceptron", {"classification": f"{_LINEAR}.Perceptron"}, "Rosenblatt's perceptron",
              scale=True, sparse=True, space={"penalty": [None, "l2", "l1"]}),
    ModelSpec("ridge",
              {"classification": f"{_LINEAR}.RidgeClassifier", "regression": f"{_LINEAR}.Ridge"},
              "Least squares with an L2 penalty", scale=True, sparse=True, compare=True,
              space={"alpha": _log(0.001, 1000, 13)}, shortcut="ridge"),
    ModelSpec("lasso", {"regression": f"{_LINEAR}.Lasso"}, "Least squares with an L1 penalty",
              scale=True, sparse=True, space={"alpha": _log(0.0001, 100, 13)}),
    ModelSpec("elastic_net", {"regression": f"{_LINEAR}.ElasticNet"},
              "Least squares with L1 and L2 penalties", scale=True, sparse=True,
              space={"alpha": _log(0.0001, 100, 7), "l1_ratio": [0.1, 0.5, 0.9]}),
    ModelSpec("huber", {"regression": f"{_LINEAR}.HuberRegressor"},
              "Linear regression that resists outliers",
              scale=True, sparse=True, space={"epsilon": [1.1, 1.35, 2.0]}),
    ModelSpec("sgd", _both(f"{_LINEAR}.SGD"), "Linear model by stochastic gradient descent",
              scale=True, sparse=True, space={"alpha": _log(1e-6, 0.1, 6)}),
    ModelSpec("gradient_descent", _both("mlrun_cli.estimators.GradientDescent"),
              "Linear or logistic model by full-batch descent, with its cost per step",
              scale=True, space={"learning_rate": _log(0.001, 0.1, 5)}),
    ModelSpec("decision_tree", _both("sklearn.tree.DecisionTree"), "One decision tree",
              sparse=True, nan=True, trees=True, compare=True,
              space={"max_depth": [2, 3, 5, 8, 12, None], "min_samples_leaf": [1, 5, 20]}),
    ModelSpec("random_forest", _both(f"{_ENSEMBLE}.RandomForest"), "Trees on bootstrap samples",
              sparse=True, nan=True, trees=True, compare=True, max_rows=200_000,
              space=_FOREST, shortcut="forest"),
    ModelSpec("extra_trees", _both(f"{_ENSEMBLE}.ExtraTrees"), "Trees with random splits",
              sparse=True, nan=True, trees=True, space=_FOREST, shortcut="forest"),
    ModelSpec("gradient_boosting", _both(f"{_ENSEMBLE}.GradientBoosting"),
              "Boosted trees with exact splits", sparse=True, trees=True, calls_stats=True,
              space={"n_estimators": _ROUNDS, "learning_rate": _RATES}, shortcut="boosting"),
    ModelSpec("hist_gradient_boosting", _both(f"{_ENSEMBLE}.HistGradientBoosting"),
              "Boosted trees on binned columns, fast on many rows",
              nan=True, trees=True, bins=True, calls_stats=True, compare=True,
              space={"max_iter": _ROUNDS, "learning_rate": _RATES}, shortcut="boosting"),
    ModelSpec("adaboost", _both(f"{_ENSEMBLE}.AdaBoost"), "Boosting by reweighting rows",
              sparse=True, trees=True,
              space={"n_estimators": _ROUNDS, "learning_rate": [0.1, 1.0]}, shortcut="boosting"),
    # n_jobs=0 leaves the number of threads to OpenMP, and so to the thread budget.
    ModelSpec("lightgbm", _both("lightgbm.LGBM"), "LightGBM's boosted trees",
              sparse=True, nan=True, trees=True, defaults={"verbose": -1, "n_jobs": 0},
              space={"n_estimators": _ROUNDS, "learning_rate": _RATES},
              shortcut="boosting", extra="boosting"),
    # Not sparse: XGBoost takes an absent entry as missing, not as zero.
    ModelSpec("xgboost", _both("xgboost.XGB"), "XGBoost's boosted trees", nan=True, trees=True,
              space={"n_estimators": _ROUNDS, "learning_rate": _RATES},
              shortcut="boosting", extra="boosting"),
    ModelSpec("bagging", _both(f"{_ENSEMBLE}.Bagging"), "Copies of `estimator` on samples of rows",
              sparse=True, nan=True, trees=True, space={"n_estimators": [10, 30, 100]}),
    ModelSpec("voting", _both(f"{_ENSEMBLE}.Voting"), "The vote or mean of `estimators`",
              sparse=True, nan=True, trees=True),
    # These are scikit-learn's defaults. Left unsaid, they hide `predict` until the model is fitted.
    ModelSpec("stacking", _both(f"{_ENSEMBLE}.Stacking"),
              "A `final_estimator` on the predictions of `estimators`",
              sparse=True, trees=True,
              task_defaults={"classification": {"final_estimator": "logistic_regression"},
                             "regression": {"final_estimator": f"{_LINEAR}.RidgeCV"}}),
    ModelSpec("gaussian_nb", {"classification": "sklearn.naive_bayes.GaussianNB"},
              "Naive Bayes for measurements",
              compare=True, space={"var_smoothing": _log(1e-11, 0.1, 6)}),
    ModelSpec("multinomial_nb", {"classification": "sklearn.naive_bayes.MultinomialNB"},
              "Naive Bayes for counts and text", scale=True, sparse=True, non_negative=True,
              space=_SMOOTHING, shortcut="naive_bayes"),
    ModelSpec("complement_nb", {"classification": "sklearn.naive_bayes.ComplementNB"},
              "Naive Bayes for text with uneven classes", scale=True, sparse=True,
              non_negative=True, space=_SMOOTHING, shortcut="naive_bayes"),
    ModelSpec("bernoulli_nb", {"classification": "sklearn.naive_bayes.BernoulliNB"},
              "Naive Bayes for yes-or-no columns",
              sparse=True, space=_SMOOTHING, shortcut="naive_bayes"),
    ModelSpec("gaussian_process", _both("sklearn.gaussian_process.GaussianProcess"),
              "Gaussian process; time grows with the cube of the rows",
              scale=True, slow_predict=True, pairwise=True,
              space={"kernel": ["rbf", "matern", "rational_quadratic"]}),
    ModelSpec("lda",
              {"classification": "sklearn.discriminant_analysis.LinearDiscriminantAnalysis"},
              "Linear discriminant analysis", scale=True),
    ModelSpec("qda",
              {"classification": "sklearn.discriminant_analysis.QuadraticDiscriminantAnalysis"},
              "Quadratic discriminant analysis",
              scale=True, space={"reg_param": [0.0, 0.01, 0.1, 0.5]}),
    ModelSpec("mlp", _both("sklearn.neural_network.MLP"), "Multi-layer perceptron",
              scale=True, sparse=True,
              space={"hidden_layer_sizes": [[32], [100], [64, 64]], "alpha": [0.0001, 0.01, 1.0]}),

    ModelSpec("kmeans", {"clustering": "sklearn.cluster.KMeans"}, "k-means",
              scale=True, sparse=True, compare=True, space=_CLUSTERS),
    ModelSpec("mini_batch_kmeans", {"clustering": "sklearn.cluster.MiniBatchKMeans"},
              "k-means on batches, for many rows", scale=True, sparse=True, space=_CLUSTERS),
    ModelSpec("dbscan", {"clustering": "sklearn.cluster.DBSCAN"},
              "Dense regions of any shape, and noise", scale=True, sparse=True,
              space={"eps": _log(0.1, 3, 8), "min_samples": [5, 10]}),
    ModelSpec("hdbscan", {"clustering": "sklearn.cluster.HDBSCAN"},
              "Dense regions of varying density, and noise", scale=True, compare=True,
              max_rows=20_000, space={"min_cluster_size": [5, 10, 20, 50]},
              defaults={"copy": True}),
    ModelSpec("affinity_propagation", {"clustering": "sklearn.cluster.AffinityPropagation"},
              "Clusters around exemplar rows",
              scale=True, sparse=True, pairwise=True, space={"damping": [0.5, 0.7, 0.9]}),
    ModelSpec("agglomerative", {"clustering": "sklearn.cluster.AgglomerativeClustering"},
              "Hierarchical clustering",
              scale=True, pairwise=True, compare=True, max_rows=10_000, space=_CLUSTERS),

    ModelSpec("pca", {"decomposition": "sklearn.decomposition.PCA"}, "Principal components",
              scale=True),
    ModelSpec("truncated_svd", {"decomposition": "sklearn.decomposition.TruncatedSVD"},
              "Components of sparse data; on text, latent semantic analysis", sparse=True),
    ModelSpec("fast_ica", {"decomposition": "sklearn.decomposition.FastICA"},
              "Independent components"),
    ModelSpec("nmf", {"decomposition": "sklearn.decomposition.NMF"}, "Non-negative factors",
              scale=True, sparse=True, non_negative=True),
    ModelSpec("passthrough", {"decomposition": "sklearn.preprocessing.FunctionTransformer"},
              "No model: `transform` gives the preprocessed table",
              sparse=True, defaults={"feature_names_out": "one-to-one"}),

    ModelSpec("isolation_forest", {"anomaly": f"{_ENSEMBLE}.IsolationForest"},
              "Rows that random splits soon isolate",
              sparse=True, compare=True, space={"max_features": [0.5, 1.0]}),
    # Without `novelty` it cannot score new rows.
    ModelSpec("local_outlier_factor", {"anomaly": "sklearn.neighbors.LocalOutlierFactor"},
              "Rows in thinner company than their neighbours",
              scale=True, sparse=True, slow_predict=True, compare=True, max_rows=100_000,
              space={"n_neighbors": [10, 20, 35, 50]}, defaults={"novelty": True}),
    ModelSpec("one_class_svm", {"anomaly": "sklearn.svm.OneClassSVM"},
              "Rows outside a learned boundary", scale=True, sparse=True, slow_predict=True,
              compare=True, max_rows=10_000, space={"nu": [0.01, 0.05, 0.1, 0.5]}),

    ModelSpec("gaussian_mixture",
              {"density": "sklearn.mixture.GaussianMixture"},
              "A mixture of normal distributions", compare=True, space={"n_components": "1..8"}),
    ModelSpec("kernel_density", {"density": "sklearn.neighbors.KernelDensity"},
              "A smooth bump on every row",
              scale=True, slow_predict=True, space={"bandwidth": _log(0.1, 3, 8)}),
]
# fmt: on
