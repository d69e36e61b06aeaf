"""The page of one run: the verdict, then whatever fits the run."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from mlrun_cli.errors import Notice, counted
from mlrun_cli.registry.metrics import find_metric
from mlrun_cli.registry.tasks import SUPERVISED
from mlrun_cli.views import summary
from mlrun_cli.views.report import canvas as c
from mlrun_cli.views.report import (
    classification,
    curves,
    data,
    model,
    regression,
    search,
    unsupervised,
)
from mlrun_cli.views.report.page import Listing, Page, Tile, sections
from mlrun_cli.views.tables import Table, number
from mlrun_cli.workflows.report import Findings

MOST_ROWS = 12

_RESULTS = {"classification": classification.items, "regression": regression.items}


def run_page(findings: Findings) -> Page:
    record = findings.run.record
    created = datetime.fromisoformat(record["created"])
    lead = (
        f"{summary.headline(record).removeprefix(record['name'] + ': ')}. "
        f"{counted(record['rows'], 'row')}, {counted(len(record['features']), 'feature')}. "
        f"Trained {created:%Y-%m-%d %H:%M}. "
        f"The saved model saw {record['evaluation']['saved_model_saw']}."
    )
    warnings = [*(Notice(**warning) for warning in record["warnings"]), *findings.notices]
    parts = sections(
        {
            "Results": _results(findings),
            "Selection": _selection(record),
            "Curves": curves.items(findings.curves),
            "Model": _model(findings),
            "Data": _data(findings),
            "Setup": _setup(findings),
        }
    )
    return Page(record["name"], lead, _verdict(record), warnings, parts)


def _verdict(record: summary.Record) -> list[Tile]:
    metrics = record["metrics"]
    if record["task"] not in SUPERVISED:
        tiles = [
            Tile(name, number(scores["test"]), find_metric(name).summary)
            for name, scores in metrics.items()
        ]
        return [tile for tile in tiles if tile.value][:4]
    table = summary.metrics_table(record)
    cell = defaultdict(str, zip(table.headers, table.rows[0], strict=True))
    name, how = cell["metric"], record["evaluation"]["description"]
    better = "higher" if find_metric(name).higher_is_better else "lower"
    tiles = [
        Tile(f"Test {name}", cell["test"], f"{how}; {better} is better"),
        Tile("Spread", cell["spread"], "standard deviation over folds"),
        Tile(f"Training {name}", cell["train"], "on rows that the model has seen"),
        Tile("Baseline", cell["baseline"], "of a model that ignores the features"),
    ]
    return [tile for tile in tiles if tile.value]


def _results(findings: Findings) -> Iterator[c.Item | None]:
    record = findings.run.record
    if record["task"] in SUPERVISED and record["evaluation"]["protocol"] == "none":
        yield "No rows were held out: scores and errors are on the training rows."
    if record["config"]["dataset"].get("weight"):
        yield "Scores use the rows' weights. The plots of predictions count each row once."
    yield summary.metrics_table(record)
    yield summary.classes_table(record, MOST_ROWS)
    yield from _RESULTS.get(record["task"], unsupervised.items)(findings)
    if findings.worst is not None and len(findings.worst):
        title, note = _WORST[record["task"]]
        yield model.rows_table(title, note, findings.worst)


_WORST = {
    "classification": ("Worst predictions", "Mistakes, the surest first where that is known."),
    "regression": ("Worst predictions", "The largest errors."),
    "anomaly": ("Most unusual rows", "The highest anomaly scores."),
    "density": ("Most unusual rows", "The lowest densities."),
}


def _selection(record: summary.Record) -> Iterator[c.Item | None]:
    if record["comparison"]:
        yield search.comparison_plot(record["comparison"])
    yield summary.comparison_table(record)
    yield summary.tuning_table(record, 2 * MOST_ROWS)
    if record["tuning"]:
        yield from search.search_items(record["tuning"])


def _model(findings: Findings) -> Iterator[c.Item]:
    yield from model.items(findings)
    if findings.pictures is not None:
        yield unsupervised.pictures(findings.pictures)
    # The other details are plots already.
    details = findings.run.record["details"]
    exact = {key: details.get(key) for key in ("selection", "coefficients", "components")}
    yield from summary.detail_tables({"details": exact}, MOST_ROWS)


def _data(findings: Findings) -> Iterator[c.Item]:
    yield summary.columns_table(findings.run.record, MOST_ROWS)
    yield from data.items(findings)


def _setup(findings: Findings) -> Iterator[c.Item | Listing]:
    record = findings.run.record
    yield Listing("Resolved config", findings.config_text)
    versions = [[name, str(version)] for name, version in record["versions"].items()]
    note = f"Run {findings.run.path.resolve().name}. Data hash {record['data']['digest'][:16]}."
    yield Table("Versions", ["software", "version"], versions, note)
