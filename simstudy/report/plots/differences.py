"""Paired differences from each cell's leader."""

from typing import Any, Unpack

import numpy as np

from simstudy.errors import DataError
from simstudy.report.plots import marks
from simstudy.report.plots.cells import MOST_CELLS, arrange_forest, forest
from simstudy.report.plots.factors import nested_order
from simstudy.report.plots.ladder import ROW_HEIGHT, draw_ladder
from simstudy.report.plots.panels import arrange, blank_panels
from simstudy.report.plots.style import COLOURS, Plot, keys, theme
from simstudy.report.plots.view import Selection, View, select
from simstudy.summarise.moments import Floats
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


@theme()
def paired_differences(results: Results, **selection: Unpack[Selection]) -> Plot:
    """Each estimator's mean loss, or RMSE, minus that of the cell's leader, with simultaneous intervals."""
    view = select(results, **selection)
    (rank,) = view.arrays(results.ranking, "rank")
    if np.isnan(rank).all():
        raise DataError(
            f"Estimators are not ranked by the {view.measure} of {view.metric!r}. "
            "Choose a loss's mean or an estimate's rmse, or see results.compare(a, b)."
        )
    difference, lower, upper, used = view.arrays(results.differences, "difference", "lower", "upper", "used")
    leads = (rank == 1) & np.isnan(used) & ~np.isnan(view.value)
    difference[leads] = 0
    heading = f"{view.title}: difference from the cell's leader"
    if len(view.cells) > MOST_CELLS:
        return _strips(view, lower, difference, upper, leads, heading)
    figure, rows = forest(view, lower, difference, upper)
    for panel, row in zip(figure.axes, rows, strict=True):
        panel.axvline(0, **marks.REFERENCE)
        shown = np.concatenate([lower[row], difference[row], upper[row], [0]])
        marks.set_scale(panel, "x", *marks.padded(shown), ticks=3)
    return arrange_forest(figure, view, rows, heading=heading, note=_NOTE)


def _strips(
    view: View, lower: Floats, difference: Floats, upper: Floats, leads: np.ndarray, heading: str
) -> Plot:
    """A strip for each estimator, over all the cells."""
    order = nested_order(view.factors)
    lower, difference, upper, leads = lower[order], difference[order], upper[order], leads[order]
    differs = (lower > 0) | (upper < 0)
    figure, (*strips, ladder) = blank_panels(len(view.estimators) + 1)
    key = draw_ladder(ladder, strips, view.factors, order)
    x, size = np.arange(len(order)), float(np.clip(240 / len(order), 1.5, 4))
    for j, strip in enumerate(strips):
        strip.axhline(0, **marks.REFERENCE)
        # One broken line draws much faster than thousands of segments.
        bars = np.column_stack([lower[:, j], upper[:, j], np.full(len(x), np.nan)]).ravel()
        strip.plot(np.repeat(x, 3), bars, color="0.55", linewidth=size / 4)
        kinds = (leads[:, j], ~leads[:, j] & ~differs[:, j], differs[:, j])
        for chosen, style in zip(kinds, _STANDINGS.values(), strict=True):
            strip.plot(x[chosen], difference[chosen, j], linestyle="none", ms=size, mew=size / 5, **style)
        shown = np.concatenate([bars, difference[:, j], [0]])
        marks.set_scale(strip, "y", *marks.padded(shown, margin=0.12), ticks=2)
    return arrange(
        figure,
        height=[*[max(0.5, 2.4 / len(strips))] * len(strips), ROW_HEIGHT * len(view.factors)],
        titles=[*marks.estimator_labels(view), ""],
        heading=heading,
        legend=keys({label: {"linestyle": "none", **style} for label, style in _STANDINGS.items()}),
        note=f"{_NOTE} Each strip has its own scale.{key}",
    )
