"""Everything that is printed. A terminal gets rich tables; a pipe gets plain, unwrapped text."""

import io
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO

from mlrun_cli.errors import Notice
from mlrun_cli.views.tables import Table

# Past this, rich takes longer to lay a table out than the command takes to run.
MOST_RICH_ROWS = 200
GAP = 2
PROSE_WIDTH = 14
# Controls, and the marks that reorder a line.
_ESCAPES = {
    code: ascii(chr(code))[1:-1]
    for code in (*range(32), *range(127, 160), *range(0x2028, 0x202F), *range(0x2066, 0x206A))
}
_ESCAPES_BUT_LAYOUT = {code: text for code, text in _ESCAPES.items() if chr(code) not in "\n\t"}


def printable(text: str) -> str:
    """Users' text with its control codes spelled out, so that a terminal won't obey them."""
    return text.translate(_ESCAPES_BUT_LAYOUT)


def write(text: str) -> None:
    """A result that a program may read: exact in a pipe, printable on a terminal."""
    sys.stdout.write(printable(text) if sys.stdout.isatty() else text)


@contextmanager
def guarded_output() -> Iterator[None]:
    """Treat the whole lines of UTF-8 that the block prints as `write` does."""
    stream = sys.stdout

    class Guard(io.BytesIO):
        def write(self, data: Any) -> int:
            stream.write(printable(str(data, "utf-8")))
            return len(data)

    guarded = io.TextIOWrapper(Guard(), "utf-8", write_through=True)
    with redirect_stdout(guarded if stream.isatty() else stream):
        yield


def write_json(document: Any) -> None:
    import orjson

    options = orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
    with guarded_output():
        sys.stdout.flush()
        sys.stdout.buffer.write(orjson.dumps(document, option=options) + b"\n")  # Always UTF-8.


def heading(text: str) -> None:
    _print(sys.stdout, (text, "bold"))
    print()


def say(text: str = "") -> None:
    _print(sys.stdout, (text, ""))


def fields(values: dict[str, str]) -> None:
    """Labelled lines, never wrapped, so that paths and commands can be copied."""
    width = max(map(len, values)) + 2
    for label, text in values.items():
        _print(sys.stdout, (label.ljust(width), "bold"), (text, ""), wrap=False)


def remark(text: str) -> None:
    _print(sys.stderr, (text, ""), wrap=False)


def warn(notices: Iterable[Notice]) -> None:
    for notice in notices:
        _print(sys.stderr, (f"warning ({notice.name}): ", "yellow"), (notice.message, ""))


def error(message: str) -> None:
    _print(sys.stderr, ("error: ", "bold red"), (message, ""))


def show(*tables: Table | None) -> None:
    for table in tables:
        if table and table.rows:
            rich = sys.stdout.isatty() and len(table.rows) <= MOST_RICH_ROWS
            _print(sys.stdout, (table.title, "bold"))
            cells = [[_one_line(cell) for cell in row] for row in (table.headers, *table.rows)]
            (_show_rich if rich else _show_plain)(table, cells)
            if table.note:
                _print(sys.stdout, (table.note, "dim"))
            print()


def _print(stream: TextIO, *parts: tuple[str, str], wrap: bool = True) -> None:
    if stream is sys.stderr:
        sys.stdout.flush()  # Keep the order where both streams go to one place.
    if not stream.isatty():
        print("".join(printable(text) for text, _ in parts), file=stream)
        return
    from rich.console import Console
    from rich.text import Text

    line = Text.assemble(*((printable(text), style) for text, style in parts))
    Console(file=stream).print(line, soft_wrap=not wrap)


def _one_line(cell: str) -> str:
    return cell if cell.isprintable() else cell.translate(_ESCAPES)


def _width(cell: str) -> int:
    if cell.isascii():
        return len(cell)
    return sum(
        2 if unicodedata.east_asian_width(letter) in "WF" else not unicodedata.combining(letter)
        for letter in cell
    )


def _show_plain(table: Table, cells: list[list[str]]) -> None:
    columns = []
    for index, column in enumerate(zip(*cells, strict=True)):
        pad = str.rjust if table.is_numeric(index) else str.ljust
        widths = list(map(_width, column))
        widest = max(widths)
        columns.append(
            [
                pad(cell, len(cell) + widest - width)
                for cell, width in zip(column, widths, strict=True)
            ]
        )
    print("\n".join(" " + (" " * GAP).join(row).rstrip() for row in zip(*columns, strict=True)))


def _show_rich(table: Table, cells: list[list[str]]) -> None:
    import rich.box
    import rich.table
    from rich.console import Console
    from rich.text import Text

    console = Console(file=sys.stdout)
    widths = _fitted_widths(table, cells, console.width - GAP * len(table.headers))
    if widths is None:
        _show_plain(table, cells)
        return
    drawn = rich.table.Table(
        box=rich.box.SIMPLE_HEAD,
        show_edge=False,
        padding=(0, 0, 0, GAP - 1),
        border_style="dim",
        header_style="cyan",
    )
    for index, (header, width) in enumerate(zip(cells[0], widths, strict=True)):
        justify: Any = "right" if table.is_numeric(index) else "left"
        drawn.add_column(Text(header), justify=justify, width=width, overflow="fold")
    for place, row in enumerate(cells[1:]):
        drawn.add_row(
            *(
                Text(cell, "bold green" if (place, index) in table.strong else "")
                for index, cell in enumerate(row)
            )
        )
    console.print(drawn)


def _fitted_widths(table: Table, cells: list[list[str]], room: int) -> list[int] | None:
    """Widths that wrap only prose, if any fit. Rich's own would cut numbers and paths."""
    columns = list(zip(*cells, strict=True))
    widths = [max(map(_width, column)) for column in columns]
    least = []
    for index, (header, *body) in enumerate(columns):
        words = body if table.is_numeric(index) else " ".join(body).split()
        longest = max(map(_width, [*header.split(), *words]), default=1)
        is_prose = index > 0 and len(words) > len(body)
        least.append(min(longest, PROSE_WIDTH) if is_prose else longest)
    if sum(least) > room:
        return None
    widths = [min(width, room) for width in widths]
    while sum(widths) > room:
        widths[max(range(len(widths)), key=lambda index: widths[index] - least[index])] -= 1
    return widths
