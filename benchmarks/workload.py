"""What a workload is, and the means to prepare one."""

import json
import sys
import sysconfig
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import yaml
from pyarrow import csv

from benchmarks.measure import Failed, measure

PROJECT = Path(__file__).parent.parent
MLRUN = Path(sysconfig.get_path("scripts")) / "mlrun"
WITHIN_A_FIFTH = "0.83x"


@dataclass(frozen=True)
class Workload:
    title: str
    target: str
    mlrun: list
    script: list | None = None
    check: Callable[[str, str], str] | None = None  # From both outputs to a verdict, or Failed.
    repeats: int = 1
    script_factor: float = 1  # For a loop of which only a part is timed.


@dataclass(frozen=True)
class Bench:
    """A workload's own folder, where both of its commands run."""

    folder: Path
    data: Path | None
    scale: float

    def public(self, name: str) -> str:
        if self.data is None or not (self.data / name).exists():
            raise Failed(f"needs {name}. Give --data the folder of public datasets.")
        return str((self.data / name).resolve())

    def rows(self, count: int) -> int:
        return round(count * self.scale)

    def config(self, **sections: object) -> str:
        (self.folder / "config.yaml").write_text(yaml.safe_dump(sections, sort_keys=False))
        return "config.yaml"

    def table(self, *parts: pd.DataFrame, name: str = "data.csv") -> str:
        with (self.folder / name).open("wb") as file:
            file.write(",".join(parts[0].columns).encode() + b"\n")
            options = csv.WriteOptions(include_header=False, quoting_style="none")
            for part in parts:
                csv.write_csv(pa.Table.from_pandas(part, preserve_index=False), file, options)
        return name

    def run(self, *command: object) -> str:
        """Run a step of the preparation, which is not timed."""
        return measure(list(command), self.folder).output


def script(name: str, *arguments: object) -> list:
    return [sys.executable, Path(__file__).parent / "plain" / f"{name}.py", *arguments]


def require_close(what: str, ours: float, theirs: float, tolerance: float = 1e-9) -> None:
    if not abs(ours - theirs) <= tolerance * max(1, abs(theirs)):
        raise Failed(f"{what} is {ours!r} by mlrun and {theirs!r} by the script.")


def same_metrics(ours: str, theirs: str) -> str:
    """Check a run's JSON against a script's ``{metric: score}``."""
    metrics, expected = json.loads(ours)["metrics"], json.loads(theirs)
    for name, score in expected.items():
        require_close(name, metrics[name]["test"], score)
    name, score = next(iter(expected.items()))
    return f"same {name}, {score:.4f}"
