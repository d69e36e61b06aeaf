"""A warm call behaves as a cold one, and nothing outlives the command."""

import os
import signal
import stat
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from process.support import MLRUN, fitting, group_of, wait_until

from mlrun_cli.cli import warm as warm_module
from mlrun_cli.cli.entry import WARM_VARIABLE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="calls run cold elsewhere")
WARM = [*MLRUN, "warm", "--"]

# Prints "cold" if the call runs in the calling process.
TELLS_IF_COLD = """
import sys
from mlrun_cli.cli.entry import main
sys.addaudithook(lambda event, args: event == "import" and args[0] == "typer" and print("cold"))
main()
"""


@pytest.fixture
def model(finish, warm, iris):
    assert finish([*MLRUN, "train", iris, "-o", "m.joblib"], warm)[0] == 0
    return "m.joblib"


def on_terminal(start, command, env, columns):
    import fcntl
    import termios

    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    process = start(
        command,
        {name: value for name, value in env.items() if name != "COLUMNS"} | {"TERM": "xterm"},
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
        process_group=None,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    os.close(theirs)
    return process, open(ours, "r+b", buffering=0)


def screen(terminal):
    shown = b""
    with terminal, suppress(OSError):  # Linux ends a terminal's output with an error.
        while chunk := terminal.read(65536):
            shown += chunk
    return shown


@pytest.mark.parametrize("arguments", [["models"], ["--help"], ["show", "no such \udcff é"], []])
def test_status_and_streams_equal_a_cold_call(finish, cold, warm, arguments):
    size = {"COLUMNS": "61"}
    assert finish([*MLRUN, *arguments], warm | size) == finish([*MLRUN, *arguments], cold | size)


def test_a_terminal_shows_the_same(start, cold, warm):
    def shown(env, columns):
        return screen(on_terminal(start, [*MLRUN, "models"], env, columns)[1])

    assert shown(cold, 60) == shown(warm, 60) != shown(warm, 120)


def test_folder_umask_input_and_other_open_files_are_the_callers(finish, warm, model, tmp_path):
    script = f"""
        mkdir below; cd below; umask 077
        mlrun predict ../{model} --input - --out a.csv
        mlrun predict <(cat ../{model}) 1.4 0.2
        mlrun predict /dev/fd/3 6.0 2.3 3< ../{model}
    """
    rows = "petal_length,petal_width\n3.2,1.1\n"
    assert finish(["bash", "-ec", script], warm, rows)[:2] == (0, "setosa\nvirginica\n")
    assert (tmp_path / "below/a.csv").read_text().split() == ["prediction", "versicolor"]
    assert stat.S_IMODE((tmp_path / "below/a.csv").stat().st_mode) == 0o600


def test_a_call_runs_cold_only_if_a_fork_would_differ(finish, warm, tmp_path):
    def runs_cold(changes):
        status, out, _ = finish([sys.executable, "-c", TELLS_IF_COLD, "--help"], warm | changes)
        assert (status, "Usage" in out) == (0, True)
        return out.startswith("cold")

    assert not runs_cold({"ANYTHING": "else"})
    assert runs_cold({"OMP_NUM_THREADS": "7"})
    assert runs_cold({WARM_VARIABLE: str(tmp_path / "gone")})


def test_the_socket_is_private(warm):
    socket = Path(warm[WARM_VARIABLE])
    assert [stat.S_IMODE(path.stat().st_mode) for path in (socket, socket.parent)] == [0o600, 0o700]


def test_nothing_outlives_the_command(start, cold, endless):
    script = f"echo ${WARM_VARIABLE}; mlrun train {endless} evaluation.time_limit=600 & cat; exit 7"
    server = start([*WARM, "sh", "-c", script], cold)
    socket = Path(server.stdout.readline().strip())
    wait_until(lambda: len(psutil.Process(server.pid).children(recursive=True)) > 4)
    server.communicate(timeout=30)
    assert server.returncode == 7
    wait_until(lambda: not group_of(server), 10)
    assert not socket.parent.exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_to_the_server_ends_its_calls(start, cold, endless, tmp_path, number):
    script = f"for n in 1 2; do mlrun train {endless} --jobs 1; done"
    server = start([*WARM, "bash", "-c", script], cold | {"TMPDIR": str(tmp_path)})
    wait_until(lambda: [each for each in fitting(server) if each.pid != server.pid])
    server.send_signal(number)
    assert server.wait(30) == {signal.SIGINT: 130, signal.SIGKILL: -9}[number]
    wait_until(lambda: not group_of(server), 10)
    assert not (tmp_path / "runs").exists()


def test_ctrl_c_on_a_terminal_leaves_the_whole_loop(start, cold, endless):
    script = f"for n in 1 2; do mlrun train {endless} --jobs 1; done"
    shell, terminal = on_terminal(start, ["bash", "-c", script], cold, 80)
    with terminal:
        wait_until(lambda: fitting(shell))
        terminal.write(b"\x03")
        assert shell.wait(30) == -signal.SIGINT


def test_where_forking_is_unsafe_the_command_runs_cold(mlrun, monkeypatch):
    monkeypatch.setattr(warm_module, "CAN_FORK", False)
    assert mlrun("warm", "--", "sh", "-c", f'test -z "${WARM_VARIABLE}" && exit 5').status == 5


def test_a_missing_command_is_named(mlrun):
    result = mlrun("warm", "--", "./absent.sh")
    assert (result.status, 'Cannot run "./absent.sh"' in result.err) == (2, True)
