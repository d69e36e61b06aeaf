"""Runs and models saved by released versions still open. Never regenerate these fixtures."""

from pathlib import Path

import pandas as pd
import pytest

FIXTURES = Path(__file__).parent / "fixtures"
RUNS = sorted(path.parent for path in FIXTURES.glob("format-*/*/*/run.json"))


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run.parent.name)
def test_a_saved_model_predicts_as_it_did(mlrun, run):
    rows, expected = run.parent.with_suffix(".csv"), run.parent.with_suffix(".expected.csv")
    proba = ["--proba"] if "proba_" in expected.read_text() else []
    assert mlrun("predict", run, "--input", rows, "--out", "now.csv", *proba).status == 0
    pd.testing.assert_frame_equal(pd.read_csv("now.csv"), pd.read_csv(expected), rtol=1e-9)


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run.parent.name)
def test_a_saved_run_shows_lists_and_reports(mlrun, run):
    record = mlrun("show", run, "--json").json
    assert record["name"] in mlrun("show", run).out
    assert record in mlrun("runs", "--runs-dir", run.parent.parent, "--json").json
    assert mlrun("report", run, "--out", "report.html").status == 0
    assert record["name"] in Path("report.html").read_text()


def test_there_is_a_fixture_of_the_current_format():
    from mlrun_cli.store.runs import FORMAT

    assert any(run.parents[1].name == f"format-{FORMAT}" for run in RUNS)
