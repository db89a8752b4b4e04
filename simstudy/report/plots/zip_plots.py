"""The zip plot: which intervals miss the true value, and on which side."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from simstudy.errors import DataError
from simstudy.report.plots import axes
from simstudy.report.plots.factors import spread
from simstudy.report.plots.grid import estimator_grid
from simstudy.report.plots.options import plot_function, select
from simstudy.report.plots.style import COLOURS, FONT_SIZE, Plot, keys
from simstudy.report.plots.view import View
from simstudy.store.rows import Floats
from simstudy.summarise.digits import percent
from simstudy.summarise.outcomes import BAND, Outcome, contests

_RANKED = 200_000
_DRAWN = 200
_COVERS, _MISSES = "#a6d4f0", COLOURS[1]


@plot_function(select, measure="coverage")
def zip_plot(view: View) -> Plot:
    """Each estimator's intervals, ordered by how near they come to missing the true value.

    The colour changes at the coverage, which should be on the horizontal line. The measure is always the
    coverage. The panels of one cell share their horizontal axis, unless `sharey` makes it all or none.

    Examples
    --------
    >>> simstudy.plots.zip_plot(results, where={"n": 20})
    """
    if view.metric == BAND:
        raise DataError("A zip plot needs the intervals of a number. For a band, use band_coverage.")
    level = view.manifest.level
    grid = estimator_grid(view, (view.data["value"] - level).abs())
    view, intervals = grid.view, _intervals(grid.view)
    for panel, rows in grid.share("x", {None: view.design, True: [], False: None}[view.sharey]):
        ends = np.concatenate([np.ravel(intervals[row][1:]) for row in rows.index])
        ends = ends[np.isfinite(ends)]
        # A few wild intervals must not flatten the rest.
        shown: Any = np.quantile(ends, [0.005, 0.995]) if len(ends) else []
        axes.set_scale(panel, "x", [*shown, *(intervals[row][0] for row in rows.index)], ticks=3)
    for panel, rows in grid:
        _draw(panel, *intervals[rows.index[0]], rows["value"].iloc[0])
        panel.axhline(100 * level, **axes.REFERENCE)
    varies = any(view.manifest.cells[cell].truth_varies for cell in view.distinct("cell"))
    grid.label("x", "Interval less its truth" if varies else "Interval")
    grid.label("y", "Percentile")
    grid.label_outer("y")
    return grid.finish(
        f"{view.title()}, as a zip plot",
        "Intervals are ordered by how near they come to missing the true value, the vertical line. "
        "The horizontal line is the nominal level, and the number is the coverage.",
        keys({"covers": {"color": _COVERS, "lw": 5}, "misses": {"color": _MISSES, "lw": 5}}),
    )


def ranked_intervals(outcome: Outcome) -> tuple[Floats, Floats]:
    """Intervals at evenly spaced ranks, from the one that holds the truth most safely to the worst miss.

    The order is by the share of the way from an interval's middle to its end at which the truth lies,
    which for Wald's intervals is the order of |z|.
    """
    if outcome.interval is None or outcome.truth is None:
        return np.empty(0), np.empty(0)
    lower, upper = (np.asarray(end[:_RANKED]) for end in outcome.interval)
    if not isinstance(outcome.truth, float):
        lower, upper = (end - outcome.truth[:_RANKED] for end in (lower, upper))
    truth = _centre(outcome)
    known = ~(np.isnan(lower) | np.isnan(upper))
    lower, upper = lower[known], upper[known]
    with np.errstate(all="ignore"):
        beyond = np.maximum(lower - truth, truth - upper)
        width = upper - lower
        nearness = np.where(np.isfinite(width), np.nan_to_num(beyond / width), beyond)
    chosen = np.lexsort([nearness, beyond > 0])[spread(len(lower), _DRAWN)]
    return lower[chosen], upper[chosen]


def _centre(outcome: Outcome) -> float:
    """Where the truth is drawn. If it varies, each interval is drawn less its own truth."""
    return outcome.truth if isinstance(outcome.truth, float) else 0.0


def _intervals(view: View) -> dict[int, tuple[float, Floats, Floats]]:
    """The truth and the ranked intervals of each row of the view."""
    found = {}
    waiting = set(view.distinct("cell"))
    for cell in view.results.run.cells():
        if cell.cell in waiting:
            outcomes = {(name or "", metric): own for name, metric, own in contests(cell, view.manifest)}
            waiting.remove(cell.cell)
            rows = view.data.loc[view.data["cell"] == cell.cell, ["estimand", "estimator"]]
            for row, estimand, estimator in rows.itertuples():
                outcome = outcomes[estimand, view.metric][estimator]
                found[row] = (_centre(outcome), *ranked_intervals(outcome))
        if not waiting:
            break
    return found


def _draw(panel: Axes, truth: float, lower: Floats, upper: Floats, coverage: float) -> None:
    panel.set(ylim=(0, 100), yticks=[0, 50, 100])
    panel.grid(False)
    panel.axvline(truth, **axes.REFERENCE)
    if np.isnan(coverage):
        return
    levels = np.repeat(np.linspace(0, 100, len(lower) + 1), 2)[1:-1]
    misses = np.repeat((lower > truth) | (upper < truth), 2)
    left, right = np.repeat(np.clip([lower, upper], *panel.get_xlim()), 2, axis=1)
    panel.fill_betweenx(levels, left, right, where=~misses, color=_COVERS, linewidth=0.4)
    panel.fill_betweenx(levels, left, right, where=misses, color=_MISSES, linewidth=1)
    panel.text(0.03, 0.03, percent(coverage), transform=panel.transAxes, size=FONT_SIZE - 1)
