"""Categories and multi-valued cells, whose spelling may vary."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from mlrun_cli.data.table import distinct

_WHOLE_WITH_POINT = re.compile(r"(-?\d+)\.0")
_DIGIT = re.compile(r"\d")


def tidy(text: str) -> str:
    text = " ".join(text.split())
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def key(text: str) -> str:
    """Equal for two spellings of one category. Case matters in codes: `a`, `Aa`, `x7Q`."""
    text = text.removesuffix(".") if text[-2:-1].isalpha() else text
    if _DIGIT.search(text):
        whole = _WHOLE_WITH_POINT.fullmatch(text)
        return whole[1] if whole else text
    folded = unicodedata.normalize("NFKC", text).casefold()
    return folded if len(text) > 2 or folded in ("no", "ok") else text


def count_values(cells: Any, missing: Sequence[str], separator: str | None) -> Counter[str]:
    """How often each spelling occurs; each item's, if cells hold several."""
    texts, codes = distinct(cells)
    counts: Counter[str] = Counter()
    for text, count in zip(texts.to_pylist(), np.bincount(codes).tolist(), strict=False):
        for item in _items(text, missing, separator):
            counts[item] += count
    return counts


def learn_levels(counts: Counter[str]) -> tuple[list[str], dict[str, str]]:
    """The commonest spelling of each category, and the spellings that give way to one."""
    chosen: dict[str, str] = {}
    merged = {}
    for text, _ in counts.most_common():
        if (level := chosen.setdefault(key(text), text)) != text:
            merged[text] = level
    return sorted(chosen.values()), merged


def _items(text: str, missing: Sequence[str], separator: str | None) -> list[str]:
    parts = text.split(separator) if separator else [text]
    return [item for item in map(tidy, parts) if item and item not in missing]


class Speller:
    """Respells cells as the levels that they mean, and counts those that mean none."""

    def __init__(
        self, levels: Iterable[object], missing: Sequence[str], separator: str | None = None
    ) -> None:
        self.levels = {str(level) for level in levels}
        self.missing, self.separator = missing, separator
        self.unseen: Counter[str] = Counter()
        self._by_key: dict[str, str] = {}

    def __call__(self, cells: Any) -> Any:
        texts, codes = distinct(cells)
        spelled = [
            text if text in self.levels else self._respell(text, count)
            for text, count in zip(texts.to_pylist(), np.bincount(codes).tolist(), strict=False)
        ]
        return pa.array([*spelled, None], pa.large_string()).take(codes)

    def _respell(self, text: str, count: int) -> str | None:
        self._by_key = self._by_key or {key(level): level for level in self.levels}
        items = []
        for item in _items(text, self.missing, self.separator):
            level = self._by_key.get(key(item))
            if level is None and self.levels:
                # The tally must not grow with the length of a streamed file.
                self.unseen[item if item in self.unseen or len(self.unseen) < 1000 else ""] += count
            items.append(level or item)
        return "|".join(dict.fromkeys(items)) or None
