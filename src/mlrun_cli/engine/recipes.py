"""A candidate made concrete: unfitted transformers and an unfitted model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import metrics as sklearn_metrics
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.preprocessing import PowerTransformer, StandardScaler
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from mlrun_cli.config.experiment import ModelConfig
from mlrun_cli.data.dataset import Dataset
from mlrun_cli.engine.candidates import Candidate
from mlrun_cli.engine.inner_splits import check_inner_splits
from mlrun_cli.engine.predicting import outputs_for
from mlrun_cli.engine.preprocessing import Preprocessing, build_preprocessing
from mlrun_cli.engine.shortcuts.base import load_shortcut
from mlrun_cli.errors import SettingError, suggest, under
from mlrun_cli.registry.building import build_model, check_values
from mlrun_cli.registry.models import ModelSpec, model_traits
from mlrun_cli.registry.tasks import SUPERVISED

MAX_PAIRWISE_ROWS = 30_000  # 7 GB

_TARGET_FUNCTIONS = {
    "log": (np.log, np.exp),
    "log1p": (np.log1p, np.expm1),
    "sqrt": (np.sqrt, np.square),
}
_TARGET_TRANSFORMERS = {"standardize": StandardScaler, "yeo_johnson": PowerTransformer}
_THRESHOLD_METRICS = {
    "accuracy": sklearn_metrics.accuracy_score,
    "balanced_accuracy": sklearn_metrics.balanced_accuracy_score,
    "f1": sklearn_metrics.f1_score,
    "mcc": sklearn_metrics.matthews_corrcoef,
}


@dataclass(frozen=True)
class Recipe:
    spec: ModelSpec
    preprocessing: Preprocessing
    # One for each stage. Recipes whose keys agree up to a stage share the work up to there.
    stage_keys: tuple[str, ...]
    model: Any
    outputs: frozenset[str]
    # Recipes with equal stage keys and an equal `shared_fit` can be served by `spec.shortcut`.
    shared_fit: str | None


class RecipeBuilder:
    """Builds recipes for one dataset, and each distinct preprocessing only once."""

    def __init__(self, dataset: Dataset, seed: int, metrics: Sequence[str], shortcuts: bool):
        self._dataset, self._seed, self._metrics = dataset, seed, metrics
        self._shortcuts = shortcuts
        self._prepared: dict[str, tuple[Preprocessing, tuple[str, ...]]] = {}

    def recipe(self, candidate: Candidate) -> Recipe:
        schema, config = self._dataset.schema, candidate.model
        spec = model_traits(config.name, config.params)
        if spec.pairwise and (rows := len(self._dataset.X)) > MAX_PAIRWISE_ROWS:
            raise SettingError(
                "model",
                f"{config.name} keeps a number for each pair of rows, so it takes "
                f"{MAX_PAIRWISE_ROWS:,} rows at most, not {rows:,}. Set dataset.rows.",
            )
        bare = self._bare_model(config)
        model = _wrap(bare, config, self._dataset)
        preprocessing, stage_keys = self._preprocessing(candidate, spec)
        check_inner_splits(model, config.name, self._dataset)
        shared_fit = None
        if self._shortcuts and spec.shortcut and model is bare:
            shortcut = load_shortcut(spec.shortcut)
            if schema.task in SUPERVISED and shortcut.accepts(model):
                fixed = sorted((k, v) for k, v in config.params.items() if k not in shortcut.VARIES)
                shared_fit = repr((type(model), fixed))
        outputs = outputs_for(model, schema, self._metrics)
        return Recipe(spec, preprocessing, stage_keys, model, outputs, shared_fit)

    def _bare_model(self, config: ModelConfig) -> Any:
        dataset = self._dataset
        with under("model.params"):
            model = build_model(config.name, config.params, dataset.schema.task, self._seed)
            if isinstance(weights := config.params.get("class_weight"), dict):
                model.set_params(class_weight=_by_label(weights, dataset.schema.classes))
            check_values(model)
        ways = ("sample_weight", "fit_params", "kwargs")
        if dataset.weights is not None and not any(has_fit_parameter(model, way) for way in ways):
            raise SettingError("dataset.weight", f"{config.name} cannot weigh its rows.")
        return model

    def _preprocessing(
        self, candidate: Candidate, spec: ModelSpec
    ) -> tuple[Preprocessing, tuple[str, ...]]:
        traits = (spec.scale, spec.sparse, spec.nan, spec.trees, spec.non_negative)
        key = repr((candidate.steps, traits))
        if key not in self._prepared:
            dataset = self._dataset
            built = build_preprocessing(
                dataset.schema, len(dataset.X), candidate.steps, spec, self._seed
            )
            for stage in built.stages:
                check_inner_splits(stage.transformer, "preprocessing", dataset)
            filters = _identity([(each.detector, each.columns) for each in built.filters])
            keys = [filters + _identity(stage.transformer) for stage in built.stages]
            self._prepared[key] = built, tuple(keys)
        return self._prepared[key]


def _identity(thing: Any) -> str:
    """Equal for unfitted objects that will do the same. Unlike repr, it leaves nothing out."""
    if isinstance(thing, list | tuple) and not all(type(each) is int for each in thing):
        return f"[{','.join(map(_identity, thing))}]"
    if hasattr(thing, "get_params"):
        return type(thing).__qualname__ + _identity(list(thing.get_params(deep=False).items()))
    return repr(thing.tolist() if isinstance(thing, np.ndarray) else thing)


def _by_label(weights: dict[Any, Any], classes: Sequence[Any]) -> dict[Any, Any]:
    labels = {str(label).casefold(): label for label in classes} | {str(x): x for x in classes}
    for name in map(str, weights):
        if name not in labels and name.casefold() not in labels:
            problem = f'there is no class "{name}". {suggest(name, map(str, classes))}'
            raise SettingError("class_weight", problem)
    return {labels.get(str(k), labels.get(str(k).casefold())): v for k, v in weights.items()}


def _wrap(model: Any, config: ModelConfig, dataset: Dataset) -> Any:
    schema = dataset.schema
    classifies = schema.task == "classification" and len(schema.targets) == 1
    if schema.task in SUPERVISED and len(schema.targets) > 1 and not _takes_targets(model, dataset):
        from sklearn.multioutput import MultiOutputClassifier, MultiOutputRegressor

        regresses = schema.task == "regression"
        model = (MultiOutputRegressor if regresses else MultiOutputClassifier)(model)
    if config.target_transform:
        model = _with_target_transform(model, config.target_transform, dataset)
    if config.calibrate:
        if not classifies:
            raise SettingError("model.calibrate", "only a classifier of one target is calibrated.")
        from sklearn.calibration import CalibratedClassifierCV

        # One model needs a prediction for every row, and splits in time leave the first rows out.
        model = CalibratedClassifierCV(model, ensemble=dataset.times is not None)
    if config.threshold is not None:
        if not classifies or len(schema.classes) != 2:
            raise SettingError("model.threshold", "a threshold needs a target with two classes.")
        model = _with_threshold(model, config.threshold, dataset)
    return model


def _takes_targets(model: Any, dataset: Dataset) -> bool:
    tags = get_tags(model)
    y = np.asarray(dataset.y)
    indicators = y.dtype.kind in "ib" and np.isin(y, (0, 1)).all()
    multi_label = indicators and tags.classifier_tags and tags.classifier_tags.multi_label
    # A classifier's tag for several outputs often holds only for 0/1 targets.
    return bool(tags.target_tags.multi_output and (multi_label or not tags.classifier_tags))


def _with_target_transform(model: Any, name: str, dataset: Dataset) -> Any:
    key = "model.target_transform"
    if dataset.schema.task != "regression":
        raise SettingError(key, "only a regression's target can be transformed.")
    if name in _TARGET_TRANSFORMERS:
        return TransformedTargetRegressor(model, transformer=_TARGET_TRANSFORMERS[name]())
    forward, back = _TARGET_FUNCTIONS[name]
    lowest = np.min(np.asarray(dataset.y))
    with np.errstate(all="ignore"):
        if not np.isfinite(forward(lowest)):
            problem = f"the target goes down to {lowest:g}, which has no {name}. Use yeo_johnson."
            raise SettingError(key, problem)
    return TransformedTargetRegressor(model, func=forward, inverse_func=back, check_inverse=False)


def _with_threshold(model: Any, threshold: float | str, dataset: Dataset) -> Any:
    key, positive = "model.threshold", dataset.schema.positive_class
    if dataset.weights is not None:
        raise SettingError(key, "a threshold cannot be combined with dataset.weight.")
    if not isinstance(threshold, str):
        if not hasattr(model, "predict_proba"):
            raise SettingError(
                key, "a fixed threshold is a probability. Set model.calibrate: true."
            )
        return FixedThresholdClassifier(model, threshold=threshold, pos_label=positive)
    if threshold not in _THRESHOLD_METRICS:
        problem = f'cannot tune for "{threshold}". {suggest(threshold, _THRESHOLD_METRICS)}'
        raise SettingError(key, problem)
    options = {"pos_label": positive} if threshold == "f1" else {}
    scoring = sklearn_metrics.make_scorer(_THRESHOLD_METRICS[threshold], **options)
    return TunedThresholdClassifierCV(model, scoring=scoring)
