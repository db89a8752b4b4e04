"""The x axis of a plot over many cells: a row for each factor, with the cells in nested order."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import NDArray

from simstudy.report.plots.factors import ABSENT, Factor
from simstudy.report.plots.panels import PAGE_WIDTH, text_width
from simstudy.report.plots.style import FONT_SIZE

ROW_HEIGHT = 0.22
_TEXT_SIZE = 7.5


def draw_factor_axis(
    panel_below: Axes, above: Sequence[Axes], among: Sequence[Factor], order: NDArray[np.intp]
) -> str:
    """Shade each factor's levels from light to dark, and name those that have room.

    Returns a key to the factors whose levels had none.
    """
    count = len(order)
    shades = np.full((max(1, len(among)), count), np.nan)
    names = [label.get_text() for label in above[0].get_yticklabels()] + [factor.name for factor in among]
    width = PAGE_WIDTH - 0.4 - max(text_width(name, FONT_SIZE - 1) for name in ["", *names])
    keys = []
    for i, factor in enumerate(among):
        codes = factor.codes[order]
        shades[i] = np.where(codes == ABSENT, np.nan, codes / max(1, len(factor.levels) - 1))
        if not _name_levels(panel_below, i, factor, codes, width):
            levels = (
                factor.levels if len(factor.levels) <= 12 else [*factor.levels[:3], "…", factor.levels[-1]]
            )
            keys.append(f"{factor.name} = {', '.join(levels)}")
    edges = np.arange(count + 1) - 0.5
    panel_below.pcolormesh(
        edges, np.arange(len(shades) + 1) - 0.5, shades, cmap="Greys", vmin=-0.25, vmax=2.5
    )
    panel_below.hlines(np.arange(len(shades) - 1) + 0.5, edges[0], edges[-1], color="white", linewidth=1.5)
    panel_below.set_yticks(range(len(among)), [factor.name for factor in among])
    panel_below.set_ylim(len(shades) - 0.5, -0.5)
    panel_below.grid(False)

    outer = _run_edges(among[0].codes[order])[1:-1] - 0.5 if len(among) > 1 else np.empty(0)
    for panel in [*above, panel_below]:
        panel.set(xlim=(edges[0], edges[-1]), xticks=[])
        if len(outer) < 30:
            lines = [[(x, 0), (x, 1)] for x in outer]
            rules = LineCollection(lines, color="0.65", linewidth=0.6, transform=panel.get_xaxis_transform())
            panel.add_collection(rules, autolim=False)
    return f" From light to dark: {'; '.join(keys)}." if keys else ""


def _name_levels(panel_below: Axes, row: int, factor: Factor, codes: NDArray[np.intp], width: float) -> bool:
    """Whether they all had room. If not, a few wide ones are still named, but never a patchy many."""
    runs = [(start, end) for start, end in pairwise(_run_edges(codes)) if codes[start] != ABSENT]
    roomy = [
        (start, end)
        for start, end in runs
        if text_width(factor.levels[codes[start]], _TEXT_SIZE) + 0.03 < width * (end - start) / len(codes)
    ]
    if len(roomy) == len(runs) or len(runs) <= 12:
        for start, end in roomy:
            text = factor.levels[codes[start]]
            panel_below.text(
                (start + end - 1) / 2, row, text, ha="center", va="center_baseline", size=_TEXT_SIZE
            )
    return len(roomy) == len(runs)


def _run_edges(codes: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.concatenate([[0], np.flatnonzero(np.diff(codes)) + 1, [len(codes)]])
