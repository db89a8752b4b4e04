"""Splits a view into panels. Matplotlib's constrained layout places them."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from simstudy.errors import DataError
from simstudy.report.entries import replications
from simstudy.report.plots.factors import Factor, count_settings, describe, settings, spread, unnamed_factor
from simstudy.report.plots.style import PAGE_WIDTH, Plot, legend_above, looks, wrap
from simstudy.report.plots.view import View

MOST_COLUMNS = 4
MOST_SETTINGS = 12
MOST_LINES = 8
_MOST_PANELS = 60


class PanelGrid:
    """A panel for each setting of the factors that are not drawn `within` a panel.

    `rows` and `columns` are the plot's own, beside the user's. If the user names none, a large design is
    cut to `most` evenly spread settings. Too many columns wrap. `height` is a panel's, and `margin` is
    about what the labels at the left will take, both in inches.
    """

    def __init__(
        self,
        view: View,
        *,
        within: Sequence[Factor] = (),
        rows: Sequence[Factor] = (),
        columns: Sequence[Factor] = (),
        most: int = MOST_SETTINGS,
        height: float | None = None,
        margin: float = 0.7,
        wide: bool = False,
    ) -> None:
        self.view = view
        self.notes: list[str] = []
        self.looks = looks(view.manifest.estimators)
        free = _telling([factor for factor in view.free if factor not in within], view)
        self.rows, self.columns = _assign(view, free, rows, columns, most)
        data = view.data.assign(
            row=settings(self.rows, len(view.data)), column=settings(self.columns, len(view.data))
        )
        if not view.placed:
            alone = count_settings([*self.rows, *self.columns]) == count_settings(free)
            data = self._sample(data, free, most if alone else MOST_COLUMNS)
        self.parts = [part for _, part in data.groupby(["row", "column"])]
        self.wraps = data["column"].nunique() > MOST_COLUMNS
        self.places = _places(self.parts, wraps=self.wraps)
        self.down, self.across = (int(last) + 1 for last in np.max(self.places, axis=0))
        width = PAGE_WIDTH if wide or self.across > 1 else 0.75 * PAGE_WIDTH
        self.panel_width = (width - margin) / self.across - 0.1
        self.panel_height = height or min(self.panel_width * 1.1, 2.6 if self.down == 1 else 1.7)
        self.figure, self.panels = self._create(width)

    def __iter__(self) -> Iterator[tuple[Axes, pd.DataFrame]]:
        """Each panel with its rows of the view, whose index gives their places in the factors' codes."""
        return zip(self.panels, self.parts, strict=True)

    def share(self, side: str, by: Sequence[Factor] | None) -> list[tuple[Axes, pd.DataFrame]]:
        """Gives the panels that agree in these factors one scale. With None, each has its own.

        Returns the first panel of each scale, with the rows of all its panels.
        """
        groups = np.arange(len(self.parts))
        if by is not None:
            groups = settings(by, len(self.view.data))[[part.index[0] for part in self.parts]]
        elif len(self.parts) > 1:
            self.notes.append("Each panel has its own scale.")
        scales = []
        for group in np.unique(groups):
            first, *others = np.flatnonzero(groups == group)
            for other in others:
                getattr(self.panels[other], f"share{side}")(self.panels[first])
            scales.append((self.panels[first], pd.concat(self.parts[i] for i in (first, *others))))
        self.label_outer(side, groups)
        return scales

    def label_outer(self, side: str, groups: Any = 0) -> None:
        """Drops the tick labels that the panel to the left, or below, has too."""
        at = dict(zip(self.places, np.broadcast_to(groups, len(self.places)), strict=True))
        for panel, (row, column) in zip(self.panels, self.places, strict=True):
            if side == "y" and at.get((row, column - 1)) == at[row, column]:
                panel.tick_params(labelleft=False)
            if side == "x" and at.get((row + 1, column)) == at[row, column]:
                panel.tick_params(labelbottom=False)

    def label(self, side: str, title: str | None = None) -> None:
        """Names an axis, once if the panels agree. By default the name is that of each panel's values."""
        titles = [title or self.view.value_title or self.view.title(p["measure"].iloc[0]) for p in self.parts]
        at = dict(zip(self.places, titles, strict=True))
        lines, length = (self.down, self.panel_height) if side == "y" else (self.across, self.panel_width)
        is_common = lines > 1 and len(set(titles)) == 1
        if is_common:
            getattr(self.figure, f"sup{side}label")(wrap(titles[0], lines * length))
        for panel, (row, column), text in zip(self.panels, self.places, titles, strict=True):
            neighbour = (row, column - 1) if side == "y" else (row + 1, column)
            visible = not is_common and at.get(neighbour) != text
            getattr(panel, f"set_{side}label")(wrap(text, length + 0.2), visible=visible, parse_math=False)

    def estimator_keys(self, *, joined: bool = True) -> list[Artist]:
        return [
            Line2D([], [], label=label, **(self.looks[name].line if joined else self.looks[name].points))
            for name, label in self.view.estimator_labels.items()
        ]

    def finish(self, subject: str, note: str, legend: Sequence[Artist] = ()) -> Plot:
        """Adds the legend and the caption."""
        if legend and self.view.ax:
            self.view.ax.legend(handles=legend)
        elif legend:
            legend_above(self.figure, legend)
        if self.view.factors["measure"].varies:
            self.figure.align_ylabels()
        opening = f"{subject}{self.view.context()}, from {replications(self.view.manifest)} a cell."
        self.figure.caption = " ".join([opening, note, *self.notes])
        return self.figure

    def _sample(self, data: pd.DataFrame, free: list[Factor], most: int) -> pd.DataFrame:
        count = count_settings(free)
        if count > most:
            self.notes.append(f"It shows {most} of {count:,} settings.")
        return data[np.isin(settings(free, len(data)), spread(count, most))]

    def _create(self, width: float) -> tuple[Any, list[Axes]]:
        count, ax = len(self.parts), self.view.ax
        if count > (1 if ax else _MOST_PANELS):
            room = "`ax` holds one" if ax else f"a figure holds {_MOST_PANELS}"
            raise DataError(f"This plot needs {count:,} panels, but {room}. Choose fewer cells with `where`.")
        if ax:
            return ax.figure.figure, [ax]
        figure = Plot(figsize=(width, 0.55 + self.down * (self.panel_height + 0.3)), layout="constrained")
        places = figure.add_gridspec(self.down, self.across)
        panels = [figure.add_subplot(places[place]) for place in self.places]
        for panel, part, place in zip(panels, self.parts, self.places, strict=True):
            self._name(panel, part.index[0], *place)
        # Titles of several lines must not squeeze the panels.
        breaks = {row: 0 for row, _ in self.places}
        for panel, (row, _) in zip(panels, self.places, strict=True):
            breaks[row] = max(breaks[row], panel.get_title().count("\n"))
        figure.set_figheight(figure.get_figheight() + 0.14 * sum(breaks.values()))
        return figure, panels

    def _name(self, panel: Axes, first: int, row: int, column: int) -> None:
        """Columns are named on top and rows at the right, or both on top if they wrap or stand alone."""
        # A measure is named by its axis.
        measure = self.view.factors["measure"]
        side, top = (
            describe((f for f in way if f is not measure), first) for way in (self.rows, self.columns)
        )
        if self.wraps or self.across == 1:
            side, top = "", "\n".join(filter(None, [top, side]))
        elif any(other < row and own == column for other, own in self.places):
            top = ""
        # With its height given, Matplotlib need not measure the ticks to place a title.
        panel.set_title(wrap(top, self.panel_width + 0.1), y=1)
        if side and not any(own == row and other > column for own, other in self.places):
            where: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
            panel.annotate(
                wrap(side, self.panel_height + 0.2), (1, 0.5), (4, 0), rotation=-90, va="center", **where
            )


