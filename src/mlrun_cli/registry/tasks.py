"""The kinds of experiment."""

from typing import Literal, get_args

Task = Literal["classification", "regression", "clustering", "decomposition", "anomaly", "density"]

TASKS: tuple[Task, ...] = get_args(Task)
SUPERVISED: tuple[Task, ...] = ("classification", "regression")
# By scikit-learn's `estimator_type` tag.
TASK_OF_TYPE: dict[str | None, Task] = {
    "classifier": "classification",
    "regressor": "regression",
    "clusterer": "clustering",
    "outlier_detector": "anomaly",
    "density_estimator": "density",
}
