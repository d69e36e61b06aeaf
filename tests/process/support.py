"""Task functions that workers can import, and helpers for watching real processes."""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from mlrun_cli.engine.executors.base import open_executor, threads

MLRUN = [sys.executable, "-m", "mlrun_cli"]


def spin(shared, seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass
    return os.getpid()


def scaled(shared, task):
    if task == "raise":
        raise KeyError("from the task")
    if task == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    return shared * task


def thread_counts(shared, task):
    import joblib
    from threadpoolctl import threadpool_info

    return {threads(), joblib.cpu_count(), *(each["num_threads"] for each in threadpool_info())}


def nested(shared, task):
    with open_executor() as executor:
        inner = {pid for _, pid in executor.map(spin, None, [0, 0, 0], large=True)}
    return inner == {os.getpid()}


def fit_and_score(shared, model):
    return model.fit(*shared).score(*shared)


def slow_sum(shared, task):
    """Leaves a file named after its process, to show where tasks are running."""
    folder, values = shared
    Path(folder, f"{os.getpid()}-{task}").touch()
    time.sleep(0.15)
    return float(values.sum()) + task


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def alive(processes):
    import psutil

    living = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living.append(process)
    return living


def group_of(leader):
    """The living processes of a group: a call, its warm fork and its workers."""
    import psutil

    members = []
    for pid in psutil.pids():
        with suppress(OSError, psutil.NoSuchProcess):
            if os.getpgid(pid) == leader.pid:
                members.append(psutil.Process(pid))
    return alive(members)


def fitting(leader):
    """The processes of a group whose memory has stopped changing while they compute."""
    import psutil

    def state(process):
        return process.memory_info().rss, process.cpu_times().user

    with suppress(psutil.NoSuchProcess):
        before = {process: state(process) for process in group_of(leader)}
        time.sleep(0.25)
        after = {process: state(process) for process in before}
        return [
            process
            for process, (memory, seconds) in before.items()
            if after[process][0] == memory and after[process][1] > seconds + 0.04
        ]
    return []
