"""Every combination of some configs and settings, each as its own run, on one pool."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from mlrun_cli.config.sweeps import expand
from mlrun_cli.engine.compute import Compute
from mlrun_cli.store.runs import Run

if TYPE_CHECKING:
    from mlrun_cli.workflows.members import Result


@dataclass(frozen=True)
class Member:
    config_path: Path
    overrides: list[str]


@dataclass(frozen=True)
class MemberResult:
    member: Member
    run: Run | None
    skipped: bool = False  # It was already done, and `run` is that earlier run.
    error: str | None = None


def members(configs: Sequence[str | Path], overrides: Sequence[str] = ()) -> list[Member]:
    """Overrides are `key=a,b` or `key=1..5`."""
    combinations = expand(overrides)
    return [Member(Path(config), list(each)) for config in configs for each in combinations]


def sweep(
    configs: Sequence[str | Path],
    overrides: Sequence[str] = (),
    *,
    runs_dir: str | Path = "runs",
    compute: Compute | None = None,
) -> list[MemberResult]:
    """Run each member that is not yet in `runs_dir`. One that fails doesn't stop the others."""
    from mlrun_cli.workflows.members import run_members  # Listing members needs no scikit-learn.

    listed = members(configs, overrides)
    sources = [(member.config_path, member.overrides) for member in listed]
    results: list[Result] = run_members(sources, Path(runs_dir), compute or Compute())
    return [MemberResult(member, *result) for member, result in zip(listed, results, strict=True)]
