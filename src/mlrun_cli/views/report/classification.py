"""Plots of a classifier's held-out predictions."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from sklearn.calibration import CalibrationDisplay
from sklearn.metrics import (
    ConfusionMatrixDisplay,
    PrecisionRecallDisplay,
    RocCurveDisplay,
    f1_score,
)

from mlrun_cli.views.report import canvas as c
from mlrun_cli.workflows.explain import ClassScores, Regions
from mlrun_cli.workflows.report import Findings

MOST_CLASSES = 60
MOST_NAMED = 6


def items(findings: Findings) -> Iterator[c.Item]:
    record, predictions = findings.run.record, findings.predictions
    if record["classification"]:
        yield _confusion(record["classification"])
    if findings.regions:
        yield _regions(findings.regions)
    if findings.class_scores:
        yield from _class_curves(findings.class_scores, record["positive_class"])
    if predictions is not None and len(record["target"]) > 1:
        yield _per_target(predictions, record["target"])


def _confusion(classification: dict[str, Any]) -> c.Plot:
    counts, total = np.array(classification["confusion"]), len(classification["labels"])
    mistakes = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    kept = np.sort(np.argsort(-mistakes, kind="stable")[:MOST_CLASSES])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    counts, shares = counts[np.ix_(kept, kept)], shares[np.ix_(kept, kept)]
    labels = [classification["labels"][place] for place in kept]

    many = len(kept) > 12
    figure, axes = c.canvas(c.WIDE, 9.5) if many else c.canvas()
    ConfusionMatrixDisplay(shares).plot(
        ax=axes, cmap="Blues", colorbar=False, include_values=False, im_kw={"vmin": 0, "vmax": 1}
    )
    for (row, column), count in np.ndenumerate(counts):
        if count or not many:
            colour = "white" if shares[row, column] > 0.55 else c.INK
            size = 10 if len(kept) <= 6 else 7
            axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour, size=size)
    c.name_rows(axes, labels, 18)
    c.name_columns(axes, labels)
    axes.set(xlabel="Predicted", ylabel="Actual", ylim=(len(kept) - 0.5, -0.5))
    caption = "Cells off the diagonal are mistakes. Darker is a larger share of the actual class."
    return c.Plot(
        "Confusion matrix",
        caption + c.shown_of(len(kept), total, "classes, those in the most mistakes"),
        figure,
    )


def _regions(regions: Regions) -> c.Plot:
    figure, axes = c.canvas()
    count = len(regions.classes)
    axes.imshow(
        regions.grid,
        origin="lower",
        extent=regions.extent,
        aspect="auto",
        interpolation="nearest",
        cmap=ListedColormap(c.colours(count)),
        vmin=-0.5,
        vmax=count - 0.5,
        alpha=0.2,
    )
    keys = c.grouped_dots(axes, regions.points, regions.actual, regions.classes)
    caption = "Shading is the class that the model predicts there; points have their actual class."
    if regions.held_out.any():
        rings = regions.points[regions.held_out]
        size, width = (70, 0.8) if len(regions.points) <= 400 else (14, 0.3)
        style = {"s": size, "facecolors": "none", "edgecolors": c.INK, "linewidths": width}
        c.dots(axes, rings, len(regions.points), **style)
        keys["held out"] = c.key(c.INK, "o", markerfacecolor="none", markersize=8)
        caption += " The model drawn here did not train on the ringed points."
    if keys:
        c.legend(axes, list(keys.values()), list(keys))
    axes.set(xlabel=c.short(regions.names[0], 50), ylabel=c.short(regions.names[1], 40))
    return c.Plot("Decision regions", caption, figure)


def _per_target(predictions: pd.DataFrame, targets: list[str]) -> c.Plot:
    scores = pd.Series(
        {
            target: f1_score(
                predictions[f"actual_{target}"],
                predictions[f"prediction_{target}"],
                average="macro",
                zero_division=0,
            )
            for target in targets
        }
    ).nsmallest(2 * c.MOST_BARS)
    caption = "The weakest come first." + c.shown_of(len(scores), len(targets), "targets")
    figure = c.bars(list(scores.index), scores, "F1, averaged over the target's classes")
    return c.Plot("Score by target", caption, figure)


def _class_curves(found: ClassScores, positive: object) -> Iterator[c.Item]:
    """ROC, precision-recall and calibration, of the positive class or of each against the rest."""
    classes = {
        label: (truth, score)
        for label, score in found.scores.items()
        if positive is None or label == str(positive)
        if 0 < (truth := found.actual == label).sum() < len(truth)
    }
    if not classes:
        return
    yield _curve("ROC curve", classes, _roc, "Nearer the top left is better.")
    yield _curve("Precision and recall", classes, _precision, "Nearer the top right is better.")
    if found.probabilities:
        advice = "On the diagonal, probabilities can be taken at face value."
        if len(classes) > MOST_NAMED:  # Each class alone has too few rows.
            table, labels = np.array(list(found.scores.values())), np.array(list(found.scores))
            right = labels[table.argmax(axis=0)] == found.actual
            classes = {"the likeliest class": (right, table.max(axis=0))}
        yield _curve("Calibration", classes, _calibration, advice)
    else:
        yield (
            "This model gives no probabilities, so there is no calibration curve. "
            "Train it with model.calibrate=true to get them."
        )


def _curve(
    title: str,
    classes: dict[str, tuple[np.ndarray, np.ndarray]],
    draw: Callable[[Axes, np.ndarray, np.ndarray], tuple[Line2D, float, str]],
    advice: str,
) -> c.Plot:
    figure, axes = c.canvas()
    drawn = {label: draw(axes, *pair) for label, pair in classes.items()}
    caption = f"{advice} From {len(next(iter(classes.values()))[0]):,} predictions, pooled."
    named = list(drawn)
    if len(drawn) > 1:
        caption += " Each class is set against the rest."
    if len(drawn) > MOST_NAMED:
        named = sorted(drawn, key=lambda label: drawn[label][1])[:4]
        caption += " The four weakest are named; the others are grey."
    for line, _, _ in drawn.values():
        line.set(color=c.GREY, linewidth=0.7, alpha=0.5, markersize=4)
    for label, colour in zip(named, c.PALETTE, strict=False):
        drawn[label][0].set(color=colour, linewidth=1.8, alpha=1, zorder=3)
    labels = [
        f"{'class ' * label.isdigit()}{c.short(label, 20)}{drawn[label][2]}" for label in named
    ]
    c.legend(axes, [drawn[label][0] for label in named], labels)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="auto")
    if draw is not _precision:
        axes.plot([0, 1], [0, 1], color=c.GREY, linestyle=":", linewidth=1)
    return c.Plot(title, caption, figure)


# Each draws one class, and returns its line, its merit and the end of its legend entry.


def _roc(axes: Axes, truth: np.ndarray, score: np.ndarray) -> tuple[Line2D, float, str]:
    display = RocCurveDisplay.from_predictions(truth, score, ax=axes)
    axes.set(xlabel="False positive rate", ylabel="True positive rate")
    return display.line_, display.roc_auc, f" (AUC {display.roc_auc:.3f})"


def _precision(axes: Axes, truth: np.ndarray, score: np.ndarray) -> tuple[Line2D, float, str]:
    display = PrecisionRecallDisplay.from_predictions(truth, score, ax=axes, drop_intermediate=True)
    axes.set(xlabel="Recall", ylabel="Precision")
    return display.line_, display.average_precision, f" (AP {display.average_precision:.3f})"


def _calibration(axes: Axes, truth: np.ndarray, score: np.ndarray) -> tuple[Line2D, float, str]:
    bins = 10 if len(truth) >= 500 else 5
    display = CalibrationDisplay.from_predictions(
        truth, score.clip(0, 1), n_bins=bins, ax=axes, ref_line=False, pos_label=True
    )
    axes.set(xlabel="Predicted probability", ylabel="Share of rows in the class")
    return display.line_, -float(np.abs(display.prob_true - display.prob_pred).mean()), ""
