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
