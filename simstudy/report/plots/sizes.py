"""A measure against sample size, or against any other factor."""

from typing import Unpack

from matplotlib.axes import Axes

from simstudy.errors import DataError, suggest
from simstudy.report.plots import marks
from simstudy.report.plots.cells import by_cell
from simstudy.report.plots.factors import ABSENT, Factor, describe, nested_order
from simstudy.report.plots.panels import PAGE_WIDTH, arrange, blank_panels, columns_for, spread
from simstudy.report.plots.style import Plot, theme
from simstudy.report.plots.view import Selection, View, select
from simstudy.summarise.moments import Floats
from simstudy.summarise.results import Results

MOST_PANELS = 12
_MOST_MARKERS = 12


@theme()
def against_size(results: Results, *, x: str | None = None, **selection: Unpack[Selection]) -> Plot:
    """A measure against sample size, with a panel for each setting of the other factors.

    `x` names a parameter to use instead, as for a power curve. Where sizes don't vary, the numeric
    parameter with most values stands in; without one, this is `by_cell`.
    """
    view = select(results, **selection)
    factor = default_axis(view) if x is None else _named_axis(view, x)
    if factor is None:
        return by_cell(results, **selection)
    settings = panel_rows(view, factor)
    titles = [list(settings)[i] for i in spread(len(settings), MOST_PANELS)]
    columns = columns_for(len(titles), 4 if len(titles) == 4 or len(titles) > 9 else 3)
    width = PAGE_WIDTH if len(titles) > 1 else 6.0
    figure, panels = blank_panels(len(titles))
    places = marks.factor_axis(panels, factor, (width - 0.9) / columns - 0.15)
    lower, upper = marks.bounds(view)
    # On the scale of a test's power, its size could not be read.
    shared = view.measure != "rejection"
    everywhere = [row for title in titles for row in settings[title]]
    for panel, title in zip(panels, titles, strict=True):
        rows = settings[title]
        scaled = everywhere if shared else rows
        marks.measure_axis([panel], view, lower[scaled], view.value[scaled], upper[scaled])
        _draw_lines(panel, view, places[factor.codes[rows]], lower[rows], view.value[rows], upper[rows])
    if shared:
        marks.share_ticks(panels, columns)
    return arrange(
        figure,
        columns=columns,
        width=width,
        height=2.7 if len(titles) <= columns else 1.9,
        titles=titles,
        heading=view.title,
        x_label=f"Sample size, {factor.name}" if factor.is_size else factor.name,
        legend=marks.estimator_legend(view),
        note=marks.interval_note(view, "Bands") + marks.sample_note(len(titles), len(settings), "settings"),
    )


def default_axis(view: View) -> Factor | None:
    """The sizes, or else the numeric parameter with most values, provided that every cell has it."""
    usable = [f for f in view.factors if (f.is_size or f.numbers) and ABSENT not in f.codes]
    return max(usable, key=lambda factor: (factor.is_size, len(factor.levels)), default=None)


def panel_rows(view: View, factor: Factor) -> dict[str, list[int]]:
    """The cells along `factor`, for each setting of the other factors."""
    others = [other for other in view.factors if other is not factor]
    settings: dict[str, list[int]] = {}
    for row in nested_order([*others, factor]):
        if factor.codes[row] != ABSENT:
            settings.setdefault(describe(others, row), []).append(int(row))
    return settings


def _named_axis(view: View, name: str) -> Factor:
    named = {
        column: factor
        for factor in view.factors
        for column in (view.manifest.sizes if factor.is_size else [factor.name])
    }
    if name not in named:
        raise DataError(
            f"x must be a column that varies over the cells, not {name!r}. {suggest(name, named)}"
        )
    return named[name]


def _draw_lines(panel: Axes, view: View, x: Floats, lower: Floats, value: Floats, upper: Floats) -> None:
    every = -(-len(x) // _MOST_MARKERS)
    for j, look in enumerate(marks.estimator_looks(view)):
        marks.draw_band(panel, x, lower[:, j], upper[:, j], look.colour)
        panel.plot(x, value[:, j], markevery=(j % every, every), **look.line)
