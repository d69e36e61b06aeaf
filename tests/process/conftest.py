import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from process.support import MLRUN

from mlrun_cli.cli.entry import WARM_VARIABLE


@pytest.fixture(scope="session")
def cold():
    """The environment of a call, with this installation's `mlrun` on the path."""
    # A suite started in the background ignores Ctrl-C, and its calls would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    return {name: value for name, value in os.environ.items() if name != WARM_VARIABLE} | {
        "PATH": path
    }


@pytest.fixture(scope="session")
def warm(cold):
    """The environment of a call inside `mlrun warm`."""
    command = [*MLRUN, "warm", "--", "sh", "-c", f"echo ${WARM_VARIABLE}; cat"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=cold, stdin=pipe, stdout=pipe, text=True) as server:
        yield cold | {WARM_VARIABLE: server.stdout.readline().strip()}


@pytest.fixture
def iris(project):
    return project / "configs" / "svm_iris.yaml"


@pytest.fixture
def start(tmp_path):
    """Start a command in an empty folder and in a process group that ends with the test."""
    started = []

    def launch(command, env, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        options = {"cwd": tmp_path, "text": True, "process_group": 0, **pipes, **options}
        started.append(subprocess.Popen([str(word) for word in command], env=env, **options))
        return started[-1]

    yield launch
    for process in started:
        with process, suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def finish(start):
    """Run a command to its end, giving its status, output and error output."""

    def run(command, env, stdin="", **options):
        process = start(command, env, **options)
        out, err = process.communicate(stdin, timeout=120)
        return process.returncode, out, err

    return run


@pytest.fixture
def endless(tmp_path):
    """A config whose every fit stays inside libsvm."""
    config = tmp_path / "endless.yaml"
    config.write_text(
        "dataset: {generate: {name: classification, params: {flip_y: 1.0, n_features: 4,"
        " n_samples: 400, scale: 100}}}\n"
        "preprocessing: []\n"
        "model: {name: svm, params: {kernel: poly, degree: 5, gamma: 1, C: 1000000}}\n"
    )
    return config
