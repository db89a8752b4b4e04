"""How far each estimator lies behind its cell's leader, and at what cost in time."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from simstudy.errors import DataError
from simstudy.report.plots import axes, marks
from simstudy.report.plots.factors import count_settings
from simstudy.report.plots.grid import PanelGrid
from simstudy.report.plots.options import plot_function, select
from simstudy.report.plots.small_designs import MOST_CELLS, clear_axis, forest, line_plot
from simstudy.report.plots.style import COLOURS, Plot
from simstudy.report.plots.view import KEYS, View, keyed

_PAIRED = "Differences are on the replications where both succeeded."
_INTERVALS = f"95% Monte Carlo intervals that hold together in each cell. {_PAIRED}"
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


@plot_function(select)
def paired_differences(view: View) -> Plot:
    """Each estimator's mean loss, or RMSE, minus that of the cell's leader, with simultaneous intervals.

    A few cells get a panel each, and more get lines against size. Where that would be crowded it is a map,
    coloured where an interval excludes 0.

    Examples
    --------
    >>> simstudy.plots.paired_differences(results, metric="levy", where={"mu": 2})
    """
    subject = f"{view.title()}: each estimator's difference from the leader of its cell"
    view = view.with_data(
        gaps(view).assign(measure=axes.DIFFERENCE), f"Difference in {view.names.mid_sentence(view.title())}"
    )
    factor, cells = clear_axis(view), count_settings(view.free)
    if cells == 1 or (cells <= MOST_CELLS and not view.placed and not view.ax):
        return forest(view, subject, _INTERVALS)
    if factor in view.free:
        return line_plot(view, factor, subject, _INTERVALS)
    return _map(view, subject)


def _map(view: View, subject: str) -> Plot:
    """A row for each estimator and a column for each cell, coloured by the difference."""
    data, loops, estimators = view.data, view.free, view.factors["estimator"]
    worse, better = data["lower"] > 0, data["upper"] < 0
    if view.higher_is_better:
        worse, better = better, worse
    steps = np.digitize((data["ratio"] - 1).abs(), _SHARE_STEPS)
    kinds = np.select([data["leads"], data["value"].isna(), worse, better], [0, np.nan, 3 + steps, 2], 1)

    grid = axes.estimator_rows(view, within=loops, wide=True)
    places = axes.loop_axis(grid, loops)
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
        Patch(color=colour, label=name) for i, (name, colour) in enumerate(_MAP_COLOURS.items()) if i in kinds
    ]
    note = f"{_PAIRED} They count as worse or better only beyond Monte Carlo noise."
    if np.isnan(kinds).any():
        note += " White has no result."
    return grid.finish(subject, note, legend)


@plot_function(select)
def accuracy_against_time(view: View) -> Plot:
    """Each estimator's error as a multiple of the cell's leader's, paired, against its seconds per fit.

    Both are geometric means over the cells where it gave a result.

    Examples
    --------
    >>> simstudy.plots.accuracy_against_time(results, metric="levy", col="mu")
    """
    data = gaps(view).merge(view.results.run.seconds(), on=["cell", "estimator"], how="left")
    if not (data["seconds"] > 0).any():
        raise DataError("These results hold no timings, which only a run of simstudy records.")
    data = data.assign(value=data["ratio"], x=data["seconds"].where(data["ratio"] > 0).astype(float))
    if not (data["x"] > 0).any():
        raise DataError(f"No estimator has both a time and a positive value of {view.title()}.")
    subject = f"{view.title()} against the time of a fit"
    view = view.with_data(data, f"{view.title()},\nas a multiple of the leader's")

    grid = PanelGrid(view, within=view.design, wide=True)
    means = [_means(rows) for rows in grid.parts]
    everything = pd.concat(means)
    grid.share("y", None if view.sharey is False else [])
    grid.label("y")
    grid.label("x", "Time per fit")
    for panel, own in zip(grid.panels, means, strict=True):
        axes.set_scale(panel, "y", [1, *(own if view.sharey is False else everything)["value"]], log=True)
        times = [*everything["x"] / 1.3, *everything["x"] * 1.3]
        axes.set_scale(panel, "x", times, log=True, ticks=5 if grid.across == 1 else 2)
        panel.xaxis.set_major_formatter(lambda x, _: _duration(x))
        marks.points(panel, own, grid.looks)
    note = f"{'Higher' if view.higher_is_better else 'Lower'} and further left is better."
    if view.design:
        note += " Both are geometric means over the cells."
    legend = grid.estimator_keys(joined=False)
    if len(grid.panels) > 1 or view.ax:
        return grid.finish(subject, note, legend)
    # Beside a lone panel, the legend runs in the order of the points.
    order = np.argsort(-means[0]["value"].to_numpy(), kind="stable")
    grid.figure.legend(handles=[legend[i] for i in order], loc="outside right upper", handlelength=1)
    grid.figure.set_figheight(max(grid.figure.get_figheight(), 0.3 + 0.19 * len(legend)))
    return grid.finish(subject, note)


def _means(rows: pd.DataFrame) -> pd.DataFrame:
    means = {name: geometric_means(rows[name], [rows["estimator"]]) for name in ("x", "value")}
    return rows[["estimator"]].assign(**means).drop_duplicates("estimator")


def _duration(seconds: float) -> str:
    scale, unit = next(((s, u) for s, u in ((1, "s"), (1e-3, "ms")) if seconds >= 0.999 * s), (1e-6, "µs"))
    return f"{seconds / scale:.4g} {unit}"


def gaps(view: View) -> pd.DataFrame:
    """The view's rows with the paired difference from the leader as `value`, and its simultaneous interval.

    `leads` marks the leader, whose difference is 0. `ratio` is 1 + difference / the leader's value.
    """
    if view.data["rank"].isna().all() or len(view.distinct("measure")) > 1:
        raise DataError(
            f"Estimators are not ranked by the {' and '.join(view.distinct('measure'))} of {view.metric!r}. "
            "Choose a loss's mean or an estimate's rmse, or see results.compare(a, b)."
        )
    differences = view.results.differences
    paired = keyed(differences[differences["metric"] == view.metric], view.manifest)
    paired = paired[[*KEYS, "difference", "lower", "upper", "versus"]]
    data = view.data.drop(columns=["lower", "upper"]).merge(paired, on=KEYS, how="left")
    data = data.replace([np.inf, -np.inf], np.nan)
    leads = (data["rank"] == 1) & data["versus"].isna() & data["value"].notna()
    difference = data["difference"].mask(leads, 0.0)
    ratio = 1 + difference / data["leader"].where(data["leader"] > 0)
    return data.assign(value=difference, leads=leads, ratio=ratio)


def geometric_means(values: Any, groups: list[pd.Series]) -> Any:
    """For each row, that of its group's positive values."""
    return np.exp(np.log(values.where(values > 0)).groupby(groups).transform("mean"))
