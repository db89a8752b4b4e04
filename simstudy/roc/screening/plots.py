"""The figures of `screen`."""

from collections import Counter
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simstudy.report.plots.style import Plot, keys, looks, theme
from simstudy.roc.drawing import GUIDE, Vertices, short, unit_square
from simstudy.roc.screening.features import TEST_LEVEL
from simstudy.roc.screening.prediction import PredictionErrors

LEGEND_COLUMNS = 3
CRITICAL: dict[str, Any] = {"linewidth": 0.7, "linestyle": (0, (6, 3)), "zorder": 1}


def roc_axes(axes: Axes, title: str) -> None:
    unit_square(
        axes, title=title, xlabel="Share of high targets passed", ylabel="Share of low targets passed"
    )


def rroc_axes(axes: Axes, title: str) -> None:
    axes.set(
        title=title, xlabel="Sum of positive residuals", ylabel="Sum of negative residuals", box_aspect=1
    )
    axes.locator_params(nbins=4)


def bridge_axes(axes: Axes, title: str, ordering: str) -> None:
    axes.axhline(0, **GUIDE)
    axes.set(title=title, xlabel=f"Share of rows, by {ordering}", ylabel="Height", box_aspect=1)


@theme()
def plot_features(curves: dict[str, dict[str, Vertices]], critical: dict[str, float], target: str) -> Figure:
    """ROC_r, ROC_q and the bridge of each feature, in the order given, with its `critical` height."""
    figure = Plot(figsize=(8, 3.1 + 0.2 * (len(curves) // LEGEND_COLUMNS)), layout="constrained")
    panels = dict(zip(("roc_r", "roc_q", "bridge"), figure.subplots(1, 3), strict=True))
    figure.caption = (
        f"The best features' curves for the target {target}: (a) ROC_r, (b) ROC_q and (c) the bridge of the "
        "target's ranks. A bridge that passes its dashed critical height is evidence of dependence."
    )
    roc_axes(panels["roc_r"], "(a) ROC_r")
    roc_axes(panels["roc_q"], "(b) ROC_q")
    bridge_axes(panels["bridge"], "(c) Bridge of the target's ranks", "feature")
    # Features with the same ties have the same critical height, and their colours would hide each other.
    sharing = Counter(critical.values())
    entries = []
    for place, (name, look) in enumerate(looks(curves).items(), 1):
        for kind, axes in panels.items():
            axes.plot(*curves[name][kind], **look.stroke)
        entries += keys({f"{place}. {short(name)}": look.stroke})
        colour = look.colour if sharing[critical[name]] == 1 else "0.3"
        for sign in (1, -1):
            panels["bridge"].axhline(sign * critical[name], color=colour, **CRITICAL)
    entries += keys({f"critical height at {TEST_LEVEL:.0%}, unadjusted": {"color": "0.3", **CRITICAL}})
    figure.legend(handles=entries, loc="outside lower center", ncols=LEGEND_COLUMNS)
    return figure


@theme()
def plot_errors(errors: PredictionErrors) -> Figure:
    """REC and RROC of a prediction beside those of the target's median, and its residuals' bridge."""
    figure = Plot(figsize=(8, 3.1), layout="constrained")
    figure.caption = (
        f"The errors of the prediction {errors.name}, beside those of the target's median: (a) REC, (b) RROC "
        "and (c) the bridge of the residuals."
    )
    rec, rroc, bridge = figure.subplots(1, 3)
    own, median = (look.stroke for look in looks(["", "_of_median"]).values())
    for axes, kind in ((rec, "rec"), (rroc, "rroc")):
        axes.plot(*errors.curves[kind], **own)
        axes.plot(*errors.curves[f"{kind}_of_median"], **median)
    rec.set(title="(a) REC", xlabel="Absolute error", ylabel="Share of rows within it", box_aspect=1)
    rroc_axes(rroc, "(b) RROC")
    bridge_axes(bridge, "(c) Bridge of the residuals", "prediction")
    if errors.bridge:
        bridge.plot(*errors.bridge, **own)
    entries = keys({short(errors.name): own}) + keys({"the target's median": median})
    figure.legend(handles=entries, loc="outside lower center", ncols=2)
    return figure
