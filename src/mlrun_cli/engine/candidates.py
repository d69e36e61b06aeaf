"""The things to try: steps, a model and params."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterSampler

from mlrun_cli.config.experiment import ModelConfig, StepConfig, TuningConfig
from mlrun_cli.config.spaces import MAX_CANDIDATES, Range, grid_values, parse_dimension
from mlrun_cli.errors import SettingError


@dataclass(frozen=True)
class Candidate:
    model: ModelConfig
    steps: Sequence[StepConfig] | None  # None: chosen to suit the model.
    label: str  # Shared by the candidates of one entry in `models`.
    params: dict[str, Any] = field(default_factory=dict)  # What a search set.

    def step_for(self, key: str) -> int | None:
        """The place of the step that a `step.param` key addresses."""
        names = [step.name for step in self.steps or []]
        owner, dot, _ = key.partition(".")
        return names.index(owner) if dot and owner in names else None

    def with_params(self, params: Mapping[str, Any]) -> "Candidate":
        """Keys are the model's params, `step.param`, or a dotted path into a nested model."""
        model, steps = self.model, list(self.steps or [])
        for key, value in params.items():
            if (index := self.step_for(key)) is None:
                model = _setting(model, key.removeprefix("model."), value)
            else:
                steps[index] = _setting(steps[index], key.partition(".")[2], value)
        return replace(
            self,
            model=model,
            steps=None if self.steps is None else steps,
            params={**self.params, **params},
        )


def _setting(section: Any, name: str, value: Any) -> Any:
    return section.model_copy(update={"params": {**section.params, name: value}})


def points(space: Mapping[str, Any], tuning: TuningConfig, seed: int) -> list[dict[str, Any]]:
    """A grid or random search's settings, in scikit-learn's order, which breaks ties."""
    if tuning.method == "random" and space:
        return _random_points(space, tuning.trials, seed)
    axes = {key: grid_values(space[key]) for key in sorted(space)}
    if (size := math.prod(map(len, axes.values()))) > MAX_CANDIDATES:
        raise SettingError(
            "tuning.space",
            f"the grid has {size:,} points, and the limit is {MAX_CANDIDATES:,}. "
            "Narrow it, or set tuning.method to random or bayes.",
        )
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def _random_points(space: Mapping[str, Any], trials: int, seed: int) -> list[dict[str, Any]]:
    def distribution(spec: Any) -> Any:
        dimension = parse_dimension(spec)
        if not isinstance(dimension, Range) or dimension.points:
            return grid_values(spec)
        if dimension.kind == "int":
            return range(int(dimension.low), int(dimension.high) + 1)
        from scipy import stats

        if dimension.kind == "log":
            return stats.loguniform(dimension.low, dimension.high)
        return stats.uniform(dimension.low, dimension.high - dimension.low)

    axes = {key: distribution(spec) for key, spec in space.items()}
    if not any(hasattr(axis, "rvs") for axis in axes.values()):
        trials = min(trials, math.prod(map(len, axes.values())))
    return [
        {key: v.item() if isinstance(v, np.generic) else v for key, v in sorted(point.items())}
        for point in ParameterSampler(axes, trials, random_state=seed)
    ]
