"""The effect of each factor, averaged over the others: the plot for hundreds of cells."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simstudy.errors import DataError
from simstudy.report.plots import axes, marks
from simstudy.report.plots.factors import ABSENT, settings, unnamed_factor
from simstudy.report.plots.gaps import RATIO_TITLE, gaps, geometric_means, is_ranked
from simstudy.report.plots.grid import Layout, PanelGrid
from simstudy.report.plots.sizes import estimator_groups
from simstudy.report.plots.style import Plot, themed, wrap
from simstudy.report.plots.view import Chosen, Labels, Where, select
from simstudy.summarise.results import Results


@themed
def by_factor(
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
    """A measure's mean over the cells at each level of each factor.

    For a measure that estimators are ranked by, it is the geometric mean multiple of the cell's leader's.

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
    >>> simstudy.plots.by_factor(results, measure="coverage")
    """
    view = select(results, metric, measure, estimand, estimators, where, labels)
    layout = Layout(row, col, sharey, ax)
    if not layout.others(view):
        raise DataError("No factor varies over a single cell. Use by_cell.")
    subject, ranked = f"{view.title()}, by factor", is_ranked(view)
    data = gaps(view).eval("value = ratio") if ranked else view.data
    # A copy of the rows for each factor, in which every value is the mean at its level.
    facets = settings([view.factors["measure"], *layout.factors(view)], len(data))
    copies = [_means(data.assign(facet=facets, level=f.codes), ranked) for f in layout.others(view)]
    view = view.with_data(pd.concat(copies), RATIO_TITLE if ranked else "")
    factors = layout.others(view)
    copy = unnamed_factor(np.arange(len(factors)).repeat(len(data)))

    grid = PanelGrid(view, layout, within=factors, rows=estimator_groups(view, layout), columns=[copy])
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
