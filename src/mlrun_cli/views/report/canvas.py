"""The one look of every plot, and the pieces that plots share."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullFormatter, ScalarFormatter, StrMethodFormatter

from mlrun_cli.views.tables import Table, setting

# Okabe and Ito's colours, then Tol's: they stay apart under the common kinds of colour blindness.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"),
    *("#332288", "#999933", "#882255", "#DDCC77"),
)
BLUE, ORANGE = PALETTE[:2]
INK, GREY = "#1f2933", "#8a939c"
MARKERS = "os^DvP<"
MOST_BARS = 20
WIDTH, WIDE, HEIGHT = 5.1, 10.6, 3.7

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # "$a_$" is a column's name, not a formula.
    "svg.fonttype": "none",  # The browser draws the text, so every script has its glyphs.
    "svg.hashsalt": "mlrun",
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 9.5,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9.5,
    "axes.formatter.limits": (-4, 7),
    "axes.formatter.useoffset": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "savefig.dpi": 160,
}


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    figure: Figure


# A bare string is a remark, such as why a plot is absent.
Item = Plot | Table | str


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


class _Thousands(ScalarFormatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        plain = abs(x) >= 1e4 and x == round(x) and not self.get_offset()
        return self.fix_minus(f"{x:,.0f}") if plain else super().__call__(x, pos)


def canvas(width: float = WIDTH, height: float = HEIGHT) -> tuple[Figure, Axes]:
    figure, (axes,) = panels(1, 1, (width, height))
    return figure, axes


def panels(count: int, across: int, size: tuple[float, float]) -> tuple[Figure, list[Axes]]:
    across = min(across, count)
    down = -(-count // across)
    figure = Figure((size[0] * across, size[1] * down), layout="constrained")
    frames = [figure.add_subplot(down, across, place + 1) for place in range(count)]
    for axes in frames:
        axes.xaxis.set_major_formatter(_Thousands())
        axes.yaxis.set_major_formatter(_Thousands())
    return figure, frames


def short(value: object, most: int = 26) -> str:
    """A user's text, cut in the middle to fit, and without the characters that SVG forbids."""
    text = re.sub("[\x00-\x1f\ufffe\uffff]", " ", str(value))
    return text if len(text) <= most else f"{text[: most - most // 3 - 1]}…{text[-(most // 3) :]}"


def colours(count: int) -> list[str]:
    if count <= len(PALETTE):
        return list(PALETTE[:count])
    # Strides of the golden ratio keep neighbouring groups far apart on the scale.
    return [to_hex(colormaps["viridis"](place * 0.618 % 1)) for place in range(count)]


def legend(axes: Axes, handles: Sequence[Any], labels: Sequence[object]) -> None:
    """Above the plot, where it hides no point. Explicit labels may start with an underscore."""
    names = [short(label, 34) for label in labels]
    across = max(n for n in range(1, 8) if n == 1 or _legend_width(names, n) <= 64)
    axes.legend(
        handles,
        names,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=across,
        borderaxespad=0.2,
        columnspacing=1.0,
        handlelength=1.4,
        handletextpad=0.4,
    )


def _legend_width(names: list[str], across: int) -> int:
    """In characters."""
    columns = np.array_split([len(name) + 6 for name in names], across)
    return sum(max(column, default=0) for column in columns)


def key(colour: str, marker: str, **style: Any) -> Line2D:
    return Line2D([], [], color=colour, marker=marker, linestyle="", **style)


def dot_style(crowd: int) -> dict[str, Any]:
    """Points shrink and fade as the crowd that they are part of grows."""
    size, alpha = (24, 0.85) if crowd <= 400 else (9, 0.55)
    return {"s": size, "alpha": alpha, "linewidths": 0, "rasterized": crowd > 400}


def dots(axes: Axes, points: np.ndarray, crowd: int, **style: Any) -> Any:
    return axes.scatter(points[:, 0], points[:, 1], **{**dot_style(crowd), **style})


def round_ticks(axes: Axes) -> None:
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))


def grouped_dots(
    axes: Axes, points: np.ndarray, groups: np.ndarray, names: Sequence[str]
) -> dict[str, Line2D]:
    """Colour and shape both tell the groups apart. Returns the keys that a legend has room for."""
    keys = {}
    for place, (name, colour) in enumerate(zip(names, colours(len(names)), strict=True)):
        members, marker = points[groups == name], MARKERS[place % len(MARKERS)]
        dots(axes, members, len(points), color=colour, marker=marker)
        keys[name] = key(colour, marker)
    return keys if len(keys) <= 12 else {}


def bars(
    names: Sequence[object], values: Any, label: str, errors: Any = None, colour: Any = BLUE
) -> Figure:
    figure, axes = canvas(height=max(1.7, 0.8 + 0.24 * len(names)))
    axes.barh(range(len(names)), values, 0.7, xerr=errors, color=colour, ecolor=INK)
    name_rows(axes, names)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.locator_params(axis="x", nbins=5)
    axes.set_xlabel(label)
    return figure


def name_rows(axes: Axes, names: Sequence[object], most: int = 26) -> None:
    axes.set_yticks(range(len(names)), [short(name, most) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def name_columns(axes: Axes, names: Sequence[object], places: Any = None) -> None:
    labels = [short(name, 18) for name in names]
    axes.set_xticks(range(len(names)) if places is None else places, labels)
    if len(labels) * (max(map(len, labels)) + 1) > 44:
        for text in axes.get_xticklabels():
            text.set(rotation=90 if len(labels) > 16 else 40, ha="right", rotation_mode="anchor")
            text.set_verticalalignment("center" if len(labels) > 16 else "top")


def log_axis(axis: Any) -> None:
    """The stock labels of a logarithmic axis are formulas, which are turned off."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(NullFormatter())


def setting_axis(axes: Axes, name: str, values: Sequence[Any], upright: bool = False) -> np.ndarray:
    """Lay a setting's values along an axis, on the scale that suits them. Returns their places."""
    axis = axes.yaxis if upright else axes.xaxis
    axis.set_label_text(short(name, 44))
    if not all_numbers(values):
        names = list(dict.fromkeys(map(setting, values)))
        if upright:
            name_rows(axes, names)
        else:
            name_columns(axes, names)
            axes.set_xlim(-0.5, len(names) - 0.5)
        return np.array([names.index(setting(value)) for value in values])
    places = np.array(values, dtype=float)
    if places.min() > 0 and places.max() >= 100 * places.min():
        log_axis(axis)
    elif all(isinstance(value, int) for value in values):
        axis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
    return places


def all_numbers(values: Sequence[Any]) -> bool:
    return all(type(value) in (int, float) and np.isfinite(value) for value in values)


def shown_of(shown: int, total: int, what: str) -> str:
    """A sentence for a caption, when a plot leaves some things out."""
    return f" Shown: {shown:,} of {total:,} {what}." if shown < total else ""
