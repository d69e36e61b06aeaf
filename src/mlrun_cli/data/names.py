"""Column names, as headers and people spell them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable

from mlrun_cli.errors import InputError, SettingError, suggest

UNNAMED = re.compile(r"column_\d+|Unnamed: \d+")


def fold(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip()


def bare_name(name: str) -> str:
    return re.sub(r" ?[(\[].{0,40}[)\]]$", "", fold(name))


def match_column(name: str, names: Collection[str]) -> str | None:
    """The one column that `name` means, apart from case, spacing and a unit in brackets."""
    if name in names:
        return name
    wanted = fold(name)
    found = [each for each in names if fold(each) == wanted] or [
        each for each in names if bare_name(each) == wanted
    ]
    if len(found) > 1:
        raise InputError(
            f'"{name}" could be column "{found[0]}" or "{found[1]}". Spell it exactly.'
        )
    return found[0] if found else None


def find_column(name: str, names: Collection[str], key: str) -> str:
    try:
        found = match_column(name, names)
    except InputError as error:
        raise SettingError(key, str(error)) from None
    if found is not None:
        return found
    if names and all(UNNAMED.fullmatch(each) for each in names):
        hint = (
            f"The file has no header: name its {len(names):,} columns under dataset.columns "
            "(on the command line, --columns a,b)."
        )
    else:
        hint = suggest(name, names)
    raise SettingError(key, f'there is no column "{name}". {hint}')


def header_names(cells: Iterable[str], source: str) -> list[str]:
    """Blank names become `column_3` and so on. A repeated name is refused."""
    names = [
        unicodedata.normalize("NFC", " ".join(cell.split())) or f"column_{position}"
        for position, cell in enumerate(cells, 1)
    ]
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f'{source}: {count} columns are named "{name}". Rename or delete one.')
    return names
