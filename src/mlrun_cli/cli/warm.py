"""`mlrun warm`: import once, run a command, and serve the `mlrun` calls inside it from forks."""

import gc
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from mlrun_cli.cli.entry import WARM_VARIABLE
from mlrun_cli.cli.signals import STOPPING, restore_signals
from mlrun_cli.engine.executors.lifetime import die_with
from mlrun_cli.errors import InputError, MlrunError

# Elsewhere, system libraries make a fork without an exec unsafe.
CAN_FORK = sys.platform == "linux"


def run_warm(command: list[str]) -> int:
    if not command:
        raise InputError("Name a command to run, as in: mlrun warm -- bash loop.sh")
    restore_signals()
    with ExitStack() as stack:
        listener = _listen(stack) if CAN_FORK else None
        server = _Server(command, listener)
        stack.enter_context(_handling(server))
        if listener:
            server.serve(listener)
        status = server.command.wait()
    return status if status >= 0 else 128 - status


def _listen(stack: ExitStack) -> socket.socket | None:
    """A socket in a folder that only this user can enter. Without one, calls run cold."""
    try:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="mlrun-"))
        listener = stack.enter_context(socket.socket(socket.AF_UNIX))
        listener.bind(os.path.join(folder, "warm"))
        os.chmod(listener.getsockname(), 0o600)
        listener.listen(socket.SOMAXCONN)
    except OSError as error:
        print(f"Calls will run cold: cannot make a socket in TMPDIR ({error}).", file=sys.stderr)
        return None
    return listener


@contextmanager
def _handling(server: "_Server") -> Iterator[None]:
    heeded = [number for number in STOPPING if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, server.forward) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class _Server:
    def __init__(self, command: list[str], listener: socket.socket | None) -> None:
        self.calls: dict[int, socket.socket] = {}  # By the process that serves each.
        self.interrupted = self.loaded = False
        self.ending: set[int] = set()
        address = {WARM_VARIABLE: listener.getsockname()} if listener else {}
        tie = partial(die_with, os.getpid()) if listener else None
        try:
            self.command = subprocess.Popen(
                command, env=os.environ | address, close_fds=False, preexec_fn=tie
            )
        except OSError as error:
            raise InputError(f'Cannot run "{command[0]}": {error.strerror}.') from error

    def forward(self, number: int, _frame: object) -> None:
        self.interrupted |= number == signal.SIGINT
        self.command.send_signal(number)
        self._signal_calls(number)

    def serve(self, listener: socket.socket) -> None:
        from mlrun_cli.cli.warm_client import fixed_state

        fixed = fixed_state()
        with _child_exits() as exits:
            try:
                while self.command.poll() is None:
                    self._step(listener, exits, fixed)
            finally:
                listener.close()
                self._signal_calls(signal.SIGTERM)
                self._reap(0)

    def _preload(self, folder: str) -> None:
        from mlrun_cli.cli.warm_call import reserve_file_numbers
        from mlrun_cli.cli.warm_rehearsal import rehearse

        reserve_file_numbers()
        gc.disable()
        with suppress(MlrunError, OSError):  # As on a full disk. Calls are then only slower.
            rehearse(folder)
        gc.freeze()  # A fork's collector then leaves these pages shared.
        gc.enable()
        self.loaded = True

    def _step(
        self, listener: socket.socket, exits: socket.socket, fixed: tuple[object, ...]
    ) -> None:
        watched = select.poll()
        watched.register(listener, select.POLLIN)
        watched.register(exits, select.POLLIN)
        for connection in self.calls.values():
            watched.register(connection, select.POLLHUP)
        ready = dict(watched.poll())
        if listener.fileno() in ready:
            if not self.loaded:  # Not before, so that a command with no calls ends at once.
                self._preload(os.path.dirname(listener.getsockname()))
            self._fork(listener, exits, fixed)
        if exits.fileno() in ready:
            exits.recv(4096)
        for process, connection in list(self.calls.items()):
            if connection.fileno() in ready:  # Its caller has gone, perhaps killed.
                os.kill(process, signal.SIGKILL)
                self.calls.pop(process).close()
                self.ending.add(process)
        self._reap(os.WNOHANG)

    def _fork(
        self, listener: socket.socket, exits: socket.socket, fixed: tuple[object, ...]
    ) -> None:
        from mlrun_cli.cli.warm_call import serve_call

        connection, _ = listener.accept()
        server = os.getpid()
        try:
            process = os.fork()
        except OSError:
            connection.close()  # The caller reports that its call was lost.
            return
        if process:
            self.calls[process] = connection
            return
        status = 1
        try:
            die_with(server)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            if (wakeup := signal.set_wakeup_fd(-1)) >= 0:  # Already unset on Python 3.13.
                os.close(wakeup)
            for other in (listener, exits, *self.calls.values()):
                other.close()
            status = serve_call(connection, fixed)
        finally:
            os._exit(status)

    def _signal_calls(self, number: int) -> None:
        for process in list(self.calls):
            with suppress(ProcessLookupError):
                os.kill(process, number)

    def _reap(self, options: int) -> None:
        from mlrun_cli.cli.warm_client import send_number

        for process in [*self.calls, *self.ending]:
            ended, outcome = os.waitpid(process, options)
            if not ended:
                continue
            self.ending.discard(process)
            status = os.waitstatus_to_exitcode(outcome)
            if self.interrupted and status == 128 + signal.SIGINT:
                status = -signal.SIGINT  # So that a shell leaves its loop.
            if connection := self.calls.pop(process, None):
                with connection, suppress(OSError):
                    send_number(connection, status)


@contextmanager
def _child_exits() -> Iterator[socket.socket]:
    """A socket that turns readable when a child process ends."""
    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)
        handler = signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False)
        try:
            yield reader
        finally:
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, handler)
