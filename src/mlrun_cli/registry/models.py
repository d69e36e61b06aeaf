"""Finding a model by any of its names."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mlrun_cli.errors import SettingError, suggest, under
from mlrun_cli.registry import plugins
from mlrun_cli.registry.model_rows import ROWS, ModelSpec
from mlrun_cli.registry.tasks import TASK_OF_TYPE

__all__ = ["MODELS", "ModelSpec", "all_models", "find_model", "model_traits", "nested_model"]

MODELS = {row.name: row for row in ROWS}


def all_models() -> dict[str, ModelSpec]:
    """The built-in models and those of plug-ins."""
    return {name: find_model(name) for name in (*MODELS, *plugins.plugin_names("models"))}


def find_model(name: str) -> ModelSpec:
    if name in MODELS:
        return MODELS[name]
    for row in ROWS:
        for task, path in row.classes.items():
            if name in (path, path.rpartition(".")[2]):
                return replace(row, name=name, classes={task: path})
    if plugin := plugins.load_plugin("models", name, ModelSpec):
        return replace(plugin, name=name)
    found = plugins.estimator_class(name) if "." in name else plugins.scikit_learn_class(name)
    if found is None:
        known = [*MODELS, *plugins.plugin_names("models")]
        raise SettingError("", f'there is no model "{name}". {suggest(name, known)}')
    return _describe(name, found)


def model_traits(name: str, params: Mapping[str, Any]) -> ModelSpec:
    """The model's row; an ensemble's input must also suit the models inside it."""
    spec = find_model(name)
    key = "estimators" if "estimators" in params else "estimator"
    members = params[key] if isinstance(params.get(key), list) else [params.get(key)]
    with under(f"params.{key}"):
        rows = [spec, *(model_traits(*nested_model(each)) for each in members if each is not None)]
    return replace(
        spec,
        sparse=all(row.sparse for row in rows),
        nan=all(row.nan for row in rows),
        trees=all(row.trees for row in rows),
        scale=any(row.scale for row in rows),
        non_negative=any(row.non_negative for row in rows),
        slow_predict=any(row.slow_predict for row in rows),
        bins=any(row.bins for row in rows),
        pairwise=any(row.pairwise for row in rows),
    )


def nested_model(value: Any) -> tuple[str, dict[str, Any]]:
    """The name and params of a model that is itself a param."""
    rest = dict(value) if isinstance(value, dict) else {"name": value}
    name, params = rest.pop("name", None), rest.pop("params", None) or {}
    if not (isinstance(name, str) and isinstance(params, dict)):
        raise SettingError("", "a model is a name, or {name: ..., params: {...}}.")
    return name, params | rest  # The override estimator.n_neighbors=3 puts a param beside the name.


def _describe(name: str, estimator_class: Any) -> ModelSpec:
    """A row for a class that has none, from what the class says about itself."""
    from sklearn import base
    from sklearn.utils import get_tags

    try:
        tags = get_tags(estimator_class())
        kind, sparse, nan = tags.estimator_type, tags.input_tags.sparse, tags.input_tags.allow_nan
    except (TypeError, AttributeError):  # It cannot be described without its inner estimator.
        kinds = {base.ClassifierMixin: "classifier", base.RegressorMixin: "regressor"}
        kind = next((kinds[mixin] for mixin in kinds if issubclass(estimator_class, mixin)), None)
        sparse = nan = False
    task = TASK_OF_TYPE.get(kind)
    if task is None and not hasattr(estimator_class, "transform"):
        raise SettingError("", f'"{name}" neither predicts nor transforms.')
    path = f"{estimator_class.__module__}.{estimator_class.__name__}"
    return ModelSpec(name, {task or "decomposition": path}, scale=True, sparse=sparse, nan=nan)
