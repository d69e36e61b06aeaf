"""Run candidates on folds: plan, execute, collect. Every command's fitting comes through here."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from mlrun_cli.engine.candidates import Candidate
from mlrun_cli.engine.compute import Compute
from mlrun_cli.engine.executors.base import Executor, Lost
from mlrun_cli.engine.experiment import Experiment
from mlrun_cli.engine.fitting import Trial, Wants, Work, run_task
from mlrun_cli.engine.folds import Fold
from mlrun_cli.engine.plan import Task, plan
from mlrun_cli.engine.recipes import Recipe, RecipeBuilder
from mlrun_cli.engine.shortcuts.text_counts import cut_ahead
from mlrun_cli.errors import InputError, Notice

# From this many cells, even one fit is likely to outlast the start of workers: a fit of trees,
# kernels or neighbours, and then any fit. Below them, the executor times the first task.
LARGE_CELLS, HUGE_CELLS = 20_000, 300_000

Pair = tuple[int, int]  # A candidate's place and a fold's.


@dataclass(frozen=True)
class Engine:
    experiment: Experiment
    executor: Executor
    compute: Compute = field(default_factory=Compute)

    def grid(
        self,
        candidates: Sequence[Candidate],
        folds: Sequence[Fold],
        wants: Wants | None = None,
        metrics: Sequence[str] | None = None,
        label: str = "Fitting",
    ) -> list[list[Trial]]:
        """Every candidate on every fold, as trials[candidate][fold]."""
        places = range(len(candidates)), range(len(folds))
        pairs = [(candidate, fold) for fold, candidate in itertools.product(*reversed(places))]
        wanted = [wants or Wants()] * len(folds)
        trials = self.run(candidates, folds, wanted, pairs, metrics, label)
        return [[trials[candidate, fold] for fold in places[1]] for candidate in places[0]]

    def run(
        self,
        candidates: Sequence[Candidate],
        folds: Sequence[Fold],
        wants: Sequence[Wants],
        pairs: Sequence[Pair],
        metrics: Sequence[str] | None = None,
        label: str = "Fitting",
    ) -> dict[Pair, Trial]:
        """A trial for each pair. A failure is a trial with an error."""
        config, dataset = self.experiment.config, self.experiment.dataset
        metrics = metrics or self.experiment.metrics
        shortcuts = self.compute.shortcuts
        sharing = shortcuts and not any(each.model for each in wants)
        builder = RecipeBuilder(dataset, config.seed, metrics, sharing)
        recipes: dict[int, Recipe] = {}
        refusals: dict[int, Trial] = {}
        for index, candidate in enumerate(candidates):
            try:
                recipes[index] = builder.recipe(candidate)
            except InputError as error:
                refusals[index] = Trial(error=str(error).rstrip("."))
        trials = {pair: refusals[pair[0]] for pair in pairs if pair[0] in refusals}

        if sharing and self.executor.local:
            self._cut_text_ahead(recipes.values())
        work = Work(dataset, recipes, folds, wants, metrics, config.seed, shortcuts)
        limit = config.evaluation.time_limit
        todo = [pair for pair in pairs if pair not in trials]
        tasks = plan(recipes, todo, self.executor.workers, one_fit_a_task=limit is not None)
        large = any(_surely_slow(recipe, dataset.X.shape) for recipe in recipes.values())
        while tasks:
            running, tasks = tasks, []
            self._report(label, len(trials), len(pairs))
            results = self.executor.map(run_task, work, running, time_limit=limit, large=large)
            for place, result in results:
                task = running[place]
                if not isinstance(result, Lost):
                    done = zip(task.recipes, result, strict=True)
                    trials.update({(index, task.fold): trial for index, trial in done})
                elif len(task.recipes) == 1:
                    trials[task.recipes[0], task.fold] = Trial(error=result.reason.rstrip("."))
                else:  # Only some of its candidates may be to blame.
                    tasks += [Task(task.fold, ((index,),)) for index in task.recipes]
                self._report(label, len(trials), len(pairs))
        return trials

    def _cut_text_ahead(self, recipes: Iterable[Recipe]) -> None:
        dataset = self.experiment.dataset
        if names := [column.name for column in dataset.schema.features if column.type == "text"]:
            stages = {id(stage): stage for each in recipes for stage in each.preprocessing.stages}
            documents = (text for name in names for text in dataset.X[name].dropna())
            cut_ahead((stage.transformer for stage in stages.values()), documents)

    def _report(self, label: str, done: int, total: int) -> None:
        if self.compute.progress:
            self.compute.progress(label, done, total)

    def quietly(self) -> "Engine":
        return replace(self, compute=replace(self.compute, progress=None))


def _surely_slow(recipe: Recipe, shape: tuple[int, int]) -> bool:
    heavy = recipe.spec.trees or recipe.spec.slow_predict
    if math.prod(shape) >= (LARGE_CELLS if heavy else HUGE_CELLS):
        return True
    return recipe.preprocessing.costly and shape[0] > 1_000


def notices_of(trials: Iterable[Trial]) -> list[Notice]:
    return list(dict.fromkeys(notice for trial in trials for notice in trial.notices))
