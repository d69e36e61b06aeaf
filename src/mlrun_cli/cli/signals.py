"""Ctrl-C and SIGTERM end the process at once, even inside a compiled fit, and leave no litter."""

import os
import signal
import socket
import sys
import threading
import time

from mlrun_cli.files import discard_drafts

STOPPING = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]
_SHOW_CURSOR = b"\x1b[?25h\n"

_stopping = threading.RLock()
# Python runs handlers between bytecodes only, but writes to this pair as soon as a signal comes.
_wakeup: list[socket.socket] = []


def stop_on_signals() -> None:
    _wakeup[:] = reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.fileno())
    for number in STOPPING:
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, lambda number, _: _stop(number))
    threading.Thread(target=_watch, args=(reader,), daemon=True).start()


def restore_signals() -> None:
    """Undo `stop_on_signals`."""
    if _wakeup:
        signal.set_wakeup_fd(-1)
        _wakeup.pop().close()
        _wakeup.clear()
        for number in STOPPING:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, signal.SIG_DFL)


def end_children() -> None:
    if multiprocessing := sys.modules.get("multiprocessing"):
        for child in multiprocessing.active_children():
            child.kill()
            child.join(1)


def _watch(reader: socket.socket) -> None:
    while received := reader.recv(1):
        if received[0] in STOPPING:
            # The main thread stops itself if it can, so that it never renames a half-removed draft.
            time.sleep(0.1)
            _stop(received[0])


def _stop(number: int) -> None:
    with _stopping:
        try:
            discard_drafts()
            end_children()
            if os.isatty(2):
                os.write(2, _SHOW_CURSOR)  # A progress bar hides it.
            if number == signal.SIGINT and os.name == "posix" and any(map(os.isatty, (0, 1, 2))):
                _die_of(number)
        finally:
            os._exit(128 + number)


def _die_of(number: int) -> None:
    """A shell reports 130 either way, but leaves its loop only if the signal did the killing."""
    import ctypes

    ctypes.CDLL(None).signal(number, None)  # signal.signal is for the main thread only.
    signal.raise_signal(number)


if hasattr(os, "register_at_fork"):
    # A fork shares the pair: a signal meant for a young worker must not reach our watcher.
    os.register_at_fork(
        before=lambda: signal.pthread_sigmask(signal.SIG_BLOCK, STOPPING),
        after_in_parent=lambda: signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPPING),
        after_in_child=restore_signals,
    )
    os.register_at_fork(after_in_child=lambda: signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPPING))
