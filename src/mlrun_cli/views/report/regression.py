"""Plots of a regressor's held-out predictions."""

from collections.abc import Iterator

import pandas as pd
from sklearn.metrics import PredictionErrorDisplay

from mlrun_cli.views.report import canvas as c
from mlrun_cli.workflows.explain import FittedCurve, sample
from mlrun_cli.workflows.report import Findings

MOST_TARGETS = 6


def items(findings: Findings) -> Iterator[c.Item]:
    if findings.fitted_curve:
        yield _fitted_curve(findings.fitted_curve, findings.run.record["target"][0])
    if findings.predictions is None:
        return
    targets = findings.run.record["target"]
    for target in targets[:MOST_TARGETS]:
        yield from _errors(findings.predictions, target, alone=len(targets) == 1)
    if len(targets) > MOST_TARGETS:
        yield f"The first {MOST_TARGETS} of {len(targets):,} targets are drawn."


def _errors(predictions: pd.DataFrame, target: str, alone: bool) -> Iterator[c.Plot]:
    suffix, of = ("", "") if alone else (f"_{target}", f": {target}")
    rows = predictions.iloc[sample(len(predictions))]
    display = PredictionErrorDisplay(
        y_true=rows[f"actual{suffix}"].to_numpy(), y_pred=rows[f"prediction{suffix}"].to_numpy()
    )
    name = c.short(target, 30)
    for kind, title, label, advice in (
        ("actual_vs_predicted", "Predicted against actual", f"Actual {name}", "lie on the line."),
        (
            "residual_vs_predicted",
            "Residuals",
            "Actual less predicted",
            "lie at zero. A curve or a funnel is something that the model misses.",
        ),
    ):
        figure, axes = c.canvas()
        display.plot(
            axes,
            kind=kind,
            scatter_kwargs={"color": c.BLUE, **c.dot_style(len(rows))},
            line_kwargs={"color": c.INK, "linewidth": 1},
        )
        axes.set(xlabel=f"Predicted {name}", ylabel=label, aspect="auto")
        c.round_ticks(axes)
        sampled = c.shown_of(len(rows), len(predictions), "predictions, at random")
        yield c.Plot(title + of, f"Perfect predictions {advice}{sampled}", figure)


def _fitted_curve(curve: FittedCurve, target: str) -> c.Plot:
    figure, axes = c.canvas()
    keys = {}
    for name, rows, colour, marker in (
        ("training rows", ~curve.held_out, c.BLUE, "o"),
        ("held out", curve.held_out, c.ORANGE, "s"),
    ):
        if rows.any():
            c.dots(axes, curve.points[rows], len(rows), color=colour, marker=marker)
            keys[name] = c.key(colour, marker)
    keys["model"] = axes.plot(curve.grid, curve.predicted, color=c.INK)[0]
    c.legend(axes, list(keys.values()), list(keys))
    axes.set(xlabel=c.short(curve.name, 50), ylabel=c.short(target, 40))
    return c.Plot("Fitted curve", "The model's prediction across the feature's range.", figure)
