"""Estimated curves against the true one."""

from typing import Any, Unpack

import numpy as np
from matplotlib.patches import Patch

from simstudy.errors import DataError
from simstudy.report.plots import axes
from simstudy.report.plots.pairs import PairGrid
from simstudy.report.plots.style import Plot, keys, theme
from simstudy.report.plots.view import Selection, select
from simstudy.summarise.results import Results

_NO_CURVES = "There are no curves to plot. That needs estimators that each return one curve."
_TRUTH: dict[str, Any] = {
    "color": "black",
    "gapcolor": "white",
    "linewidth": 0.9,
    "linestyle": (0, (3, 2)),
    "zorder": 3,
}


@theme()
def mean_curves(results: Results, **selection: Unpack[Selection]) -> Plot:
    """Each estimator's mean curve, and the band that holds 95% of its curves at each t, against the truth."""
    view = select(results, **selection)
    # An estimator of a number, such as the AUC, may share a metric with those of a curve.
    drawn = [name for name in view.estimators if name not in view.manifest.estimands]
    if not drawn or view.manifest.has_estimand_column:
        raise DataError(_NO_CURVES)
    selection["estimators"] = drawn
    view = select(results, **selection)
    grid = PairGrid(view, view.value, most=16)
    most, extremes = 0, [0.0, 1.0]
    for row, panels in grid.cells():
        stored = results.run.curves(view.cells[row])
        for panel, name, look in zip(panels, view.estimators, axes.estimator_looks(view), strict=True):
            if stored is None:
                continue
            if stored.truth is not None:
                panel.plot(stored.t, stored.truth, **_TRUTH)
            if len(curves := stored.estimates.get(name, ())):
                most = max(most, len(curves))
                band = np.quantile(curves, [0.025, 0.975], axis=0)
                extremes += [band.min(), band.max()]
                panel.fill_between(stored.t, *band, color=look.colour, alpha=0.22, linewidth=0)
                panel.plot(stored.t, np.mean(curves, axis=0), color=look.colour, linewidth=1.8)
    if not most:
        raise DataError(_NO_CURVES)
    for panel in grid.panels:
        axes.set_scale(panel, "x", -0.03, 1.03, ticks=3)
        axes.set_scale(panel, "y", *axes.padded(np.array(extremes), margin=0.03), ticks=3)
    return grid.arrange(
        heading="Estimated curves",
        x_label="t",
        y_label="Height of the curve",
        legend=[
            *keys({"truth": _TRUTH, "mean estimate": {"color": "0.45", "linewidth": 1.6}}),
            ("middle 95% of estimates at each t", Patch(color="0.85")),
        ],
        note=f"From up to {most} replications, leaving out those that failed.",
    )
