"""Paired differences from each cell's leader."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from simstudy.report.plots import axes
from simstudy.report.plots.axes import DIFFERENCE
from simstudy.report.plots.cells import MOST_CELLS, forest
from simstudy.report.plots.factors import count_settings
from simstudy.report.plots.gaps import gaps
from simstudy.report.plots.grid import Layout
from simstudy.report.plots.nested import loop_axis
from simstudy.report.plots.sizes import clear_axis, line_grid
from simstudy.report.plots.style import COLOURS, Plot, themed
from simstudy.report.plots.view import Chosen, Labels, View, Where, select
from simstudy.summarise.results import Results

_PAIRED = "Differences are on the replications where both succeeded."
_TOGETHER = "are 95% Monte Carlo intervals that hold together in each cell."
_SHARE_STEPS = (0.05, 0.2, 0.5, 1)
_MAP_COLOURS = {
    "the leader": COLOURS[0],
    "within noise of it": "#bfe0f4",
    "better, but fails more": COLOURS[2],
    "under 5% worse": "#fee6c8",
    "5–20% worse": "#fdbb78",
    "20–50% worse": "#f07f2e",
    "50–100% worse": "#bf4300",
    "over 100% worse": "#662100",
}


@themed
def paired_differences(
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
    """Each estimator's mean loss, or RMSE, minus that of the cell's leader, with simultaneous intervals.

    A few cells get a panel each, and more get lines against size. Where that would be crowded it is a map,
    coloured where an interval excludes 0.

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
    >>> simstudy.plots.paired_differences(results, metric="levy", where={"mu": 2})
    """
    view = select(results, metric, measure, estimand, estimators, where, labels)
    layout = Layout(row, col, sharey, ax)
    subject = f"{view.title()}: each estimator's difference from the leader of its cell"
    view = view.with_data(
        gaps(view).assign(measure=DIFFERENCE), f"Difference in {view.names.mid_sentence(view.title())}"
    )
    factor, cells = clear_axis(view), count_settings(layout.others(view))
    if cells == 1 or (cells <= MOST_CELLS and not layout.factors(view) and not ax):
        return forest(view, layout).finish(subject, f"{_PAIRED} Bars {_TOGETHER}")
    if factor not in layout.others(view):
        return _map(view, layout, subject)
    grid = line_grid(view, layout, factor)
    note = f"{_PAIRED} {'Bands' if factor.is_axis else 'Bars'} {_TOGETHER}"
    return grid.finish(subject, note, grid.estimator_keys(joined=factor.is_axis))


def _map(view: View, layout: Layout, subject: str) -> Plot:
    """A row for each estimator and a column for each cell, coloured by the difference."""
    data, loops, estimators = view.data, layout.others(view), view.factors["estimator"]
    worse, better = data["lower"] > 0, data["upper"] < 0
    if view.manifest.better.get(view.metric) == "higher":
        worse, better = better, worse
    steps = np.digitize((data["ratio"] - 1).abs(), _SHARE_STEPS)
    kinds = np.select([data["leads"], data["value"].isna(), worse, better], [0, np.nan, 3 + steps, 2], 1)

    grid = axes.estimator_rows(view, layout, within=loops, wide=True)
    places = loop_axis(grid, loops)
    x, y = np.arange(places.max() + 2) - 0.5, np.arange(len(estimators.levels) + 1) - 0.5
    colours = ListedColormap(list(_MAP_COLOURS.values()))
    for panel, rows in grid:
        image = np.full((len(y) - 1, len(x) - 1), np.nan)
        image[estimators.codes[rows.index], places[rows.index]] = kinds[rows.index]
        panel.pcolormesh(x, y, image, cmap=colours, vmin=-0.5, vmax=colours.N - 0.5)
        panel.hlines(y[1:-1], x[0], x[-1], color="white", linewidth=1.2)
        panel.vlines(panel.get_xticks(), y[0], y[-1], color="white", linewidth=2)
        panel.grid(False)
    legend = [
        (name, Patch(color=colour)) for i, (name, colour) in enumerate(_MAP_COLOURS.items()) if i in kinds
    ]
    note = f"{_PAIRED} They count as worse or better only beyond Monte Carlo noise."
    if np.isnan(kinds).any():
        note += " White has no result."
    return grid.finish(subject, note, legend)
