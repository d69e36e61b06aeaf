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
    # How to read 01/02/2024. None if the training data never said.
    day_first: bool | None = None
    # The least and the greatest number in training.
    span: list[float] | None = None
    # What stood with every number, such as "mm" or "$".
    unit: str = ""
    # What stands between a set's items in a file.
    item_separator: str = "|"


@dataclass(frozen=True)
class Reading:
    """How a file is laid out. What is None is worked out from the file."""

    # The names of a file that has no header.
    columns: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None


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
    # Formulas that lead to a target or a weight.
    label_formulas: dict[str, str] = field(default_factory=dict)
    # A multi-valued target column, whose items are the `targets`.
    label_set: str | None = None
    label_separator: str = "|"
    reading: Reading = field(default_factory=Reading)
    # How image files become rows, if the model was trained on images.
    image: dict[str, Any] | None = None

    @property
    def feature_names(self) -> list[str]:
        return [column.name for column in self.features]

    @property
    def classes(self) -> list[Label]:
        """Empty unless there is one target with classes."""
        return self.targets[0].levels if len(self.targets) == 1 else []

    def to_plain(self) -> dict[str, Any]:
        # `asdict` copies every value, which takes seconds with a column for each pixel.
        columns = {
            "features": [dict(vars(column)) for column in self.features],
            "targets": [dict(vars(column)) for column in self.targets],
        }
        return {**vars(self), **columns, "reading": asdict(self.reading)}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Schema:
        columns = {key: [Column(**each) for each in plain[key]] for key in ("features", "targets")}
        return cls(**{**plain, **columns, "reading": Reading(**plain.get("reading", {}))})
