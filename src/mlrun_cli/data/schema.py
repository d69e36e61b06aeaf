"""What was learned about a table in training. Prediction parses by it and infers nothing."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlrun_cli.config.dataset import ColumnType
    from mlrun_cli.registry.tasks import Task

Label = str | int | float | bool


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType
    missing: int = 0
    # Sorted. Of a category, a set's items, or a target's classes in their own type.
    levels: list[Label] = field(default_factory=list)
    date_format: str | None = None


@dataclass(frozen=True)
class Schema:
    task: Task
    # What a user supplies to predict, in order.
    features: list[Column]
    targets: list[Column]
    id: str | None = None
    weight: str | None = None
    positive_class: Label | None = None
    # Formulas that the model computes, in order.
    derive: dict[str, str] = field(default_factory=dict)
    # Columns that only feed formulas; the model does not see them.
    formula_only: list[str] = field(default_factory=list)

    @property
    def feature_names(self) -> list[str]:
        return [column.name for column in self.features]

    @property
    def classes(self) -> list[Label]:
        """Empty unless there is one target with classes."""
        return self.targets[0].levels if len(self.targets) == 1 else []

    def to_plain(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Schema:
        columns = {key: [Column(**each) for each in plain[key]] for key in ("features", "targets")}
        return cls(**{**plain, **columns})
