"""Accuracy against computing time."""

from typing import Any, Unpack

import numpy as np

from simstudy.errors import DataError
from simstudy.report.plots import axes
from simstudy.report.plots.gaps import gaps, geometric_mean
from simstudy.report.plots.panels import LINE, PAGE_WIDTH, arrange, blank_panels, text_width, wrap
from simstudy.report.plots.style import Plot, theme
from simstudy.report.plots.view import Selection, select
from simstudy.store.rows import Floats
from simstudy.summarise.results import Results


@theme()
def accuracy_against_time(results: Results, **selection: Unpack[Selection]) -> Plot:
    """Each estimator's error as a multiple of the cell's leader's, paired, against its seconds per fit.

    Both are geometric means over the cells where it gave a result.
    """
    view = select(results, **selection)
    timed = results.run.seconds().pivot(index="cell", columns="estimator", values="seconds")
    seconds = geometric_mean(timed.reindex(index=view.cells, columns=view.estimators).to_numpy(float))
    ratio = gaps(view).typical_ratios
    shown = [j for j in np.argsort(ratio) if np.isfinite(ratio[j] * seconds[j])]
    if not shown:
        raise DataError(f"No estimator has both a time and a positive {view.measure} of {view.metric!r}.")

    figure, (panel,) = blank_panels(1)
    low, high = axes.padded(np.append(ratio[shown], 1), log=True)
    axes.set_scale(panel, "y", low, high, log=True)
    limits = axes.padded(seconds[shown] * [[0.7], [1.4]], log=True)
    axes.set_scale(panel, "x", *limits, log=True).set_major_formatter(lambda x, _: _duration(x))
    labels, looks = [wrap(label, 3.2) for label in axes.estimator_labels(view)], axes.estimator_looks(view)
    pitch = LINE * max(len(label.splitlines()) for label in labels)
    height = max(2.6, 1.3 * pitch * len(shown))
    places = _apart(np.log(ratio[shown] / low) / np.log(high / low), pitch / height)
    for j, place in zip(shown, places, strict=True):
        point = (seconds[j], ratio[j])
        panel.plot(*point, zorder=4, **looks[j].points | {"markersize": 1.6 * looks[j].points["markersize"]})
        panel.plot([seconds[j], limits[1]], [ratio[j]] * 2, color=looks[j].colour, linewidth=0.5, alpha=0.5)
        start = np.log(ratio[j] / low) / np.log(high / low)
        outside: dict[str, Any] = {"transform": panel.transAxes, "clip_on": False}
        panel.plot([1, 1.045], [start, place], color=looks[j].colour, linewidth=0.5, alpha=0.5, **outside)
        panel.plot(1.045, place, **looks[j].points, **outside)
        panel.text(1.065, place, labels[j], va="center", **outside)
    missing = [labels[j] for j in range(len(labels)) if j not in shown]
    room = 0.5 + max(text_width(labels[j]) for j in shown)
    return arrange(
        figure,
        width=min(PAGE_WIDTH, 6 + room),
        right=room,
        height=height,
        heading=f"{view.title} against time",
        x_label="Time per fit",
        y_label="Multiple of the leader's, paired",
        note="Lower and further left is better. "
        + "Both are geometric means over the cells. " * (len(view.cells) > 1)
        + "Work that two estimators share counts for the first. "
        + (f"Not shown: {', '.join(missing)}." if missing else ""),
    )


def _apart(places: Floats, gap: float) -> Floats:
    """Increasing places up to 1, moved until they are `gap` apart."""
    steps = gap * np.arange(len(places))
    return np.minimum(np.maximum.accumulate(places - steps), 1 - gap / 2 - steps[-1]) + steps


def _duration(seconds: float) -> str:
    scale, unit = next(((s, u) for s, u in ((1, "s"), (1e-3, "ms")) if seconds >= 0.999 * s), (1e-6, "µs"))
    return f"{seconds / scale:.4g} {unit}"
