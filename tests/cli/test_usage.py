"""Arguments, errors and exit statuses."""

import json
import os
import subprocess
import sys
from pathlib import Path

import joblib
import pytest

from mlrun_cli.cli.app import command_line
from mlrun_cli.errors import FitError


@pytest.mark.parametrize("values", [["-3.2", "-1e-3"], ["-.5", "1"], ["--", "-3.2", "-1"]])
def test_negative_values_need_no_separator(mlrun, iris_run, values):
    row = [float(value) for value in values if value != "--"]
    [expected] = joblib.load(iris_run.model_path).predict([row])
    assert mlrun("predict", iris_run.path, *values).out == f"{expected}\n"


@pytest.mark.parametrize("typo", ["--porba", "-x"])
def test_a_mistyped_option_is_never_a_value(mlrun, iris_run, typo):
    result = mlrun("predict", iris_run.path, "-3.2", typo)
    assert (result.status, result.out) == (2, "")
    assert f"No such option: {typo}" in result.err


@pytest.mark.parametrize("values", [[], ["1", "2", "3", "4"]])
def test_a_wrong_count_of_values_lists_the_features(mlrun, iris_run, values):
    result = mlrun("predict", iris_run.path, *values)
    assert result.status == 2
    assert "petal_length, petal_width" in result.err


def test_every_way_to_give_a_row_agrees(mlrun, iris_run):
    model, table = iris_run.path, "petal_width,petal_length\n1.1,3.2\n"
    assert mlrun("predict", model, "3.2", "1.1").out == "versicolor\n"
    assert mlrun("predict", model, "petal_width=1.1", "petal_length=3.2").out == "versicolor\n"
    assert mlrun("predict", model, "--input", "-", stdin=table).out == "prediction\nversicolor\n"
    as_json = [{"prediction": "versicolor"}]
    assert mlrun("predict", model, "3.2", "1.1", "--json").json == as_json
    assert mlrun("predict", model, "--input", "-", "--json", stdin=table).json == as_json
    assert mlrun("predict", model, "3.2", "1.1", "--out", "-1.csv").out == ""
    assert Path("-1.csv").read_text() == "prediction\nversicolor\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("trian", "Did you mean 'train'"),
        ("train", "Missing argument 'CONFIG'"),
        ("train nowhere.yaml", "nowhere.yaml"),
        ("train {config} --jobs 0", "--jobs"),
        ("train {config} model.params.gama=1", 'Did you mean "gamma"'),
        ("train {config} model.name=rbfsvm", "svm"),
        ("train {config} model=subprocess.Popen", "subprocess.Popen"),
        ("predict {run} 1 2 --input rows.csv", "not both"),
        ("predict {run} --input rows.csv --out rows.csv", "also an input"),
        ("predict {run} 1 2 --out {run}/model.joblib", "Cannot write"),
        ("transform {run}", "--input"),
        ("sample {run}", "density"),
        ("compare rows.csv", "--target"),
        ("compare rows.csv --target speces", 'Did you mean "species"'),
        ("sweep seed=1,2", "Name a config"),
        ("init rows.csv", "--target"),
        ("init rows.csv --target species --out rows.csv", "also an input"),
        ("init rows.csv --target species --task classification --model lasso", "does not do"),
        ("init rows.csv --target species seed=3", "dataset settings only"),
        ("models clusters", 'Did you mean "clustering"'),
        ("show nowhere", "not a run"),
        ("runs --csv --json", "Choose one"),
    ],
)
def test_bad_input_gets_a_short_message(mlrun, project, iris_config, iris_run, arguments, message):
    rows = (project / "datasets" / "iris.csv").read_text()
    Path("rows.csv").write_text(rows)
    result = mlrun(*(w.format(config=iris_config, run=iris_run.path) for w in arguments.split()))
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert len(result.err.splitlines()) <= 2
    assert os.listdir() == ["rows.csv"]
    assert Path("rows.csv").read_text() == rows


@pytest.mark.parametrize(
    ("line", "nearest"),
    [
        ("evaluaton: {}", "evaluation"),
        ("model: {name: svm, params: {gama: 1}}", "gamma"),
        ("model: rbfsvm", "svm"),
        ("dataset: {builtin: wine}", "dataset"),
    ],
)
def test_a_config_error_has_its_line_and_leaves_no_run(mlrun, line, nearest):
    Path("a.yaml").write_text(f"dataset: {{builtin: iris}}\n{line}\n")
    result = mlrun("train", "a.yaml")
    assert result.status == 2
    assert "a.yaml:2: " in result.err
    assert f'"{nearest}"' in result.err or f"{nearest}: " in result.err
    assert os.listdir() == ["a.yaml"]


def test_a_sweep_keeps_1_and_1_point_0_apart(mlrun):
    Path("a.yaml").write_text("dataset: {builtin: iris}\nmodel: decision_tree")
    shown = mlrun("sweep", "a.yaml", "model.params.max_features=1,1.0", "--jobs", 1).out
    assert {line.split()[1] for line in shown.splitlines()[2:4]} == {"1", "1.0"}


