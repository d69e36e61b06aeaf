"""Whatever ends a call, it leaves no partial run, no damaged file and no worker."""

import os
import resource
import signal
import sys

import pytest
from process.support import MLRUN, fitting, group_of, wait_until

from mlrun_cli.store.models import load_model
from mlrun_cli.store.runs import list_runs

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="watches Linux processes")
INLINE, POOLED = ["--jobs", "1"], ["evaluation.time_limit=600"]

# Stops for ever just before a run's last file, with the rest of it written.
PAUSED_SAVE = """
import sys, time
from mlrun_cli.cli.entry import main

def pause(event, args):
    if event == "open" and str(args[0]).endswith("run.json"):
        print("saving", flush=True)
        time.sleep(600)

sys.addaudithook(pause)
main()
"""


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("way", "options", "number", "status"),
    [
        ("cold", INLINE, signal.SIGINT, 130),
        ("cold", POOLED, signal.SIGKILL, -9),
        ("warm", POOLED, signal.SIGINT, 130),
        ("warm", INLINE, signal.SIGTERM, 143),
        ("warm", POOLED, signal.SIGTERM, 143),
        ("warm", POOLED, signal.SIGKILL, -9),
    ],
)
def test_a_signal_ends_a_compiled_fit(
    request, start, endless, tmp_path, way, options, number, status
):
    (tmp_path / "m.joblib").write_text("earlier")
    before = files(tmp_path)
    call = start(
        [*MLRUN, "train", endless, *options, "-o", "m.joblib"], request.getfixturevalue(way)
    )
    wait_until(lambda: fitting(call))
    call.send_signal(number)
    assert call.communicate(timeout=30) == ("", "")
    assert call.returncode == status
    wait_until(lambda: not group_of(call), 10)
    assert files(tmp_path) == before


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_during_a_save_leaves_no_run(start, cold, iris, tmp_path, number):
    (tmp_path / "m.joblib").write_text("earlier")
    call = start([sys.executable, "-c", PAUSED_SAVE, "train", iris, "-o", "m.joblib"], cold)
    assert call.stdout.readline() == "saving\n"
    call.send_signal(number)
    call.wait(30)
    assert list_runs(tmp_path / "runs") == ([], [])
    assert (tmp_path / "m.joblib").read_text() == "earlier"
    if number != signal.SIGKILL:  # Which leaves no time to remove the hidden drafts.
        assert list(files(tmp_path)) == [tmp_path / "m.joblib"]


@pytest.mark.parametrize("output", [[], ["-o", "m.joblib"]])
def test_a_failed_write_changes_nothing(finish, warm, iris, tmp_path, output):
    assert finish([*MLRUN, "train", iris, "-o", "m.joblib"], warm)[0] == 0
    before = files(tmp_path)
    status, _, err = finish(
        [*MLRUN, "train", iris, *output],
        warm,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert (status, len(err.splitlines())) == (2, 1)
    assert "Cannot write" in err
    assert files(tmp_path) == before


def test_sixteen_calls_at_once_give_sixteen_whole_runs(start, warm, iris, tmp_path):
    calls = [start([*MLRUN, "train", iris, f"seed={n}", "-o", "m.joblib"], warm) for n in range(16)]
    assert [call.wait(120) for call in calls] == [0] * 16
    runs, broken = list_runs(tmp_path / "runs")
    assert (sorted(run.record["config"]["seed"] for run in runs), broken) == ([*range(16)], [])
    assert len({load_model(run.path)[1].task for run in runs}) == 1
    assert (tmp_path / "m.joblib").read_bytes() in [run.model_path.read_bytes() for run in runs]


@pytest.mark.parametrize("way", ["cold", "warm"])
def test_a_closed_pipe_is_quiet(request, finish, way):
    reader, writer = os.pipe()
    os.close(reader)
    status, _, err = finish([*MLRUN, "models"], request.getfixturevalue(way), stdout=writer)
    os.close(writer)
    assert (status, err) == (141, "")


def test_a_full_disk_under_standard_output_is_reported(finish, cold):
    with open("/dev/full", "w") as full:
        status, _, err = finish([*MLRUN, "models"], cold, stdout=full)
    assert (status, len(err.splitlines())) == (2, 1)
    assert "No space left" in err
