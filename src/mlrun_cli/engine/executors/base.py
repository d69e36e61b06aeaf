"""The one interface through which the engine runs tasks: inline, on a pool or on a cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Protocol, TypeVar

from mlrun_cli.engine.executors.budget import limit_threads, threads

__all__ = ["Executor", "Lost", "open_executor", "threads"]

Shared = TypeVar("Shared")
Work = TypeVar("Work")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Lost:
    """Stands for the result of a task that overran its time or took its worker down."""

    reason: str


class Executor(Protocol):
    # How many tasks run at once, and whether they see this machine's disk.
    workers: int
    local: bool

    def map(
        self,
        function: Callable[[Shared, Work], Result],
        shared: Shared,
        tasks: Sequence[Work],
        *,
        time_limit: float | None = None,
        large: bool = False,
    ) -> Iterator[tuple[int, Result | Lost]]:
        """Yield each task's index and `function(shared, task)`, in the order that they finish.

        `function` is a module-level function that leaves `shared` as it is; its exceptions
        propagate. `time_limit` is in seconds a task. `large` says that workers will surely pay.
        """


@contextmanager
def open_executor(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Executor]:
    """Within the block, this process and its workers together keep to `jobs` threads."""
    with limit_threads(jobs or threads()):
        if scheduler:
            from mlrun_cli.engine.executors.cluster import connect

            with connect(scheduler) as executor:
                yield executor
        else:
            from mlrun_cli.engine.executors.local import LocalExecutor

            with closing(LocalExecutor()) as local:
                yield local
