"""Reading and predicting large files."""

import sys
from itertools import zip_longest

import numpy as np
import pandas as pd

from benchmarks import tables
from benchmarks.measure import Failed
from benchmarks.workload import MLRUN, Bench, Workload, script

READ = """
from mlrun_cli.config.dataset import DatasetConfig
from mlrun_cli.data.checks import check_data
from mlrun_cli.data.sources import load_dataset
dataset = load_dataset(DatasetConfig(path="data.csv", target="y"), None, 0)
check_data(dataset)
print(len(dataset.X))
"""
PLAIN_READ = "import pandas; print(len(pandas.read_csv('data.csv')))"
BLOCK_ROWS = 100_000


def read(bench: Bench) -> Workload:
    def check(ours: str, theirs: str) -> str:
        if ours != theirs:
            raise Failed(f"the row counts are {ours.strip()} and {theirs.strip()}.")
        return "same row count"

    rows = bench.rows(1_000_000)
    bench.table(tables.categories(rows, 3, 50).drop(columns="y").join(tables.numbers(rows, 16)))
    ours, plain = ([sys.executable, "-c", code] for code in (READ, PLAIN_READ))
    title = f"Read and check {rows:,} rows of 20 columns, against `read_csv` alone"
    return Workload(title, "0.67x", ours, plain, check, repeats=3)


def predict_file(bench: Bench) -> Workload:
    def check(*_: str) -> str:
        files = (
            pd.read_csv(bench.folder / n, chunksize=BLOCK_ROWS) for n in ("ours.csv", "theirs.csv")
        )
        for ours, theirs in zip_longest(*files, fillvalue=pd.DataFrame({"prediction": []})):
            same = ours.pop("prediction").equals(theirs.pop("prediction"))
            if not (same and np.allclose(ours, theirs, rtol=0, atol=1e-9)):
                raise Failed("the predictions differ.")
        return "same labels and probabilities"

    block = tables.numbers(BLOCK_ROWS, 20)
    dataset = {"path": bench.table(block.head(5000), name="train.csv"), "target": "y"}
    config = bench.config(dataset=dataset, model="logistic_regression")
    bench.run(MLRUN, "train", config, "-o", "model.joblib")
    blocks = max(bench.rows(2_000_000) // BLOCK_ROWS, 1)
    data = bench.table(*[block.drop(columns="y")] * blocks)
    return Workload(
        f"Predict {blocks * BLOCK_ROWS:,} rows of 20 numbers, with probabilities",
        "2x, under 500 MB",
        [MLRUN, "predict", "model.joblib", "--input", data, "--out", "ours.csv", "--proba"],
        script("predict_file", "model.joblib", data, "theirs.csv"),
        check,
    )


WORKLOADS = {"read": read, "predict_file": predict_file}
