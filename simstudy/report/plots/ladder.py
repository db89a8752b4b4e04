"""The x axis of a plot over many cells: a row for each factor, with the cells in nested order."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import NDArray

from simstudy.report.plots.factors import ABSENT, Factor
from simstudy.report.plots.panels import PAGE_WIDTH, text_width

ROW_HEIGHT = 0.22
_TEXT_SIZE = 7.5
_WIDTH = PAGE_WIDTH - 1.6


def draw_ladder(ladder: Axes, above: Sequence[Axes], among: Sequence[Factor], order: NDArray[np.intp]) -> str:
    """Shade each factor's levels from light to dark, and name those that have room.

    Returns a key to the factors whose levels had none.
    """
    count = len(order)
    shades = np.full((max(1, len(among)), count), np.nan)
    keys = []
    for i, factor in enumerate(among):
        codes = factor.codes[order]
        shades[i] = np.where(codes == ABSENT, np.nan, codes / max(1, len(factor.levels) - 1))
        if not _name_levels(ladder, i, factor, codes):
            levels = (
                factor.levels if len(factor.levels) <= 12 else [*factor.levels[:3], "…", factor.levels[-1]]
            )
            keys.append(f"{factor.name} = {', '.join(levels)}")
    edges = np.arange(count + 1) - 0.5
    ladder.pcolormesh(edges, np.arange(len(shades) + 1) - 0.5, shades, cmap="Greys", vmin=-0.25, vmax=2.1)
    ladder.hlines(np.arange(len(shades) - 1) + 0.5, edges[0], edges[-1], color="white", linewidth=1.5)
    ladder.set_yticks(range(len(among)), [factor.name for factor in among])
    ladder.set_ylim(len(shades) - 0.5, -0.5)
    ladder.grid(False)

    outer = _run_edges(among[0].codes[order])[1:-1] - 0.5 if len(among) > 1 else np.empty(0)
    for panel in [*above, ladder]:
        panel.set(xlim=(edges[0], edges[-1]), xticks=[])
        if len(outer) < 30:
            lines = [[(x, 0), (x, 1)] for x in outer]
            rules = LineCollection(lines, color="0.65", linewidth=0.6, transform=panel.get_xaxis_transform())
            panel.add_collection(rules, autolim=False)
    return f" From light to dark: {'; '.join(keys)}." if keys else ""


def _name_levels(ladder: Axes, row: int, factor: Factor, codes: NDArray[np.intp]) -> bool:
    """Whether every level was named at least once."""
    edges = _run_edges(codes)
    named = {ABSENT}
    if len(edges) > 60:
        return False
    for start, end in pairwise(edges):
        text = factor.levels[codes[start]]
        if codes[start] != ABSENT and text_width(text, _TEXT_SIZE) < _WIDTH * (end - start) / len(codes):
            ladder.text((start + end - 1) / 2, row, text, ha="center", va="center_baseline", size=_TEXT_SIZE)
            named.add(codes[start])
    return named >= set(codes)


def _run_edges(codes: NDArray[np.intp]) -> NDArray[np.intp]:
    return np.concatenate([[0], np.flatnonzero(np.diff(codes)) + 1, [len(codes)]])
