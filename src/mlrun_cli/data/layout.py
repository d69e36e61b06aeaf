"""Finding the separator and the header in the first rows of a file."""

import csv
import io
import itertools
import re
from collections import Counter
from dataclasses import dataclass, field

from mlrun_cli.data.names import fold, header_names
from mlrun_cli.data.numbers import LOOKS_NUMERIC, MISSING
from mlrun_cli.data.table import Request, check_size
from mlrun_cli.errors import InputError, Notice, counted

SAMPLE_ROWS = 100
# A file of one column has no separator. This control character stands in for it.
NO_SEPARATOR = "\x1f"
_SEPARATORS = ("\t", ";", "|", ",", " ")
_JUDGED_COLUMNS = 200
_WITH_UNIT = re.compile(r"[-+]?\d[\d.,]*+ [^\d\s]{1,12}")

Row = list[str]


@dataclass(frozen=True)
class Layout:
    names: list[str]
    has_header: bool
    # Rows above the data, and how many cells a row of data has and must have.
    skip: int
    width: int
    least: int
    notices: list[Notice] = field(default_factory=list)


def split_rows(text: str, separator: str) -> list[tuple[int, Row]]:
    """Each row, with the number of lines above it."""
    csv.field_size_limit(2**31 - 1)
    lines = (
        (line.replace("\t", " ").strip(" \n") + "\n" for line in io.StringIO(text))
        if separator == " "
        else io.StringIO(text)
    )
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, above = [], 0
    for row in reader:
        rows.append((above, row))
        above = reader.line_num
    return rows


def find_separator(text: str, request: Request) -> str:
    """The one that cuts the most rows into the same number of cells."""
    given = request.reading.separator
    if given:
        given = {"tab": "\t", "\\t": "\t", "space": " "}.get(given, given.strip(" ") or " ")
        if not request.inherited:
            return given
    if fold(text.partition("\n")[0].strip('"')) in map(fold, request.names):
        return NO_SEPARATOR
    best, best_score = NO_SEPARATOR, 0.3
    for separator in filter(None, (given, *_SEPARATORS)):
        if separator not in text or best_score == 1:
            continue
        cut = text.replace(separator, "\x1e") if len(separator) > 1 else text
        rows = split_rows(cut, separator if len(separator) == 1 else "\x1e")
        score = _evenness([row for _, row in rows if row and not row[0].startswith("# ")])
        if separator == " " and (score < 0.8 or not _mostly_has_numbers([row for _, row in rows])):
            continue
        if score > best_score:
            best, best_score = separator, score
    return best


def _evenness(rows: list[Row]) -> float:
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    width, count = widths.most_common(1)[0]
    return (count + (widths[width - 1] + widths[width + 1]) / 2) / len(rows)


def _mostly_has_numbers(rows: list[Row]) -> bool:
    return sum(any(map(_is_number, row)) for row in rows) * 2 >= sum(map(bool, rows))


def _is_number(cell: str) -> bool:
    return bool(LOOKS_NUMERIC.fullmatch(cell) or _WITH_UNIT.fullmatch(cell))


def _is_word(cell: str) -> bool:
    return cell.lower() not in MISSING and not _is_number(cell)


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _reach(row: Row) -> int:
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell), 0)


