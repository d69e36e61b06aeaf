"""One model with no search, on generated tables of different shapes."""

from functools import partial

from benchmarks import tables
from benchmarks.workload import MLRUN, WITHIN_A_FIFTH, Bench, Workload, same_metrics, script

# Name: rows, what they hold, how to make them, and the step that suits them.
SHAPES = {
    "tall": (300_000, "20 numbers", partial(tables.numbers, columns=20), "standard_scaler"),
    "wide": (
        2000,
        "2,000 numbers",
        partial(tables.numbers, columns=2000, spread=0.03),
        "standard_scaler",
    ),
    "categories": (
        100_000,
        "6 columns of 500 categories",
        partial(tables.categories, columns=6, levels=500),
        "one_hot",
    ),
    "classes": (
        30_000,
        "30 numbers, 100 classes",
        partial(tables.numbers, columns=30, classes=100, spread=0.6),
        "standard_scaler",
    ),
    "text": (30_000, "30 words", tables.text, "tfidf"),
}

# Task: the model and its parameters, and the metrics that the script computes too.
TASKS = {
    "clustering": ("kmeans", {"n_clusters": 5}, ["silhouette", "inertia"]),
    "decomposition": ("pca", {"n_components": 2}, ["explained_variance"]),
    "anomaly": ("isolation_forest", {}, ["outlier_share"]),
    "density": ("gaussian_mixture", {"n_components": 5}, ["log_likelihood"]),
}
SIZES = {"small": 500, "large": 200_000}


def supervised(shape: str, bench: Bench) -> Workload:
    rows, holds, make, step = SHAPES[shape]
    rows = bench.rows(rows)
    config = bench.config(
        dataset={"path": bench.table(make(rows)), "target": "y"},
        preprocessing=[step],
        model={"name": "logistic_regression", "params": {"max_iter": 1000}},
    )
    title = f"Logistic regression, 5 folds: {rows:,} rows of {holds}"
    ours = [MLRUN, "train", config, "--json"]
    return Workload(title, WITHIN_A_FIFTH, ours, script("train", shape), same_metrics)


def unsupervised(task: str, size: str, bench: Bench) -> Workload:
    model, params, metrics = TASKS[task]
    rows = bench.rows(SIZES[size])
    table = tables.numbers(rows, 10, classes=5, spread=2).drop(columns="y")
    config = bench.config(
        task=task,
        dataset={"path": bench.table(table)},
        preprocessing=["standard_scaler"],
        model={"name": model, "params": params},
        evaluation={"metrics": metrics},
    )
    return Workload(
        f"{task.capitalize()} by `{model}`: {rows:,} rows of 10 numbers",
        WITHIN_A_FIFTH,
        [MLRUN, "train", config, "--json"],
        script("unsupervised", task),
        same_metrics,
        repeats=3 if size == "small" else 1,
    )


SUPERVISED = {shape: partial(supervised, shape) for shape in SHAPES}
UNSUPERVISED = {
    f"{task}_{size}": partial(unsupervised, task, size) for task in TASKS for size in SIZES
}
