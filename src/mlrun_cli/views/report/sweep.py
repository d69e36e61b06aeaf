"""The page of a folder of runs. Only runs with the same data and evaluation share a ranking."""

from collections.abc import Iterator, Sequence

from mlrun_cli.errors import Notice, counted
from mlrun_cli.store.runs import Run
from mlrun_cli.views.listings import sweep_tables
from mlrun_cli.views.report import canvas as c
from mlrun_cli.views.report import search
from mlrun_cli.views.report.page import Page, Tile, sections
from mlrun_cli.views.tables import Table, number, settings
from mlrun_cli.workflows.runs import Variant, shared_warnings, sweep_rankings

MOST_RANKED = 25
MOST_DRAWN_GROUPS = 8


def sweep_page(title: str, runs: Sequence[Run], notices: list[Notice]) -> Page:
    rankings = sweep_rankings(runs)
    groups = zip(rankings, sweep_tables(runs), strict=True)
    parts = {
        "Ranking" if len(rankings) == 1 else f"Group {place}": (
            _group(metric, variants, table) if place <= MOST_DRAWN_GROUPS else [table]
        )
        for place, ((metric, variants), table) in enumerate(groups, 1)
    }
    tiles = [Tile("Runs", f"{len(runs):,}")]
    if len(rankings) > 1:
        lead = (
            f"{len(rankings):,} groups of runs differ in data or evaluation, and are ranked apart."
        )
    else:
        metric, variants = rankings[0]
        lead = f"{counted(len(variants), 'variant')}, on the same data and evaluation."
        if (best := variants[0].mean(metric)) is not None:
            tiles.insert(0, Tile(f"Best {metric}", number(best), _names(variants)[0]))
    lead += " A test score that is picked as the best of many tends to flatter."
    return Page(title, lead, tiles, [*shared_warnings(runs), *notices], sections(parts))


def _own_settings(variants: Sequence[Variant]) -> list[dict[str, object]]:
    """Less the settings that differ only between groups."""
    return [
        {
            key.removeprefix("model.params."): value
            for key, value in variant.settings.items()
            if any(repr(other.settings.get(key)) != repr(value) for other in variants)
        }
        for variant in variants
    ]


def _names(variants: Sequence[Variant]) -> list[str]:
    own = zip(variants, _own_settings(variants), strict=True)
    return [settings(values) or variant.runs[0].record["name"] for variant, values in own]


def _group(metric: str, variants: list[Variant], table: Table) -> Iterator[c.Item]:
    entries = [
        search.Entry(values, mean, _spread(variant, metric))
        for variant, values in zip(variants, _own_settings(variants), strict=True)
        if (mean := variant.mean(metric)) is not None
    ]
    if len(entries) > 1:
        top = entries[:MOST_RANKED]
        figure = search.leaderboard(_names(variants)[: len(top)], top, metric, [False] * len(top))
        caption = "Mean and one standard deviation: over seeds, or for a lone run over its folds."
        yield c.Plot(
            "Leaderboard", caption + c.shown_of(len(top), len(entries), "variants"), figure
        )
    yield table
    yield from search.setting_plots(entries, metric, metric)


def _spread(variant: Variant, metric: str) -> float | None:
    if len(variant.runs) > 1:
        return variant.spread(metric)
    spread: float | None = variant.runs[0].metrics[metric]["std"]
    return spread
