"""An experiment, as its file describes it. A setting that is None is chosen in training."""

import math
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from mlrun_cli.config.dataset import DatasetConfig
from mlrun_cli.config.spaces import MAX_CANDIDATES, parse_dimension
from mlrun_cli.config.values import (
    Flag,
    Names,
    Params,
    Section,
    Typed,
    Whole,
    problem_at,
    typed,
    unquoted,
)
from mlrun_cli.errors import SettingError
from mlrun_cli.registry.metrics import find_metric
from mlrun_cli.registry.models import MODELS, find_model, model_traits
from mlrun_cli.registry.steps import find_step
from mlrun_cli.registry.tasks import Task


def _checked_by(check: Callable[[Any], object]) -> AfterValidator:
    def validate(value: Any) -> Any:
        try:
            for each in value if isinstance(value, list) else [value]:
                check(each)
        except SettingError as error:
            raise problem_at(error.key, error.problem) from None
        return value

    return AfterValidator(validate)


def _check_space(space: dict[str, Any]) -> None:
    for key, spec in space.items():
        try:
            parse_dimension(spec)
        except SettingError as error:
            raise SettingError(key, error.problem) from None


def _size(value: Any) -> Any:
    size = unquoted(value)
    if (type(size) is int and size >= 1) or (type(size) is float and 0 < size < 1):
        return size
    raise ValueError(f"must be a share between 0 and 1, or a number of rows, not {value}.")


def _threshold(value: Any) -> Any:
    threshold = unquoted(value)
    if isinstance(threshold, str) or (type(threshold) in (int, float) and math.isfinite(threshold)):
        return threshold
    raise ValueError("must be a number, or the metric to tune it for, like f1.")


Seed = Annotated[Whole, Field(ge=0, lt=2**32)]
Folds = Annotated[Whole, Field(ge=2)]
Size = Annotated[int | float, BeforeValidator(_size)]
Space = Annotated[Params, _checked_by(_check_space)]
Metric = Annotated[str, _checked_by(find_metric)]


class StepConfig(Section):
    name: Annotated[str, _checked_by(find_step)] = Field(description="The step.")
    params: Params = Field({}, description="Its parameters.")
    columns: Names = Field([], description="Limit the step to these columns.")

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        if isinstance(value, str):
            return {"name": value}
        if not isinstance(value, dict):
            return value
        if "name" not in value:
            if len(value) != 1:
                raise ValueError("give one step an item, and indent its parameters below it.")
            ((name, params),) = value.items()
            value = {"name": name, "params": params}
        if isinstance(params := value.get("params"), dict) and "columns" in params:
            others = {key: item for key, item in params.items() if key != "columns"}
            return {**value, "params": others, "columns": params["columns"]}
        return value


class ModelConfig(Section):
    name: Annotated[str, _checked_by(find_model)] = Field(
        description="A name from `mlrun models`, a scikit-learn class name or a dotted path."
    )
    params: Params = Field({}, description="Its parameters, by scikit-learn's names.")
    calibrate: Flag = Field(False, description="Calibrate it, which gives an SVM probabilities.")
    threshold: Annotated[float | Metric, BeforeValidator(_threshold)] | None = Field(
        None, description="The cut-off for the positive class, or the metric to tune it for."
    )
    target_transform: Literal["log", "log1p", "sqrt", "standardize", "yeo_johnson"] | None = Field(
        None, description="Fit on a transformed target. Predictions keep the original units."
    )
    space: Space = Field({}, description="What to search for this model, as in `tuning.space`.")

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        if isinstance(value, list):
            raise ValueError("give one model. To compare several, list them under models.")
        if isinstance(value, dict) and len(value) == 1 and set(value) <= set(MODELS):
            raise ValueError(f"write it as {{name: {next(iter(value))}, params: {{...}}}}.")
        return {"name": value} if isinstance(value, str) else value


