"""The figures of `fit`."""

from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simstudy.report.plots.style import CHARACTER, PAGE_WIDTH, Plot, looks, theme
from simstudy.roc.drawing import short, unit_square
from simstudy.roc.fitting.methods import EMPIRICAL

EMPIRICAL_STROKE: dict[str, Any] = {"color": "black", "linewidth": 1.8, "zorder": 3}
BAND_FILL: dict[str, Any] = {"color": "0.5", "alpha": 0.2, "linewidth": 0, "zorder": 1.5}
CUTOFF_POINTS: dict[str, Any] = {"linestyle": "none", "color": "black", "mfc": "white", "ms": 7, "zorder": 4}
CRITERIA = {
    "youden": ("o", "Youden's cut-off"),
    "specificity": ("s", "Cut-off for a given specificity"),
    "sensitivity": ("^", "Cut-off for a given sensitivity"),
}


@theme()
def plot_fits(
    table: pd.DataFrame, curves: pd.DataFrame, bands: pd.DataFrame, cutoffs: pd.DataFrame
) -> Figure:
    """A panel for each score: its empirical curve, band and cut-offs, over the smooth fits."""
    scores = table["score"].unique()
    figure = Plot(figsize=(PAGE_WIDTH, 3.7 * len(scores)), layout="constrained")
    figure.caption = (
        f"The empirical ROC curve of {', '.join(scores)}, with its confidence band and cut-offs, over the "
        "fitted curves. The legend gives each curve's AUC."
    )
    styles = looks(name for name in table["estimator"].unique() if name != EMPIRICAL)
    for axes, score in zip(figure.subplots(len(scores), squeeze=False)[:, 0], scores, strict=True):
        empirical, *smooth = _of(table[table["error"].isna()], score).itertuples()
        band = _of(bands, score)
        band_label = f"{100 * empirical.level:g}% band for the whole curve"
        handles = [
            _draw_curve(axes, curves, empirical, f"Empirical ({EMPIRICAL})", EMPIRICAL_STROKE),
            axes.fill_between(band["fpr"], band["lower"], band["upper"], label=band_label, **BAND_FILL),
        ]
        for row in smooth:
            stroke = styles[row.estimator].stroke | {"linewidth": 1.6 if len(smooth) <= 3 else 0.9}
            handles.append(_draw_curve(axes, curves, row, row.estimator, stroke))
        for criterion, rows in _of(cutoffs, score).groupby("criterion", sort=False):
            marker, label = CRITERIA[str(criterion)]
            fpr, tpr = 1 - rows["specificity"], rows["sensitivity"]
            handles += axes.plot(fpr, tpr, marker=marker, label=label, **CUTOFF_POINTS)
        _finish(axes, short(score) if len(scores) > 1 else "", handles, empirical.level)
    return figure


@theme()
def plot_scores(table: pd.DataFrame, curves: pd.DataFrame) -> Figure:
    """The empirical curves of several scores."""
    figure = Plot(figsize=(PAGE_WIDTH, 3.7), layout="constrained")
    figure.caption = "The empirical ROC curve of each score. The legend gives its AUC."
    axes, styles = figure.subplots(), looks(table["score"].unique())
    handles = [
        _draw_curve(axes, curves, row, row.score, styles[row.score].stroke)
        for row in table[table["estimator"] == EMPIRICAL].itertuples()
    ]
    _finish(axes, "", handles, table["level"].iloc[0])
    return figure


def _of(frame: pd.DataFrame, score: str) -> pd.DataFrame:
    return frame[frame["score"] == score]


def _draw_curve(axes: Axes, curves: pd.DataFrame, row: Any, name: str, stroke: dict[str, Any]) -> Artist:
    label = f"{short(name)}: {row.auc:.3f}"
    if pd.notna(row.lower):
        label += f" ({row.lower:.3f} to {row.upper:.3f})"
    if pd.notna(row.poor_fit) and row.poor_fit:
        label += ", poor fit"
    vertices = _of(curves[curves["estimator"] == row.estimator], row.score)
    return axes.plot(vertices["fpr"], vertices["tpr"], label=label, **stroke)[0]


def _finish(axes: Axes, title: str, handles: list[Artist], level: float) -> None:
    unit_square(
        axes,
        title=title,
        xlabel="False positive rate (1 − specificity)",
        ylabel="True positive rate (sensitivity)",
        anchor="W",
    )
    # A square panel cannot narrow to make room for its legend, so the figure widens.
    figure, longest = axes.figure.figure, max(len(str(handle.get_label())) for handle in handles)
    figure.set_figwidth(max(figure.get_figwidth(), 4.5 + CHARACTER * longest))
    axes.legend(
        handles=handles,
        title=f"AUC ({100 * level:g}% interval)",
        alignment="left",
        loc="upper left",
        bbox_to_anchor=(1.02, 1),
    )
