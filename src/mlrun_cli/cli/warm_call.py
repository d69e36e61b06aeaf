"""The fork that serves one warm call: it takes on the caller's state, then runs the command."""

import fcntl
import marshal
import os
import resource
import signal
import socket
import sys
import tempfile
from typing import Any

from mlrun_cli.cli.entry import run_command
from mlrun_cli.cli.warm_client import MOST_FILES, NUMBER_BYTES, STOPPING, send_number

# Shells use the numbers below this for `3<file` and `<(command)`.
_SHELL_FILES = 64


def reserve_file_numbers() -> None:
    """Keep the files that libraries open in the server clear of those that callers will bring."""
    while os.open(os.devnull, os.O_RDONLY) < _SHELL_FILES - 1:
        pass


def serve_call(connection: socket.socket, fixed: tuple[object, ...]) -> int:
    length, files, _, _ = socket.recv_fds(connection, NUMBER_BYTES, MOST_FILES)
    request = marshal.loads(connection.recv(int.from_bytes(length), socket.MSG_WAITALL))
    try:
        received = dict(zip(request["files"], files, strict=True))
        if request["fixed"] != fixed or any(_taken(*pair) for pair in received.items()):
            raise ValueError
        connection = _take_files(connection, received)
        _take_state(request)
    except (OSError, ValueError):
        send_number(connection, 0)  # The caller runs it cold.
        return 0
    send_number(connection, os.getpid())
    status = run_command(sys.argv[1:])
    # The caller, and whoever reads its output, need not wait for this memory to be freed.
    for number in request["files"]:
        os.closerange(number, number + 1)
    send_number(connection, status)
    return status


def _taken(number: int, file: int) -> bool:
    in_use = number >= _SHELL_FILES and os.path.lexists(f"/proc/self/fd/{number}")
    return in_use and not os.path.sameopenfile(number, file)


def _take_files(connection: socket.socket, received: dict[int, int]) -> socket.socket:
    """Give each file the number that it has in the caller, moving the connection out of the way."""

    def moved(file: int) -> int:
        new: int = fcntl.fcntl(file, fcntl.F_DUPFD_CLOEXEC, max(received) + 1)
        return new

    clear = {number: moved(file) for number, file in received.items()}
    kept = socket.socket(fileno=moved(connection.fileno()))
    connection.close()
    for file in received.values():
        os.close(file)
    for number, file in clear.items():
        os.dup2(file, number)
        os.close(file)
    return kept


def _take_state(request: dict[str, Any]) -> None:
    os.chdir(request["directory"])
    os.umask(request["umask"])
    os.nice(request["niceness"] - os.nice(0))
    for kind, limit in request["limits"].items():
        if resource.getrlimit(kind) != limit:
            resource.setrlimit(kind, limit)
    try:
        # The terminal sends Ctrl-C and Ctrl-Z to a group, and lets only that group read it.
        os.setpgid(0, request["group"])
    except PermissionError:
        os.setsid()
    for stop in STOPPING:
        signal.signal(stop, signal.SIG_IGN if stop in request["ignored"] else signal.SIG_DFL)

    environment = request["environment"]
    for name in os.environb.keys() - environment.keys():
        del os.environb[name]
    os.environb.update(environment)
    tempfile.tempdir = None
    sys.argv[:], sys.path[:] = request["argv"], request["path"]
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        stream = _reopen(number, getattr(sys, name))
        setattr(sys, name, stream)
        setattr(sys, f"__{name}__", stream)
    if random := sys.modules.get("numpy.random"):
        random.seed()


def _reopen(number: int, old: Any) -> Any:
    """Python chose the buffering of the old streams by where the server's led."""
    by_line = number == 2 or os.isatty(number) or old.write_through
    mode, buffering = ("w", 1 if by_line else -1) if number else ("r", -1)
    return open(number, mode, buffering, old.encoding, old.errors, newline="\n", closefd=False)