Model = Annotated[ModelConfig, _checked_by(lambda model: model_traits(model.name, model.params))]


class TuningConfig(Section):
    space: Space = Field(
        {}, description="Values for model params, or `step.param`. Default: the model's own."
    )
    method: Literal["grid", "random", "bayes"] = Field("grid", description="How to search.")
    folds: Folds = Field(5, description="Folds of the training rows that score each candidate.")
    validation_size: Size | None = Field(None, description="Score on one split, not on folds.")
    shuffle: Flag = Field(True, description="Shuffle the rows before making those folds.")
    metric: Metric | None = Field(None, description="What to choose by. Default: the first metric.")
    trials: Whole = Field(
        30, ge=1, le=MAX_CANDIDATES, description="Candidates that `random` and `bayes` try."
    )

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        return {} if value == "auto" or typed(value) is True else value


class EvaluationConfig(Section):
    protocol: Literal["holdout", "cv", "loo", "none"] | None = Field(
        None, description="Default: `cv`; `holdout` with `tuning`; `none` if unsupervised."
    )
    test_size: Size = Field(0.25, description="The share or number of rows that `holdout` tests.")
    folds: Folds = Field(5, description="Folds for `cv`.")
    repeats: Whole = Field(1, ge=1, le=1000, description="Times to repeat with other shuffles.")
    shuffle: Flag = Field(True, description="Shuffle the rows before splitting.")
    stratify: Flag | None = Field(
        None, description="Keep class shares in every split. Default: for classification."
    )
    seed: Seed | None = Field(None, description="The seed of the splits. Default: `seed`.")
    metrics: Annotated[Names, _checked_by(find_metric)] = Field(
        [], description="What to report. The first one ranks. Default: by task."
    )
    refit: Flag = Field(False, description="After `holdout`, save a model fitted on all rows.")
    time_limit: Annotated[float, Field(gt=0, allow_inf_nan=False), Typed] | None = Field(
        None, description="Seconds after which one fit is ended."
    )


class StreamConfig(Section):
    epochs: Whole = Field(1, ge=1, description="Passes over the file.")
    batch_rows: Whole = Field(50_000, ge=1, description="Rows held in memory at a time.")

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        return {} if typed(value) is True else value


class Config(Section):
    name: str = Field("experiment", description="The runs' folder. In a file: the file's stem.")
    seed: Seed = Field(0, description="The `random_state` of all that does not set its own.")
    task: Task | None = Field(None, description="Default: from the model, source or target.")
    dataset: DatasetConfig = Field(description="The data, and its columns' roles.")
    preprocessing: list[StepConfig] | None = Field(
        None, description="Exactly these steps, in order. Default: chosen to suit the model."
    )
    model: Model | None = Field(None, description="What `train` fits.")
    models: list[Model] = Field([], description="What `compare` ranks.")
    tuning: TuningConfig | None = Field(None, description="A search; `auto` is the model's own.")
    evaluation: EvaluationConfig = Field(
        default_factory=lambda: EvaluationConfig.model_validate({}),
        description="How the model is scored.",
    )
    stream: StreamConfig | None = Field(
        None, description="`true` trains in batches, on a file larger than memory."
    )

    @field_validator("tuning", "stream", mode="before")
    @classmethod
    def _switched_off(cls, value: Any) -> Any:
        return None if value == "none" or typed(value) in (False, None) else value

    @field_validator("name")
    @classmethod
    def _names_a_folder(cls, name: str) -> str:
        if not re.fullmatch(r"(?!\.)[^/\\\x00-\x1f\x7f-\x9f]+", name):
            raise ValueError("names a folder: no slashes, control characters or leading dot.")
        if len(name.encode(errors="replace")) > 200:
            raise ValueError("is too long for a folder's name.")
        return name

    @model_validator(mode="after")
    def _one_kind_of_model(self) -> Self:
        if self.model and self.models:
            raise problem_at("models", "give model or models, not both.")
        return self
