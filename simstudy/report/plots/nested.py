"""A measure over every cell of a design with many factors."""

import math
from typing import Unpack

import numpy as np

from simstudy.report.plots import axes
from simstudy.report.plots.factor_axis import ROW_HEIGHT, draw_factor_axis
from simstudy.report.plots.factors import nested_order
from simstudy.report.plots.panels import arrange, blank_panels
from simstudy.report.plots.style import Plot, theme
from simstudy.report.plots.view import Selection, select
from simstudy.summarise.results import Results

_LINES_A_PANEL = 4
_MOST_MARKED = 60
_MARKERS_A_LINE = 20


@theme()
def nested_loop(results: Results, **selection: Unpack[Selection]) -> Plot:
    """A measure in every cell, with the cells in the order of nested loops over the factors.

    Many estimators are split over panels, each of which shows the range of all of them in grey.
    """
    view = select(results, **selection)
    order = nested_order(view.factors)
    value, looks, x = view.value[order], axes.estimator_looks(view), np.arange(len(order))
    groups = axes.estimator_groups(view, _LINES_A_PANEL)
    figure, (*panels, panel_below) = blank_panels(len(groups) + 1)
    axes.measure_axis(panels, view, value)
    key = draw_factor_axis(panel_below, panels, view.factors, order)

    edges = np.column_stack([x - 0.5, x + 0.5]).ravel()
    steps = np.repeat(value, 2, axis=0)
    roomy = len(x) <= _MOST_MARKED
    every = 1 if roomy else math.ceil(len(x) / _MARKERS_A_LINE)
    for panel, group in zip(panels, groups, strict=True):
        if len(groups) > 1:
            extremes = np.fmin.reduce(steps, axis=1), np.fmax.reduce(steps, axis=1)
            panel.fill_between(edges, *extremes, color="0.9", linewidth=0)
        for turn, j in enumerate(group):
            # Over very short steps, dashes only blur the line.
            stroke = looks[j].stroke if roomy else {"color": looks[j].colour}
            panel.plot(edges, steps[:, j], linewidth=1.2 if roomy else 0.6, **stroke)
            marked = slice(turn * every // len(group), None, every)
            panel.plot(x[marked], value[marked, j], zorder=3, **looks[j].points)
    grey = " Grey is the range of all the estimators." * (len(groups) > 1)
    return arrange(
        figure,
        height=[*[max(1.5, 3 / len(groups))] * len(groups), ROW_HEIGHT * max(1, len(view.factors))],
        titles=[", ".join(view.estimators[j] for j in group) for group in groups] + [""] if grey else (),
        heading=view.title,
        legend=axes.estimator_legend(view),
        note=f"Each step is one cell.{grey}{key}",
    )
