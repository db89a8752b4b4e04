"""The plots for hundreds of cells: each one in nested loops, or each factor's average effect."""

import numpy as np
import pandas as pd

from simstudy.errors import DataError
from simstudy.report.plots import axes, marks
from simstudy.report.plots.factors import ABSENT, settings, unnamed_factor
from simstudy.report.plots.grid import PanelGrid, estimator_groups
from simstudy.report.plots.leaders import gaps, geometric_means
from simstudy.report.plots.options import plot_function, select
from simstudy.report.plots.style import Plot, wrap
from simstudy.report.plots.view import View

_LINES_A_PANEL = 4
_ROOMY = 60


@plot_function(select)
def nested_loop(view: View) -> Plot:
    """A measure in every cell, with the cells in the order of nested loops over the factors.

    Many estimators are split over panels, each of which shows the range of all of them in grey.

    Examples
    --------
    >>> simstudy.plots.nested_loop(results, measure="coverage")
    """
    loops, groups = view.free, estimator_groups(view, _LINES_A_PANEL)
    grid = PanelGrid(view, within=loops, rows=groups, height=1.3 if groups else None, wide=True)
    axes.measure_axes(grid)
    places = axes.loop_axis(grid, loops)
    # Over very short steps, dashes only blur the line.
    style = {} if places.max() < _ROOMY else {"linestyle": "solid", "linewidth": 0.6}
    rivals = settings([view.factors["measure"], *view.design], len(view.data))
    extremes = view.data.groupby(rivals)["value"].agg(["min", "max"]).to_numpy()
    for panel, rows in grid:
        rows = rows.assign(x=places[rows.index])
        if groups:
            cells = rows.drop_duplicates("x").sort_values("x")
            low, high = extremes[rivals[cells.index]].repeat(2, axis=0).T
            edges = np.add.outer(cells["x"].to_numpy(), [-0.5, 0.5]).ravel()
            panel.fill_between(edges, low, high, color="0.9", linewidth=0)
        steps = pd.concat([rows.assign(x=rows["x"] - 0.499), rows, rows.assign(x=rows["x"] + 0.499)])
        marks.lines(panel, steps, grid.looks, **style, markevery=(1, 3 * (1 + int(places.max()) // _ROOMY)))
    note = "Each step is one cell."
    if groups:
        note += " Grey is the range of all the estimators."
    return grid.finish(view.title(), note, grid.estimator_keys())


@plot_function(select)
def by_factor(view: View) -> Plot:
    """A measure's mean over the cells at each level of each factor.

    For a measure that estimators are ranked by, it is the geometric mean multiple of the cell's leader's.

    Examples
    --------
    >>> simstudy.plots.by_factor(results, measure="coverage")
    """
    if not view.free:
        raise DataError("No factor varies over a single cell. Use by_cell.")
    subject, ranked = f"{view.title()}, by factor", view.is_ranked
    data = gaps(view).eval("value = ratio") if ranked else view.data
    # A copy of the rows for each factor, in which every value is the mean at its level.
    facets = settings([view.factors["measure"], *view.placed], len(data))
    copies = [_means(data.assign(facet=facets, level=f.codes), ranked) for f in view.free]
    view = view.with_data(pd.concat(copies), "Multiple of the leader's" if ranked else "")
    factors = view.free
    copy = unnamed_factor(np.arange(len(factors)).repeat(len(data)))

    grid = PanelGrid(view, within=factors, rows=estimator_groups(view), columns=[copy])
    axes.measure_axes(grid, log=ranked)
    grid.label_outer("x", [copy.codes[part.index[0]] for part in grid.parts])
    for panel, rows in grid:
        factor = factors[copy.codes[rows.index[0]]]
        places = axes.level_axis(panel, factor, grid.panel_width)
        is_lowest = panel.xaxis.get_tick_params().get("labelbottom", True)
        panel.set_xlabel(
            wrap(axes.level_title(factor), grid.panel_width), visible=is_lowest, parse_math=False
        )
        means = rows[rows["level"] != ABSENT].drop_duplicates(["estimator", "level"])
        means = means[["estimator", "value"]].assign(x=places[means["level"]])
        marks.along(panel, means, grid.looks, joined=factor.is_size or factor.numbers is not None)
    average = "a geometric mean of paired ratios" if ranked else "a mean"
    note = f"Each point is {average} over the cells at that level, so it hides interactions."
    return grid.finish(subject, note, grid.estimator_keys())


def _means(data: pd.DataFrame, geometric: bool) -> pd.DataFrame:
    groups = [data["facet"], data["level"], data["estimator"]]
    if geometric:
        # There are no intervals, but a scale of multiples must reach down to 1.
        return data.assign(value=geometric_means(data["value"], groups), lower=1.0, upper=np.nan)
    return data.assign(value=data["value"].groupby(groups).transform("mean"), lower=np.nan, upper=np.nan)
