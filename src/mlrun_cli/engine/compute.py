"""Where and how work runs. None of it changes a result."""

from collections.abc import Callable
from dataclasses import dataclass

Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Compute:
    jobs: int | None = None  # None: every usable core.
    scheduler: str | None = None  # A Dask scheduler's address.
    shortcuts: bool = True
    progress: Progress | None = None  # Called with a label, the work done and the total.
