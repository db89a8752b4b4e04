"""Accuracy against computing time."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simstudy.errors import DataError
from simstudy.report.plots import axes, marks
from simstudy.report.plots.gaps import gaps, geometric_means
from simstudy.report.plots.grid import Layout, PanelGrid
from simstudy.report.plots.style import Plot, add_legend, themed
from simstudy.report.plots.view import Chosen, Labels, Where, select
from simstudy.summarise.results import Results


@themed
def accuracy_against_time(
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
    """Each estimator's error as a multiple of the cell's leader's, paired, against its seconds per fit.

    Both are geometric means over the cells where it gave a result.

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
    >>> simstudy.plots.accuracy_against_time(results, metric="levy", col="mu")
    """
    view = select(results, metric, measure, estimand, estimators, where, labels)
    layout = Layout(row, col, sharey, ax)
    data = gaps(view).merge(results.run.seconds(), on=["cell", "estimator"], how="left")
    if not (data["seconds"] > 0).any():
        raise DataError("These results hold no timings, which only a run of simstudy records.")
    data = data.assign(value=data["ratio"], x=data["seconds"].where(data["ratio"] > 0).astype(float))
    if not (data["x"] > 0).any():
        raise DataError(f"No estimator has both a time and a positive value of {view.title()}.")
    subject = f"{view.title()} against the time of a fit"
    view = view.with_data(data, f"{view.title()},\nas a multiple of the leader's")

    grid = PanelGrid(view, layout, within=view.design, wide=True)
    means = [_means(rows) for rows in grid.parts]
    everything = pd.concat(means)
    grid.share("y", None if sharey is False else [])
    grid.label("y")
    grid.label("x", "Time per fit")
    for panel, own in zip(grid.panels, means, strict=True):
        axes.set_scale(panel, "y", [1, *(own if sharey is False else everything)["value"]], log=True)
        times = [*everything["x"] / 1.3, *everything["x"] * 1.3]
        axes.set_scale(panel, "x", times, log=True, ticks=5 if grid.across == 1 else 2)
        panel.xaxis.set_major_formatter(lambda x, _: _duration(x))
        marks.points(panel, own, grid.looks)
    higher = view.manifest.better.get(view.metric) == "higher"
    note = f"{'Higher' if higher else 'Lower'} and further left is better."
    if view.design:
        note += " Both are geometric means over the cells."
    legend = grid.estimator_keys(joined=False)
    if len(grid.panels) > 1 or ax:
        return grid.finish(subject, note, legend)
    # Beside a lone panel, the legend runs in the order of the points.
    order = np.argsort(-means[0]["value"].to_numpy(), kind="stable")
    add_legend(grid.figure, [legend[i] for i in order], loc="outside right upper", handlelength=1)
    grid.figure.set_figheight(max(grid.figure.get_figheight(), 0.3 + 0.19 * len(legend)))
    return grid.finish(subject, note)


def _means(rows: pd.DataFrame) -> pd.DataFrame:
    means = {name: geometric_means(rows[name], [rows["estimator"]]) for name in ("x", "value")}
    return rows[["estimator"]].assign(**means).drop_duplicates("estimator")


def _duration(seconds: float) -> str:
    scale, unit = next(((s, u) for s, u in ((1, "s"), (1e-3, "ms")) if seconds >= 0.999 * s), (1e-6, "µs"))
    return f"{seconds / scale:.4g} {unit}"
