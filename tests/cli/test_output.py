"""What a person sees, on a terminal and in a pipe."""

import io
import json
import os
import re
import sys
from pathlib import Path

import pytest

from mlrun_cli.views import progress

HOSTILE = ["[bold]x[/nope]", "\x1b[2Jwiped", ":smile:"]


def without_colour(text):
    return re.sub(r"\x1b\[[\d;]*m", "", text)


def test_train_and_show_print_the_saved_record(mlrun, iris_config):
    trained = mlrun("train", iris_config, "--json").json
    assert trained["metrics"]["accuracy"]["test"] == pytest.approx(44 / 45)
    assert mlrun("show", trained["run"], "--json").json == trained


def test_a_pipe_gets_plain_unwrapped_text(mlrun, iris_run, monkeypatch):
    wide = mlrun("show", iris_run.path).out
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert mlrun("show", iris_run.path).out == wide
    assert "\x1b" not in wide
    assert re.search(r"^ accuracy +0\.9778 +0\.9524 +0\.2444$", wide, re.MULTILINE)
    assert re.search(r"^ versicolor +0 +17 +1$", wide, re.MULTILINE)
    assert f"mlrun predict {iris_run.path} --input FILE" in wide


@pytest.mark.parametrize("width", [30, 60, 200])
def test_a_terminal_of_any_width_keeps_numbers_and_paths_whole(on_terminal, iris_run, width):
    shown = on_terminal("show", iris_run.path, width=width)
    assert "\x1b[1;32m0.9778" in shown or width == 30
    assert re.search(r"accuracy +0\.9778 +0\.9524 +0\.2444", without_colour(shown))
    assert str(iris_run.model_path) in shown


def test_many_classes_and_columns_fit_one_look(mlrun, on_terminal):
    Path("wide.yaml").write_text(
        "task: classification\nmodel: gaussian_nb\nevaluation: {protocol: holdout}\n"
        "dataset: {generate: {name: blobs, params: "
        "{centers: 40, n_samples: 320, n_features: 1000, cluster_std: 50}}}"
    )
    lines = without_colour(on_terminal("train", "wide.yaml")).splitlines()
    assert len(lines) < 60
    assert all(len(line) <= 80 for line in lines)
    assert "The first 10 of 40." in lines
    [run] = Path("runs/wide").iterdir()
    assert "The first" not in mlrun("show", run, "--all").out


def test_users_text_stays_text(mlrun, on_terminal):
    rows = [f"{place % 3}.{place},{HOSTILE[place % 3]}" for place in range(30)]
    Path("odd.csv").write_text("\n".join(["[red]size,label", *rows]))
    Path("odd.yaml").write_text("dataset: {path: odd.csv, target: label}\nmodel: gaussian_nb")
    for shown in (
        on_terminal("train", "odd.yaml", "-o", "odd.joblib"),
        on_terminal("inspect", "odd.csv", "--target", "label"),
        on_terminal("predict", "odd.joblib", "--input", "odd.csv", "--proba"),
        on_terminal("predict", "odd.joblib", "0.1", "1.1", "2.1"),
        mlrun("evaluate", "odd.joblib", "odd.csv").out,
    ):
        assert "\x1b[2J" not in shown
        assert all(label.replace("\x1b", r"\x1b") in shown for label in HOSTILE)
    assert mlrun("predict", "odd.joblib", "1.1").out == f"{HOSTILE[1]}\n"
    assert "\x1b" not in mlrun("inspect", "odd.csv", "--target", HOSTILE[1]).err


def test_json_is_utf_8_in_any_locale(mlrun, monkeypatch):
    Path("d.csv").write_text("größe\n1\n2\n", encoding="utf-8")
    with monkeypatch.context() as patch:
        stream = io.TextIOWrapper(io.BytesIO(), "ascii", "surrogateescape")
        patch.setattr(sys, "stdout", stream)
        assert mlrun("inspect", "d.csv", "--json").status == 0
        assert json.loads(stream.buffer.getvalue())["columns"][0]["name"] == "größe"
        assert mlrun("inspect", "d.csv").status == 0


def test_an_ascii_stream_gets_the_tables(mlrun, project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), "ascii"))
        assert mlrun("inspect", project / "datasets" / "iris.csv").status == 0
    assert b"petal_width" in stream.buffer.getvalue()


def test_tuning_puts_the_best_first_for_an_error_metric(mlrun):
    Path("ridge.yaml").write_text(
        "dataset: {builtin: diabetes}\nmodel: ridge\n"
        "tuning: {metric: rmse, space: {alpha: [100000, 1, 1000]}}"
    )
    lines = mlrun("train", "ridge.yaml").out.splitlines()
    start = next(place for place, line in enumerate(lines) if "selection rmse" in line)
    assert [line.split()[0] for line in lines[start + 1 : start + 4]] == ["1", "1000", "100000"]


def test_compare_takes_a_table_or_a_config(mlrun, project, iris_config):
    table = project / "datasets" / "iris.csv"
    for source in ([table, "--target", "species"], [iris_config]):
        record = mlrun("compare", *source, "--models", "knn,lda", "--jobs", 1, "--json").json
        assert {each["model"] for each in record["comparison"]["models"]} == {"knn", "lda", "dummy"}
    assert re.search(r"dummy .* worse", mlrun("show", record["run"]).out)


@pytest.fixture
def error_terminal(monkeypatch):
    """Call it to put standard error on a terminal. It returns the screen's descriptor."""
    screen, device = os.openpty()
    with open(device, "w") as stream:
        monkeypatch.setenv("TERM", "xterm")
        yield lambda: monkeypatch.setattr(sys, "stderr", stream) or screen
        monkeypatch.undo()
    os.close(screen)


def test_long_work_shows_progress_and_clears_it(error_terminal, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    screen = error_terminal()
    with progress.progress_bar() as update:
        update("Searching", 3, 12)
        assert re.search("3/12 .* Searching", os.read(screen, 1000).decode())
    assert os.read(screen, 10_000).endswith(b"\r\x1b[K")


def test_short_work_shows_no_progress(error_terminal):
    screen = error_terminal()
    with progress.progress_bar() as update:
        update("Searching", 3, 12)
    print("done", end="", file=sys.stderr, flush=True)
    assert os.read(screen, 1000) == b"done"
