"""Everything that is printed. A terminal gets rich tables; a pipe gets plain, unwrapped text."""

import sys
import unicodedata
from collections.abc import Iterable
from typing import Any, TextIO

from mlrun_cli.errors import Notice
from mlrun_cli.views.tables import Table

# Past this, rich takes longer to lay a table out than the command takes to run.
MOST_RICH_ROWS = 200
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


def write_json(document: Any) -> None:
    import orjson

    options = orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
    write(orjson.dumps(document, option=options).decode() + "\n")


def heading(text: str) -> None:
    _print(sys.stdout, (text, "bold"))
    print()


def say(text: str = "") -> None:
    _print(sys.stdout, (text, ""))


def fields(values: dict[str, str]) -> None:
    """Labelled lines, never wrapped, so that paths and commands can be copied."""
    width = max(map(len, values)) + 2
    for label, text in values.items():
        _print(sys.stdout, (label.ljust(width), "bold"), (text, ""))


def remark(text: str) -> None:
    _print(sys.stderr, (text, ""))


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


def _print(stream: TextIO, *parts: tuple[str, str]) -> None:
    if stream is sys.stderr:
        sys.stdout.flush()  # Keep the order where both streams go to one place.
    if not stream.isatty():
        print("".join(printable(text) for text, _ in parts), file=stream)
        return
    from rich.console import Console
    from rich.text import Text

    line = Text.assemble(*((printable(text), style) for text, style in parts))
    Console(file=stream).print(line, soft_wrap=True)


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
    print("\n".join("  " + "  ".join(row).rstrip() for row in zip(*columns, strict=True)))


def _show_rich(table: Table, cells: list[list[str]]) -> None:
    import rich.box
    import rich.table
    from rich.console import Console
    from rich.text import Text

    drawn = rich.table.Table(box=rich.box.ROUNDED, border_style="dim", header_style="cyan")
    for index, header in enumerate(cells[0]):
        justify: Any = "right" if table.is_numeric(index) else "left"
        drawn.add_column(Text(header), justify=justify, overflow="fold")
    for place, row in enumerate(cells[1:]):
        drawn.add_row(
            *(
                Text(cell, "bold green" if (place, index) in table.strong else "")
                for index, cell in enumerate(row)
            )
        )
    console = Console(file=sys.stdout)
    # Rich would split numbers and paths across lines to make a wide table fit.
    words = sum(
        max(_width(word) for cell in column for word in cell.split(" ")) + 3
        for column in zip(*cells, strict=True)
    )
    if words + 1 > console.width:
        _show_plain(table, cells)
    else:
        console.print(drawn)
