"""From a path, a URL or standard input to plain bytes, and from bytes to lines of UTF-8."""

import codecs
import hashlib
import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from mlrun_cli.data.table import Request, check_size
from mlrun_cli.errors import InputError, Notice, SettingError, listing

BLOCK_BYTES = 2 << 20
MAX_LINE_BYTES = 64 << 20
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}


def is_url(source: object) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def cache_folder() -> Path:
    import pooch

    return Path(os.environ.get("MLRUN_CLI_CACHE") or pooch.os_cache("mlrun-cli"))


def download(url: str, sha256: str | None = None) -> Path:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    name = hashlib.sha256(url.encode()).hexdigest()[:32]
    try:
        return Path(pooch.retrieve(url, sha256 and sha256.lower(), name, cache_folder()))
    except OSError as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"the server answered {status}" if status else error.strerror or "no connection"
        raise InputError(f"Cannot download {url}: {cause}.") from error
    except ValueError as error:
        problem = (
            f"the file at {url} has another checksum. It has changed, or is not the one meant."
        )
        raise SettingError("dataset.sha256", problem) from error


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"Cannot read {name}: there is no such file.") from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error


@contextmanager
def unpacked(source: Path | bytes | None, name: str) -> Iterator[Any]:
    """A binary stream that can `peek`, out of any gzip or zip wrapping. None is standard input."""
    with ExitStack() as stack:
        stream: Any
        if isinstance(source, Path):
            stream = stack.enter_context(source.open("rb"))
        else:
            stream = sys.stdin.buffer if source is None else io.BytesIO(source)
        if not hasattr(stream, "peek"):
            stream = io.BufferedReader(io.BytesIO(stream.read()))
        start = stream.peek(8)
        if start.startswith(b"\x1f\x8b"):
            import gzip

            stream = stack.enter_context(gzip.open(stream))
        elif start.startswith(b"PK"):
            stream = _unzipped(seekable(stream), name, stack)
        yield stream


def seekable(stream: Any) -> Any:
    return stream if stream.seekable() else io.BufferedReader(io.BytesIO(stream.read()))


def _unzipped(stream: Any, name: str, stack: ExitStack) -> Any:
    import zipfile

    if stream.peek(4)[2:4] not in (b"\x03\x04", b"\x05\x06"):
        return stream
    archive = stack.enter_context(zipfile.ZipFile(stream))
    if _WORKBOOK_PARTS.intersection(archive.namelist()):
        check_size(name, 0, 0, sum(part.file_size for part in archive.infolist()))
        stream.seek(0)
        return stream
    members = [
        member
        for member in archive.namelist()
        if not member.endswith("/") and not Path(member).name.lower().startswith((".", "readme"))
    ]
    if len(members) != 1:
        held = listing(members, 5) or "no file"
        raise InputError(f"{name} holds {held}. Unpack it, and name the one table to read.")
    if archive.getinfo(members[0]).flag_bits & 1:
        raise InputError(f"{name} needs a password. Unpack it first.")
    return stack.enter_context(archive.open(members[0]))


def text_blocks(stream: Any, name: str, request: Request, notices: list[Notice]) -> Iterator[bytes]:
    """Whole lines as UTF-8, ended by `\\n`, a few megabytes at a time."""
    data = stream.read(BLOCK_BYTES)
    encoding = _encoding(data, name, request)
    if encoding == "cp1252" and not request.reading.encoding:
        message = f"{name}: read as Windows-1252. If letters look wrong, set dataset.encoding."
        notices.append(Notice("encoding", message))
    decoder = codecs.getincrementaldecoder(encoding)()
    rest, first = b"", True
    while data:
        following = stream.read(BLOCK_BYTES)
        if encoding != "utf-8" or not data.isascii() or decoder.getstate()[0]:
            try:
                data = decoder.decode(data, final=not following).encode()
            except UnicodeError as error:
                problem = (
                    f"{name} is not all {encoding} text. Save it as UTF-8, or set dataset.encoding."
                )
                raise InputError(problem) from error
        data = data.removeprefix(codecs.BOM_UTF8) if first else data
        end = (data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1) if following else len(data)
        if end or not following:
            block, rest = b"".join((rest, memoryview(data)[:end])), data[end:]
            if b"\r" in block:
                block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            yield block if following else block.rstrip(b"\n\x1a") + b"\n"
        elif len(rest := rest + data) > MAX_LINE_BYTES:
            raise InputError(f"{name} has a line of more than {MAX_LINE_BYTES >> 20} MB.")
        data, first = following, False


def _encoding(head: bytes, name: str, request: Request) -> str:
    given = request.reading.encoding
    try:
        if given and not request.inherited:
            "".encode(given)
            return codecs.lookup(given).name
    except LookupError:
        raise SettingError("dataset.encoding", f'"{given}" is not a known encoding.') from None
    from charset_normalizer import from_bytes

    if len(head) == BLOCK_BYTES and (end := head.rfind(b"\n")) > 0:
        head = head[: end + end % 2]  # Whole characters only.
    # Tables are not prose, and judging them as prose takes "€ °" in UTF-8 for Windows-1252.
    # With next to nothing to judge, the first candidate that decodes every byte wins.
    candidates = ["utf_8", "utf_16", "utf_32", given or "cp1252"]
    match = from_bytes(
        head,
        steps=1,
        chunk_size=1,
        threshold=10,
        cp_isolation=candidates,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(
            f"{name} is not a table in a known format, nor text in UTF-8, UTF-16 or Windows-1252."
            "\n  If it is text, save it as UTF-8, or set dataset.encoding."
        )
    return codecs.lookup(match.encoding).name
