"""Estimated curves against the true one, and the coverage of their bands."""

from importlib import resources
from typing import Any

import numpy as np
import pandas as pd
import yaml
from matplotlib.patches import Patch

from simstudy.errors import DataError
from simstudy.report.plots import axes, marks
from simstudy.report.plots.factors import spread
from simstudy.report.plots.grid import PanelGrid, estimator_grid
from simstudy.report.plots.options import plot_function, select
from simstudy.report.plots.style import Plot, keys
from simstudy.report.plots.view import View, wilson
from simstudy.store.rows import Floats
from simstudy.summarise.outcomes import BAND

_TRUTH: dict[str, Any] = {"color": "black", "gapcolor": "white", "lw": 0.9, "ls": (0, (3, 2)), "zorder": 3}
_MOST_BANDS = 5000
_AXES = yaml.safe_load((resources.files("simstudy.conf") / "curve_axes.yaml").read_text(encoding="utf-8"))
_X_ENDS, _Y_ENDS = np.transpose(_AXES["ends"])


@plot_function(select)
def mean_curves(view: View) -> Plot:
    """Each estimator's mean curve, and the band that holds 95% of its curves at each point, with the truth.

    The measure only chooses the cells of a large study. All panels have the same scale.

    Examples
    --------
    >>> simstudy.plots.mean_curves(results, estimators=["EE2", "WRE"], where={"mu": 2, "n": 15})
    """
    # An estimator of a number, such as the AUC, may share a metric with those of a curve.
    data = view.data[~view.data["estimator"].isin(view.manifest.estimands)]
    if data.empty or not has_curves(view):
        raise DataError(
            "There are no curves to plot. That needs a run of estimators that each return one curve. "
            'For functions on a grid, use against_size(results, x="estimand", measure="mean").'
        )
    view = view.with_data(data.drop_duplicates(["cell", "estimator"]))
    errors = view.data["value"] * (-1 if view.higher_is_better else 1)
    grid = estimator_grid(view, errors)
    stored = {cell: view.results.run.curves(cell) for cell in grid.view.distinct("cell")}
    most, heights = 0, list(_Y_ENDS)
    for panel, rows in grid:
        name, cell = rows["estimator"].iloc[0], stored[rows["cell"].iloc[0]]
        if cell is None:
            continue
        # The stored points stop short of the ends, which a step curve reaches by a last jump.
        x = _between(_X_ENDS, cell.t)
        if cell.truth is not None:
            panel.plot(x, _between(_Y_ENDS, cell.truth), **_TRUTH)
        if len(curves := cell.estimates.get(name, ())):
            lower, upper = (_between(_Y_ENDS, end) for end in np.quantile(curves, [0.025, 0.975], axis=0))
            colour = grid.looks[name].colour
            panel.fill_between(x, lower, upper, color=colour, alpha=0.22, linewidth=0)
            panel.plot(x, _between(_Y_ENDS, np.mean(curves, axis=0)), color=colour, linewidth=1.6)
            most, heights = max(most, len(curves)), [*heights, lower.min(), upper.max()]
    _curve_axis(grid, "x", _X_ENDS)
    _curve_axis(grid, "y", heights)
    legend = keys({"truth": _TRUTH, "mean estimate": {"color": "0.45", "linewidth": 1.6}})
    return grid.finish(
        "Estimated curves against the true one",
        f"Each panel uses the first {most} curves at most, leaving out fits that failed.",
        [*legend, Patch(color="0.85", label="middle 95%")],
    )


@plot_function(select, metric=BAND, measure="coverage", estimand=None)
def band_coverage(view: View) -> Plot:
    """The share of each estimator's confidence bands that hold the true curve, at each point along it.

    Examples
    --------
    >>> simstudy.plots.band_coverage(results, col="n")
    """
    stored = {cell: view.results.run.curves(cell) for cell in view.distinct("cell")}
    traces = [
        pd.DataFrame({"cell": cell, "estimator": name, "x": curves.t, "value": shares.astype(float)})
        for cell, curves in stored.items()
        if curves
        for name, shares in curves.coverage.items()
    ]
    if not traces:
        raise DataError("These results hold no bands' coverage along a curve, which only a run records.")
    data = view.data.drop(columns="value").merge(pd.concat(traces), on=["cell", "estimator"])
    data["lower"], data["upper"] = wilson(data["value"], data["used"].clip(upper=_MOST_BANDS))
    grid = PanelGrid(view.with_data(data, "Pointwise coverage"))
    axes.measure_axes(grid)
    _curve_axis(grid, "x", _X_ENDS)
    for panel, rows in grid:
        marks.along(panel, rows, grid.looks, joined=True)
    note = f"Shading gives 95% Monte Carlo intervals, from at most {_MOST_BANDS:,} replications."
    return grid.finish("Coverage of the confidence bands along the curve", note, grid.estimator_keys())


def has_curves(view: View) -> bool:
    """Whether the run stored its estimators' curves."""
    cells = view.distinct("cell")
    probed = (cells[i] for i in spread(len(cells), 5))
    return not view.manifest.has_estimand_column and any(map(view.results.run.curves, probed))


def _curve_axis(grid: PanelGrid, side: str, values: Any) -> None:
    grid.label(side, grid.view.names.labels.get(side, _AXES[side]))
    grid.label_outer(side)
    for panel in grid.panels:
        axes.set_scale(panel, side, values, ticks=3, margin=0.03)


def _between(ends: Floats, values: Floats) -> Floats:
    return np.concatenate([ends[:1], values, ends[1:]])
