from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from mlrun_cli.config.loading import load_config
from mlrun_cli.engine.experiment import prepare
from mlrun_cli.engine.plan import plan
from mlrun_cli.engine.recipes import RecipeBuilder


def knn_recipes(steps):
    config = {"dataset": {"builtin": "iris"}, "preprocessing": steps, "model": "knn"}
    experiment = prepare(load_config(config))
    builder = RecipeBuilder(experiment.dataset, 0, ["accuracy"], shortcuts=True)
    settings = [{"p": p, "n_neighbors": k} for p, k in product([1, 2], [1, 3, 5])]
    return dict(
        enumerate(builder.recipe(experiment.candidates[0].with_params(s)) for s in settings)
    )


RECIPES = [knn_recipes(["standard_scaler"]), knn_recipes(["pca"])]


@given(st.sampled_from([0, 1]), st.integers(1, 7), st.integers(1, 16), st.booleans())
def test_each_pair_is_planned_once_and_shared_fits_stay_together(which, folds, workers, isolate):
    pairs = list(product(RECIPES[which], range(folds)))
    tasks = plan(RECIPES[which], pairs, workers, one_fit_a_task=isolate)
    assert sorted((index, task.fold) for task in tasks for index in task.recipes) == pairs
    assert {group for task in tasks for group in task.groups} == {(0, 1, 2), (3, 4, 5)}
    assert not isolate or all(len(task.groups) == 1 for task in tasks)