def _telling(factors: list[Factor], view: View) -> list[Factor]:
    """Without those that a design's own label of its rows already settles, so that titles stay short."""
    labels = [view.factors[name] for name in view.manifest.row_labels if view.factors[name] in factors]
    return [factor for factor in factors if factor in labels or not any(map(factor.follows_from, labels))]


def _places(parts: list[pd.DataFrame], *, wraps: bool) -> list[tuple[int, int]]:
    """Each panel's row and column, with no empty ones between."""
    rows, columns = (
        pd.factorize(np.array([part[way].iloc[0] for part in parts]), sort=True)[0]
        for way in ("row", "column")
    )
    if wraps:
        count = columns.max() + 1
        across = math.ceil(count / math.ceil(count / MOST_COLUMNS))
        return [divmod(i, across) for i in range(len(parts))]
    return list(zip(rows.tolist(), columns.tolist(), strict=True))


def _assign(
    view: View, free: list[Factor], rows: Sequence[Factor], columns: Sequence[Factor], most: int
) -> tuple[list[Factor], list[Factor]]:
    """The factors of the rows and of the columns. The `free` ones take whichever is still empty."""
    rows = [
        factor for factor in (view.factors["measure"], *rows) if factor.varies and factor not in view.placed
    ]
    columns = [factor for factor in columns if factor not in view.placed]
    rows += [view.factor(view.row)] if view.row else []
    columns += [view.factor(view.col)] if view.col else []
    if columns:
        return [*rows, *free], columns
    if not rows and len(free) == 2 and count_settings(free) <= most:
        shorter, longer = sorted(free, key=lambda factor: len(factor.levels))
        is_crossed = count_settings(free) == count_settings([shorter]) * count_settings([longer])
        if is_crossed and len(longer.levels) <= MOST_COLUMNS:
            return [shorter], [longer]
    return rows, free


def estimator_groups(view: View, most: int = MOST_LINES) -> list[Factor]:
    """A factor that splits more than `most` estimators into even groups, so that they can be told apart."""
    estimators = view.factors["estimator"]
    count = len(estimators.levels)
    if count <= most or view.ax or estimators in view.placed:
        return []
    groups = -(-count // min(most, 5))
    return [unnamed_factor(estimators.codes * groups // count)]


def estimator_grid(view: View, errors: pd.Series) -> PanelGrid:
    """As many cells as fit in the panels, spread from the one with the highest `errors` down.

    If the user arranges the panels, every cell is shown.
    """
    cells, count = settings(view.design, len(view.data)), len(view.estimator_labels)
    worst_first = errors.groupby(cells).mean().sort_values(ascending=False, kind="stable").index
    total = len(worst_first)
    shown = total if view.placed else min(total, MOST_COLUMNS, max(1, MOST_SETTINGS // count))
    view = view.with_data(view.data[np.isin(cells, worst_first[np.arange(shown) * total // shown])])
    estimators = [view.factors["estimator"]]
    if count < min(shown, 3) or view.col not in (None, "estimator"):
        grid = PanelGrid(view, rows=estimators, height=1.3)
    else:
        grid = PanelGrid(view, columns=estimators, height=1.3 if shown * count > 3 else None)
    if count == 1:
        grid.notes.append(f"The estimator is {estimators[0].levels[0]}.")
    if shown < total:
        which = "the one" if shown == 1 else f"{shown}, including the one"
        grid.notes.append(f"Of {total:,} settings, it shows {which} where the estimators do worst.")
    return grid
