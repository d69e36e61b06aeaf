"""Seeded tables of any size. The label, where there is one, is the column ``y``."""

import numpy as np
import pandas as pd


def numbers(rows: int, columns: int, classes: int = 2, spread: float = 0.3) -> pd.DataFrame:
    """Normal noise about one centre for each class."""
    rng = np.random.default_rng(0)
    centres = rng.normal(0, spread, (classes, columns))
    labels = rng.integers(classes, size=rows)
    values = (centres[labels] + rng.standard_normal((rows, columns))).round(4)
    return pd.DataFrame(values).add_prefix("x").assign(y=_names("class", classes)[labels])


def categories(rows: int, columns: int, levels: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    codes = rng.integers(levels, size=(rows, columns))
    signal = rng.standard_normal(levels)[codes].sum(axis=1) + rng.standard_normal(rows)
    table = pd.DataFrame(_names("level", levels)[codes]).add_prefix("c")
    return table.assign(y=np.where(signal > 0, "yes", "no"))


def text(rows: int, length: int = 30, vocabulary: int = 20_000) -> pd.DataFrame:
    """Documents whose words are as unevenly used as a language's."""
    rng = np.random.default_rng(0)
    words = (vocabulary ** rng.random((rows, length))).astype(int)
    signal = rng.standard_normal(vocabulary)[words].sum(axis=1)
    documents = list(map(" ".join, _names("word", vocabulary)[words]))
    return pd.DataFrame({"text": documents, "y": np.where(signal > np.median(signal), "yes", "no")})


def _names(prefix: str, count: int) -> np.ndarray:
    return np.array([f"{prefix}{number}" for number in range(count)], dtype=object)
