"""Group trials so that no work is done twice. Pure: nothing here touches data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil

from mlrun_cli.engine.recipes import Recipe

# More, smaller tasks let workers finish together.
TASKS_PER_WORKER = 12

Group = tuple[int, ...]  # Recipes that one fit serves.


@dataclass(frozen=True)
class Task:
    fold: int
    groups: tuple[Group, ...]

    @property
    def recipes(self) -> list[int]:
        return [index for group in self.groups for index in group]


def plan(
    recipes: Mapping[int, Recipe],
    pairs: Iterable[tuple[int, int]],
    workers: int,
    *,
    one_fit_a_task: bool = False,
) -> list[Task]:
    """Tasks that cover each (recipe, fold) pair once."""
    # A bundle is a fold's groups that share their first working stage.
    bundles: dict[tuple[int, str], dict[object, list[int]]] = {}
    for index, fold in pairs:
        recipe = recipes[index]
        stages = zip(recipe.stage_keys, recipe.preprocessing.stages, strict=True)
        first = next((key for key, stage in stages if not stage.idle), "")
        fit = (recipe.stage_keys, recipe.shared_fit or index)
        bundles.setdefault((fold, first), {}).setdefault(fit, []).append(index)

    tasks = []
    spare = len(bundles) % workers
    for place, ((fold, _), by_fit) in enumerate(bundles.items()):
        # Sorted, so that neighbours share as many stages as they can.
        groups = sorted(map(tuple, by_fit.values()), key=lambda g: recipes[g[0]].stage_keys)
        if one_fit_a_task:
            pieces = len(groups)
        elif not recipes[groups[0][0]].preprocessing.costly:
            pieces = ceil(workers * TASKS_PER_WORKER / len(bundles))
        else:
            # Repeat costly preprocessing only on workers that the last round would leave idle.
            pieces = workers // spare if place >= len(bundles) - spare else 1
        tasks += [Task(fold, piece) for piece in _cut(groups, pieces)]
    return tasks


def _cut(groups: Sequence[Group], pieces: int) -> list[tuple[Group, ...]]:
    size = ceil(len(groups) / pieces)
    return [tuple(groups[start : start + size]) for start in range(0, len(groups), size)]
