"""Shuffling more rows than fit in memory, by way of temporary files."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

# The fields of a Dataset that have one entry a row: the DataFrame "X", and arrays.
Rows = dict[str, Any]
ROW_FIELDS = ("X", "y", "row_numbers", "ids", "weights")
_PILES = 32


def take(rows: Rows, places: np.ndarray) -> Rows:
    return {name: values.take(places, axis=0) for name, values in rows.items()}


def join(parts: list[Rows]) -> Rows:
    X = pd.concat([part["X"] for part in parts], ignore_index=True)
    names = parts[0].keys() - {"X"}
    return {"X": X} | {name: np.concatenate([part[name] for part in parts]) for name in names}


def batched(parts: Iterable[Rows], size: int) -> Iterator[Rows]:
    """The same rows, `size` at a time."""
    held: list[Rows] = []
    room = size
    for part in parts:
        start, end = 0, len(part["X"])
        while start < end:
            stop = min(start + room, end)
            held.append({name: values[start:stop] for name, values in part.items()})
            room, start = room - (stop - start), stop
            if not room:
                yield join(held)
                held, room = [], size
    if held:
        yield join(held)


class Spool:
    """Rows on disk, in a file with no name, which is gone however the process ends."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.count, self._parts = folder, 0, 0
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115

    def append(self, rows: Rows) -> None:
        pickle.dump(rows, self._file, pickle.HIGHEST_PROTOCOL)
        self.count, self._parts = self.count + len(rows["X"]), self._parts + 1

    def __iter__(self) -> Iterator[Rows]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._parts))

    def close(self) -> None:
        self._file.close()


def shuffled(parts: Iterable[Rows], seed: int, size: int, folder: Path) -> Iterator[Rows]:
    """The rows in order of a random number each, so the order doesn't depend on `size`.

    All of `parts` is read before the first rows come. About `size` rows are in memory at a time.
    """
    random = np.random.default_rng(seed)
    keyed = (part | {"key": random.random(len(part["X"]))} for part in parts)
    return _sorted(keyed, np.linspace(0, 1, _PILES + 1), size, folder)


def _sorted(parts: Iterable[Rows], edges: np.ndarray, size: int, folder: Path) -> Iterator[Rows]:
    """Deal rows into piles by key. Sort each pile in memory, or deal it again if it is large."""
    with ExitStack() as stack:
        piles = [stack.enter_context(closing(Spool(folder))) for _ in edges[1:]]
        for batch in batched(parts, size):
            choice = np.digitize(batch["key"], edges[1:-1])
            for index in np.unique(choice):
                piles[index].append(take(batch, np.flatnonzero(choice == index)))
        for pile, (low, high) in zip(piles, pairwise(edges), strict=True):
            if pile.count > size:
                count = min(_PILES, 2 * pile.count // size)
                yield from _sorted(pile, np.linspace(low, high, count + 1), size, folder)
            elif pile.count:
                rows = join(list(pile))
                yield take(rows, np.argsort(rows.pop("key"), kind="stable"))
            pile.close()