@pytest.fixture
def failing(monkeypatch):
    def fail_with(error):
        def load_run(path):
            raise error

        monkeypatch.setattr("mlrun_cli.store.runs.load_run", load_run)

    return fail_with


@pytest.mark.parametrize(
    ("error", "status", "lines"),
    [
        (ZeroDivisionError("two\nlines"), 1, 1),
        (EOFError(), 1, 1),
        (MemoryError(), 1, 1),
        (FitError("It diverged."), 1, 1),
        (PermissionError(13, "Permission denied", "x"), 2, 1),
        (KeyboardInterrupt(), 130, 0),
        (BrokenPipeError(32, "Broken pipe"), 141, 0),
    ],
)
def test_errors_become_statuses(mlrun, failing, error, status, lines):
    failing(error)
    result = mlrun("show", "run")
    assert (result.status, len(result.err.splitlines())) == (status, lines)


@pytest.mark.parametrize("arguments", [["--debug", "show", "run"], ["show", "run", "--debug"]])
def test_debug_shows_the_traceback(mlrun, failing, arguments):
    failing(ZeroDivisionError("oops"))
    result = mlrun(*arguments)
    assert result.status == 1
    assert "Traceback" in result.err


def test_warm_leaves_the_commands_options_alone(mlrun, monkeypatch):
    monkeypatch.setattr("mlrun_cli.cli.warm.run_warm", lambda command: print(*command) or 7)
    result = mlrun("warm", "--", "mlrun", "runs", "--debug", "--help")
    assert (result.status, result.out) == (7, "mlrun runs --debug --help\n")


@pytest.mark.parametrize("command", command_line().commands)
def test_every_command_has_help(mlrun, command):
    result = mlrun(command, "--help")
    assert result.status == 0
    assert result.out.startswith(f"Usage: mlrun {command} ")


@pytest.mark.parametrize(
    ("typed", "offered"), [("mlrun tra", ["train", "transform"]), ("mlrun runs --be", ["--best"])]
)
def test_shell_completion(mlrun, monkeypatch, typed, offered):
    monkeypatch.setenv("_MLRUN_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", typed)
    monkeypatch.setenv("COMP_CWORD", str(typed.count(" ")))
    result = mlrun()
    assert (result.status, result.out.split()) == (0, offered)


def modules_loaded_by(*commands):
    script = (
        "import json, sys; from mlrun_cli.cli.app import run\n"
        "assert not any(run(command) for command in json.loads(sys.argv[1]))\n"
        "print(); print(*sys.modules)"
    )
    arguments = [sys.executable, "-c", script, json.dumps(commands, default=str)]
    done = subprocess.run(arguments, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split())


def test_reading_commands_load_nothing_heavy(iris_run):
    runs = ["runs", "--runs-dir", iris_run.path.parent.parent]
    loaded = modules_loaded_by(
        ["--help"], ["models"], runs, [*runs, "--best", "--csv"], ["show", iris_run.path]
    )
    assert not loaded & {"numpy", "pandas", "sklearn", "pyarrow", "pydantic", "yaml", "rich"}


def test_predict_loads_no_config_machinery(iris_run):
    loaded = modules_loaded_by(["predict", iris_run.path, "3.2", "1.1"])
    assert "sklearn" in loaded  # Which imports rich itself.
    assert not loaded & {"pydantic", "yaml", "matplotlib", "jinja2", "pebble", "scipy.stats"}


def test_train_loads_no_plotting_or_extras(iris_config, tmp_path):
    loaded = modules_loaded_by(["train", iris_config, "--runs-dir", tmp_path])
    assert not loaded & {"matplotlib", "jinja2", "distributed", "optuna", "lightgbm", "torch"}
    assert "scipy.stats" not in loaded


def test_scipy_stats_works_as_ever_once_it_is_needed():
    uses = """
import sklearn.datasets, sklearn.covariance, sklearn.isotonic, sklearn.model_selection
from sklearn import ensemble, impute, neighbors, preprocessing
X, y = sklearn.datasets.load_iris(return_X_y=True)
model = ensemble.HistGradientBoostingClassifier(max_iter=2)
print(sklearn.model_selection.GridSearchCV(model, {"max_depth": [1, 2]}).fit(X, y).best_score_)
print(sklearn.covariance.MinCovDet(random_state=0).fit(X).location_)
print(sklearn.isotonic.check_increasing(X[:, 2], y))
print(preprocessing.PowerTransformer().fit(X).lambdas_)
print(neighbors.KNeighborsClassifier().fit(X, y).score(X, y))
from scipy.stats.mstats import mquantiles
print(mquantiles(y))
"""
    lean = "from mlrun_cli.cli.importing import import_scikit_learn; import_scikit_learn()"
    ours, plain = (subprocess.check_output([sys.executable, "-c", x + uses]) for x in (lean, ""))
    assert ours == plain
