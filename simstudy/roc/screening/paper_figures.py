"""The three figures of the paper on ROC curves for regression."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from estimators import regression
from simstudy.report.plots.style import PAGE_WIDTH, Plot, looks, theme
from simstudy.roc.drawing import GUIDE
from simstudy.roc.screening.plots import bridge_axes, roc_axes, rroc_axes


@theme()
def residuals_figure(y: np.ndarray, random: np.ndarray) -> Figure:
    """Sorted residuals and RROC, for a random prediction and for the constant one."""
    figure, left, right = _two_panels(
        "Sorted residuals and RROC curves of a random and a constant prediction."
    )
    predictions = {"random": random, "constant (median)": np.full(len(y), np.median(y))}
    for name, look in looks(predictions).items():
        left.plot(np.arange(len(y)) + 1, np.sort(y - predictions[name]), label=name, **look.stroke)
    left.axhline(0, **GUIDE)
    left.set(title="(a) Sorted residuals", xlabel="Position", ylabel="Residual", box_aspect=1)
    left.legend(title="prediction", loc="lower right")
    rroc_axes(right, "(b) RROC")
    _draw(right, {name: regression.rroc(y, prediction) for name, prediction in predictions.items()}, ".0f")
    return figure


@theme()
def orders_figure(y: np.ndarray, random: np.ndarray) -> Figure:
    """ROC_r and ROC_q, for a random order and for the perfect one."""
    figure, left, right = _two_panels("ROC_r and ROC_q of a random order and of the perfect one.")
    for axes, title, curve in ((left, "(a) ROC_r", regression.roc_r), (right, "(b) ROC_q", regression.roc_q)):
        roc_axes(axes, title)
        _draw(axes, {"random": curve(y, random), "perfect": curve(y, y)}, ".3f")
    return figure


@theme()
def real_data_figure(y: np.ndarray, score: np.ndarray, caption: str) -> Figure:
    """ROC_r, ROC_q and the bridge of one feature."""
    figure, left, right = _two_panels(caption)
    found = regression.Target(y).against(score)
    roc_axes(left, "(a) ROC_r and ROC_q")
    _draw(left, {"ROC_r": found.roc_r, "ROC_q": found.roc_q}, ".3f")
    bridge_axes(right, "(b) Bridge of the target's ranks", "feature")
    right.plot(found.bridge.x, found.bridge.y, **looks(["bridge"])["bridge"].stroke)
    return figure


def _two_panels(caption: str) -> tuple[Figure, Axes, Axes]:
    figure = Plot(figsize=(PAGE_WIDTH, 3.4), layout="constrained")
    figure.caption = caption
    left, right = figure.subplots(1, 2)
    return figure, left, right


def _draw(axes: Axes, traces: Mapping[str, regression.Trace], digits: str) -> None:
    for name, look in looks(traces).items():
        trace = traces[name]
        axes.plot(trace.x, trace.y, label=f"{name}: area {trace.area:{digits}}", **look.stroke)
    axes.legend(loc="lower right")
