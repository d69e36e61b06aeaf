"""Scores against settings, for a search, a comparison or a sweep."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mlrun_cli.registry.metrics import find_metric
from mlrun_cli.views.report import canvas as c
from mlrun_cli.views.tables import setting

MOST_SETTINGS = 6
MOST_HEAT_CELLS_ACROSS = 60


@dataclass(frozen=True)
class Entry:
    settings: dict[str, Any]
    score: float
    spread: float | None


def search_items(tuning: dict[str, Any]) -> Iterator[c.Item]:
    entries = [
        Entry(candidate["params"], candidate["score"], candidate["std"])
        for candidate in tuning["candidates"]
        if candidate["score"] is not None
    ]
    yield from setting_plots(entries, tuning["metric"], f"Selection {tuning['metric']}")


def comparison_plot(comparison: dict[str, Any]) -> c.Plot:
    models = [model for model in comparison["models"] if model["score"] is not None]
    figure = leaderboard(
        [model["model"] for model in models],
        [Entry({}, model["score"], model["std"]) for model in models],
        f"Selection {comparison['metric']}",
        [model["verdict"] == "worse" for model in models],
    )
    caption = (
        "Mean and one standard deviation over the shared folds. Grey models are worse than the "
        "leader; the others cannot be told apart from it."
    )
    return c.Plot("Models compared", caption, figure)


def leaderboard(
    names: Sequence[str], entries: Sequence[Entry], label: str, faded: Sequence[bool]
) -> Any:
    longest = max(map(len, names))
    figure, axes = c.canvas(c.WIDE if longest > 30 else c.WIDTH, 1 + 0.28 * len(names))
    for place, (entry, fade) in enumerate(zip(entries, faded, strict=True)):
        colour, marker = (c.GREY, "o") if fade else (c.BLUE, "D" if place == 0 else "o")
        axes.errorbar(entry.score, place, xerr=entry.spread, color=colour, marker=marker, capsize=3)
    axes.axvline(entries[0].score, color=c.BLUE, linestyle=":", linewidth=1)
    axes.grid(axis="y", alpha=0.25)
    c.name_rows(axes, names, 70)
    axes.locator_params(axis="x", nbins=5)
    axes.set_xlabel(label)
    return figure


def setting_plots(entries: Sequence[Entry], metric: str, label: str) -> Iterator[c.Plot]:
    higher = find_metric(metric).higher_is_better
    ranked = sorted(entries, key=lambda entry: entry.score, reverse=higher)
    names = dict.fromkeys(name for entry in entries for name in entry.settings)
    values = {name: _values(entries, name) for name in names}
    varied = [name for name in names if len(values[name]) > 1]
    for name in varied[:MOST_SETTINGS]:
        yield _against(ranked, name, values[name], label, alone=len(varied) == 1)
    if len(varied) >= 2:
        across, down = sorted(varied, key=lambda name: -len(values[name]))[:2]
        cells = len(values[across]) * len(values[down])
        # A random search leaves nearly every cell of such a grid empty.
        if len(values[across]) <= MOST_HEAT_CELLS_ACROSS and cells <= 3 * len(entries):
            yield _heat_map(ranked, {n: values[n] for n in (across, down)}, label, higher)
        else:
            yield _scattered(ranked, across, down, label, higher)


def _values(entries: Sequence[Entry], name: str) -> list[Any]:
    """A setting's distinct values. They may be lists, and 1 is not 1.0, so `repr` is the key."""
    found = {repr(e.settings[name]): e.settings[name] for e in entries if name in e.settings}
    values = list(found.values())
    return sorted(values) if c.all_numbers(values) else values


def _against(
    ranked: Sequence[Entry], name: str, values: list[Any], label: str, alone: bool
) -> c.Plot:
    figure, axes = c.canvas()
    place_of = dict(zip(map(repr, values), c.setting_axis(axes, name, values), strict=True))
    points = pd.DataFrame(
        [
            (place_of[repr(e.settings[name])], e.score, e.spread)
            for e in ranked
            if name in e.settings
        ],
        columns=["x", "score", "spread"],
        dtype=float,
    )
    best = points.drop_duplicates("x").sort_values("x")
    # Other settings change from each point of a random search to the next: no line joins them.
    repeated = len(best) < len(points)
    if repeated:
        c.dots(axes, points.to_numpy(), len(points), color=c.GREY, s=10)
    if c.all_numbers(values) and (alone or repeated):
        axes.plot(best.x, best.score, color=c.BLUE, marker="o", markersize=3)
        low, high = best.score - best.spread, best.score + best.spread
        axes.fill_between(best.x, low, high, color=c.BLUE, alpha=0.15, linewidth=0)
    else:
        axes.errorbar(best.x, best.score, best.spread, color=c.BLUE, fmt="o", ms=4, elinewidth=0.8)
    axes.plot(points.x[0], points.score[0], "*", color=c.ORANGE, markersize=14, mec=c.INK, mew=0.5)
    axes.set_ylabel(label)
    caption = "The star is the best."
    if points.spread.notna().any():
        caption += " The range is one standard deviation."
    if repeated:
        caption += " Blue is the best at each value; grey, the rest."
    return c.Plot(f"Score against {name}", caption, figure)


def _heat_map(
    ranked: Sequence[Entry], values: dict[str, list[Any]], label: str, higher: bool
) -> c.Plot:
    across, down = values
    places = {name: {repr(v): at for at, v in enumerate(values[name])} for name in values}
    grid = np.full((len(values[down]), len(values[across])), np.nan)
    for entry in reversed(ranked):  # The best of a cell is written last.
        if across in entry.settings and down in entry.settings:
            row, column = (places[name][repr(entry.settings[name])] for name in (down, across))
            grid[row, column] = entry.score
    figure, axes = c.canvas()
    image = axes.imshow(grid, cmap="viridis" if higher else "viridis_r", aspect="auto")
    figure.colorbar(image, label=label)
    if max(grid.shape) <= 7:
        middle = (np.nanmin(grid) + np.nanmax(grid)) / 2
        for (row, column), score in np.ndenumerate(grid):
            colour = c.INK if (score > middle) == higher else "white"
            text = "" if np.isnan(score) else f"{score:.3g}"
            axes.text(column, row, text, ha="center", va="center", color=colour, size=8)
    for name, axis in ((across, axes.xaxis), (down, axes.yaxis)):
        ticks = range(0, len(values[name]), -(-len(values[name]) // 12))
        labels = [_tick_label(values[name][tick]) for tick in ticks]
        if name == across:
            c.name_columns(axes, labels, ticks)
        else:
            axis.set_ticks(ticks, labels)
        axis.set_label_text(c.short(name, 40))
    return c.Plot("Heat map", "Yellow is best. A cell shows the best score at its pair.", figure)


def _tick_label(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else c.short(setting(value), 18)


def _scattered(ranked: Sequence[Entry], across: str, down: str, label: str, higher: bool) -> c.Plot:
    entries = [e for e in reversed(ranked) if across in e.settings and down in e.settings]
    figure, axes = c.canvas()
    x = c.setting_axis(axes, across, [entry.settings[across] for entry in entries])
    y = c.setting_axis(axes, down, [entry.settings[down] for entry in entries], upright=True)
    scores = [entry.score for entry in entries]
    points = axes.scatter(x, y, c=scores, cmap="viridis" if higher else "viridis_r", s=45)
    figure.colorbar(points, label=label)
    return c.Plot("Heat map", "Yellow is best. Each point is one pair that was tried.", figure)
