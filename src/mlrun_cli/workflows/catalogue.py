"""The registry as plain data."""

from typing import Any

from mlrun_cli.errors import InputError, suggest
from mlrun_cli.registry.metrics import all_metrics
from mlrun_cli.registry.models import all_models
from mlrun_cli.registry.steps import all_steps
from mlrun_cli.registry.tasks import TASKS


def catalogue(task: str | None = None) -> dict[str, list[dict[str, Any]]]:
    if task and task not in TASKS:
        raise InputError(f'There is no task "{task}". {suggest(task, TASKS)}')
    return {
        "models": [
            {
                "name": spec.name,
                "tasks": list(spec.classes),
                "summary": spec.summary,
                "classes": spec.classes,
                "space": spec.space,
                "extra": spec.extra,
            }
            for spec in all_models().values()
            if not task or task in spec.classes
        ],
        "steps": [
            {"name": spec.name, "takes": spec.takes, "summary": spec.summary, "class": spec.path}
            for spec in all_steps().values()
        ],
        "metrics": [
            {
                "name": spec.name,
                "tasks": list(spec.tasks),
                "summary": spec.summary,
                "higher_is_better": spec.higher_is_better,
            }
            for spec in all_metrics().values()
            if not task or task in spec.tasks
        ],
    }
