"""Overrides with several values, as every combination of single ones."""

import itertools
import math
import re
from collections.abc import Sequence

from mlrun_cli.config.overrides import split_override
from mlrun_cli.config.spaces import whole_range
from mlrun_cli.errors import InputError

MAX_MEMBERS = 10_000

_TOKEN = re.compile(r"""(?<![^\s,\[{])("[^"]*"|'[^']*')|.""", re.DOTALL)


def expand(overrides: Sequence[str]) -> list[list[str]]:
    """`key=a,b` and `key=1..5` vary; brackets and quotes protect their commas."""
    axes: dict[str, list[Sequence[object]]] = {}
    for key, text in map(split_override, overrides):
        if key in axes:
            raise InputError(f"{key} is given twice. List its values once: {key}=a,b")
        # In a search space, a range belongs to the search.
        searched = "space" in key.split(".")
        axes[key] = [(not searched and whole_range(part)) or [part] for part in _split(text)]
    size = math.prod(sum(map(len, parts)) for parts in axes.values())
    if size > MAX_MEMBERS:
        raise InputError(f"The sweep has {size:,} combinations; the limit is {MAX_MEMBERS:,}.")
    choices = [
        dict.fromkeys(f"{key}={value}" for part in parts for value in part)
        for key, parts in axes.items()
    ]
    return [list(member) for member in itertools.product(*choices)]


def _split(text: str) -> list[str]:
    parts, depth = [""], 0
    for token in (match[0] for match in _TOKEN.finditer(text)):
        depth += (token in ("[", "{", "(")) - (token in ("]", "}", ")"))
        if token == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += token
    # With nothing between the commas, the comma is the value: dataset.separator=,
    return [part.strip() for part in parts if part] if len(parts) > 1 and any(parts) else [text]
