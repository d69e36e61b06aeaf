"""What a whole file adds to a Schema that was learned from its first rows."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mlrun_cli.data.categories import learn_levels
from mlrun_cli.data.dataset import Dataset
from mlrun_cli.data.labels import MAX_CLASSES, positive_class
from mlrun_cli.data.parsing import read_rows
from mlrun_cli.data.schema import Column, Schema
from mlrun_cli.data.shuffling import ROW_FIELDS, Rows
from mlrun_cli.errors import Notice, SettingError

# Past this many in a column, further categories are not recorded.
MAX_LEVELS = 100_000


class Survey:
    """Counts rows, blanks, categories and classes as they pass."""

    def __init__(self, head: Dataset) -> None:
        self.rows = 0
        self.classes: Counter[Any] = Counter()
        self._head, self._notices = head, head.notices
        features = head.schema.features
        self._blanks = np.zeros(len(features), int)
        self._levels = {c.name: Counter[str]() for c in features if c.type == "category"}
        self._respelled: dict[str, dict[str, str]] = {}

    def read(self, source: str | Path, most: int | None, size: int) -> Iterator[Rows]:
        """The file's first `most` rows, at most `size` at a time."""
        for batch in read_rows(self._head.schema, source, labelled=True, batch_rows=size):
            stop = len(batch.X) if most is None else int((batch.row_numbers <= most).sum())
            fields = ((name, getattr(batch, name)) for name in ROW_FIELDS)
            rows = {name: values[:stop] for name, values in fields if values is not None}
            self._count(rows)
            if found := [notice for notice in batch.notices if notice.name != "unseen"]:
                names = {notice.name for notice in found}
                self._notices = [n for n in self._notices if n.name not in names] + found
            pa.default_memory_pool().release_unused()  # Or it keeps what parsing has freed.
            yield rows
            if stop < len(batch.X):
                return

    def _count(self, rows: Rows) -> None:
        X = rows["X"]
        self.rows += len(X)
        self._blanks += X.isna().sum().to_numpy()
        for name, counts in self._levels.items():
            if len(counts) < MAX_LEVELS:
                counts.update(X[name].value_counts().to_dict())
        if self._head.schema.classes:
            self.classes.update(pd.Series(rows["y"]).value_counts().to_dict())
            if len(self.classes) > MAX_CLASSES:
                problem = f"the target has over {MAX_CLASSES:,} classes. Is it a regression?"
                raise SettingError("task", problem)

    def finish(self, positive: str | None) -> tuple[Schema, list[Notice]]:
        """Call it once all rows are read."""
        schema = self._head.schema
        features = [
            replace(self._with_levels(column, self._levels.get(column.name)), missing=int(blanks))
            for column, blanks in zip(schema.features, self._blanks, strict=True)
        ]
        targets, ranked = schema.targets, None
        if self.classes:
            targets = [self._with_levels(targets[0], self.classes)]
            for old, new in self._respelled.get(targets[0].name, {}).items():
                self.classes[new] += self.classes.pop(old)
            # A stand-in for the target, in which the same class is the rarer.
            labels, counts = zip(*self.classes.most_common(2), strict=True)
            ranked = np.array([labels[0]] * (counts[0] > counts[-1]) + [*labels], dtype=object)
        chosen = positive_class(positive, targets, ranked)
        schema = replace(schema, features=features, targets=targets, positive_class=chosen)
        return schema, self._notices

    def _with_levels(self, column: Column, counts: Counter[Any] | None) -> Column:
        if not counts:
            return column
        if not isinstance(next(iter(counts)), str):
            return replace(column, levels=sorted(counts))
        levels, merged = learn_levels(counts)
        if merged:
            self._respelled[column.name] = merged
            old, new = next(iter(merged.items()))
            message = f'Column "{column.name}": read "{old}" as "{new}", and others likewise.'
            self._notices = [*self._notices, Notice("spelling", message)]
        return replace(column, levels=list(levels))

    def respell(self, rows: Rows) -> Rows:
        """Values that the first rows lacked were read as typed. Give each one spelling."""
        for name, merged in self._respelled.items():
            if name in self._levels:
                rows["X"][name] = rows["X"][name].replace(merged)
            else:
                rows["y"] = pd.Series(rows["y"]).replace(merged).to_numpy(object)
        return rows
