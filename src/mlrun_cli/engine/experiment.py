"""A config and its data, with every default settled and everything checked that needs no fit."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from mlrun_cli.config.experiment import Config, EvaluationConfig, ModelConfig, TuningConfig
from mlrun_cli.data.dataset import Dataset
from mlrun_cli.data.sources import load_dataset
from mlrun_cli.engine.candidates import Candidate
from mlrun_cli.engine.folds import Fold, can_stratify, inner_folds, outer_folds
from mlrun_cli.engine.recipes import Recipe, RecipeBuilder
from mlrun_cli.engine.spaces import check_space, space_of
from mlrun_cli.errors import SettingError, listing
from mlrun_cli.registry.metrics import DEFAULT_METRICS, find_metric
from mlrun_cli.registry.models import MODELS, find_model
from mlrun_cli.registry.tasks import SUPERVISED, Task

Loader = Callable[..., Dataset]


@dataclass(frozen=True)
class Experiment:
    config: Config  # Resolved.
    dataset: Dataset
    folds: list[Fold]
    # One for each model, before any search, and the space to search around it.
    candidates: list[Candidate]
    spaces: list[dict[str, Any]]
    # Models of the default list that can't take this data, and why.
    skipped: dict[str, str] = field(default_factory=dict)

    @property
    def metrics(self) -> list[str]:
        return self.config.evaluation.metrics

    @property
    def compares(self) -> bool:
        return self.config.model is None

    @property
    def selection(self) -> TuningConfig | None:
        """How candidates are ranked on training rows, if there is a choice to make."""
        return self.config.tuning or (TuningConfig() if self.compares else None)

    @property
    def selection_metric(self) -> str:
        return (self.config.tuning and self.config.tuning.metric) or self.metrics[0]


def prepare(config: Config, load: Loader = load_dataset, *, compare: bool = False) -> Experiment:
    """With `compare`, a config that lists no `models` gets the default list beside its own."""
    own = config.model
    if compare and own:  # Its space is for it alone, so it moves off the shared `tuning`.
        own = own.model_copy(update={"space": _own_space(config, own)})
        tuning = config.tuning and TuningConfig(**config.tuning.model_dump(exclude={"space"}))
        config = config.model_copy(
            update={"task": task_of(config), "model": None, "tuning": tuning}
        )
    dataset = load(config.dataset, task_of(config), config.seed)
    config = resolve(config, dataset)
    folds = outer_folds(dataset, config.evaluation)
    tuning = config.tuning
    metrics = config.evaluation.metrics + ([tuning.metric] if tuning and tuning.metric else [])
    builder = RecipeBuilder(dataset, config.seed, metrics, shortcuts=False)
    skipped: dict[str, str] = {}
    if config.model is None and not config.models:
        models, skipped = _default_models(config, dataset, builder)
        if own:
            models = [own, *(model for model in models if model.name != own.name)]
        config = config.model_copy(update={"models": models})
    candidates: list[Candidate] = []
    spaces = []
    for index, model in enumerate([config.model] if config.model else config.models):
        section = "model" if config.model else f"models.{index}"
        _check_task(model, dataset.schema.task, section)
        taken = sum(other.model.name == model.name for other in candidates)
        label = f"{model.name} ({taken + 1})" if taken else model.name
        candidate = Candidate(model, config.preprocessing, label)
        space = space_of(candidate, tuning, dataset.schema.task, config.model is not None)
        try:
            recipe = builder.recipe(candidate)
        except SettingError as error:
            raise SettingError(re.sub(r"^model\b", section, error.key), error.problem) from error
        check_space(candidate, space, config, dataset, section)
        _check_new_rows(recipe, model.name, config)
        candidates.append(candidate)
        spaces.append(space)
    experiment = Experiment(
        _with_spaces(config, spaces), dataset, folds, candidates, spaces, skipped
    )
    if experiment.selection:
        if experiment.selection_metric == "outlier_share":
            problem = "choosing among anomaly detectors needs known anomalies to score them on."
            raise SettingError("dataset.target", problem)
        for fold in folds:
            inner_folds(dataset, fold.train, experiment.selection, config.seed)
    return experiment


def _own_space(config: Config, model: ModelConfig) -> dict[str, Any]:
    return (config.tuning.space or find_model(model.name).space) if config.tuning else {}


def _with_spaces(config: Config, spaces: list[dict[str, Any]]) -> Config:
    """Write default spaces out, so that a saved config searches the same in any release."""
    if config.model and config.tuning:
        tuning = config.tuning.model_copy(update={"space": spaces[0]})
        return config.model_copy(update={"tuning": tuning})
    pairs = zip(config.models, spaces, strict=False)
    models = [model.model_copy(update={"space": space}) for model, space in pairs]
    return config.model_copy(update={"models": models})


def task_of(config: Config) -> Task | None:
    """The task, if the config settles it without the data."""
    if config.task:
        return config.task
    models = [config.model] if config.model else config.models
    tasks = [set(find_model(model.name).classes) for model in models]
    common = set.intersection(*tasks) if tasks else set()
    return common.pop() if len(common) == 1 else None


def resolve(config: Config, dataset: Dataset) -> Config:
    task, evaluation = dataset.schema.task, config.evaluation
    if task not in SUPERVISED and len(dataset.schema.targets) > 1:
        raise SettingError("dataset.target", f"{task} is scored against one column, not several.")
    chooses = config.tuning is not None or config.model is None
    protocol = evaluation.protocol or _default_protocol(task, evaluation, chooses, dataset)
    if dataset.test_rows and protocol != "holdout":
        problem = f"{protocol} would ignore dataset.test_path. Use holdout, or remove one of them."
        raise SettingError("evaluation.protocol", problem)
    if protocol == "loo" and task not in SUPERVISED:
        raise SettingError("evaluation.protocol", f"loo does not suit {task}. Use cv or none.")
    unshuffled_holdout = protocol == "holdout" and not evaluation.shuffle
    possible = can_stratify(dataset) and not unshuffled_holdout
    if evaluation.stratify and not possible:
        problem = "this needs one target of classes, no dataset.time, and shuffling in a holdout."
        raise SettingError("evaluation.stratify", problem)
    settled = {
        "protocol": protocol,
        "stratify": possible and evaluation.stratify is not False,
        "seed": config.seed if evaluation.seed is None else evaluation.seed,
        "metrics": resolve_metrics(evaluation.metrics, dataset),
    }
    tuning = config.tuning
    if tuning and tuning.metric:
        metric = _checked_metric(tuning.metric, dataset, "tuning.metric")
        tuning = tuning.model_copy(update={"metric": metric})
    evaluation = evaluation.model_copy(update=settled)
    return config.model_copy(update={"task": task, "evaluation": evaluation, "tuning": tuning})


def _default_protocol(
    task: Task, evaluation: EvaluationConfig, chooses: bool, dataset: Dataset
) -> str:
    # Someone who sets only a test size or only a fold count has said which they mean.
    given = evaluation.model_fields_set & {"test_size", "folds"}
    if dataset.test_rows or given == {"test_size"}:
        return "holdout"
    if given == {"folds"} and not chooses:
        return "cv"
    if task not in SUPERVISED:
        return "none"
    return "holdout" if chooses else "cv"


def resolve_metrics(names: list[str], dataset: Dataset) -> list[str]:
    if names:
        return list(dict.fromkeys(_checked_metric(n, dataset, "evaluation.metrics") for n in names))
    return [name for name in DEFAULT_METRICS[dataset.schema.task] if not _misfit(name, dataset)]


def _checked_metric(name: str, dataset: Dataset, key: str) -> str:
    if problem := _misfit(name, dataset):
        raise SettingError(key, problem)
    return find_metric(name).name


def _misfit(name: str, dataset: Dataset) -> str | None:
    metric, schema = find_metric(name), dataset.schema
    if schema.task not in metric.tasks:
        fitting = listing(DEFAULT_METRICS[schema.task])
        return f"{name} is for {' and '.join(metric.tasks)}, not {schema.task}. Try {fitting}."
    if metric.needs_target and dataset.y is None:
        return f"{name} needs dataset.target."
    if metric.needs in ("proba", "ranking") and len(schema.targets) > 1:
        return f"{name} is for one target, not {len(schema.targets)}."
    if metric.needs == "ranking" and schema.task == "anomaly" and len(schema.classes) != 2:
        return f"{name} needs a target with two classes: anomaly or not."
    return None


def _check_task(model: ModelConfig, task: Task, section: str) -> None:
    tasks = find_model(model.name).classes
    if task not in tasks:
        raise SettingError(section, f"{model.name} does {' and '.join(tasks)}, not {task}.")


def _check_new_rows(recipe: Recipe, name: str, config: Config) -> None:
    if config.task != "clustering" or hasattr(recipe.model, "predict"):
        return
    if config.evaluation.protocol != "none":
        problem = f"{name} cannot place new rows, so none can be held out. Use none."
        raise SettingError("evaluation.protocol", problem)
    if recipe.preprocessing.filters:
        problem = f"{name} cannot place new rows, so filtered ones would have no cluster."
        raise SettingError("preprocessing", problem)


def _default_models(
    config: Config, dataset: Dataset, builder: RecipeBuilder
) -> tuple[list[ModelConfig], dict[str, str]]:
    models, skipped = [], {}
    for spec in MODELS.values():
        if not spec.compare or dataset.schema.task not in spec.classes or spec.name == "dummy":
            continue
        model = ModelConfig(name=spec.name)
        if spec.max_rows is not None and len(dataset.X) > spec.max_rows:
            skipped[spec.name] = f"too slow above {spec.max_rows:,} rows"
            continue
        try:
            builder.recipe(Candidate(model, config.preprocessing, spec.name))
        except SettingError as error:
            if error.key.startswith("preprocessing"):
                raise
            skipped[spec.name] = error.problem.partition(". ")[0].rstrip(".")
        else:
            models.append(model)
    if not models:
        raise SettingError("models", f"list the models to compare for {dataset.schema.task}.")
    return models, skipped
