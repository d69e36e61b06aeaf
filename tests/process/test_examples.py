import pandas as pd
import pytest

from mlrun_cli.store.runs import list_runs


@pytest.mark.parametrize(("script", "count"), [("loop.sh", 3), ("parallel_loop.sh", 4)])
def test_a_loop_keeps_its_runs_and_predicts_with_the_best(
    finish, warm, project, tmp_path, script, count
):
    status, out, err = finish(["sh", project / "examples" / script], warm)
    assert status == 0, err
    assert out.splitlines()[-1] == "versicolor"
    assert len(list_runs(tmp_path / "runs")[0]) == count


def test_the_sweep_trains_each_combination_once(finish, warm, project, tmp_path):
    for expected in ("6 trained, 0 already done", "0 trained, 6 already done"):
        status, _, err = finish(["sh", project / "examples" / "sweep.sh"], warm)
        assert (status, expected in err) == (0, True), err
    assert len(pd.read_csv(tmp_path / "sweep.csv")) == 6


def test_a_sweep_on_workers_outlives_bad_members(finish, warm, iris, tmp_path):
    sweep = ["mlrun", "sweep", iris, "model.params.C=-2,-1,1,2,3,4,5"]
    for expected in ("5 trained, 0 already done, 2 failed", "0 trained, 5 already done, 2 failed"):
        status, _, err = finish(sweep, warm)
        assert (status, expected in err, "C=-2" in err, "C=-1" in err) == (1, True, True, True), err
    assert len(list_runs(tmp_path / "runs")[0]) == 5
