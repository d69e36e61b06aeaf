"""Plots of the table that the run read."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mlrun_cli.views.report import canvas as c
from mlrun_cli.workflows.report import MOST_CORRELATED, Findings

MOST_DISTRIBUTIONS = 16
MOST_CATEGORIES = 6


def items(findings: Findings) -> Iterator[c.Item]:
    record = findings.run.record
    if findings.profile:
        yield from _distributions(findings.profile)
    if findings.correlations is not None:
        yield _correlations(findings.correlations)
    missing = pd.Series({column["name"]: column["missing"] for column in record["data"]["columns"]})
    missing = missing[missing > 0]
    if len(missing):
        top = 100 * missing.nlargest(c.MOST_BARS) / record["rows"]
        caption = "Complete columns are left out." + c.shown_of(len(top), len(missing), "columns")
        yield c.Plot("Missing values", caption, c.bars(list(top.index), top, "Percent of rows"))


def _distributions(profile: dict[str, Any]) -> Iterator[c.Plot]:
    targets = profile["target"][:4]
    features = sorted(profile["columns"], key=lambda column: -abs(column["correlation"] or 0))
    columns = [column for column in targets + features if column["histogram"] or column["top"]]
    if not columns:
        return
    shown = columns[:MOST_DISTRIBUTIONS]
    across = 2 if len(shown) <= 4 else 4
    figure, frames = c.panels(len(shown), across, (c.WIDTH / min(2, len(shown)), 1.8))
    for axes, column in zip(frames, shown, strict=True):
        _distribution(axes, column, c.ORANGE if column in targets else c.BLUE)
    caption = "Rows by value; of categories, the commonest."
    if targets:
        caption += " The target is orange."
    if any(column["correlation"] for column in features):
        caption += " The columns most correlated with it come first."
    yield c.Plot("Distributions", caption + c.shown_of(len(shown), len(columns), "columns"), figure)


def _distribution(axes: Axes, column: dict[str, Any], colour: str) -> None:
    axes.set_title(c.short(column["name"], 24), weight="bold")
    axes.tick_params(labelsize=8)
    if column["top"]:
        names, counts = zip(*column["top"][:MOST_CATEGORIES], strict=True)
        axes.barh(range(len(names)), counts, color=colour)
        c.name_rows(axes, names, 15)
        axes.set_xlabel("rows", size=8)
    else:
        axes.stairs(
            column["histogram"]["counts"], column["histogram"]["edges"], fill=True, color=colour
        )
        axes.set_ylabel("rows", size=8)
        axes.locator_params(axis="y", nbins=3, integer=True)
    axes.locator_params(axis="x", nbins=3)


def _correlations(matrix: pd.DataFrame) -> c.Plot:
    figure, axes = c.canvas(height=3.6 if len(matrix) <= 6 else 4.8)
    image = axes.imshow(matrix, cmap="RdBu", vmin=-1, vmax=1, aspect="auto")
    figure.colorbar(image, label="Pearson correlation", ticks=[-1, 0, 1])
    c.name_rows(axes, list(matrix), 18)
    c.name_columns(axes, list(matrix))
    axes.set_ylim(len(matrix) - 0.5, -0.5)
    if len(matrix) <= 8:
        for (row, column), value in np.ndenumerate(matrix.to_numpy()):
            colour = "white" if abs(value) > 0.6 else c.INK
            text = "" if np.isnan(value) else f"{value:.2f}"
            axes.text(column, row, text, ha="center", va="center", color=colour, size=7.5)
    kept = " Those with the strongest ties are shown." if len(matrix) == MOST_CORRELATED else ""
    return c.Plot("Correlations", "Between number columns." + kept, figure)
