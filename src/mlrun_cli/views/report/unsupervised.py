"""Plots of clusters, components, anomaly scores and densities."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from mlrun_cli.views.report import canvas as c
from mlrun_cli.workflows.geometry import NOISE, Elbow, Map
from mlrun_cli.workflows.report import Findings

SCORE_NAMES = {"anomaly": "Anomaly score", "density": "Log density"}


def items(findings: Findings) -> Iterator[c.Item]:
    record, shape = findings.run.record, findings.layout
    task, details, predictions = record["task"], record["details"], findings.predictions
    if shape.map:
        draw = {"clustering": _clusters, "decomposition": _component_map}.get(task)
        yield draw(shape.map) if draw else _score_map(shape.map, SCORE_NAMES[task])
    if details.get("clusters"):
        yield _sizes(details["clusters"])
    if shape.silhouettes is not None:
        yield _silhouettes(shape.silhouettes)
    if shape.elbow:
        yield _elbow(shape.elbow)
    if details.get("components"):
        yield from _components(details["components"], loadings=findings.pictures is None)
    if task in SCORE_NAMES and predictions is not None and "score" in predictions:
        figure, axes = c.canvas()
        scores = predictions["score"]
        axes.hist(scores[np.isfinite(scores)], bins=40, color=c.BLUE)
        axes.set(xlabel=SCORE_NAMES[task], ylabel="Rows")
        yield c.Plot(f"{SCORE_NAMES[task]} by row", "A thin tail holds the unusual rows.", figure)


def pictures(images: np.ndarray) -> c.Plot:
    figure, frames = c.panels(len(images), 8, (c.WIDE / 8, 1.75))
    for number, (axes, image) in enumerate(zip(frames, images, strict=True), 1):
        axes.imshow((image - image.min()) / (np.ptp(image) or 1), cmap="gray")
        axes.set_title(f"Component {number}")
        axes.set_axis_off()
    caption = "Each image is taken as a weighted sum of such patterns (for faces: eigenfaces)."
    return c.Plot("Components as pictures", caption, figure)


def _map_canvas(view: Map) -> tuple[Any, Any, str]:
    figure, axes = c.canvas()
    axes.set(xlabel=c.short(view.names[0], 50), ylabel=c.short(view.names[1], 40))
    return figure, axes, c.shown_of(len(view.points), view.total, "rows, at random")


def _clusters(view: Map) -> c.Plot:
    figure, axes, sampled = _map_canvas(view)
    names = [name for name in _in_order(view.labels) if name != NOISE]
    keys = c.grouped_dots(axes, view.points, view.labels, names)
    if (noise := view.points[view.labels == NOISE]).size:
        c.dots(axes, noise, len(view.points), color=c.GREY, marker="x", linewidths=1)
        keys["noise"] = c.key(c.GREY, "x")
    if names:
        centres = pd.DataFrame(view.points).groupby(view.labels).mean().loc[names].to_numpy()
        size = 130 if len(names) <= 12 else 40
        axes.scatter(*centres.T, marker="X", s=size, color=c.INK, edgecolors="white")
        keys["centre"] = c.key(c.INK, "X", markersize=8)
    c.legend(axes, list(keys.values()), list(keys))
    return c.Plot("Clusters", "A centre is the mean of its cluster's points." + sampled, figure)


def _in_order(labels: Any) -> list[str]:
    return sorted(set(labels), key=lambda name: (len(name), name) if name.isdigit() else (0, name))


def _component_map(view: Map) -> c.Plot:
    figure, axes, sampled = _map_canvas(view)
    caption = "Each point is a row."
    if view.labels is None:
        c.dots(axes, view.points, len(view.points), color=c.BLUE)
    else:
        caption += " Colour is its class, which the model never saw."
        if keys := c.grouped_dots(axes, view.points, view.labels, _in_order(view.labels)):
            c.legend(axes, list(keys.values()), list(keys))
    return c.Plot("First two components", caption + sampled, figure)


def _score_map(view: Map, name: str) -> c.Plot:
    figure, axes, sampled = _map_canvas(view)
    points = c.dots(axes, view.points, len(view.points), c=view.scores, cmap="viridis")
    figure.colorbar(points, label=name)
    return c.Plot(f"{name} map", "Each point is a row." + sampled, figure)


def _sizes(clusters: dict[str, int]) -> c.Plot:
    top = pd.Series(clusters).nlargest(c.MOST_BARS)
    names = ["noise" if label == NOISE else f"cluster {label}" for label in top.index]
    figure = c.bars(names, top, "Rows", colour=np.where(top.index == NOISE, c.GREY, c.BLUE))
    caption = "The largest come first." + c.shown_of(len(top), len(clusters), "clusters")
    return c.Plot("Cluster sizes", caption, figure)


def _silhouettes(values: pd.Series) -> c.Plot:
    figure, axes = c.canvas()
    names, start, middles = _in_order(values.index), 0, []
    for name, colour in zip(names, c.colours(len(names)), strict=True):
        members = np.sort(values[values.index == name].to_numpy())[::-1]
        edges = start + np.arange(len(members) + 1)
        axes.stairs(members, edges, orientation="horizontal", fill=True, color=colour)
        middles.append(edges.mean())
        start = edges[-1] + max(1, len(values) // 60)
    few = len(names) <= c.MOST_BARS
    axes.set_yticks(middles if few else [], names if few else [])
    axes.axvline(values.mean(), color=c.INK, linestyle=":")
    axes.set(xlabel="Silhouette", ylabel="Rows, by cluster", ylim=(start, 0))
    caption = (
        "Near 1, a row is well inside its cluster; below 0, nearer another. "
        f"The dotted line is the mean of these {len(values):,} rows. Noise is left out."
    )
    return c.Plot("Silhouette", caption, figure)


def _elbow(elbow: Elbow) -> c.Plot:
    figure, frames = c.panels(2, 1, (c.WIDTH, c.HEIGHT / 2))
    series = {"Inertia": elbow.inertia, "Silhouette": elbow.silhouette}
    for axes, (label, values) in zip(frames, series.items(), strict=True):
        axes.plot(c.setting_axis(axes, "", elbow.counts), values, "o-", color=c.BLUE, ms=4)
        axes.axvline(elbow.chosen, color=c.ORANGE, linestyle=":")
        axes.set_ylabel(label)
    frames[1].set_xlabel("Number of clusters")
    caption = (
        "Look for a bend in inertia and a peak in silhouette. The dotted line is this run. "
        f"Each count is fitted on {elbow.rows:,} rows."
    )
    return c.Plot("Elbow", caption, figure)


def _components(components: list[dict[str, Any]], loadings: bool) -> Iterator[c.Plot]:
    shares = [component["explained_variance"] for component in components]
    if None not in shares:
        figure, axes = c.canvas()
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
        x = np.arange(1, len(shares) + 1)
        each = axes.bar(x, shares, color=c.BLUE)
        total = axes.plot(x, np.cumsum(shares), color=c.ORANGE, marker="o", markersize=3)[0]
        c.legend(axes, [each, total], ["each", "running total"])
        axes.set(xlabel="Component", ylabel="Share of the variance", ylim=(0, 1.03))
        caption = f"Together, the components hold {sum(shares):.1%} of the variance."
        yield c.Plot("Explained variance", caption, figure)
    for number, component in enumerate(components[:4] if loadings else [], 1):
        top = pd.Series(component["top"], dtype=float)
        colour = np.where(top < 0, c.ORANGE, c.BLUE)
        figure = c.bars(list(top.index), top, "Loading", colour=colour)
        yield c.Plot(f"Component {number}", "The features that weigh most in it.", figure)
