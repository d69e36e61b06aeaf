"""Which space is searched around a candidate, and whether its keys exist."""

from typing import Any

from mlrun_cli.config.experiment import Config, TuningConfig
from mlrun_cli.config.spaces import grid_values
from mlrun_cli.data.dataset import Dataset
from mlrun_cli.engine.candidates import Candidate, points
from mlrun_cli.errors import SettingError, suggest, under
from mlrun_cli.registry.building import build_model, build_step, param_names
from mlrun_cli.registry.models import find_model
from mlrun_cli.registry.tasks import Task


def space_of(
    candidate: Candidate, tuning: TuningConfig | None, task: Task, alone: bool
) -> dict[str, Any]:
    """The model's own `space` over `tuning.space`; with tuning and neither, the default one."""
    model = candidate.model
    if space := {**(tuning.space if tuning else {}), **model.space}:
        return space
    if tuning is None or (not alone and tuning.model_fields_set - {"method", "trials"}):
        return {}  # In a comparison, `tuning: {folds: 10}` only says how to rank.
    default = find_model(model.name).space
    known = param_names(build_model(model.name, model.params, task, 0))
    space = {k: v for k, v in default.items() if k in known and k not in model.params}
    if alone and not space:
        raise SettingError("tuning", f"{model.name} has no default space left. Give tuning.space.")
    return space


def check_space(
    candidate: Candidate, space: dict[str, Any], config: Config, dataset: Dataset, section: str
) -> None:
    if not space:
        return
    task, model, tuning = dataset.schema.task, candidate.model, config.tuning or TuningConfig()
    estimator = build_model(model.name, model.params, task, config.seed)
    known = [name.replace("__", ".") for name in param_names(estimator)]
    for step in candidate.steps or []:
        transformer = build_step(step.name, step.params, task, config.seed)
        known += [f"{step.name}.{name}" for name in param_names(transformer)]
    for key, spec in space.items():
        place = f"{section}.space" if key in model.space else "tuning.space"
        if key.removeprefix("model.").replace("__", ".") not in known:
            owner = f"{model.name} and its steps have" if candidate.steps else f"{model.name} has"
            problem = f'{owner} no parameter "{key}". {suggest(key, known)}'
            raise SettingError(f"{place}.{key}", problem)
        if tuning.method == "grid":
            with under(f"{place}.{key}"):
                grid_values(spec)
    if tuning.method == "grid":
        points(space, tuning, config.seed)
