"""Where the `mlrun` process starts and ends. A warm call gets no further, so it imports little."""

import os
import sys

WARM_VARIABLE = "MLRUN_CLI_WARM"
# Imports make many objects and no garbage; the collector rests for about as long as they take.
_IMPORT_SECONDS = 2.0
_BROKEN_PIPE = 141


def main() -> None:
    # OpenMP's idle threads spin for long by default, which makes two runs at once many times
    # slower. Never spinning would make one small boosting fit three times slower.
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
        os.environ.setdefault("GOMP_SPINCOUNT", "300")
    if sys.platform == "linux" and (address := os.environ.get(WARM_VARIABLE)):
        from mlrun_cli.cli.warm_client import call

        call(address)  # Returns only if the call has to run cold.

    import gc
    import threading

    gc.disable()
    resume = threading.Timer(_IMPORT_SECONDS, gc.enable)
    resume.daemon = True
    resume.start()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=gc.freeze, after_in_parent=gc.unfreeze, after_in_child=gc.enable)
    # Tearing the interpreter down would only free memory, slowly.
    os._exit(run_command(sys.argv[1:]))


def run_command(arguments: list[str]) -> int:
    """Run a command as this process's only job, leaving nothing to be done at exit."""
    from mlrun_cli.cli import signals

    signals.stop_on_signals()
    from mlrun_cli.cli.app import run

    try:
        status = run(arguments)
    except BrokenPipeError:
        status = _BROKEN_PIPE
    except Exception:
        sys.excepthook(*sys.exc_info())
        status = 1
    try:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
    except BrokenPipeError:
        status = status or _BROKEN_PIPE
    except OSError as error:
        if not status:
            os.write(2, f"Cannot write the output: {error.strerror}.\n".encode())
        status = status or 2
    signals.end_children()
    return status
