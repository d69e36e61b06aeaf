"""Tasks on this machine: in this process while they are quick, then on a pool."""

import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing

from mlrun_cli.engine.executors.base import Lost, Result, Shared, Work
from mlrun_cli.engine.executors.budget import limit_threads, role, threads
from mlrun_cli.errors import SettingError

START_METHOD = "fork" if sys.platform == "linux" else "spawn"
# About what starting workers costs, in seconds. Spawned ones import everything again.
START_COST = {"fork": 0.05, "spawn": 1.5}


class LocalExecutor:
    local = True

    def __init__(self) -> None:
        self._may_start_workers = not (
            role() == "cluster" or multiprocessing.current_process().daemon
        )
        self.workers = threads() if self._may_start_workers and role() == "caller" else 1
        self._pools = ExitStack()

    def close(self) -> None:
        """End the workers of any `map` that was left unfinished."""
        self._pools.close()

    def map(
        self,
        function: Callable[[Shared, Work], Result],
        shared: Shared,
        tasks: Sequence[Work],
        *,
        time_limit: float | None = None,
        large: bool = False,
    ) -> Iterator[tuple[int, Result | Lost]]:
        if time_limit is not None and not self._may_start_workers:
            problem = "a fit cannot be ended inside a Dask or daemon worker. Remove this setting."
            raise SettingError("evaluation.time_limit", problem)
        workers = max(1, min(self.workers, len(tasks)))
        # The same share inline as on the pool, so that no result depends on where it ran.
        share = threads() // workers
        done, spent, last = 0, 0.0, 0.0

        def pool_pays() -> bool:
            left = len(tasks) - done
            if workers == 1 or left == 1:
                return False
            cost = START_COST[START_METHOD]
            # The first task also pays for lazy imports.
            each = last - cost if done == 1 else last
            return large or (spent > cost and each * left > 3 * cost)

        while done < len(tasks) and time_limit is None and not pool_pays():
            with limit_threads(share):
                start = time.process_time()  # On a busy machine, the clock would mislead.
                result = function(shared, tasks[done])
                last = time.process_time() - start
            spent += last
            yield done, result
            done += 1

        if rest := list(enumerate(tasks))[done:]:
            from mlrun_cli.engine.executors.pool import run_on_pool

            size = min(workers, len(rest))
            results = run_on_pool(function, shared, rest, size, share, time_limit, START_METHOD)
            yield from self._pools.enter_context(closing(results))
