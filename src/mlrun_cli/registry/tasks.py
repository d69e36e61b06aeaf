"""The kinds of experiment."""

from typing import Literal, get_args

Task = Literal["classification", "regression", "clustering", "decomposition", "anomaly", "density"]

TASKS: tuple[Task, ...] = get_args(Task)
SUPERVISED: tuple[Task, ...] = ("classification", "regression")
