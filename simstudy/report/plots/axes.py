"""The scales of a measure, of a factor, and of nested loops over several."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import ScaledTranslation, blended_transform_factory

from simstudy.plan.analysis import split_level
from simstudy.report.plots.factors import ABSENT, Codes, Factor, describe, settings
from simstudy.report.plots.grid import PanelGrid
from simstudy.report.plots.style import CHARACTER, FONT_SIZE, wrap
from simstudy.report.plots.view import View
from simstudy.store.manifest import Manifest
from simstudy.store.rows import Floats
from simstudy.summarise.measures import COVERAGES, is_share
from simstudy.summarise.names import listing
from simstudy.summarise.outcomes import BAND

REFERENCE: dict[str, Any] = {"color": "0.35", "linewidth": 0.8, "zorder": 1.5}
_ERRORS = ("mean", "median", "sd", "empirical_se", "model_se", "mse", "rmse", "width")
DIFFERENCE = "paired difference"
_MOST_NAMED = 20
_LOOP_HEIGHT = 0.32
_SIGNED = ("bias", "relative_bias", "relative_se_error", "relative_precision", DIFFERENCE)


def measure_axes(grid: PanelGrid, side: str = "y", *, log: bool = False) -> None:
    """Scales that hold each panel's values and intervals, with a line at the measure's target."""
    view, shared = grid.view, grid.view.sharey
    if shared is None:
        # On a scale that holds a test's power, a miss of its size by a point or two is lost.
        tests = (part for part in grid.parts if part["measure"].iloc[0].startswith("rejection"))
        highest = pd.Series([part["value"].max() for part in tests])
        shared = not (highest.min() < 0.25 and highest.max() > 0.5)
    for panel, rows in grid.share(side, [view.factors["measure"]] if shared else None):
        measure_axis(panel, side, view, rows, log=log, ticks=5 if side == "y" or grid.across == 1 else 3)
    lines = [_target(view.manifest, view.metric, part["measure"].iloc[0]) for part in grid.parts]
    for panel, line in zip(grid.panels, lines, strict=True):
        if line is not None:
            (panel.axhline if side == "y" else panel.axvline)(line, **REFERENCE)
    if levels := [f"{100 * line:g}%" for line in dict.fromkeys(lines) if line]:
        grid.notes.insert(0, f"A grey line marks the nominal {listing(levels)}.")
    grid.label(side)


def measure_axis(
    panel: Axes, side: str, view: View, rows: pd.DataFrame, *, log: bool = False, ticks: int = 5
) -> None:
    """An error that varies tenfold gets a log scale. A share is in per cent."""
    measure, least = rows["measure"].iloc[0], rows["value"].min()
    log = least > 0 and (log or (measure in _ERRORS and 10 * least < rows["value"].max()))
    line = _target(view.manifest, view.metric, measure)
    shown = np.append(rows[["lower", "value", "upper"]], np.nan if line is None else line)
    if log:
        shown = np.maximum(shown, least / 2)
    set_scale(panel, side, shown.clip(0, 1) if is_share(measure) else shown, log=log, ticks=ticks)
    if is_share(measure):
        getattr(panel, f"{side}axis").set_major_formatter(
            lambda x, _: f"{100 * x:z.6g}%" if x < 1.0001 else ""
        )


def set_scale(
    panel: Axes, side: str, values: Any, *, log: bool = False, ticks: int = 5, margin: float = 0.06
) -> None:
    """Limits that hold the finite values, and round ticks that are labelled as plain numbers."""
    low, high = _limits(np.asarray(values, float), log, margin)
    axis = getattr(panel, f"{side}axis")
    if log:
        panel.set(**{f"{side}scale": "log"})
        axis.set_minor_locator(NullLocator())
    panel.set(**{f"{side}lim": (low, high)})
    locator: Any = MaxNLocator(ticks, steps=[1, 2, 2.5, 5, 10], min_n_ticks=min(3, ticks - 1))
    if log and high > 5 * low:
        locator = LogLocator(subs=(1, 2, 5) if high < 10 ** (ticks / 2) * low else (1,), numticks=ticks + 4)
    # Matplotlib would otherwise work them out again, many times a drawing.
    axis.set_major_locator(FixedLocator([x for x in locator.tick_values(low, high) if low <= x <= high]))
    axis.set_major_formatter(lambda x, _: f"{x:z.10g}".replace("-", "−"))


def level_axis(panel: Axes, factor: Factor, width: float) -> Floats:
    """Puts a factor on the x axis of a panel this many inches wide, and returns its levels' places.

    Sizes get a log scale. Levels that are not numbers are evenly spaced, and turned if they need the room.
    """
    places = np.array(factor.numbers or range(len(factor.levels)), dtype=float)
    room = width / len(places)
    if factor.numbers:
        log = places[0] > 0 and (factor.is_size or places[-1] >= 50 * places[0])
        set_scale(panel, "x", places, log=log, ticks=4)
        gaps = np.diff(np.log(places) if log else places)
        halves = np.array([len(level) for level in factor.levels]) * CHARACTER / 2
        if (gaps * width >= (halves[1:] + halves[:-1]) * gaps.sum()).all():
            panel.set_xticks(places, factor.levels, parse_math=False)
        return places
    _category_ticks(panel, places, factor.levels, room)
    panel.set_xlim(-0.5, len(places) - 0.5)
    return places


def _category_ticks(
    panel: Axes, places: Floats, levels: list[str], room: float, *, above: bool = False
) -> None:
    """Labels that each have `room` inches: wrapped, or else turned. Those `above` are minor ticks."""
    labels = [wrap(level, room, whole_words=True) for level in levels]
    style: dict[str, Any] = {"parse_math": False}
    if max(len(line) for label in labels for line in label.split("\n")) * 0.9 * CHARACTER > room:
        labels = [wrap(level, 1.6) for level in levels]
        style |= {"rotation": 90 if room < 0.18 else 35, "rotation_mode": "anchor"}
        style |= {"ha": "left" if above else "right", "va": "center"}
    if above:
        panel.tick_params(axis="x", which="minor", labeltop=True, labelbottom=False, length=0)
    every = int(np.ceil(0.11 / room))
    panel.set_xticks(places[::every], labels[::every], minor=above, **style)


def level_title(factor: Factor) -> str:
    if factor.is_size and "size" not in factor.title.lower():
        return f"Sample size, {factor.title}"
    return factor.title


def estimator_rows(view: View, **options: Any) -> PanelGrid:
    """Panels with a line for each estimator, from the top down."""
    labels = [wrap(label, 2.2) for label in view.factors["estimator"].levels]
    lines = [label.split("\n") for label in labels]
    height = 0.2 + (0.05 + 0.13 * max(map(len, lines))) * len(labels)
    margin = 0.2 + 0.9 * CHARACTER * max(len(line) for label in lines for line in label)
    grid = PanelGrid(view, height=height, margin=margin, **options)
    for panel in grid.panels:
        panel.set_yticks(range(len(labels)), labels, parse_math=False)
        panel.set_ylim(len(labels) - 0.5, -0.5)
    grid.label_outer("y")
    return grid


def _limits(values: Floats, log: bool, margin: float) -> tuple[float, float]:
    finite = np.log(values[values > 0]) if log else values
    finite = finite[np.isfinite(finite)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 1.0)
    pad = margin * (high - low if high - low > 1e-9 * abs(high) else abs(high) or 1)
    return (np.exp(low - pad), np.exp(high + pad)) if log else (low - pad, high + pad)


def _target(manifest: Manifest, metric: str, measure: str) -> float | None:
    """The value that a faultless estimator would have, if it is worth a line."""
    name, alpha = split_level(measure)
    if name == "rejection":
        return alpha or 1 - manifest.level
    # A vector's intervals make no promise to hold together, as a band does.
    if name in COVERAGES and (name != "joint_coverage" or metric == BAND):
        return manifest.level
    return 0.0 if name in _SIGNED else None


def loop_axis(grid: PanelGrid, loops: list[Factor]) -> Codes:
    """Names the outermost loop's levels above the panels, and draws the other loops below them.

    Returns the place of each row of the view.
    """
    places = settings(loops, len(grid.view.data))
    firsts = np.unique(places, return_index=True)[1]
    is_named = bool(loops) and len(loops[0].levels) <= _MOST_NAMED
    changes = np.flatnonzero(np.diff(loops[0].codes[firsts])) + 1 if is_named else ()
    edges = np.array([0, *changes, len(firsts)])
    inner = loops[1:] if is_named else loops
    if inner:
        grid.notes.append("Below, each factor steps upwards through its levels, in the order listed.")
    for panel, (row, _) in zip(grid.panels, grid.places, strict=True):
        panel.set(xlim=(-0.5, len(firsts) - 0.5), xticks=edges[1:-1] - 0.5)
        panel.tick_params(axis="x", labelbottom=False, grid_color="0.7")
        if is_named and row == 0:
            names = [describe(loops[:1], first) for first in firsts[edges[:-1]]]
            room = grid.panel_width * np.diff(edges).min() / len(firsts)
            _category_ticks(panel, (edges[:-1] + edges[1:] - 1) / 2, names, max(room, 0.11), above=True)
        for depth, factor in enumerate(inner if row == grid.down - 1 else []):
            _draw_loop(panel, factor, factor.codes[firsts], depth, grid.panel_width)
    if not grid.view.ax:
        grid.figure.set_figheight(grid.figure.get_figheight() + _LOOP_HEIGHT * len(loops))
    return places


def _draw_loop(panel: Axes, factor: Factor, codes: Codes, depth: int, width: float) -> None:
    """A step for each run of cells, higher for a later level, under a list of the levels."""
    inches = panel.figure.dpi_scale_trans + ScaledTranslation(0, 0, panel.transAxes)  # type: ignore[arg-type]
    below = blended_transform_factory(panel.transData, inches)
    top = -0.06 - depth * _LOOP_HEIGHT
    text = f"{factor.title}: {', '.join(factor.levels)}"
    if 0.85 * CHARACTER * len(text) > width:
        text = f"{factor.title}: {factor.levels[0]}, …, {factor.levels[-1]}"
    panel.text(-0.5, top, text, va="top", size=FONT_SIZE - 1, transform=below)
    steps = np.where(codes == ABSENT, np.nan, top - 0.27 + 0.13 * codes / max(1, len(factor.levels) - 1))
    edges = np.arange(len(codes) + 1) - 0.5
    style: dict[str, Any] = {"drawstyle": "steps-post", "color": "0.4", "linewidth": 0.7, "clip_on": False}
    panel.plot(edges, [*steps, steps[-1]], transform=below, **style)
