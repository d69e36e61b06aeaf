"""Choosing and ranking saved runs. Only runs with the same data and evaluation share a ranking."""

import json
import operator
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from mlrun_cli.errors import InputError, Notice, suggest
from mlrun_cli.registry.metrics import find_metric
from mlrun_cli.store.runs import Run

_TEST = re.compile(r"\s*(.+?)\s*(<=|>=|!=|==|=|<|>)\s*(.*?)\s*")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SEEDS = ("seed", "evaluation.seed")


def score(run: Run, metric: str) -> float | None:
    value: float | None = run.record["metrics"].get(metric, {}).get("test")
    return value


def first_metric(runs: Iterable[Run]) -> str:
    """The metric that most of the runs rank by."""
    firsts = Counter(next(iter(run.record["metrics"]), "") for run in runs)
    return str(firsts.most_common(1)[0][0])


def group_id(run: Run) -> str:
    return str(run.record["comparable"])[:6]


def flattened(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under their dotted keys."""
    flat = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            flat.update(flattened(value, f"{prefix}{key}."))
        else:
            flat[prefix + key] = value
    return flat


def differing_settings(runs: Sequence[Run]) -> list[dict[str, Any]]:
    """For each run, the settings on which the runs don't all agree."""
    configs = [flattened(run.record["config"]) for run in runs]
    if all(config.get("evaluation.seed") == config.get("seed") for config in configs):
        for config in configs:
            config.pop("evaluation.seed", None)
    keys = dict.fromkeys(key for config in configs for key in config)
    # By repr, since 1 and 1.0 are different settings.
    varied = [key for key in keys if len({repr(config.get(key)) for config in configs}) > 1]
    return [{key: config[key] for key in varied if key in config} for config in configs]


def select(runs: Sequence[Run], names: Sequence[str], tests: Sequence[str]) -> list[Run]:
    """The runs that have one of the names and pass every test."""
    chosen = [
        run
        for run in runs
        if not names
        or any(
            run.record["name"] == name or fnmatchcase(run.record["name"], name) for name in names
        )
    ]
    if not tests:
        return chosen
    checks = [_parse_test(test) for test in tests]
    facts = [_facts(run) for run in chosen]
    known = {key for each in facts for key in each}
    for key, _ in checks:
        if chosen and key not in known:
            raise InputError(f'--where: no run has "{key}". {suggest(key, sorted(known))}')
    return [
        run
        for run, each in zip(chosen, facts, strict=True)
        if all(passes(each.get(key)) for key, passes in checks)
    ]


def _facts(run: Run) -> dict[str, Any]:
    record = run.record
    return {
        **flattened(record["config"]),
        **{key: record[key] for key in ("task", "rows", "kind", "created")},
        **{metric: score(run, metric) for metric in record["metrics"]},
        "model": record["model_name"],
        "group": group_id(run),
    }


def _parse_test(test: str) -> tuple[str, Callable[[Any], bool]]:
    if not (match := _TEST.fullmatch(test)):
        raise InputError(
            f"--where {test}: write a key, one of = != < <= > >=, and a value."
            " Quote the test if it has < or >."
        )
    key, sign, text = match.groups()
    try:
        number = float(text)
    except ValueError:
        number = None

    def passes(value: Any) -> bool:
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        if sign not in _ORDERS:
            same = value == number if is_number else text in (str(value), json.dumps(value))
            return bool(same) != (sign == "!=")
        if not is_number:
            return key == "created" and bool(_ORDERS[sign](value, text))
        if number is None:
            raise InputError(f'--where {test}: "{text}" is not a number.')
        return bool(_ORDERS[sign](value, number))

    return key, passes


def comparable_groups(runs: Sequence[Run]) -> list[list[Run]]:
    """From runs in the order they were made, those that may be ranked together, newest first."""
    groups = defaultdict(list)
    for run in reversed(runs):
        groups[run.record["comparable"]].append(run)
    return list(groups.values())


def ranked(groups: Sequence[Sequence[Run]], metric: str | None) -> list[list[Run]]:
    """Each group best first. A run without the score has no rank, and is left out."""
    known = {name: None for group in groups for run in group for name in run.record["metrics"]}
    if metric and metric not in known:
        raise InputError(f'--sort: no run has the metric "{metric}". {suggest(metric, known)}')
    rankings = [_ranked(group, metric or first_metric(group)) for group in groups]
    return [ranking for ranking in rankings if ranking]


def _ranked(runs: Sequence[Run], metric: str) -> list[Run]:
    scored = [run for run in runs if score(run, metric) is not None]
    descending = bool(scored) and find_metric(metric).higher_is_better
    return sorted(scored, key=lambda run: score(run, metric) or 0, reverse=descending)


@dataclass(frozen=True)
class Variant:
    """The runs of a sweep that differ only in their seed."""

    settings: dict[str, Any]
    runs: list[Run]

    def mean(self, metric: str) -> float | None:
        scores = self._scores(metric)
        return statistics.fmean(scores) if scores else None

    def spread(self, metric: str) -> float | None:
        scores = self._scores(metric)
        return statistics.stdev(scores) if len(scores) > 1 else None

    def _scores(self, metric: str) -> list[float]:
        return [value for run in self.runs if (value := score(run, metric)) is not None]


def sweep_rankings(runs: Sequence[Run]) -> list[tuple[str, list[Variant]]]:
    """For each set of variants that can be compared, its metric and the variants, best first."""
    variants: dict[str, Variant] = {}
    varied = differing_settings(runs)
    hidden = {*_SEEDS, *_implied_by_name(varied)}
    for run, differing in zip(runs, varied, strict=True):
        settings = {key: value for key, value in differing.items() if key not in hidden}
        variants.setdefault(repr(settings), Variant(settings, [])).runs.append(run)
    # A seed may change generated data, so variants are alike if they cover the same groups.
    alike = defaultdict(list)
    for variant in variants.values():
        alike[frozenset(run.record["comparable"] for run in variant.runs)].append(variant)
    return [_ranked_variants(group) for group in alike.values()]


def _implied_by_name(varied: Sequence[dict[str, Any]]) -> set[str]:
    """In a sweep of several configs, the settings that differ only from one config to the next."""
    keys = {key for each in varied for key in each} - {"name", "model.name"}
    names = len({each.get("name") for each in varied})
    return {
        key
        for key in keys
        if len({(each.get("name"), repr(each.get(key))) for each in varied}) == names
    }


def _ranked_variants(variants: list[Variant]) -> tuple[str, list[Variant]]:
    metric = first_metric(run for variant in variants for run in variant.runs)
    sign = -find_metric(metric).sign if metric else 1

    def place(variant: Variant) -> float:
        mean = variant.mean(metric)
        return float("inf") if mean is None else sign * mean

    return metric, sorted(variants, key=place)


def shared_warnings(runs: Sequence[Run]) -> list[Notice]:
    """Each kind of warning once, with how many runs have it."""
    messages = defaultdict(list)
    for run in runs:
        for name, message in {w["name"]: w["message"] for w in run.record["warnings"]}.items():
            messages[name].append(message)
    return [
        Notice(name, f"{each[0]} (in {len(each):,} of {len(runs):,} runs)")
        for name, each in messages.items()
    ]
