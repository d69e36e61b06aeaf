"""Plots of the curves that refit the model."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mlrun_cli.views.report import canvas as c
from mlrun_cli.workflows.curves import BiasVariance, Curve, Curves


def items(curves: Curves) -> Iterator[c.Item]:
    if curves.learning:
        advice = "If the held-out score is still improving at the right, more rows would help."
        yield _curve("Learning curve", advice, curves.learning)
    for curve in curves.validation:
        advice = (
            "Both poor is underfitting; a wide gap is overfitting. A value picked from this plot "
            "has seen the held-out rows: use tuning to choose one."
        )
        yield _curve(f"Validation curve: {curve.setting}", advice, curve)
    for split in curves.bias_variance:
        yield _bias_variance(split)


def _curve(title: str, advice: str, curve: Curve) -> c.Plot:
    figure, axes = c.canvas()
    x = c.setting_axis(axes, curve.setting, curve.values)
    ordered = c.all_numbers(curve.values)
    order = np.argsort(x)
    lines = []
    for scores, colour, marker in ((curve.train, c.ORANGE, "s"), (curve.test, c.BLUE, "o")):
        mean, spread = scores.mean(axis=1)[order], scores.std(axis=1)[order]
        style: dict[str, Any] = {"color": colour, "marker": marker, "markersize": 4}
        if ordered:
            lines += axes.plot(x[order], mean, **style)
            axes.fill_between(x[order], mean - spread, mean + spread, fc=colour, alpha=0.15)
        else:
            lines.append(axes.errorbar(x[order], mean, spread, ls="", capsize=3, **style).lines[0])
    c.legend(axes, lines, ["training rows", "held-out rows"])
    axes.set_ylabel(curve.metric)
    folds = curve.test.shape[1]
    spread_note = f" The range is one standard deviation over {folds} folds." if folds > 1 else ""
    return c.Plot(title, advice + spread_note, figure)


def _bias_variance(split: BiasVariance) -> c.Plot:
    bias = "bias² and noise" if split.squared else "bias and noise"
    parts = {"error": split.error, bias: split.bias, "variance": split.variance}
    label = "Mean squared error" if split.squared else "Share of rows misclassified"
    caption = (
        f"From {split.rounds} fits on resampled training rows. Bias is the error of their "
        + (
            "mean prediction; variance, their spread about it. The two add up to the error."
            if split.squared
            else "majority vote; variance, how often they differ from it. The two need not add up."
        )
    )
    colours = [c.INK, c.BLUE, c.ORANGE]
    if split.setting is None:
        sizes = [values[0] for values in parts.values()]
        return c.Plot(
            "Bias and variance", caption, c.bars(list(parts), sizes, label, None, colours)
        )
    figure, axes = c.canvas()
    x = c.setting_axis(axes, split.setting, split.values)
    order, line = np.argsort(x), "-" if c.all_numbers(split.values) else ""
    lines = [
        axes.plot(x[order], values[order], color=colour, marker=marker, ms=4, ls=line)[0]
        for values, colour, marker in zip(parts.values(), colours, c.MARKERS, strict=False)
    ]
    c.legend(axes, lines, list(parts))
    axes.set(ylabel=label, ylim=(0, None))
    return c.Plot(f"Bias and variance: {split.setting}", caption, figure)
