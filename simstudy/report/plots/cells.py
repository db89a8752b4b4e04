"""Each estimator's value and interval, cell by cell: the plot for a study of few cells."""

from dataclasses import replace

from matplotlib.axes import Axes

from simstudy.report.plots import axes, marks
from simstudy.report.plots.grid import Layout, PanelGrid
from simstudy.report.plots.style import Plot, themed
from simstudy.report.plots.view import Chosen, Labels, View, Where, select
from simstudy.summarise.results import Results

MOST_CELLS = 6
BARS = "Bars are 95% Monte Carlo intervals."


@themed
def by_cell(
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
    """A measure with its Monte Carlo interval: a line for each estimator, and a panel for each cell.

    The measure is on the horizontal axis, so that is the one which `sharey` shares.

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
    >>> simstudy.plots.by_cell(results, measure=["bias", "coverage"], where={"n": 50})
    """
    view = select(results, metric, measure, estimand, estimators, where, labels)
    return forest(view, Layout(row, col, sharey, ax)).finish(view.title(), BARS)


def forest(view: View, layout: Layout) -> PanelGrid:
    # Measures go side by side, as each needs a horizontal axis of its own.
    if view.factors["measure"].varies and layout.col is None and layout.row != "measure":
        layout = replace(layout, col="measure")
    grid = axes.estimator_rows(view, layout, most=MOST_CELLS)
    axes.measure_axes(grid, "x")
    places = view.factors["estimator"].codes
    for panel, rows in grid:
        marks.points(panel, rows.assign(x=places[rows.index]), grid.looks, sideways=True)
    return grid
