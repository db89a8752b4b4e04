"""A measure over every cell of a design with many factors."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation, blended_transform_factory

from simstudy.report.plots import axes, marks
from simstudy.report.plots.factors import ABSENT, Codes, Factor, describe, settings
from simstudy.report.plots.grid import Layout, PanelGrid
from simstudy.report.plots.sizes import estimator_groups
from simstudy.report.plots.style import CHARACTER, FONT_SIZE, Plot, themed
from simstudy.report.plots.view import Chosen, Labels, Where, select
from simstudy.summarise.results import Results

_LINES_A_PANEL = 4
_ROOMY = 60
_MOST_NAMED = 20
_LOOP_HEIGHT = 0.32


@themed
def nested_loop(
    results: Results,
    *,
    metric: str | None = None,
    measure: Chosen = None,
    estimand: Chosen = None,
    estimators: Chosen = None,
    where: Where = None,
    row: str | None = None,
    col: str | None = None,
    sharey: bool | None = None,
    labels: Labels = None,
    ax: Axes | None = None,
) -> Plot:
    """A measure in every cell, with the cells in the order of nested loops over the factors.

    Many estimators are split over panels, each of which shows the range of all of them in grey.

    Parameters
    ----------
    results : Results
    metric, measure, estimand, estimators, where, row, col, sharey, labels, ax : optional
        As for all `simstudy.plots`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> simstudy.plots.nested_loop(results, measure="coverage")
    """
    view = select(results, metric, measure, estimand, estimators, where, labels)
    layout = Layout(row, col, sharey, ax)
    loops, groups = layout.others(view), estimator_groups(view, layout, _LINES_A_PANEL)
    grid = PanelGrid(view, layout, within=loops, rows=groups, height=1.3 if groups else None, wide=True)
    axes.measure_axes(grid)
    places = loop_axis(grid, loops)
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


def loop_axis(grid: PanelGrid, loops: list[Factor]) -> Codes:
    """Names the outermost loop's levels above the panels, and draws the other loops below them.

    Returns the place of each row of the view.
    """
    places = settings(loops, len(grid.view.data))
    firsts = np.unique(places, return_index=True)[1]
    is_named = bool(loops) and len(loops[0].levels) <= _MOST_NAMED
    edges = _run_edges(loops[0].codes[firsts]) if is_named else np.array([0, len(firsts)])
    inner = loops[1:] if is_named else loops
    if inner:
        grid.notes.append("Below, each factor steps upwards through its levels, in the order listed.")
    for panel, (row, _) in zip(grid.panels, grid.places, strict=True):
        panel.set(xlim=(-0.5, len(firsts) - 0.5), xticks=edges[1:-1] - 0.5)
        panel.tick_params(axis="x", labelbottom=False, grid_color="0.7")
        if is_named and row == 0:
            names = [describe(loops[:1], first) for first in firsts[edges[:-1]]]
            room = grid.panel_width * np.diff(edges).min() / len(firsts)
            axes.category_ticks(panel, (edges[:-1] + edges[1:] - 1) / 2, names, max(room, 0.11), above=True)
        for depth, factor in enumerate(inner if row == grid.down - 1 else []):
            _draw_loop(panel, factor, factor.codes[firsts], depth, grid.panel_width)
    if not grid.layout.ax:
        grid.figure.set_figheight(grid.figure.get_figheight() + _LOOP_HEIGHT * len(loops))
    return places


def _draw_loop(panel: Axes, factor: Factor, codes: Codes, depth: int, width: float) -> None:
    """A step for each run of cells, higher for a later level, under a list of the levels."""
    inches = panel.figure.dpi_scale_trans + ScaledTranslation(0, 0, panel.transAxes)  # type: ignore[arg-type]
    below = blended_transform_factory(panel.transData, inches)
    top = -0.06 - depth * _LOOP_HEIGHT
    text = f"{factor.title}: {', '.join(factor.levels)}"
    if 0.85 * CHARACTER * len(text) > width:
        text = f"{factor.title}: {factor.levels[0]}, …, {factor.levels[-1]}"
    panel.text(-0.5, top, text, va="top", size=FONT_SIZE - 1, transform=below)
    steps = np.where(codes == ABSENT, np.nan, top - 0.27 + 0.13 * codes / max(1, len(factor.levels) - 1))
    edges = np.arange(len(codes) + 1) - 0.5
    style: dict[str, Any] = {"drawstyle": "steps-post", "color": "0.4", "linewidth": 0.7, "clip_on": False}
    panel.plot(edges, [*steps, steps[-1]], transform=below, **style)


def _run_edges(codes: Codes) -> Codes:
    return np.concatenate([[0], np.flatnonzero(np.diff(codes)) + 1, [len(codes)]])
