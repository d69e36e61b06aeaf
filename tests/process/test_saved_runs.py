import json
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor

from mlrun_cli.data.schema import Schema
from mlrun_cli.errors import InputError
from mlrun_cli.store.runs import list_runs, load_run, save_run


def save(runs_dir, name="demo", output=None):
    record = {"name": name, "metrics": {"r2": {"test": np.float32(0.5), "std": np.nan}}}
    record |= {"config": {}, "data": {}, "evaluation": {}, "comparable": "a", "target": ["y"]}
    record |= {"model_name": "dummy", "task": "regression"}
    model = DummyRegressor().fit([[0]], [1])
    predictions = pd.DataFrame({"row": [1], "prediction": [1.5]})
    schema = Schema("regression", [], [])
    return save_run(runs_dir, record, "seed: 0\n", model, schema, predictions, output)


def test_a_run_reads_back_as_it_was_saved(tmp_path):
    run = save(tmp_path / "runs", output=tmp_path / "m.joblib")
    assert load_run(run.path) == load_run(run.model_path) == run
    assert json.loads((run.path / "run.json").read_text()) == run.record
    assert run.metrics == {"r2": {"test": 0.5, "std": None}}
    assert run.config_path.read_text() == "seed: 0\n"
    assert pd.read_csv(run.predictions_path).to_dict("list") == {"row": [1], "prediction": [1.5]}
    assert (tmp_path / "m.joblib").read_bytes() == run.model_path.read_bytes()


def test_a_moved_run_knows_where_it_is(tmp_path):
    moved = shutil.move(save(tmp_path).path, tmp_path / "kept")
    assert load_run(moved).record["model"] == str(tmp_path / "kept" / "model.joblib")


@pytest.mark.parametrize("name", ["../up", "a/b", ".hidden", "..", "long" * 100, "größe"])
def test_any_name_stays_inside_the_runs_folder(tmp_path, name):
    run = save(tmp_path, name)
    assert run.path.resolve().parent.parent == tmp_path.resolve()
    assert list_runs(tmp_path) == ([run], [])


@pytest.mark.parametrize("damage", ["", "[]", '{"format": 1}', '{"format": 99}', None])
def test_a_broken_run_hides_no_other(tmp_path, damage):
    first, broken, last = (save(tmp_path) for _ in range(3))
    (broken.path / "run.json").unlink()
    if damage is not None:
        (broken.path / "run.json").write_text(damage)
    shutil.copytree(first.path, first.path.with_name(".draft-0"))
    assert list_runs(tmp_path) == ([first, last], [broken.path])
    with pytest.raises(InputError, match=r"run\.json"):
        load_run(broken.path)


def test_a_run_that_cannot_be_written_leaves_the_output_as_it_was(tmp_path):
    (tmp_path / "runs").write_text("a file, not a folder")
    (tmp_path / "m.joblib").write_text("earlier")
    with pytest.raises(InputError, match="Cannot write"):
        save(tmp_path / "runs", output=tmp_path / "m.joblib")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.joblib", "runs"]
    assert (tmp_path / "m.joblib").read_text() == "earlier"
