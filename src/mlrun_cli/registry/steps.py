"""Preprocessing steps."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from mlrun_cli.errors import SettingError, suggest
from mlrun_cli.registry import plugins
from mlrun_cli.registry.tasks import Task


@dataclass(frozen=True)
class StepSpec:
    name: str
    path: str
    summary: str = ""
    # The columns it works on unless told; "table" is all of them, as numbers.
    takes: Literal["category", "text", "number", "table"] = "table"
    # It treats each column apart from the others, and cheaply enough to repeat.
    per_column: bool = False
    sparse: bool = False
    nan: bool = False
    # Its output has no missing values.
    fills: bool = False
    # It writes into its input, which candidates share and pandas hands out read-only.
    needs_copy: bool = False
    calls_stats: bool = False  # As for a model.
    filters_rows: bool = False
    needs_target: bool = False
    defaults: dict[str, Any] = field(default_factory=dict)
    task_defaults: dict[Task, dict[str, Any]] = field(default_factory=dict)


def _by_task(param: str, classification: Any, regression: Any) -> dict[Task, dict[str, Any]]:
    return {"classification": {param: classification}, "regression": {param: regression}}


_PREPARE = "sklearn.preprocessing"
_SELECT = "sklearn.feature_selection"
_TEXT = "sklearn.feature_extraction.text"
_F_TEST = _by_task("score_func", "f_classif", "f_regression")
# Without it an imputer drops a column that is blank in one fold's training rows.
_KEEP_COLUMNS = {"keep_empty_features": True}

# fmt: off
_ROWS = [
    StepSpec("standard_scaler", f"{_PREPARE}.StandardScaler", "Mean 0 and deviation 1",
             per_column=True, sparse=True, nan=True),
    StepSpec("min_max_scaler", f"{_PREPARE}.MinMaxScaler", "From 0 to 1",
             per_column=True, nan=True),
    StepSpec("max_abs_scaler", f"{_PREPARE}.MaxAbsScaler", "From -1 to 1; zeros stay zeros",
             per_column=True, sparse=True, nan=True),
    StepSpec("robust_scaler", f"{_PREPARE}.RobustScaler", "By median and quartiles",
             per_column=True, nan=True),
    StepSpec("normalizer", f"{_PREPARE}.Normalizer", "Each row to unit length", sparse=True),
    StepSpec("power_transformer", f"{_PREPARE}.PowerTransformer", "Less skew",
             per_column=True, nan=True, calls_stats=True),
    StepSpec("quantile_transformer", f"{_PREPARE}.QuantileTransformer", "Values to ranks",
             per_column=True, nan=True),
    StepSpec("k_bins_discretizer", f"{_PREPARE}.KBinsDiscretizer", "Numbers to bins",
             takes="number"),
    StepSpec("spline_transformer", f"{_PREPARE}.SplineTransformer", "A spline basis per column",
             takes="number"),
    StepSpec("polynomial_features", f"{_PREPARE}.PolynomialFeatures", "Powers and products",
             sparse=True),

    StepSpec("simple_imputer", "sklearn.impute.SimpleImputer", "Fill blanks with one value",
             takes="number", per_column=True, nan=True, fills=True, defaults=_KEEP_COLUMNS),
    StepSpec("knn_imputer", "sklearn.impute.KNNImputer", "Fill blanks from similar rows",
             takes="number", nan=True, fills=True, defaults=_KEEP_COLUMNS),
    StepSpec("iterative_imputer", "sklearn.impute.IterativeImputer",
             "Fill blanks by regression on the other columns",
             takes="number", nan=True, fills=True, needs_copy=True, defaults=_KEEP_COLUMNS),

    StepSpec("one_hot", f"{_PREPARE}.OneHotEncoder", "One indicator a category",
             takes="category", per_column=True, nan=True, fills=True,
             defaults={"handle_unknown": "ignore"}),
    StepSpec("ordinal_encoder", f"{_PREPARE}.OrdinalEncoder", "One whole number a category",
             takes="category", per_column=True, nan=True, fills=True,
             defaults={"handle_unknown": "use_encoded_value", "unknown_value": -1,
                       "encoded_missing_value": -1}),
    StepSpec("target_encoder", f"{_PREPARE}.TargetEncoder", "Each category's mean target",
             takes="category", nan=True, fills=True, needs_target=True, defaults={"cv": 5},
             task_defaults=_by_task("target_type", "auto", "continuous")),
    StepSpec("tfidf", f"{_TEXT}.TfidfVectorizer", "Text to weighted word counts",
             takes="text", per_column=True, fills=True),
    StepSpec("count_vectorizer", f"{_TEXT}.CountVectorizer", "Text to word counts",
             takes="text", per_column=True, fills=True),

    StepSpec("pca", "sklearn.decomposition.PCA", "Principal components"),
    StepSpec("truncated_svd", "sklearn.decomposition.TruncatedSVD", "Components of sparse data",
             sparse=True),
    StepSpec("fast_ica", "sklearn.decomposition.FastICA", "Independent components"),
    StepSpec("nmf", "sklearn.decomposition.NMF", "Non-negative factors", sparse=True),
    StepSpec("lda", "sklearn.discriminant_analysis.LinearDiscriminantAnalysis",
             "The directions that best part the classes", needs_target=True),

    StepSpec("variance_threshold", f"{_SELECT}.VarianceThreshold", "Drop constant columns",
             sparse=True, nan=True),
    StepSpec("select_k_best", f"{_SELECT}.SelectKBest", "The `k` best columns by `score_func`",
             sparse=True, needs_target=True, task_defaults=_F_TEST),
    StepSpec("select_percentile", f"{_SELECT}.SelectPercentile",
             "The best `percentile` of columns by `score_func`",
             sparse=True, needs_target=True, task_defaults=_F_TEST),
    StepSpec("rfe", f"{_SELECT}.RFE", "Drop the weakest column of `estimator`, again and again",
             sparse=True, needs_target=True,
             task_defaults=_by_task("estimator", "logistic_regression", "linear_regression")),
    StepSpec("select_from_model", f"{_SELECT}.SelectFromModel",
             "The columns that `estimator` weighs most",
             sparse=True, needs_target=True, defaults={"estimator": "random_forest"}),

    StepSpec("outlier_filter", "mlrun_cli.estimators.OutlierFilter",
             "Leave outlying rows out of training; test rows all stay",
             takes="number", nan=True, filters_rows=True),
]
# fmt: on

STEPS = {row.name: row for row in _ROWS}


def all_steps() -> dict[str, StepSpec]:
    """The built-in steps and those of plug-ins."""
    return {name: find_step(name) for name in (*STEPS, *plugins.plugin_names("steps"))}


def find_step(name: str) -> StepSpec:
    if name in STEPS:
        return STEPS[name]
    for row in _ROWS:
        if name in (row.path, row.path.rpartition(".")[2]):
            return replace(row, name=name)
    if plugin := plugins.load_plugin("steps", name, StepSpec):
        return replace(plugin, name=name)
    found = plugins.estimator_class(name) if "." in name else plugins.scikit_learn_class(name)
    if found is None:
        known = [*STEPS, *plugins.plugin_names("steps")]
        raise SettingError("", f'there is no step "{name}". {suggest(name, known)}')
    if not hasattr(found, "transform"):
        raise SettingError("", f'"{name}" cannot be a step: it has no transform method.')
    return StepSpec(name, f"{found.__module__}.{found.__name__}")
