"""The estimator study's figures 1 to 6: the Levy distance's mean and SD against sample size."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from simstudy.report.exhibits import NumberedFigure
from simstudy.report.plots import axes
from simstudy.report.plots.factors import size_factor
from simstudy.report.plots.panels import arrange, blank_panels
from simstudy.report.plots.style import Plot, theme
from simstudy.report.plots.view import View, quantities, select
from simstudy.store.rows import Floats
from simstudy.summarise.results import Results

_METRIC = "levy"
_LABELS = {"mean": "Mean Levy distance", "sd": "SD of the Levy distance"}
_WIDTH = 6.3


def paper_figures(results: Results) -> Iterator[NumberedFigure]:
    """Those for which the run has cells: binormal, with σ = 1 and m = n, at whatever sizes."""
    if (None, _METRIC) not in quantities(results):
        return
    views = {measure: select(results, metric=_METRIC, measure=measure) for measure in _LABELS}
    for number, (mu, measure) in enumerate(product((0, 1, 2), _LABELS), start=1):
        view = views[measure]
        labels = [view.manifest.cells[cell].labels for cell in view.cells]
        sizes = {
            label["n"]: row
            for row, label in enumerate(labels)
            if label
            == {"scenario": "binormal", "mu": mu, "sigma": 1, "m": label.get("n"), "n": label.get("m")}
        }
        if sizes:
            title = f"{_LABELS[measure]}, μ = {mu}, σ = 1"
            yield NumberedFigure(number, title, _draw(view.of_rows([sizes[n] for n in sorted(sizes)]), title))


@theme()
def _draw(view: View, title: str) -> Plot:
    """`view` has one cell a size, in increasing order."""
    fails = (view.failure_rate > 0).any(axis=0)
    figure, panels = blank_panels(3 if fails.any() else 2)
    sizes = axes.level_axis(panels, size_factor(view.manifest, view.cells), _WIDTH - 1)
    lower, upper = axes.bounds(view)
    for j, look in enumerate(axes.estimator_looks(view)):
        axes.draw_band(panels[0], sizes, lower[:, j], upper[:, j], look.colour)
    _lines(panels[0], view, sizes, view.value)
    axes.measure_axis(panels[:1], view, lower, view.value, upper, log=True)
    # Size matters so much more than the estimator that the lines above lie close together.
    lowest = np.fmin.reduce(view.value, axis=1, keepdims=True)
    ratios = view.value / np.where(lowest > 0, lowest, np.nan)
    _lines(panels[1], view, sizes, ratios)
    axes.set_scale(panels[1], "y", *axes.padded(ratios, margin=0.08))
    note = "Bands are 95% Monte Carlo intervals. "
    if fails.any():
        _lines(panels[2], view, sizes, np.where(fails, 100 * view.failure_rate, np.nan))
        most = 100 * np.nanmax(view.failure_rate)
        axes.set_scale(panels[2], "y", -0.12 * most, 1.2 * most, ticks=3)
        note += "The upper panels leave out failed replications."
    else:
        note += "No estimator failed."
    return arrange(
        figure,
        width=_WIDTH,
        height=[2.9, 1.9, 0.6][: len(panels)],
        heading=title,
        x_label="Sample size, m = n",
        y_label=[_LABELS[view.measure], "Multiple of the lowest", "Failed, %"][: len(panels)],
        legend=axes.estimator_legend(view, labels=view.estimators),
        note=note,
    )


def _lines(panel: Axes, view: View, sizes: Floats, values: Floats) -> None:
    drawn = np.flatnonzero(~np.isnan(values).all(axis=0))
    if not len(drawn):
        return
    looks = [axes.estimator_looks(view)[j] for j in drawn]
    sns.lineplot(
        pd.DataFrame(values[:, drawn], index=sizes),
        palette=[look.colour for look in looks],
        dashes=[look.dashes for look in looks],
        estimator=None,
        legend=False,
        ax=panel,
    )
    for line, look in zip(panel.lines, looks, strict=True):
        line.set(**look.line)
