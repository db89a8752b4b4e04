"""The figures of `fit`."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simstudy.report.plots.style import Plot, add_legend, keys, looks, theme
from simstudy.roc.drawing import Vertices, short, unit_square
from simstudy.roc.fitting.curves import EMPIRICAL, SMOOTH

EMPIRICAL_STROKE: dict[str, Any] = {"color": "0.72", "linewidth": 4, "zorder": 1.5}
CUTOFF_POINTS: dict[str, Any] = {
    "linestyle": "none",
    "marker": "o",
    "color": "black",
    "mfc": "white",
    "ms": 7,
}


@theme()
def plot_fits(table: pd.DataFrame, cutoffs: pd.DataFrame, curves: dict[str, dict[str, Vertices]]) -> Figure:
    """A panel for each score: the smooth fits over its empirical curve, and Youden's cut-offs."""
    figure = Plot(figsize=(9, 5.2 * len(curves)), layout="constrained")
    strokes = {name: look.stroke | {"linewidth": 1.1} for name, look in looks(SMOOTH).items()}
    for axes, score in zip(figure.subplots(len(curves), squeeze=False)[:, 0], curves, strict=True):
        _roc_axes(axes, short(score))
        styles = {}
        for row in table[(table["score"] == score) & table["error"].isna()].itertuples():
            stroke = strokes.get(row.estimator, EMPIRICAL_STROKE)
            axes.plot(*curves[score][row.estimator], **stroke)
            name = f"{EMPIRICAL} (empirical)" if row.estimator == EMPIRICAL else row.estimator
            styles[_label(name, row) + ", poor fit" * bool(pd.notna(row.poor_fit) and row.poor_fit)] = stroke
        best = cutoffs[cutoffs["score"] == score]
        if len(best):
            axes.plot(1 - best["specificity"], best["sensitivity"], **CUTOFF_POINTS)
            styles["Youden's cut-off"] = CUTOFF_POINTS
        _legend(axes, keys(styles), table)
    return figure


@theme()
def plot_scores(table: pd.DataFrame, curves: dict[str, dict[str, Vertices]]) -> Figure:
    """The empirical curves of several scores."""
    figure = Plot(figsize=(9, 5.2), layout="constrained")
    axes, styles, entries = figure.subplots(), looks(curves), []
    _roc_axes(axes, "Empirical ROC curves")
    for row in table[table["estimator"] == EMPIRICAL].itertuples():
        axes.plot(*curves[row.score][EMPIRICAL], **styles[row.score].stroke)
        entries += keys({_label(short(row.score), row): styles[row.score].stroke})
    _legend(axes, entries, table)
    return figure


def _roc_axes(axes: Axes, title: str) -> None:
    unit_square(axes, title=title, xlabel="false positive rate", ylabel="true positive rate", anchor="W")


def _label(name: str, row: Any) -> str:
    return f"{name}: {row.auc:.3f}" + (
        f" ({row.lower:.3f} to {row.upper:.3f})" if pd.notna(row.lower) else ""
    )


def _legend(axes: Axes, entries: list[Any], table: pd.DataFrame) -> None:
    title = f"AUC ({100 * table['level'].iloc[0]:g}% interval)"
    add_legend(axes, entries, title=title, alignment="left", loc="upper left", bbox_to_anchor=(1.02, 1))
