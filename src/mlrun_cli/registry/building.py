"""From a name and plain params to an unfitted estimator."""

import importlib
import inspect
import re
from collections.abc import Mapping
from functools import cache, partial
from typing import Any

from mlrun_cli.errors import SettingError, import_extra, listing, suggest, under
from mlrun_cli.registry.models import ModelSpec, find_model, nested_model
from mlrun_cli.registry.plugins import import_path
from mlrun_cli.registry.steps import StepSpec, find_step
from mlrun_cli.registry.tasks import SUPERVISED, Task

SCORE_FUNCTIONS: dict[str, Task] = {
    "f_classif": "classification",
    "chi2": "classification",
    "mutual_info_classif": "classification",
    "f_regression": "regression",
    "r_regression": "regression",
    "mutual_info_regression": "regression",
}
FUNCTIONS = ("log", "log1p", "exp", "expm1", "sqrt", "square", "abs")
KERNELS = {
    "rbf": "RBF",
    "matern": "Matern",
    "rational_quadratic": "RationalQuadratic",
    "dot_product": "DotProduct",
}
# With these a config could make scikit-learn read or write files.
_REFUSED = ("input", "memory")


def build_model(name: str, params: Mapping[str, Any], task: Task, seed: int) -> Any:
    spec = find_model(name)
    if task not in spec.classes:
        raise SettingError("", f"{name} is for {' or '.join(spec.classes)}, not {task}.")
    path = spec.classes[task]
    if spec.extra:
        import_extra(path.partition(".")[0], spec.extra)
    if spec.calls_stats and task == "classification":
        importlib.import_module("scipy.stats")
    model = _build(name, import_path(path), _defaults(spec, task), params, task, seed)
    if path == "xgboost.XGBClassifier":
        from mlrun_cli.estimators import LabelEncoded

        return LabelEncoded(model)
    return model


def build_step(name: str, params: Mapping[str, Any], task: Task, seed: int) -> Any:
    spec = find_step(name)
    if spec.needs_target and task not in SUPERVISED:
        raise SettingError("", f"{name} learns from a target, which {task} does not use.")
    defaults = _defaults(spec, task)
    if spec.calls_stats:
        importlib.import_module("scipy.stats")
    if spec.path == "sklearn.impute.IterativeImputer":
        importlib.import_module("sklearn.experimental.enable_iterative_imputer")
        task = "regression"  # Its inner model predicts the missing numbers.
    return _build(name, import_path(spec.path), defaults, params, task, seed)


def _defaults(spec: ModelSpec | StepSpec, task: Task) -> dict[str, Any]:
    return spec.defaults | spec.task_defaults.get(task, {})


def param_names(estimator: Any) -> list[str]:
    """What `params` may hold; `estimator__k` reaches into a nested model."""
    from mlrun_cli.estimators import LabelEncoded

    inner = estimator.estimator if isinstance(estimator, LabelEncoded) else estimator
    return [name for name in inner.get_params() if name not in _REFUSED]


def check_values(estimator: Any) -> None:
    """Refuse now the values that `fit` would refuse later."""
    nested = [value for value in estimator.get_params().values() if hasattr(value, "get_params")]
    for each in (estimator, *nested):
        if hasattr(each, "check_params"):
            each.check_params()
        # scikit-learn has no public way to check params without data. A test pins this one.
        if hasattr(each, "_parameter_constraints"):
            try:
                each._validate_params()
            except ValueError as error:
                named = re.match(r"The '(\w+)' parameter", str(error))
                key = named[1] if named and each is estimator else ""
                raise SettingError(key, str(error)) from error


def _build(
    name: str,
    estimator_class: Any,
    defaults: Mapping[str, Any],
    params: Mapping[str, Any],
    task: Task,
    seed: int,
) -> Any:
    accepted = _accepted(estimator_class)
    own, nested = {}, {}
    # A param whose default is "deprecated" warns when it is set.
    if accepted.get("random_state", "deprecated") != "deprecated":
        own["random_state"] = seed
    # A library's progress lines would land among the results on standard output.
    quiet = {key: value for key, value in params.items() if key != "verbose"}
    for key, value in {**defaults, **quiet}.items():
        with under(f"{key}.params"):
            if "." in key or "__" in key:
                nested[key] = value
            elif key in accepted or key in defaults:
                own[key] = _convert(estimator_class, key, value, task, seed)
            else:
                raise _unknown(name, key, accepted)
    for key, default in accepted.items():
        if default is inspect.Parameter.empty and key not in own:
            raise SettingError("", f'{name} needs the parameter "{key}".')
    estimator = estimator_class(**own)
    for key, value in nested.items():
        with under(f"{key}.params"):
            _set_nested(name, estimator, key.replace(".", "__"), value, task, seed)
    return estimator


