"""What the model learned, and where it goes most wrong."""

import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from sklearn.base import is_classifier
from sklearn.tree import plot_tree

from mlrun_cli.views.report import canvas as c
from mlrun_cli.views.tables import Table
from mlrun_cli.workflows.explain import Importance, Tree
from mlrun_cli.workflows.report import Findings

TREE_DEPTH = 3
MOST_COEFFICIENT_PLOTS = 4


def items(findings: Findings) -> Iterator[c.Item]:
    details = findings.run.record["details"]
    if findings.importance:
        yield _importance(findings.importance)
    elif details.get("importances"):
        yield _largest(
            "Importance in training",
            "The model's own measure, from its training rows. It favours many-valued columns.",
            details["importances"],
            "Importance",
        )
    equations = details.get("coefficients", [])
    # Past a few classes or targets, the table says it better.
    for equation in equations if len(equations) <= MOST_COEFFICIENT_PLOTS else []:
        of = f": {equation['target']}" if len(equations) > 1 else ""
        caption = "In each feature's own units, so a longer bar need not matter more."
        yield _largest(f"Coefficients{of}", caption, equation["weights"], "Coefficient")
    if details.get("cost_history"):
        yield _cost(details["cost_history"])
    if findings.tree:
        yield _tree(findings.tree)


def _importance(importance: Importance) -> c.Plot:
    means = importance.drops.mean(axis=1)
    top = np.argsort(-means, kind="stable")[: c.MOST_BARS]
    figure = c.bars(
        [importance.names[place] for place in top],
        means[top],
        f"Worsening of {importance.metric} when shuffled",
        importance.drops.std(axis=1)[top],
    )
    caption = (
        f"Each column is shuffled in turn, on {importance.rows:,} rows that the model did not "
        "train on. Columns that carry the same information hide each other."
    )
    return c.Plot(
        "Permutation importance", caption + c.shown_of(len(top), len(means), "columns"), figure
    )


def _largest(title: str, caption: str, values: dict[str, float], label: str) -> c.Plot:
    """A run records these with the weightiest first."""
    top = pd.Series(values, dtype=float).head(c.MOST_BARS)
    figure = c.bars(list(top.index), top, label, colour=np.where(top < 0, c.ORANGE, c.BLUE))
    more = f" Shown: the {len(top)} that weigh most." if len(values) > len(top) else ""
    return c.Plot(title, caption + more, figure)


def _cost(history: list[float]) -> c.Plot:
    figure, axes = c.canvas()
    axes.plot(range(1, len(history) + 1), history, color=c.BLUE)
    if min(history) > 0 and max(history) > 1000 * min(history):
        c.log_axis(axes.yaxis)
    axes.locator_params(axis="x", integer=True)
    axes.set(xlabel="Step", ylabel="Cost on the training rows")
    return c.Plot(
        "Cost per step", "If it still falls at the last step allowed, allow more.", figure
    )


def _tree(tree: Tree) -> c.Plot:
    depth = tree.estimator.get_depth()
    figure, axes = c.canvas(c.WIDE, 1.0 + 1.15 * min(depth, TREE_DEPTH + 1))
    FigureCanvasAgg(figure)  # plot_tree measures its text.
    boxes = plot_tree(
        tree.estimator, max_depth=TREE_DEPTH, node_ids=True, label="none", fontsize=8, ax=axes
    )
    # The stock text lists a count for every class, which is unreadable past a few.
    for box in boxes:
        first_line = box.get_text().split("\n")[0]
        if first_line.startswith("#"):
            text, colour, strength = _node(tree, int(first_line[1:]))
            shade = 1 - 0.45 * strength * (1 - np.array(to_rgb(colour)))
            box.set(text=text, bbox={"boxstyle": "round,pad=0.4", "fc": shade, "ec": c.GREY})
        elif "(...)" in box.get_text():
            box.set(text="…", bbox={"fc": "white", "ec": "none"})
    caption = "A row goes left when the test holds. Thresholds apply after any preprocessing."
    if tree.of > 1:
        caption += f" This is the first of {tree.of:,} trees."
    return c.Plot("Tree", caption + c.shown_of(TREE_DEPTH + 1, depth + 1, "levels"), figure)


def _node(tree: Tree, node: int) -> tuple[str, str, float]:
    """A node's text, its colour, and how strongly to shade it."""
    nodes: Any = tree.estimator.tree_
    lines = [f"{nodes.n_node_samples[node]:,} rows"]
    if nodes.children_left[node] >= 0:
        name = textwrap.wrap(c.short(tree.names[nodes.feature[node]], 30), 16)
        lines[:0] = [*name, f"≤ {nodes.threshold[node]:.5g}"]
    value = nodes.value[node, 0]
    if is_classifier(tree.estimator):
        best = int(value.argmax())
        lines.append(f"{c.short(tree.classes[best], 10)} ({value[best]:.0%})")
        return "\n".join(lines), c.colours(len(value))[best], value[best] ** 2
    lines.append(f"value {value[0]:.6g}")
    values = nodes.value[:, 0, 0]
    return "\n".join(lines), c.BLUE, (value[0] - values.min()) / (np.ptp(values) or 1)


def rows_table(title: str, note: str, rows: pd.DataFrame) -> Table:
    cells = [[_cell(value) for value in row] for row in rows.itertuples(index=False)]
    return Table(title, [str(name) for name in rows.columns], cells, note)


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.5g}"
    return c.short(str(value).removesuffix(" 00:00:00"), 160)