def find_layout(sample: list[Row], source: str, request: Request) -> Layout:
    rows = {at: [cell.strip() for cell in row] for at, row in enumerate(sample)}
    rows = {at: row for at, row in rows.items() if any(row)}
    if not rows:
        raise InputError(f"{source} is empty.")
    body = list(rows.values())[len(rows) // 2 :]
    width = Counter(map(len, body)).most_common(1)[0][0]
    check_size(source, 0, width)
    numeric = _numeric_columns(body, width)
    known = {fold(name) for name in request.names if not _is_number(name)}

    top = _first_table_row(rows, body, numeric, known)
    first, below = rows[top], [row for at, row in rows.items() if at > top]
    notices = []
    if titles := sum(at < top for at in rows):
        notices.append(
            Notice("title", f"{source}: skipped {counted(titles, 'line')} above the table.")
        )
    if not _is_header(first, below, numeric, known, request):
        return Layout(header_names([""] * width, source), False, top, width, width, notices)

    skip = top + 1
    if len(below) > 2 and _is_units_row(below[0], numeric):
        skip = next(at for at in rows if at > top) + 1
        notices.append(Notice("units", f"{source}: skipped the row of units under the header."))
        below = below[1:]
    first[0] = first[0].removeprefix("# ")
    if len(first) == width - 1 and len(below) > 1 and _are_row_names(below, width):
        first = ["", *first]
    least = _reach(first)
    if len(first) >= width >= least:  # Blank names at the end may stand over real columns.
        least = width if any(len(row) >= width and row[width - 1] for row in below) else least
    count = max(least, min(len(first), width))
    return Layout(
        header_names(first[:count], source), True, skip, max(width, count), least, notices
    )


def _numeric_columns(body: list[Row], width: int) -> list[int]:
    found = []
    for at in range(min(width, _JUDGED_COLUMNS)):
        cells = [row[at] for row in body[-20:] if at < len(row)]
        if sum(map(_is_number, cells)) > sum(map(_is_word, cells)):
            found.append(at)
    return found


def _cells(row: Row, columns: list[int]) -> Row:
    return [row[at] for at in columns if at < len(row)]


def _first_table_row(
    rows: dict[int, Row], body: list[Row], numeric: list[int], known: set[str]
) -> int:
    """Titles and notes are narrower than the header, or than the data if there is none."""
    usual = sorted(map(_filled, body))[len(body) // 2]
    reach = max(map(_reach, body))
    header, most = None, 0
    for at, row in itertools.islice(rows.items(), 40):
        if row[0].startswith("#") and len(row) < reach:
            continue
        cells = _cells(row, numeric)
        if any(map(_is_number, cells)) or not numeric:
            wide = (
                _reach(row) >= reach
                or _filled(row) >= max(usual, 2)
                or _filled(row) > max(2, reach / 2)
            )
            if header is not None and (wide or most >= usual):
                return header
            if wide:
                return at
        elif known and known <= set(map(fold, row)) and _filled(row) >= usual:
            return at
        elif _filled(row) > most and (_filled(row) > 1 or _reach(row) >= reach):
            header, most = at, _filled(row)
    return next(iter(rows)) if header is None else header


def _is_header(
    row: Row, below: list[Row], numeric: list[int], known: set[str], request: Request
) -> bool:
    cells = _cells(row, numeric)
    words, numbers = sum(map(_is_word, cells)), list(filter(_is_number, cells))
    expected = request.inherited and len(request.names) > 1 and set(request.names) <= set(row)
    if expected or (words and words >= len(numbers)):
        return True
    # A name does not come again in its own column, as a class label does.
    recurs = [
        cell
        for at, cell in enumerate(row[:_JUDGED_COLUMNS])
        if _is_word(cell) and any(other[at : at + 1] == [cell] for other in below if other != row)
    ]
    named = known.intersection(map(fold, row))
    if named and (len(recurs) < len(row) - len(numbers) or not numbers):
        return not (request.reading.columns and len(named) == 1 < len(row) and recurs)
    if request.reading.columns or recurs:
        return False
    return not numbers or _count_up(numbers, below)


def _count_up(numbers: Row, below: list[Row]) -> bool:
    """Names such as 0, 1, 2 or 2019, 2020, 2021, over values that do not run like them."""

    def step_by_one(cells: Row) -> bool:
        whole = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 9]
        return len(whole) == len(cells) and all(b - a == 1 for a, b in itertools.pairwise(whole))

    if len(numbers) < 3 or not below or not step_by_one(numbers):
        return False
    # Small whole numbers could as well be the first row of a table of small whole numbers.
    values = [cell for row in below[:20] for cell in row if _is_number(cell)]
    return numbers[0] not in values or not all(map(str.isdecimal, values))


def _is_units_row(row: Row, numeric: list[int]) -> bool:
    cells = _cells(row, numeric)
    others = [cell for at, cell in enumerate(row[:_JUDGED_COLUMNS]) if at not in numeric]
    words = sum(map(_is_word, cells))
    return (
        (words >= 2 or (words == 1 and any(cell[:1] in ("(", "[") for cell in cells)))
        and not any(map(_is_number, cells))
        and all(cell in ("", "-") or cell[0] in "([" for cell in others)
    )


def _are_row_names(rows: list[Row], width: int) -> bool:
    """R's write.table numbers the rows, and gives that column no cell in the header."""
    return all(
        len(row) == width and row[-1] and row[0] == str(number)
        for number, row in enumerate(rows, 1)
    )