@cache
def _accepted(estimator_class: Any) -> dict[str, Any]:
    """Each param with its default."""
    params = inspect.signature(estimator_class).parameters.values()
    named = {each.name: each.default for each in params if each.kind is not each.VAR_KEYWORD}
    if len(named) < len(params) and inspect.Parameter.empty not in named.values():
        named = estimator_class().get_params(deep=False)  # **kwargs would swallow a misspelling.
    return {key: default for key, default in named.items() if key not in _REFUSED}


def _set_nested(name: str, estimator: Any, key: str, value: Any, task: Task, seed: int) -> None:
    if key not in param_names(estimator):
        raise _unknown(name, key, dict.fromkeys(param_names(estimator)))
    holder, _, param = key.rpartition("__")
    inner = estimator.get_params()[holder]
    inner.set_params(**{param: _convert(type(inner), param, value, task, seed)})


def _convert(estimator_class: Any, key: str, value: Any, task: Task, seed: int) -> Any:
    """YAML holds only plain values. Turn those that stand for objects into them."""
    match key, value:
        case "estimator" | "final_estimator" | "regressor", str() | dict():
            return build_model(*nested_model(value), task, seed)
        case "estimators", _:
            return _members(value, task, seed)
        case "score_func", str():
            return _score_function(value, task, seed)
        case "func" | "inverse_func", str():
            return import_path(f"numpy.{_one_of(value, FUNCTIONS)}")
        case "dtype", str():
            return import_path(f"numpy.{_one_of(value, ('float32', 'float64', 'int64'))}")
        case "kernel", str() if estimator_class.__name__.startswith("GaussianProcess"):
            kernel = KERNELS[_one_of(value, tuple(KERNELS))]
            return 1.0 * import_path(f"sklearn.gaussian_process.kernels.{kernel}")()
        case "class_weight", dict():
            return {_label(label): weight for label, weight in value.items()}
        case "cv", int() if estimator_class.__name__ == "TargetEncoder" and value > 1:
            # Given a number, it shuffles without a seed.
            splitter = "StratifiedKFold" if task == "classification" else "KFold"
            folds = import_path(f"sklearn.model_selection.{splitter}")
            return folds(value, shuffle=True, random_state=seed)
        case _, list() if isinstance(_accepted(estimator_class).get(key), tuple):
            return tuple(value)
    return value


def _members(value: Any, task: Task, seed: int) -> list[tuple[str, Any]]:
    if not isinstance(value, list) or not value:
        raise SettingError("", "give a list of models, like [knn, svm].")
    members: dict[str, Any] = {}
    for position, (name, params) in enumerate(map(nested_model, value), start=1):
        label = name.rpartition(".")[2]
        label = f"{label}_{position}" if label in members else label
        members[label] = build_model(name, params, task, seed)
    return list(members.items())


def _score_function(name: str, task: Task, seed: int) -> Any:
    if name == "mutual_info":
        name += "_classif" if task == "classification" else "_regression"
    if SCORE_FUNCTIONS[_one_of(name, tuple(SCORE_FUNCTIONS))] != task:
        fitting = [each for each in SCORE_FUNCTIONS if SCORE_FUNCTIONS[each] == task]
        raise SettingError("", f"{name} does not suit {task}. Choose from: {listing(fitting)}.")
    function = import_path(f"sklearn.feature_selection.{name}")
    return partial(function, random_state=seed) if name.startswith("mutual") else function


def _label(key: str) -> str | int | bool:
    """A YAML key is always text, but a class may be a whole number or a boolean."""
    if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", key):
        return int(key)
    return {"true": True, "false": False}.get(key.lower(), key)


def _one_of(value: str, known: tuple[str, ...]) -> str:
    if value not in known:
        raise SettingError("", f'"{value}" is unknown. {suggest(value, known)}')
    return value


def _unknown(name: str, key: str, known: Mapping[str, Any]) -> SettingError:
    return SettingError("", f'{name} has no parameter "{key}". {suggest(key, known)}')
