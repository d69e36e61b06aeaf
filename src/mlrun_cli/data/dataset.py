"""A table made ready for the engine."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mlrun_cli.data.schema import Schema
from mlrun_cli.errors import Notice


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    # The schema's features, on a RangeIndex. Numbers are float64 and dates datetime64. Categories,
    # text and sets (items joined by "|") are pandas strings. A missing value is NaN or NaT.
    X: pd.DataFrame
    # One dimension for one target, two for several. Classes keep their labels: int64, bool or
    # str objects. Regression targets are float64. Never missing.
    y: np.ndarray | None
    # Where it came from, for people; and a hash of the bytes or arrays read.
    source: str
    digest: str
    # Each row's 1-based place among the data rows of its file.
    row_numbers: np.ndarray
    ids: np.ndarray | None = None
    # Integer codes. Times keep their order, and equal times share a code.
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    weights: np.ndarray | None = None
    # The last this many rows came from `test_path`.
    test_rows: int = 0
    # Columns that are not features, each with a short reason, such as "identifier" or "group".
    left_out: dict[str, str] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
