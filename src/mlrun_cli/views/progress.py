"""A progress line on standard error, for long work on a terminal."""

import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mlrun_cli.views.terminal import printable

QUIET_SECONDS = 1.5
BAR_WIDTH = 24
_CLEAR = "\r\x1b[K"


def progress_line(label: str, done: int, total: int, seconds: float) -> str:
    filled = BAR_WIDTH * done // max(total, 1)
    bar = "━" * filled + "┄" * (BAR_WIDTH - filled)
    return f"{bar} {done:,}/{total:,}  {seconds:.0f} s  {printable(label)}"


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None] | None]:
    """Yield the function that takes (label, done, total), or None where nobody watches.

    Unlike rich's, this bar takes no lock that a forked worker could inherit, and never hides
    the cursor, which a killed process could not restore.
    """
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield None
        return
    state: tuple[str, int, int] | None = None
    finished = threading.Event()
    descriptor = sys.stderr.fileno()

    def draw() -> None:
        started = time.monotonic()
        if finished.wait(QUIET_SECONDS):
            return
        while not finished.wait(0.2):
            if state:
                line = progress_line(*state, time.monotonic() - started)
                os.write(descriptor, (_CLEAR + line[: _columns(descriptor) - 1]).encode())
        os.write(descriptor, _CLEAR.encode())

    drawer = threading.Thread(target=draw, daemon=True)

    def update(label: str, done: int, total: int) -> None:
        nonlocal state
        if state is None:
            drawer.start()
        state = label, done, total

    try:
        yield update
    finally:
        finished.set()
        if state:
            drawer.join()


def _columns(descriptor: int) -> int:
    return os.get_terminal_size(descriptor).columns or shutil.get_terminal_size().columns
