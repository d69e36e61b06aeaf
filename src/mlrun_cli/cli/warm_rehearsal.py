"""Train and predict once in the warm server, so that forks inherit every lazy import and cache."""

import importlib
import warnings
from pathlib import Path

_MODULES = (
    "mlrun_cli.engine.executors.pool",
    "mlrun_cli.views.progress",
    "mlrun_cli.views.rows",
    "mlrun_cli.workflows.members",
)
_TABLE = "size,kind\n" + "".join(f"{n / 3},{'ab'[n % 2]}\n" for n in range(12))


def rehearse(folder: str) -> None:
    from mlrun_cli.engine.compute import Compute
    from mlrun_cli.workflows.predict import load, predict_values
    from mlrun_cli.workflows.train import train

    for module in _MODULES:
        importlib.import_module(module)
    data = Path(folder, "rehearsal.csv")
    data.write_text(_TABLE)
    # An SVM on one job starts neither OpenMP nor a worker, so forking stays safe.
    config = {
        "dataset": {"path": str(data), "target": "kind"},
        "model": "svm",
        "evaluation": {"protocol": "holdout"},
    }
    with warnings.catch_warnings(action="ignore"):
        run = train(config, runs_dir=folder, compute=Compute(jobs=1))
        predict_values(load(run.path), ["1"], False)
