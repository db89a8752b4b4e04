"""Plots of a run: functions of `results` that return a Matplotlib figure.

Each takes the options `metric`, `measure`, `estimand`, `estimators` and `where`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from simstudy.report.plots.cells import by_cell as by_cell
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
