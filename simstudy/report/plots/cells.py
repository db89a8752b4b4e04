"""Each estimator's value and interval, cell by cell: the plot for a study of few cells."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np

from simstudy.report.plots import axes
from simstudy.report.plots.factors import describe, nested_order
from simstudy.report.plots.panels import PAGE_WIDTH, arrange, blank_panels, columns_for, spread, wrap
from simstudy.report.plots.style import Plot, theme
from simstudy.report.plots.view import Selection, View, select
from simstudy.store.rows import Floats
from simstudy.summarise.results import Results

MOST_CELLS = 6


@theme()
def by_cell(results: Results, **selection: Unpack[Selection]) -> Plot:
    """A measure with its Monte Carlo interval: a row for each estimator, and a panel for each cell."""
    view = select(results, **selection)
    lower, upper = axes.bounds(view)
    figure, rows = forest(view, lower, view.value, upper)
    axes.measure_axis(figure.axes, view, lower[rows], view.value[rows], upper[rows], side="x", ticks=4)
    return arrange_forest(figure, view, rows, heading=view.title, note=axes.interval_note(view, "Bars"))


def forest(view: View, lower: Floats, value: Floats, upper: Floats) -> tuple[Plot, list[int]]:
    """Points with bars, and the rows of the view that have a panel."""
    rows = nested_order(view.factors)[spread(len(view.cells), MOST_CELLS)].tolist()
    figure, panels = blank_panels(len(rows))
    looks, places = axes.estimator_looks(view), np.arange(len(view.estimators))
    for panel, row in zip(panels, rows, strict=True):
        panel.hlines(places, lower[row], upper[row], color=[look.colour for look in looks], linewidth=1.3)
        for j, look in enumerate(looks):
            panel.plot(value[row, j], j, **look.points)
        panel.set_ylim(len(places) - 0.4, -0.6)
        panel.set_yticks(places, _labels(view, rows))
    return figure, rows


def arrange_forest(
    figure: Plot, view: View, rows: Sequence[int], *, heading: str, note: str, x_label: str = ""
) -> Plot:
    columns = columns_for(len(rows), 3)
    axes.share_ticks(figure.axes, columns)
    lines = max(len(label.splitlines()) for label in _labels(view, rows))
    return arrange(
        figure,
        columns=columns,
        width=PAGE_WIDTH if len(rows) > 1 else 6.0,
        height=0.25 + max(0.24, 0.16 * lines) * len(view.estimators),
        titles=[describe(view.factors, row) for row in rows],
        heading=heading,
        x_label=x_label,
        note=note + axes.sample_note(len(rows), len(view.cells), "cells"),
    )


def _labels(view: View, rows: Sequence[int]) -> list[str]:
    return [wrap(label, 2.6) for label in axes.estimator_labels(view, rows)]
