import multiprocessing
import os

import numpy as np
import pytest
from process.support import fit_and_score, nested, scaled, spin, thread_counts
from sklearn.datasets import load_iris
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.svm import SVC

from mlrun_cli.engine.executors import budget, local
from mlrun_cli.engine.executors.base import Lost, open_executor, threads


@pytest.fixture
def executor(monkeypatch):
    monkeypatch.setattr(budget, "_budget", 2)
    with open_executor() as opened:
        yield opened


def test_quick_tasks_start_no_worker(executor, monkeypatch):
    monkeypatch.setitem(local.START_COST, local.START_METHOD, 60)
    assert list(executor.map(spin, None, [0] * 5)) == [(n, os.getpid()) for n in range(5)]


def test_slow_tasks_move_to_the_pool(executor, monkeypatch):
    monkeypatch.setitem(local.START_COST, local.START_METHOD, 0.01)
    places = dict(executor.map(spin, None, [0.03] * 5))
    assert [places[n] == os.getpid() for n in range(5)] == [True, False, False, False, False]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_every_task_gives_its_result_once(executor, monkeypatch, method):
    monkeypatch.setattr(local, "START_METHOD", method)
    results = sorted(executor.map(scaled, 3, range(100), large=True))
    assert results == [(n, 3 * n) for n in range(100)]


@pytest.mark.parametrize("large", [False, True])
def test_exceptions_propagate(executor, large):
    with pytest.raises(KeyError, match="from the task"):
        list(executor.map(scaled, 3, [1, "raise", 2], large=large))


def test_a_killed_worker_costs_one_task(executor):
    results = dict(executor.map(scaled, 3, [1, "die", 2, 4], large=True))
    assert "killed" in results.pop(1).reason
    assert results == {0: 3, 2: 6, 3: 12}


def test_a_time_limit_ends_a_compiled_fit_and_the_rest_go_on(executor):
    rng = np.random.default_rng(0)
    data = rng.normal(100, 100, (200, 2)), rng.integers(2, size=200)
    endless = SVC(kernel="poly", degree=5, gamma=1, C=1e6)
    results = dict(executor.map(fit_and_score, data, [endless, SVC()], time_limit=1))
    assert results == {0: Lost("stopped at the time limit of 1 s"), 1: fit_and_score(data, SVC())}


@pytest.mark.parametrize("large", [False, True])
def test_tasks_share_the_thread_budget(executor, large):
    before = thread_counts(None, None), dict(os.environ)
    assert dict(executor.map(thread_counts, None, [0, 1], large=large)) == {0: {1}, 1: {1}}
    assert (thread_counts(None, None), dict(os.environ)) == before


def test_a_single_task_has_the_whole_budget(executor):
    assert list(executor.map(lambda *_: threads(), None, [0], large=True)) == [(0, 2)]


def test_one_job_limits_work_outside_tasks_too():
    with open_executor(1):
        assert thread_counts(None, None) == {1}


def test_a_fork_after_openmp_has_run_does_not_hang(executor):
    data, model = load_iris(return_X_y=True), HistGradientBoostingClassifier(max_iter=3)
    expected = fit_and_score(data, model)
    assert list(executor.map(fit_and_score, data, [model], time_limit=30)) == [(0, expected)]


def test_leaving_the_block_ends_unfinished_work():
    before = multiprocessing.active_children()
    with open_executor() as executor:
        results = executor.map(spin, None, [0, 600, 600], time_limit=600)
        assert next(results)[0] == 0
    assert multiprocessing.active_children() == before


def test_a_worker_starts_no_workers(executor):
    assert dict(executor.map(nested, None, [0, 1], large=True)) == {0: True, 1: True}
