"""A measure with its intervals, against a factor or cell by cell: the plots for a few dozen cells."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes

from simstudy.errors import DataError, suggest
from simstudy.report.plots import axes, marks
from simstudy.report.plots.factors import ABSENT, Factor, count_settings
from simstudy.report.plots.grid import MOST_COLUMNS, MOST_LINES, MOST_SETTINGS, PanelGrid, estimator_groups
from simstudy.report.plots.options import Chosen, plot_function, select
from simstudy.report.plots.style import Plot, theme
from simstudy.report.plots.view import View
from simstudy.summarise.results import Results

MOST_CELLS = 6
_INTERVALS = "95% Monte Carlo intervals."


def against_size(
    results: Results,
    *,
    x: str | None = None,
    metric: str | None = None,
    measure: Chosen = None,
    estimand: Chosen = None,
    estimators: Chosen = None,
    where: Mapping[str, Any] | None = None,
    row: str | None = None,
    col: str | None = None,
    sharey: bool | None = None,
    labels: Mapping[Any, str] | None = None,
    ax: Axes | None = None,
) -> Plot:
    """A measure against sample size, with a panel for each setting of the other factors.

    Parameters
    ----------
    results : Results
    x : str, optional
        A parameter or "estimand" to put on the axis instead, as for a power curve. Where sizes don't
        vary, the numeric factor with most values stands in; without one, this is `by_cell`.
    metric, measure, estimand, estimators, where, row, col, sharey, labels, ax : optional
        As for all `simstudy.plots`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> simstudy.plots.against_size(results, x="delta", measure="rejection", col="n")
    """
    view = select(
        results,
        metric=metric,
        measure=measure,
        estimand=estimand,
        estimators=estimators,
        where=where,
        row=row,
        col=col,
        sharey=sharey,
        labels=labels,
        ax=ax,
    )
    factor = default_axis(view.free) if x is None else _named_axis(view, x)
    with theme(ax):
        if factor is None:
            return forest(view, view.title())
        subject = f"{view.title()} against {view.names.mid_sentence(axes.level_title(factor))}"
        return line_plot(view, factor, subject)


@plot_function(select)
def by_cell(view: View) -> Plot:
    """A measure with its Monte Carlo interval: a line for each estimator, and a panel for each cell.

    The measure is on the horizontal axis, so that is the one which `sharey` shares.

    Examples
    --------
    >>> simstudy.plots.by_cell(results, measure=["bias", "coverage"], where={"n": 50})
    """
    return forest(view, view.title())


def line_plot(view: View, factor: Factor, subject: str, intervals: str = _INTERVALS) -> Plot:
    within = [other for other in view.design if other.follows_from(factor)]
    grid = PanelGrid(view, within=within, rows=estimator_groups(view))
    axes.measure_axes(grid)
    grid.label("x", axes.level_title(factor))
    grid.label_outer("x")
    for panel, rows in grid:
        places = axes.level_axis(panel, factor, grid.panel_width)
        codes = factor.codes[rows.index]
        marks.along(panel, rows.assign(x=places[codes])[codes != ABSENT], grid.looks, joined=factor.is_axis)
    note = f"{'Bands' if factor.is_axis else 'Bars'} are {intervals}"
    return grid.finish(subject, note, grid.estimator_keys(joined=factor.is_axis))


def forest(view: View, subject: str, intervals: str = _INTERVALS) -> Plot:
    # Measures go side by side, as each needs a horizontal axis of its own.
    if view.factors["measure"].varies and view.col is None and view.row != "measure":
        view = replace(view, col="measure")
    grid = axes.estimator_rows(view, most=MOST_CELLS)
    axes.measure_axes(grid, "x")
    places = view.factors["estimator"].codes
    for panel, rows in grid:
        marks.points(panel, rows.assign(x=places[rows.index]), grid.looks, sideways=True)
    return grid.finish(subject, f"Bars are {intervals}")


def default_axis(among: Sequence[Factor]) -> Factor | None:
    """The sizes, or else the numeric factor with most values, provided that every cell has it."""
    usable = (factor for factor in among if factor.is_axis)
    return max(usable, key=lambda factor: (factor.is_size, len(factor.levels)), default=None)


def clear_axis(view: View) -> Factor | None:
    """The axis along which lines show the whole view clearly, if there is one."""
    estimand = view.factors["estimand"]
    factor = estimand if len(estimand.levels) > 2 else default_axis(view.design)
    if factor is None:
        return None
    panels = count_settings([other for other in view.design if not other.follows_from(factor)])
    most = MOST_SETTINGS if len(view.estimator_labels) <= MOST_LINES else MOST_COLUMNS
    # Lines are worth drawing only if they join several points and can be told apart.
    crowded = count_settings(view.design) <= MOST_CELLS and len(view.estimator_labels) > 10
    return factor if panels <= min(most, count_settings(view.design) / 2) and not crowded else None


def _named_axis(view: View, name: str) -> Factor:
    named = [column for column, factor in view.factors.items() if factor.varies]
    named = [column for column in named if column not in ("measure", "estimator")]
    if name not in named:
        raise DataError(
            f"x must be a column that varies over the cells, not {name!r}. {suggest(name, named)}"
        )
    return view.factors[name]
