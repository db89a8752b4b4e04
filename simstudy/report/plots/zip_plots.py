"""The zip plot: which intervals miss the true value, and on which side."""

from typing import Unpack

import numpy as np
from matplotlib.axes import Axes

from simstudy.report.plots import axes
from simstudy.report.plots.pairs import PairGrid
from simstudy.report.plots.panels import spread
from simstudy.report.plots.style import COLOURS, Plot, keys, theme
from simstudy.report.plots.view import Selection, View, select
from simstudy.store.rows import Floats
from simstudy.summarise.digits import percent
from simstudy.summarise.outcomes import Outcome, contests
from simstudy.summarise.results import Results

_RANKED = 200_000
_DRAWN = 200
_COVERS, _MISSES = "#a6d4f0", COLOURS[1]


@theme()
def zip_plot(results: Results, **selection: Unpack[Selection]) -> Plot:
    """Each estimator's intervals, ordered by how near they come to missing the true value.

    The colour changes at the coverage, which should be on the horizontal line.
    """
    selection["measure"] = "coverage"
    view = select(results, **selection)
    grid = PairGrid(
        view, np.abs(view.value - view.manifest.level), most=12 if len(view.estimators) > 4 else 8
    )
    waiting = {view.cells[row]: (row, panels) for row, panels in grid.cells()}
    for cell in results.run.cells():
        for estimand, metric, outcomes in contests(cell, view.manifest) if cell.cell in waiting else ():
            if (estimand, metric) == (view.estimand, view.metric):
                _draw_cell(view, *waiting.pop(cell.cell), outcomes)
        if not waiting:
            break
    return grid.arrange(
        heading=view.title,
        x_label="Interval less its truth" if view.manifest.cells[view.cells[0]].truth_varies else "Interval",
        y_label="Percentile",
        legend=keys({"covers": {"color": _COVERS, "lw": 5}, "misses": {"color": _MISSES, "lw": 5}}),
        note="Intervals are ordered by how near they come to missing the true value, the vertical line. "
        "The horizontal line is the nominal level, and the figure is the coverage.",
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


def _draw_cell(view: View, row: int, panels: list[Axes], found: dict[str, Outcome]) -> None:
    truth = next(_centre(outcome) for outcome in found.values() if outcome.truth is not None)
    intervals = {name: ranked_intervals(found[name]) for name in view.estimators if name in found}
    ends = np.concatenate([end for interval in intervals.values() for end in interval])
    ends = ends[np.isfinite(ends)]
    # A few wild intervals must not flatten the rest.
    limits = axes.padded(np.array([truth, *(np.quantile(ends, [0.005, 0.995]) if len(ends) else [])]))
    for panel, name, coverage in zip(panels, view.estimators, view.value[row], strict=True):
        axes.set_scale(panel, "x", *limits, ticks=3)
        panel.set(ylim=(0, 100), yticks=[0, 50, 100])
        panel.grid(False)
        panel.axvline(truth, **axes.REFERENCE)
        panel.axhline(100 * view.manifest.level, **axes.REFERENCE)
        if np.isnan(coverage):
            continue
        lower, upper = intervals[name]
        levels = np.repeat(np.linspace(0, 100, len(lower) + 1), 2)[1:-1]
        misses = np.repeat((lower > truth) | (upper < truth), 2)
        left, right = np.repeat(np.clip([lower, upper], *limits), 2, axis=1)
        for chosen, colour in ((~misses, _COVERS), (misses, _MISSES)):
            panel.fill_betweenx(
                levels, left, right, where=chosen, color=colour, linewidth=0.4 if colour == _COVERS else 1
            )
        panel.text(0.03, 0.03, percent(coverage), transform=panel.transAxes, size=8)
