"""Paired differences from each cell's leader."""

from typing import Any, Unpack

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from simstudy.report.plots import axes
from simstudy.report.plots.cells import MOST_CELLS, arrange_forest, forest
from simstudy.report.plots.factor_axis import ROW_HEIGHT, draw_factor_axis
from simstudy.report.plots.factors import nested_order
from simstudy.report.plots.gaps import Gaps, gaps
from simstudy.report.plots.panels import arrange, blank_panels, wrap
from simstudy.report.plots.style import COLOURS, Plot, keys, theme
from simstudy.report.plots.view import Selection, View, select
from simstudy.summarise.results import Results

_NOTE = (
    "Differences are on the replications where both succeeded. "
    "Bars are 95% Monte Carlo intervals that hold together in each cell."
)
_STANDINGS: dict[str, dict[str, Any]] = {
    "the leader": {"color": COLOURS[2], "marker": "D"},
    "cannot be told from it": {"color": COLOURS[0], "marker": "o", "markerfacecolor": "white"},
    "differs beyond noise": {"color": COLOURS[1], "marker": "o"},
}
_SHARE_STEPS = (0.05, 0.2, 0.5, 1)
_MAP_COLOURS = {
    "the leader": COLOURS[0],
    "cannot be told from it": "#bfe0f4",
    "lower, but for its failures": COLOURS[2],
    "under 5% higher": "#fee6c8",
    "5–20% higher": "#fdbb78",
    "20–50% higher": "#f07f2e",
    "50–100% higher": "#bf4300",
    "over twice as high": "#662100",
}


@theme()
def paired_differences(results: Results, **selection: Unpack[Selection]) -> Plot:
    """Each estimator's mean loss, or RMSE, minus that of the cell's leader, with simultaneous intervals.

    Past 60 cells or 10 estimators it is a map, coloured where an interval excludes 0.
    """
    view = select(results, **selection)
    paired = gaps(view)
    lower, difference, upper = paired.lower, paired.difference, paired.upper
    heading = f"{view.title}: difference from the cell's leader"
    if len(view.cells) > MOST_CELLS:
        crowded = len(view.cells) > 60 or len(view.estimators) > 10
        return (_map if crowded else _strips)(view, paired, heading)
    figure, rows = forest(view, lower, difference, upper)
    for panel, row in zip(figure.axes, rows, strict=True):
        panel.axvline(0, **axes.REFERENCE)
        shown = np.concatenate([lower[row], difference[row], upper[row], [0]])
        axes.set_scale(panel, "x", *axes.padded(shown), ticks=3)
    return arrange_forest(figure, view, rows, heading=heading, note=_NOTE)


def _strips(view: View, paired: Gaps, heading: str) -> Plot:
    """A strip for each estimator, over all the cells."""
    order = nested_order(view.factors)
    lower, upper = paired.lower[order], paired.upper[order]
    difference, leads = paired.difference[order], paired.leads[order]
    differs = (lower > 0) | (upper < 0)
    figure, (*strips, panel_below) = blank_panels(len(view.estimators) + 1)
    key = draw_factor_axis(panel_below, strips, view.factors, order)
    x = np.arange(len(order))
    for j, strip in enumerate(strips):
        strip.axhline(0, **axes.REFERENCE)
        strip.vlines(x, lower[:, j], upper[:, j], color="0.55", linewidth=1)
        kinds = (leads[:, j], ~leads[:, j] & ~differs[:, j], differs[:, j])
        for chosen, style in zip(kinds, _STANDINGS.values(), strict=True):
            strip.plot(x[chosen], difference[chosen, j], linestyle="none", markersize=4, **style)
        shown = np.concatenate([lower[:, j], upper[:, j], difference[:, j], [0]])
        axes.set_scale(strip, "y", *axes.padded(shown, margin=0.12), ticks=2)
    return arrange(
        figure,
        height=[*[max(0.5, 2.4 / len(strips))] * len(strips), ROW_HEIGHT * len(view.factors)],
        titles=[*axes.estimator_labels(view), ""],
        heading=heading,
        legend=keys({label: {"linestyle": "none", **style} for label, style in _STANDINGS.items()}),
        note=f"{_NOTE} Each strip has its own scale.{key}",
    )


def _map(view: View, paired: Gaps, heading: str) -> Plot:
    """A row for each estimator and a column for each cell, coloured by the difference."""
    kinds = np.select(
        [paired.leads, np.isnan(paired.difference), paired.lower > 0, paired.upper < 0],
        [0, np.nan, 3 + np.digitize(paired.shares, _SHARE_STEPS), 2],
        default=1,
    )
    order, labels = nested_order(view.factors), [wrap(label, 2.2) for label in axes.estimator_labels(view)]
    figure, (panel, panel_below) = blank_panels(2)
    x, y = np.arange(len(order) + 1) - 0.5, np.arange(len(labels) + 1) - 0.5
    colours = ListedColormap(list(_MAP_COLOURS.values()))
    panel.pcolormesh(x, y, kinds[order].T, cmap=colours, vmin=-0.5, vmax=colours.N - 0.5)
    panel.hlines(y[1:-1], x[0], x[-1], color="white", linewidth=1.5)
    panel.set_yticks(range(len(labels)), labels)
    panel.set_ylim(y[-1], y[0])
    panel.grid(False)
    key = draw_factor_axis(panel_below, [panel], view.factors, order)
    row_height = max(0.24, 0.16 * max(len(label.splitlines()) for label in labels), 1.2 / len(labels))
    return arrange(
        figure,
        height=[row_height * len(labels), ROW_HEIGHT * len(view.factors)],
        heading=heading,
        legend=[
            (label, Patch(color=colour))
            for i, (label, colour) in enumerate(_MAP_COLOURS.items())
            if i in kinds
        ],
        note="Differences are on the replications where both succeeded, and count as higher or lower only "
        f"beyond Monte Carlo noise. White has no result.{key}",
    )
