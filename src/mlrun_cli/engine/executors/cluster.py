"""Tasks on a Dask cluster."""

import hashlib
import logging
import os
import pickle
import queue
import time
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from mlrun_cli.engine.executors import remote
from mlrun_cli.engine.executors.base import Lost, Result, Shared, Work
from mlrun_cli.errors import FitError, InputError, SettingError, import_extra

CONNECT_SECONDS = 3
FIRST_WORKER_SECONDS = 5
NO_WORKER_SECONDS = 30
_POLL_SECONDS = 0.5
# An array of at least this size travels by itself, so that later steps of a run can reuse it.
_OWN_PART_BYTES = 1 << 18


@contextmanager
def connect(address: str) -> Iterator["ClusterExecutor"]:
    distributed = import_extra("distributed", "dask")
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL)  # What it would log, we report once.
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", distributed.versions.VersionMismatchWarning)
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, ImportError) as error:
        logger.setLevel(level)
        raise InputError(
            f'No Dask scheduler answers at {address}. Start one with "dask scheduler", '
            "and give the address that it prints, such as tcp://10.0.0.5:8786."
        ) from error
    try:
        yield ClusterExecutor(client, address)
    finally:
        client.close()
        logger.setLevel(level)


class ClusterExecutor:
    local = False

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._threads: dict[str, int] = {}  # Of each worker whose versions are checked.
        self._parts: dict[str, dict[str | None, Any]] = {}  # Each original, and workers' copies.
        self._seen = time.monotonic()
        try:
            found = client.run_on_scheduler(remote.versions)
        except Exception as error:
            found = error
        _check(found, f"The scheduler at {address}")
        while not self._look():
            if time.monotonic() - self._seen > FIRST_WORKER_SECONDS:
                raise InputError(f"The cluster has no workers. Start some: dask worker {address}")
            time.sleep(0.1)
        self.workers = sum(self._threads.values())

    def map(
        self,
        function: Callable[[Shared, Work], Result],
        shared: Shared,
        tasks: Sequence[Work],
        *,
        time_limit: float | None = None,
        large: bool = False,
    ) -> Iterator[tuple[int, Result | Lost]]:
        if time_limit is not None:
            problem = "Dask cannot end a running fit. Remove this setting, or --scheduler."
            raise SettingError("evaluation.time_limit", problem)
        keys = self._send(shared)
        waiting = deque(enumerate(tasks))
        running: dict[Any, tuple[int, str]] = {}
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        while waiting or running:
            # One task a thread: they start in order, and a dying worker holds no others.
            free = Counter(self._threads) - Counter(worker for _, worker in running.values())
            for worker in list(free.elements())[: len(waiting)]:
                index, task = waiting.popleft()
                job = pickle.dumps((remote.versions(), keys, pickle.dumps((function, task))))
                parts = [self._copy(key, worker) for key in keys]
                future = self._submit(remote.run_task, job, *parts, worker=worker)
                running[future] = index, worker
                future.add_done_callback(finished.put)
            try:
                future = finished.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                pass
            else:
                yield running.pop(future)[0], self._outcome(future)
            idle = time.monotonic() - self._seen
            if idle > _POLL_SECONDS and not self._look() and idle > NO_WORKER_SECONDS:
                raise FitError(f"The cluster at {self._address} has lost all its workers.")

    def _send(self, shared: Any) -> tuple[str, ...]:
        """Make `shared` the result of tasks. Unlike scattered data, that outlives any worker."""
        arrays: list[bytes] = []

        def in_band(buffer: pickle.PickleBuffer) -> bool:
            if small := buffer.raw().nbytes < _OWN_PART_BYTES:
                return small
            arrays.append(buffer.raw().tobytes())
            return False

        blobs = [pickle.dumps(shared, protocol=5, buffer_callback=in_band), *arrays]
        keys = tuple(f"data-{hashlib.sha256(blob).hexdigest()}" for blob in blobs)
        self._parts = {
            key: self._parts.get(key) or {None: self._submit(bytes, blob)}
            for key, blob in dict(zip(keys, blobs, strict=True)).items()
        }
        return keys

    def _copy(self, key: str, worker: str) -> Any:
        """Dask drops a result's spare replicas, so each worker keeps a result of its own."""
        held = self._parts[key]
        if worker not in held:
            held[worker] = self._submit(bytes, held[None], worker=worker)
        return held[worker]

    def _submit(
        self, function: Callable[..., Any], *arguments: Any, worker: str | None = None
    ) -> Any:
        key = f"{function.__name__}-{os.urandom(16).hex()}"
        place = {"workers": [worker], "allow_other_workers": True} if worker else {}
        with warnings.catch_warnings(), self._connected():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(function, *arguments, key=key, **place)

    def _outcome(self, future: Any) -> Any:
        from distributed import KilledWorker

        try:
            if future.status == "error":  # The task's own exception, whatever its type.
                raise future.exception()
            with self._connected():
                return pickle.loads(future.result())
        except KilledWorker as error:
            return Lost(f"{error.allowed_failures + 1} workers died while running it")

    def _look(self) -> bool:
        """Note which workers there are now, and return whether there are any."""
        with self._connected():
            threads = self._client.nthreads()
            new = [worker for worker in threads if worker not in self._threads]
            found = self._client.run(remote.versions, workers=new, on_error="return") if new else {}
        for worker, versions in found.items():
            if isinstance(versions, OSError):  # It has just left.
                del threads[worker]
            else:
                _check(versions, f"The worker at {worker}")
        self._threads = threads
        if threads:
            self._seen = time.monotonic()
        return bool(threads)

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, OSError | CancelledError) or self._client.status != "running":
                raise FitError(f"Lost the Dask scheduler at {self._address}.") from error
            raise


def _check(versions: dict[str, str] | Exception, who: str) -> None:
    if isinstance(versions, Exception):
        raise InputError(f'{who} cannot load mlrun ({versions}). There, run: pip install ".[dask]"')
    remote.check_versions(remote.versions(), versions, who)
