"""A call under `mlrun warm`: hand this process's state to a fork of the server, and wait.

Every warm call pays for these imports.
"""

import marshal
import os
import resource
import signal
import socket
import sys

STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
MOST_FILES = 200
NUMBER_BYTES = 4
# What Python and the numeric libraries read once, when they load.
_READ_AT_START = (
    *("PYTHON", "LANG", "LC_", "LD_", "TZ", "MALLOC_", "OMP_", "GOMP_", "KMP_", "OPENBLAS_"),
    *("MKL_", "LOKY_", "JOBLIB_", "SKLEARN_", "SCIPY_", "NPY_", "NUMPY_", "PANDAS_", "ARROW_"),
)  # fmt: skip


def fixed_state() -> tuple[object, ...]:
    """What a fork cannot change. A call in which it differs from the server's runs cold."""
    variables = sorted(item for item in os.environ.items() if item[0].startswith(_READ_AT_START))
    interpreter = sys.prefix, __file__, tuple(sys.flags), sys.warnoptions
    return interpreter, variables, os.sched_getaffinity(0), os.geteuid(), os.getegid()


def send_number(connection: socket.socket, number: int) -> None:
    connection.sendall(number.to_bytes(NUMBER_BYTES, signed=True))


def receive_number(connection: socket.socket) -> int:
    try:
        data = connection.recv(NUMBER_BYTES, socket.MSG_WAITALL)
    except ConnectionError:
        data = b""
    if not data:
        os.write(2, b'This call was lost: "mlrun warm" has ended, or could not serve it.\n')
        os._exit(1)
    return int.from_bytes(data, signed=True)


def call(address: str) -> None:
    """End with the call's status, or return if the server won't take it."""
    ignored = [int(number) for number in STOPPING if signal.getsignal(number) == signal.SIG_IGN]
    if signal.SIGINT not in ignored:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        connection, process = _hand_over(address, ignored)
    except OSError:
        return
    with connection:
        if not process:
            return

        def forward(number: int, _frame: object) -> None:
            try:  # noqa: SIM105 (contextlib is slow to import)
                os.kill(process, number)
            except ProcessLookupError:
                pass

        for number in STOPPING:
            signal.signal(number, forward)
        status = receive_number(connection)
    if status < 0:  # A signal killed the fork, so the same one ends the caller.
        if -status in STOPPING:
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    os._exit(status if status >= 0 else 128 - status)


def _hand_over(address: str, ignored: list[int]) -> tuple[socket.socket, int]:
    # Beyond the three streams, a shell passes files for `<(command)` and `3<file`.
    listed = os.listdir("/proc/self/fd")
    files = [int(name) for name in listed if os.path.lexists(f"/proc/self/fd/{name}")]
    if len(files) > MOST_FILES or not {0, 1, 2} <= set(files):
        raise OSError
    limits = [value for name, value in vars(resource).items() if name.startswith("RLIMIT_")]
    os.umask(umask := os.umask(0))
    request = marshal.dumps(
        {
            "fixed": fixed_state(),
            "argv": sys.argv,
            "path": sys.path,
            "environment": dict(os.environb),
            "directory": os.getcwd(),
            "files": files,
            "umask": umask,
            "limits": {kind: resource.getrlimit(kind) for kind in limits},
            "niceness": os.nice(0),
            "group": os.getpgrp(),
            "ignored": ignored,
        }
    )
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(address)
    socket.send_fds(connection, [len(request).to_bytes(NUMBER_BYTES)], files)
    connection.sendall(request)
    return connection, receive_number(connection)
