"""Files and folders that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mlrun_cli.errors import InputError

_drafts: set[Path] = set()


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a hidden path beside `target`, which takes its place if the block succeeds."""
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {target}: it is not an ordinary file.")
    final = target.resolve()  # Write through a link, not over it.
    draft = final.with_name(f".draft-{os.urandom(6).hex()}{target.suffix}")
    _drafts.add(draft)
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror or error}.") from error
    finally:
        _discard(draft)


def discard_drafts() -> None:
    """For a process that is about to end without unwinding."""
    for draft in list(_drafts):
        _discard(draft)


def _discard(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):
        draft.unlink()
    _drafts.discard(draft)


def check_output(target: Path, inputs: Iterable[str | Path | None]) -> None:
    """Refuse, before any work, an output that would destroy an input or cannot be written."""
    if target.is_dir():
        raise InputError(f"Cannot write {target}: it is a folder. Name a file.")
    for source in inputs:
        if source and target.exists() and os.path.exists(source) and target.samefile(source):
            raise InputError(f"Cannot write {target}: it is also an input. Choose another name.")
    check_folder(target.parent)


def check_folder(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write in {folder}: {nearest} is not a writable folder.")
