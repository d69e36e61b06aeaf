"""What can go wrong, in words for the user."""

import difflib
import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType


class MlrunError(Exception):
    """An error whose message is all that the user needs."""

    exit_status = 2


class InputError(MlrunError):
    """A config, file or argument is wrong."""


class SettingError(InputError):
    """A setting is wrong. Whoever knows the config's file adds the line of `key`."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(key, problem)
        self.key, self.problem = key, problem

    def __str__(self) -> str:
        return f"{self.key}: {self.problem}" if self.key else self.problem


@contextmanager
def under(section: str) -> Iterator[None]:
    """Place the keys of setting errors within a section of the config."""
    try:
        yield
    except SettingError as error:
        key = f"{section}.{error.key}" if error.key else section.removesuffix(".params")
        raise SettingError(key, error.problem) from None


class FitError(MlrunError):
    """The input was accepted, but no model came of it."""

    exit_status = 1


@dataclass(frozen=True)
class Notice:
    """A named repair or warning that the user should see."""

    name: str
    message: str


def listing(names: Iterable[object], most: int = 12) -> str:
    items = [str(name) for name in names]
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    by_lower = {option.lower(): option for option in known}
    if nearest := difflib.get_close_matches(name.lower()[:200], by_lower, n=1, cutoff=0.55):
        return f'Did you mean "{by_lower[nearest[0]]}"?'
    return f"Choose from: {listing(by_lower.values(), 30)}." if by_lower else ""


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f'{error.name} is not installed. In mlrun\'s folder, run: pip install ".[{extra}]"'
        ) from error
