"""Run scikit-learn experiments from a YAML file.

Names load on first use, so that a command pays only for what it needs.
"""

__version__ = "0.1.0"
__all__ = ["Compute", "MlrunError", "check", "compare", "evaluate", "load", "sweep", "train"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mlrun_cli.engine.compute import Compute
    from mlrun_cli.errors import MlrunError
    from mlrun_cli.workflows.evaluate import evaluate
    from mlrun_cli.workflows.predict import load
    from mlrun_cli.workflows.sweep import sweep
    from mlrun_cli.workflows.train import check, compare, train

_HOMES = {
    "Compute": "engine.compute",
    "MlrunError": "errors",
    "check": "workflows.train",
    "compare": "workflows.train",
    "evaluate": "workflows.evaluate",
    "load": "workflows.predict",
    "sweep": "workflows.sweep",
    "train": "workflows.train",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
