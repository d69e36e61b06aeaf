"""A process pool that can end a single task, and whose workers never outlive their parent."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Generator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from itertools import islice
from typing import Any

from pebble import CONSTS, ProcessExpired, ProcessPool

from mlrun_cli.engine.executors.base import Lost, Result, Shared, Work
from mlrun_cli.engine.executors.budget import become_worker, release_openmp
from mlrun_cli.engine.executors.lifetime import die_with
from mlrun_cli.errors import FitError

# Pebble polls at this interval, and waits for it once when it stops. Its default is 0.1.
CONSTS.sleep_unit = 0.01
# It also looks at every queued task on each poll, so the queue is kept short.
_QUEUED_PER_WORKER = 16

_call: Callable[[Any], Any]


def run_on_pool(
    function: Callable[[Shared, Work], Result],
    shared: Shared,
    tasks: list[tuple[int, Work]],
    workers: int,
    share: int,
    time_limit: float | None,
    start_method: str,
) -> Generator[tuple[int, Result | Lost], None, None]:
    if start_method == "fork" and not release_openmp():
        share = 1  # With one thread, OpenMP never waits for those that the fork left behind.
    # A forked worker inherits `shared`; a spawned one is sent it once.
    context: Any = multiprocessing.get_context(start_method)
    pool = ProcessPool(workers, 0, _start_worker, (function, shared, share, os.getpid()), context)
    waiting = iter(tasks)
    queued: dict[Future[Any], int] = {}
    try:
        while True:
            for index, task in islice(waiting, workers * _QUEUED_PER_WORKER - len(queued)):
                queued[pool.schedule(_run, [task], timeout=time_limit)] = index
            if not queued:
                return
            for future in wait(queued, return_when=FIRST_COMPLETED).done:
                yield queued.pop(future), _outcome(future, time_limit)
    finally:
        pool.stop()  # type: ignore[no-untyped-call]
        pool.join()


def _outcome(future: Future[Any], time_limit: float | None) -> Any:
    try:
        return future.result()
    except TimeoutError:
        if time_limit is None:
            raise
        return Lost(f"stopped at the time limit of {time_limit:g} s")
    except ProcessExpired as error:
        if error.exitcode == -9:
            return Lost("its process was killed, perhaps for lack of memory")
        return Lost(f"its process crashed (status {error.exitcode})")
    except BrokenExecutor as error:
        raise FitError(f"The worker processes failed ({error}). Try --jobs 1.") from error


def _start_worker(
    function: Callable[[Any, Any], Any], shared: Any, share: int, parent: int
) -> None:
    global _call
    _call = lambda task: function(shared, task)  # noqa: E731
    # Pebble's handler is Python code, which would wait for a compiled fit to return.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    die_with(parent)
    become_worker("pool", share)


def _run(task: Any) -> Any:
    return _call(task)
