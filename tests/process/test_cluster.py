"""A real scheduler and real workers, on loopback."""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from process.support import scaled, slow_sum, wait_until

from mlrun_cli.engine.compute import Compute
from mlrun_cli.engine.executors import cluster as cluster_module
from mlrun_cli.engine.executors.base import open_executor
from mlrun_cli.errors import FitError, InputError
from mlrun_cli.workflows.train import train

distributed = pytest.importorskip("distributed")
TESTS = os.path.dirname(os.path.dirname(__file__))


class Cluster:
    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        file = folder / "scheduler.json"
        self.scheduler = self.start(
            *("scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0"),
            *("--scheduler-file", file),
        )
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = stack.enter_context(
            distributed.Client(self.address, timeout=2, set_as_default=False)
        )

    def start(self, *arguments, path=TESTS):
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"],
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": path, "TMPDIR": str(self.folder)},
            stderr=subprocess.DEVNULL,
        )
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)
        return process

    @contextmanager
    def worker(self, path=TESTS):
        count = len(self.client.nthreads())
        process = self.start("worker", self.address, "--nthreads", "1", "--no-nanny", path=path)
        wait_until(lambda: len(self.client.nthreads()) > count)
        try:
            yield process
        finally:
            process.kill()
            wait_until(lambda: len(self.client.nthreads()) == count)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        started = Cluster(tmp_path_factory.mktemp("cluster"), stack)
        with started.worker():
            yield started


def test_results_and_exceptions_come_back(cluster):
    with open_executor(None, cluster.address) as executor:
        assert not executor.local
        assert sorted(executor.map(scaled, 3, range(5))) == [(n, 3 * n) for n in range(5)]
        with pytest.raises(KeyError, match="from the task"):
            list(executor.map(scaled, 3, ["raise"]))
        with pytest.raises(InputError, match=r"evaluation\.time_limit: Dask cannot"):
            list(executor.map(scaled, 3, [1], time_limit=5))


def test_data_travels_once_and_a_killed_worker_costs_only_its_task(cluster, tmp_path):
    values = np.ones(500_000)
    with cluster.worker() as victim, open_executor(None, cluster.address) as executor:
        assert executor.workers == 2
        for folder in ("first", "second"):
            (tmp_path / folder).mkdir()
            list(executor.map(slow_sum, (str(tmp_path / folder), values), range(4)))
            # Dask drops spare copies of a result every two seconds; don't leave that to chance.
            cluster.client.amm.run_once()
            wait_until(lambda: all(len(at) == 1 for at in cluster.client.who_has().values()))
        moved = cluster.client.run(
            lambda dask_worker: sum(each["total"] for each in dask_worker.transfer_incoming_log)
        )
        results = {}
        for index, result in executor.map(slow_sum, (str(tmp_path), values), range(8)):
            results[index] = result
            if len(results) == 3:
                victim.kill()
    assert values.nbytes <= sum(moved.values()) < 1.1 * values.nbytes
    assert results == {n: 500_000 + n for n in range(8)}
    assert list(tmp_path.glob(f"{victim.pid}-*"))
    assert len(list(tmp_path.glob("*-*"))) <= 8 + 1


def test_a_search_gives_the_local_scores_though_a_worker_dies(cluster, iris, tmp_path):
    search = ["tuning.space={C: [0.1, 1, 10], kernel: [linear, rbf]}"]
    local = train(iris, search, runs_dir=tmp_path, compute=Compute(jobs=1))
    with cluster.worker() as victim:

        def kill_midway(label, done, total):
            if 0 < done < total:
                victim.kill()

        compute = Compute(scheduler=cluster.address, progress=kill_midway)
        remote = train(iris, search, runs_dir=tmp_path, compute=compute)
        assert victim.wait(5) == -9

    def scores(run):
        return [(each["params"], each["score"]) for each in run.record["tuning"]["candidates"]]

    assert (remote.metrics, scores(remote)) == (local.metrics, scores(local))


def test_a_sweep_gives_the_local_scores_and_is_saved_by_the_caller(cluster, iris, mlrun):
    sweep = ["sweep", iris, "seed=1..3", "--json"]
    local = mlrun(*sweep, "--runs-dir", "local", "--jobs", "1").json
    remote = mlrun(*sweep, "--scheduler", cluster.address).json
    assert [run["metrics"] for run in remote] == [run["metrics"] for run in local]
    assert [os.path.exists(run["model"]) for run in remote] == [True] * 3
    limited = mlrun(*sweep, "evaluation.time_limit=9", "--scheduler", cluster.address)
    assert (limited.status, "time_limit" in limited.err) == (1, True)


def test_a_worker_with_another_version_is_named(cluster, tmp_path):
    record = tmp_path / "scikit_learn-1.4.2.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: scikit-learn\nVersion: 1.4.2\n")
    refusal = pytest.raises(InputError, match=r"worker at tcp://.* has scikit-learn 1\.4\.2 \(here")
    with cluster.worker(str(tmp_path)), refusal, open_executor(None, cluster.address):
        pass


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # Ours, and not listening.
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        refusal = pytest.raises(InputError, match=f"No Dask scheduler answers at {address}")
        with refusal, open_executor(None, address):
            pass


def test_a_cluster_that_falls_apart_ends_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_module, "FIRST_WORKER_SECONDS", 0.2)
    monkeypatch.setattr(cluster_module, "NO_WORKER_SECONDS", 1)
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 1)
    with ExitStack() as stack:
        own = Cluster(tmp_path, stack)
        with pytest.raises(InputError, match="has no workers"), open_executor(None, own.address):
            pass
        with own.worker():
            executor = stack.enter_context(open_executor(None, own.address))
        with pytest.raises(FitError, match="lost all its workers"):
            list(executor.map(scaled, 3, [1]))
        own.client.close()
        own.scheduler.kill()
        with pytest.raises(FitError, match="Lost the Dask scheduler"):
            list(executor.map(scaled, 3, [1]))
