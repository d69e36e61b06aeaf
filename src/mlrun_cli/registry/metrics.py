"""Metrics: what each needs, and which way is better."""

from dataclasses import dataclass, replace
from typing import Literal

from mlrun_cli.errors import SettingError, suggest
from mlrun_cli.registry import plugins
from mlrun_cli.registry.tasks import Task


@dataclass(frozen=True)
class MetricSpec:
    name: str
    tasks: tuple[Task, ...]
    summary: str = ""
    needs: Literal["values", "proba", "ranking", "features", "model"] = "values"
    higher_is_better: bool = True
    needs_target: bool = True
    # A plug-in's import path. It is called with the truth and the prediction.
    function: str | None = None

    @property
    def sign(self) -> int:
        """A score times this is better when higher."""
        return 1 if self.higher_is_better else -1


_CLASSES: tuple[Task, ...] = ("classification",)
_RANKED: tuple[Task, ...] = ("classification", "anomaly")
_NUMBERS: tuple[Task, ...] = ("regression",)
_CLUSTERS: tuple[Task, ...] = ("clustering",)
_DENSITY: tuple[Task, ...] = ("density",)

# fmt: off
_ROWS = [
    MetricSpec("accuracy", _CLASSES, "Share of rows predicted rightly"),
    MetricSpec("error_rate", _CLASSES, "Share of rows predicted wrongly", higher_is_better=False),
    MetricSpec("balanced_accuracy", _CLASSES, "Mean recall over the classes"),
    MetricSpec("precision", _CLASSES, "Share of predicted positives that are positive"),
    MetricSpec("recall", _CLASSES, "Share of positives that are found"),
    MetricSpec("f1", _CLASSES, "Harmonic mean of precision and recall"),
    MetricSpec("mcc", _CLASSES, "Matthews correlation"),
    MetricSpec("hamming_loss", _CLASSES, "Share of labels that are wrong", higher_is_better=False),
    MetricSpec("log_loss", _CLASSES, "Cross-entropy of the probabilities", "proba",
               higher_is_better=False),
    MetricSpec("roc_auc", _RANKED, "Area under the ROC curve", "ranking"),
    MetricSpec("average_precision", _RANKED, "Area under the precision-recall curve", "ranking"),

    MetricSpec("r2", _NUMBERS, "Share of variance explained"),
    MetricSpec("mae", _NUMBERS, "Mean absolute error", higher_is_better=False),
    MetricSpec("mse", _NUMBERS, "Mean squared error", higher_is_better=False),
    MetricSpec("rmse", _NUMBERS, "Root of the mean squared error", higher_is_better=False),
    MetricSpec("mape", _NUMBERS, "Mean absolute error as a share of the truth",
               higher_is_better=False),

    MetricSpec("silhouette", _CLUSTERS, "How much nearer rows are to their own cluster",
               "features", needs_target=False),
    MetricSpec("silhouette_squared", _CLUSTERS, "Silhouette on squared distances",
               "features", needs_target=False),
    MetricSpec("inertia", _CLUSTERS, "Sum of squared distances to the centres",
               "features", higher_is_better=False, needs_target=False),
    MetricSpec("calinski_harabasz", _CLUSTERS, "Variance between clusters over that within",
               "features", needs_target=False),
    MetricSpec("davies_bouldin", _CLUSTERS, "Mean likeness of a cluster to its nearest",
               "features", higher_is_better=False, needs_target=False),
    MetricSpec("ari", _CLUSTERS, "Adjusted Rand index"),
    MetricSpec("ami", _CLUSTERS, "Adjusted mutual information"),
    MetricSpec("homogeneity", _CLUSTERS, "Each cluster holds one class"),
    MetricSpec("completeness", _CLUSTERS, "Each class lies in one cluster"),
    MetricSpec("v_measure", _CLUSTERS, "Harmonic mean of homogeneity and completeness"),

    MetricSpec("explained_variance", ("decomposition",), "Share of variance the components keep",
               "model", needs_target=False),
    MetricSpec("outlier_share", ("anomaly",), "Share of rows marked as outliers",
               higher_is_better=False, needs_target=False),
    MetricSpec("log_likelihood", _DENSITY, "Mean log density of the rows",
               "model", needs_target=False),
    MetricSpec("bic", _DENSITY, "Bayesian information criterion",
               "model", higher_is_better=False, needs_target=False),
    MetricSpec("aic", _DENSITY, "Akaike information criterion",
               "model", higher_is_better=False, needs_target=False),
]
# fmt: on

METRICS = {row.name: row for row in _ROWS}

# The first one ranks. Those that need a target apply only where there is one.
DEFAULT_METRICS: dict[Task, list[str]] = {
    "classification": ["accuracy", "balanced_accuracy", "f1"],
    "regression": ["r2", "rmse", "mae"],
    "clustering": ["silhouette", "ari", "ami", "homogeneity", "completeness", "v_measure"],
    "decomposition": ["explained_variance"],
    "anomaly": ["roc_auc", "average_precision", "outlier_share"],
    "density": ["log_likelihood"],
}


def all_metrics() -> dict[str, MetricSpec]:
    """The built-in metrics and those of plug-ins."""
    return {name: find_metric(name) for name in (*METRICS, *plugins.plugin_names("metrics"))}


def find_metric(name: str) -> MetricSpec:
    if name in METRICS:
        return METRICS[name]
    row = plugins.load_plugin("metrics", name, MetricSpec)
    if row is None:
        known = [*METRICS, *plugins.plugin_names("metrics")]
        alike = [each for each in known if name.lower() in each.split("_")]  # auc is not aic.
        raise SettingError("", f'there is no metric "{name}". {suggest(name, alike or known)}')
    return replace(row, name=name)
