"""A measure against sample size, or against any other factor."""

from itertools import product
from typing import Unpack

import numpy as np

from simstudy.errors import DataError, suggest
from simstudy.report.plots import axes
from simstudy.report.plots.cells import by_cell
from simstudy.report.plots.factors import ABSENT, Factor, describe, nested_order
from simstudy.report.plots.panels import PAGE_WIDTH, arrange, blank_panels, columns_for, spread
from simstudy.report.plots.style import Plot, theme
from simstudy.report.plots.view import Selection, View, select
from simstudy.summarise.results import Results


@theme()
def against_size(results: Results, *, x: str | None = None, **selection: Unpack[Selection]) -> Plot:
    """A measure against sample size, with a panel for each setting of the other factors.

    `x` names a parameter to use instead, as for a power curve. Where sizes don't vary, the numeric
    parameter with most values stands in; without one, this is `by_cell`.
    """
    view = select(results, **selection)
    factor = default_axis(view) if x is None else _named_axis(view, x)
    if factor is None:
        return by_cell(results, **selection)
    settings, groups = panel_rows(view, factor), line_groups(view)
    titles = [list(settings)[i] for i in spread(len(settings), most_settings(view))]
    columns = len(titles) if len(groups) > 1 else columns_for(len(titles), 4 if len(titles) > 6 else 3)
    width = PAGE_WIDTH if len(titles) > 1 else 6.0
    figure, panels = blank_panels(len(groups) * len(titles))
    places = axes.level_axis(panels, factor, (width - 0.9) / columns - 0.15)
    lower, upper = axes.bounds(view)
    looks = axes.estimator_looks(view)
    # On a scale that holds a test's power, or a collapse of coverage, a miss by a point or two is lost.
    shared = view.measure not in ("rejection", "coverage") or np.ptp(axes.padded(view.value)) < 0.25
    everywhere = [row for title in titles for row in settings[title]]
    for panel, (group, title) in zip(panels, product(groups, titles), strict=True):
        rows = settings[title]
        scaled = everywhere if shared else rows
        axes.measure_axis([panel], view, lower[scaled], view.value[scaled], upper[scaled])
        for j in group:
            along = places[factor.codes[rows]]
            axes.draw_band(panel, along, lower[rows, j], upper[rows, j], looks[j].colour)
            axes.draw_line(panel, along, view.value[rows, j], looks[j], turn=j)
    if shared:
        axes.share_ticks(panels, columns)
    note = axes.interval_note(view, "Bands") + " The estimators are split over the rows." * (len(groups) > 1)
    note += " Each panel has its own scale." * bool(not shared and len(panels) > 1)
    return arrange(
        figure,
        columns=columns,
        width=width,
        height=2.7 if len(panels) <= columns else 1.9,
        titles=titles * len(groups),
        heading=view.title,
        x_label=f"Sample size, {factor.name}" if factor.is_size else factor.name,
        legend=axes.estimator_legend(view),
        note=note + axes.sample_note(len(titles), len(settings), "settings"),
    )


def line_groups(view: View) -> list[list[int]]:
    """The estimators that share a panel: all of them, unless there are over eight."""
    return axes.estimator_groups(view, 8 if len(view.estimators) <= 8 else 5)


def most_settings(view: View) -> int:
    return 12 if len(line_groups(view)) == 1 else 4


def default_axis(view: View) -> Factor | None:
    """The sizes, or else the numeric parameter with most values, provided that every cell has it."""
    usable = [f for f in view.factors if (f.is_size or f.numbers) and ABSENT not in f.codes]
    return max(usable, key=lambda factor: (factor.is_size, len(factor.levels)), default=None)


def panel_rows(view: View, factor: Factor) -> dict[str, list[int]]:
    """The cells along `factor`, for each setting of the other factors."""
    others = [other for other in view.factors if other is not factor]
    settings: dict[str, list[int]] = {}
    for row in nested_order([*others, factor]):
        if factor.codes[row] != ABSENT:
            settings.setdefault(describe(others, row), []).append(int(row))
    return settings


def _named_axis(view: View, name: str) -> Factor:
    named = {
        column: factor
        for factor in view.factors
        for column in (view.manifest.sizes if factor.is_size else [factor.name])
    }
    if name not in named:
        raise DataError(
            f"x must be a column that varies over the cells, not {name!r}. {suggest(name, named)}"
        )
    return named[name]
