"""Plots of a run: functions of `results` that return a Matplotlib figure, with its text as `caption`.

They share these options.

Parameters
----------
metric : str, optional
    By default the first that has the measure.
measure : str or list of str, optional
    Any measure of the summary. Several get a row of panels each. By default it is the mean of a loss, the
    RMSE of an estimate, or else the coverage or the rejection rate.
estimand : str or list of str, optional
    A vector's name stands for all its elements. By default the first estimand, or the first vector.
estimators : list of str, optional
    By default all.
where : mapping, optional
    A value or a list of values for any of the cells' columns, as in ``{"mu": 2, "n": [10, 50]}``.
row, col : str, optional
    A column of the cells, "estimand", "estimator" or "measure", whose values get a row or a column of
    panels each.
sharey : bool, optional
    Whether the panels of one measure share its scale. By default they do, unless some show only a
    test's size and others its power.
labels : mapping, optional
    Names to print, as in ``{"n": "Sample size", "mi": "MI"}``. They come before the study's `labels`.
ax : matplotlib.axes.Axes, optional
    Axes of your own to draw in, if the plot has one panel.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from simstudy.report.plots.cells import by_cell as by_cell
    from simstudy.report.plots.curves import band_coverage as band_coverage
    from simstudy.report.plots.curves import mean_curves as mean_curves
    from simstudy.report.plots.differences import paired_differences as paired_differences
    from simstudy.report.plots.effects import by_factor as by_factor
    from simstudy.report.plots.nested import nested_loop as nested_loop
    from simstudy.report.plots.sizes import against_size as against_size
    from simstudy.report.plots.speed import accuracy_against_time as accuracy_against_time
    from simstudy.report.plots.zip_plots import zip_plot as zip_plot

_MODULES = {
    "accuracy_against_time": "speed",
    "against_size": "sizes",
    "band_coverage": "curves",
    "by_cell": "cells",
    "by_factor": "effects",
    "mean_curves": "curves",
    "nested_loop": "nested",
    "paired_differences": "differences",
    "zip_plot": "zip_plots",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    # Matplotlib and pandas load only once a plot is wanted.
    if name not in _MODULES:
        raise AttributeError(f"There is no plot {name!r}. Choose from {', '.join(__all__)}.")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
