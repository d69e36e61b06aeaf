"""Time one command and watch its memory."""

import os
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

SAMPLE_SECONDS = 0.2  # Reading a process's memory map takes some of the CPU being measured.


class Failed(Exception):
    """A workload could not run, or its two results differ."""


@dataclass(frozen=True)
class Measurement:
    wall: float
    cpu: float
    megabytes: float
    output: str


def measure(command: list, folder: Path) -> Measurement:
    finished = threading.Event()
    samples = [0]

    def watch() -> None:
        pause = SAMPLE_SECONDS / 4  # Soon enough to see a short command.
        while not finished.wait(pause):
            samples.append(_memory(process.pid))
            pause = min(2 * pause, SAMPLE_SECONDS)

    # Files, since a pipe would stay open for as long as any worker does.
    out, err = folder / "stdout.txt", folder / "stderr.txt"
    with out.open("wb") as stdout, err.open("wb") as stderr:
        cpu, start = _children_cpu(), time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
        )
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        status = process.wait()
        wall = time.perf_counter() - start
    finished.set()
    watcher.join()
    if status:
        raise Failed(f"{' '.join(process.args)} exited with {status}:\n{err.read_text()[-2000:]}")
    return Measurement(wall, _children_cpu() - cpu, max(samples) / 1e6, out.read_text())


def _children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _memory(pid: int) -> int:
    """Bytes held by a process and its descendants. On Linux, shared pages count once."""
    total = 0
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in (parent, *parent.children(recursive=True)):
            with suppress(psutil.Error):
                total += (
                    process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss
                )
    return total
