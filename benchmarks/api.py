"""The Python API, called many times in one process, beside the same calls on scikit-learn."""

import sys
from functools import partial

from benchmarks import tables
from benchmarks.measure import Failed
from benchmarks.workload import MLRUN, WITHIN_A_FIFTH, Bench, Workload, script

PREDICT = """
import sys, mlrun_cli, pandas
model, rows = mlrun_cli.load("model.joblib"), pandas.read_parquet("rows.parquet")
for _ in range(int(sys.argv[1])):
    labels = model.predict(rows).prediction
print(labels.value_counts().to_dict())
"""
# Name: the rows of a call, the calls, and the category columns beside 20 of numbers.
SHAPES = {
    "api_small": (1, 3000, 0),
    "api_large": (1_000_000, 20, 0),
    "api_mixed_small": (1, 500, 5),
    "api_mixed_large": (1_000_000, 4, 5),
}


def predict(rows: int, calls: int, categories: int, bench: Bench) -> Workload:
    def check(ours: str, theirs: str) -> str:
        if ours != theirs:
            raise Failed(f"the labels' counts are {ours.strip()} and {theirs.strip()}.")
        return "same count of each label"

    table = tables.numbers(max(rows, 2000), 20)
    if categories:
        table = table.join(tables.categories(len(table), categories, 10).drop(columns="y"))
    dataset = {"path": bench.table(table.head(2000)), "target": "y"}
    config = bench.config(dataset=dataset, model="logistic_regression")
    bench.run(MLRUN, "train", config, "-o", "model.joblib")
    table.head(rows).drop(columns="y").to_parquet(bench.folder / "rows.parquet")
    holds = "20 numbers" + (f" and {categories} categories" if categories else "")
    title = f"`predict` {calls:,} times on a {rows:,}-row DataFrame of {holds}"
    ours = [sys.executable, "-c", PREDICT, calls]
    return Workload(title, WITHIN_A_FIFTH, ours, script("predict_frame", calls), check)


WORKLOADS = {name: partial(predict, *shape) for name, shape in SHAPES.items()}
