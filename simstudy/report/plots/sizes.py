"""A measure against sample size, or against any other factor."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from simstudy.errors import DataError, suggest
from simstudy.report.plots import axes, marks
from simstudy.report.plots.cells import BARS, MOST_CELLS, forest
from simstudy.report.plots.factors import ABSENT, Factor, count_settings, unnamed_factor
from simstudy.report.plots.grid import MOST_COLUMNS, MOST_SETTINGS, Layout, PanelGrid
from simstudy.report.plots.style import Plot, themed
from simstudy.report.plots.view import Chosen, Labels, View, Where, select
from simstudy.summarise.results import Results

MOST_LINES = 8


@themed
def against_size(
    results: Results,
    *,
    x: str | None = None,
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
    view = select(results, metric, measure, estimand, estimators, where, labels)
    layout = Layout(row, col, sharey, ax)
    factor = default_axis(layout.others(view)) if x is None else _named_axis(view, x)
    if factor is None:
        return forest(view, layout).finish(view.title(), BARS)
    grid = line_grid(view, layout, factor)
    note = f"{'Bands' if factor.is_axis else 'Bars'} are 95% Monte Carlo intervals."
    subject = f"{view.title()} against {view.names.mid_sentence(axes.level_title(factor))}"
    return grid.finish(subject, note, grid.estimator_keys(joined=factor.is_axis))


def line_grid(view: View, layout: Layout, factor: Factor) -> PanelGrid:
    within = [other for other in view.design if other.follows_from(factor)]
    grid = PanelGrid(view, layout, within=within, rows=estimator_groups(view, layout))
    axes.measure_axes(grid)
    grid.label("x", axes.level_title(factor))
    grid.label_outer("x")
    for panel, rows in grid:
        places = axes.level_axis(panel, factor, grid.panel_width)
        codes = factor.codes[rows.index]
        marks.along(panel, rows.assign(x=places[codes])[codes != ABSENT], grid.looks, joined=factor.is_axis)
    return grid


def estimator_groups(view: View, layout: Layout, most: int = MOST_LINES) -> list[Factor]:
    """A factor that splits more than `most` estimators into even groups, so that they can be told apart."""
    estimators = view.factors["estimator"]
    count = len(estimators.levels)
    if count <= most or layout.ax or estimators in layout.factors(view):
        return []
    groups = -(-count // min(most, 5))
    return [unnamed_factor(estimators.codes * groups // count)]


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
