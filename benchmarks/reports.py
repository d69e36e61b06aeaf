"""The default HTML report. It has no plain counterpart."""

import json

from benchmarks.startup import iris
from benchmarks.workload import MLRUN, Bench, Workload

ADULT_COLUMNS = [
    "age", "workclass", "fnlwgt", "education", "education_years", "marital_status", "occupation",
    "relationship", "race", "sex", "capital_gain", "capital_loss", "hours", "country", "income",
]  # fmt: skip


def report(bench: Bench, title: str, target: str, config: str) -> Workload:
    run = json.loads(bench.run(MLRUN, "train", config, "--json"))["run"]
    return Workload(title, target, [MLRUN, "report", run, "--out", "report.html"])


def report_iris(bench: Bench) -> Workload:
    return report(bench, "Report: iris SVM", "under 5 s", iris(bench))


def report_adult(bench: Bench) -> Workload:
    dataset = {"path": bench.public("adult.data"), "columns": ADULT_COLUMNS, "target": "income"}
    config = bench.config(dataset=dataset, model="random_forest")
    return report(bench, "Report: forest on the census table", "under 30 s", config)


WORKLOADS = {"report_iris": report_iris, "report_adult": report_adult}
