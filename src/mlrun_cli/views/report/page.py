"""A report as data, and its writing as one HTML file and as pictures."""

import base64
import io
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import jinja2

from mlrun_cli.errors import Notice
from mlrun_cli.files import replacing
from mlrun_cli.views.report import canvas as c
from mlrun_cli.views.tables import Table


@dataclass(frozen=True)
class Tile:
    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Listing:
    title: str
    text: str


@dataclass(frozen=True)
class Section:
    title: str
    items: list[c.Item | Listing]


@dataclass(frozen=True)
class Page:
    title: str
    lead: str
    headline: list[Tile]
    warnings: list[Notice]
    sections: list[Section]


def sections(parts: Mapping[str, Iterable[c.Item | Listing | None]]) -> list[Section]:
    """Draw the parts, and keep those that have something to show."""
    with c.styled():
        drawn = {title: [item for item in items if item] for title, items in parts.items()}
    return [Section(title, items) for title, items in drawn.items() if items]


def write_page(page: Page, target: Path) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mlrun_cli.views", "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["embedded"] = _embedded
    environment.tests.update(wide=_is_wide, numeric_in=lambda at, table: table.is_numeric(at))
    with c.styled():
        html = environment.get_template("page.html").render(page=page)
    with replacing(target) as draft:
        draft.write_text(html, encoding="utf-8")


def write_plots(page: Page, folder: Path, suffix: str) -> list[Path]:
    plots = [item for part in page.sections for item in part.items if isinstance(item, c.Plot)]
    paths: list[Path] = []
    for plot in plots:
        # Titles hold users' column names, which must neither leave the folder nor collide.
        stem = re.sub(r"[^a-z0-9]+", "-", plot.title.lower())[:60].strip("-")
        path = folder / f"{stem}.{suffix}"
        if path in paths:
            path = folder / f"{stem}_{len(paths)}.{suffix}"
        with c.styled(), replacing(path) as draft:
            plot.figure.savefig(draft)
        paths.append(path)
    return paths


def _embedded(plot: c.Plot) -> str:
    svg = io.BytesIO()
    plot.figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _is_wide(item: c.Plot | Table, section: Section) -> bool:
    """Whether a card takes a whole row."""
    if isinstance(item, c.Plot):
        return bool(item.figure.get_figwidth() > 1.25 * c.WIDTH)
    columns = zip(item.headers, *item.rows, strict=False)
    if sum(max(map(len, cells)) + 3 for cells in columns) > 72:
        return True
    # A short table would leave a hole beside a plot.
    place = section.items.index(item)
    beside = section.items[max(place - 1, 0) : place + 2]
    return len(item.rows) < 8 and sum(isinstance(each, Table | Listing) for each in beside) < 2
