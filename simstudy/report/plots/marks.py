"""Each estimator's lines, points and intervals, from rows with `estimator`, `x`, `value`, `lower`, `upper`.

seaborn is imported on first use, since it takes half a second that choosing the plots does not need.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from simstudy.report.plots.style import Look

_MARKERS_A_LINE = 12


def lines(panel: Axes, rows: pd.DataFrame, looks: Mapping[str, Look], **style: Any) -> None:
    """A line breaks where a value is missing. On long lines, the estimators' markers take turns."""
    import seaborn as sns

    turns = pd.factorize(rows["estimator"])[0]
    order = np.lexsort([rows["x"], turns])
    x, y, names = (rows[name].to_numpy()[order] for name in ("x", "value", "estimator"))
    turns, known = turns[order], ~np.isnan(y)
    pieces = np.cumsum(~known | (np.diff(turns, prepend=0) > 0))
    if not known.any():
        return
    drawn = len(panel.lines)
    sns.lineplot(
        x=x[known], y=y[known], units=pieces[known], estimator=None, sort=False, legend=False, ax=panel
    )
    starts = np.flatnonzero(known)[np.unique(pieces[known], return_index=True)[1]]
    for line, start in zip(panel.lines[drawn:], starts, strict=True):
        every = -(-len(line.get_xydata()) // _MARKERS_A_LINE)  # type: ignore[arg-type]
        marked = (int(turns[start] * every // (turns[-1] + 1)), every)
        line.set(**{"markevery": marked} | looks[names[start]].line | style)


def bands(panel: Axes, rows: pd.DataFrame, looks: Mapping[str, Look], alpha: float = 0.15) -> None:
    """Intervals as a band, and as a bar where one has no neighbour."""
    columns = rows[["x", "lower", "upper"]].to_numpy()
    for name, own in rows.groupby("estimator", sort=False).indices.items():
        x, lower, upper = columns[own[np.argsort(columns[own, 0])]].T
        colour, known = looks[str(name)].colour, np.pad(~np.isnan(lower), 1)
        alone = known[1:-1] & ~known[:-2] & ~known[2:]
        if alone.any():
            panel.vlines(x[alone], lower[alone], upper[alone], color=colour, linewidth=1)
        panel.fill_between(x, lower, upper, color=colour, alpha=alpha, linewidth=0)


def points(panel: Axes, rows: pd.DataFrame, looks: Mapping[str, Look], *, sideways: bool = False) -> None:
    """With a bar for each interval, if the rows have them. `sideways` puts the values on the x axis."""
    import seaborn as sns

    rows = rows[rows["value"].notna()]
    if rows.empty:
        return
    palette = {name: look.colour for name, look in looks.items()}
    if "lower" in rows:
        bars = panel.hlines if sideways else panel.vlines
        bars(rows["x"], rows["lower"], rows["upper"], color=rows["estimator"].map(palette).tolist(), lw=1.2)
    x, y = (rows[name].to_numpy() for name in (("value", "x") if sideways else ("x", "value")))
    names, markers = rows["estimator"].tolist(), {name: look.marker for name, look in looks.items()}
    sizes = [(1.2 * looks[name].points["markersize"]) ** 2 for name in names]
    options = {"palette": palette, "markers": markers, "s": sizes, "linewidth": 0.3, "zorder": 3}
    sns.scatterplot(x=x, y=y, hue=names, style=names, legend=False, ax=panel, **options)


def along(panel: Axes, rows: pd.DataFrame, looks: Mapping[str, Look], *, joined: bool) -> None:
    """Lines with bands over levels that have an order, and otherwise points with bars, side by side."""
    if not joined:
        turns, names = pd.factorize(rows["estimator"])
        points(panel, rows.assign(x=rows["x"] + 0.7 * ((turns + 0.5) / len(names) - 0.5)), looks)
        return
    if "lower" in rows:
        bands(panel, rows, looks)
    lines(panel, rows, looks)
