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

from simstudy.report.plots.curves import band_coverage, mean_curves
from simstudy.report.plots.large_designs import by_factor, nested_loop
from simstudy.report.plots.leaders import accuracy_against_time, paired_differences
from simstudy.report.plots.small_designs import against_size, by_cell
from simstudy.report.plots.zip_plots import zip_plot

__all__ = [
    "accuracy_against_time",
    "against_size",
    "band_coverage",
    "by_cell",
    "by_factor",
    "mean_curves",
    "nested_loop",
    "paired_differences",
    "zip_plot",
]
