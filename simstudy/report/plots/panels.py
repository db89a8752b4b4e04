"""Lays panels out from the sizes of their text, at half the cost of Matplotlib's layout engines."""

import math
import textwrap
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from simstudy.report.plots.style import FONT_SIZE, Plot, add_legend

# Lengths are in inches.
PAGE_WIDTH = 8.0
LINE = 0.17
_HEADING_SIZE = FONT_SIZE + 2.5
_PAD = 0.1
_LEGEND_KEY = 0.75


@lru_cache(maxsize=1024)
def _character_width(character: str) -> float:
    font = FontProperties(family=["DejaVu Sans"], size=FONT_SIZE)
    return float(text_to_path.get_text_width_height_descent(character, font, ismath=False)[0]) / 72


def text_width(text: str, size: float = FONT_SIZE) -> float:
    """The width of the text's longest line."""
    return max(sum(map(_character_width, line)) for line in text.split("\n")) * size / FONT_SIZE


def wrap(text: str, width: float, size: float = FONT_SIZE) -> str:
    """The text in lines of at most this width. A setting such as "n = 10" stays together if it can."""
    if "\n" in text:
        return "\n".join(wrap(line, width, size) for line in text.split("\n"))
    unbroken = text.replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")
    characters = len(text)
    while (widest := text_width(text, size)) > width and characters > 4:
        characters = max(4, min(characters - 1, int(characters * width / widest)))
        text = textwrap.fill(unbroken, characters, max_lines=5, placeholder=" …")
    return text


def spread(count: int, most: int) -> list[int]:
    """At most `most` positions out of `count`: the middles of equal shares."""
    shown = min(count, most)
    return [int((i + 0.5) * count / shown) for i in range(shown)]


def columns_for(count: int, most: int) -> int:
    """The number of columns that fills the fewest rows most evenly."""
    return math.ceil(count / math.ceil(count / most))


def blank_panels(count: int) -> tuple[Plot, list[Axes]]:
    """Panels to draw in, and then to hand to `arrange`."""
    figure = Plot()
    panels = [figure.add_axes((0, 0, 1, 1)) for _ in range(count)]
    for panel in panels:
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            # Stops Matplotlib from measuring every tick to place a label that `arrange` places.
            axis.set_label_coords(0, 0)
    return figure, panels


def arrange(
    figure: Plot,
    *,
    height: float | Sequence[float],
    columns: int = 1,
    width: float = PAGE_WIDTH,
    right: float = 2 * _PAD,
    titles: Sequence[str] = (),
    heading: str = "",
    note: str = "",
    x_label: str = "",
    y_label: str | Sequence[str] = "",
    legend: Sequence[tuple[str, Artist]] = (),
) -> Plot:
    """Size the figure and fill it: heading, legend, the panels in rows of `height`, and the note.

    `height` and `y_label` are one for all, or one for each row.
    """
    panels = figure.axes
    rows = [range(len(panels))[start : start + columns] for start in range(0, len(panels), columns)]
    heights = np.broadcast_to(height, len(rows))
    gutters = [
        1.5 * _PAD + max(_tick_width(panel.yaxis) for panel in panels[column::columns])
        for column in range(columns)
    ]
    y_labels = [y_label] if isinstance(y_label, str) else y_label
    left = _PAD / 2 + max(map(_depth, y_labels))
    inner = max((width - left - sum(gutters) - right) / columns, 0.9)
    width = left + sum(gutters) + columns * inner + right
    titles = [wrap(title, inner + _PAD / 2) for title in titles] or [""] * len(panels)
    heading, note = (
        wrap(heading, width - 2 * _PAD, _HEADING_SIZE),
        wrap(note, width - 2 * _PAD, FONT_SIZE - 1),
    )
    x_label = wrap(x_label, width - left - gutters[0])

    legend_top = _PAD + 1.4 * _depth(heading)
    legend_columns = _legend_columns(legend, width)
    top = legend_top + math.ceil(len(legend) / legend_columns) * 1.12 * LINE + _PAD / 2
    tops, bottom = [], top
    for row, row_height in zip(rows, heights, strict=True):
        tops.append(bottom + max(_depth(titles[i]) for i in row) + _PAD / 2)
        bottom = tops[-1] + row_height + max(_tick_depth(panels[i].xaxis) for i in row) + _PAD / 2
    total = bottom + _depth(x_label) + _depth(note) + (2 * _PAD if note else _PAD)

    figure.set_size_inches(width, total)
    for i, panel in enumerate(panels):
        line, column = divmod(i, columns)
        x = left + sum(gutters[: column + 1]) + column * inner
        y = total - tops[line] - heights[line]
        panel.set_position((x / width, y / total, inner / width, heights[line] / total))
        panel.set_title(titles[i], y=1, pad=4)
    edge = _PAD / width
    # Not bold: a second font to embed makes a PDF half as slow again.
    figure.suptitle(heading, x=edge, y=1 - _PAD / total, ha="left", size=_HEADING_SIZE)
    middle = (left + gutters[0] + width - right) / 2 / width
    figure.supxlabel(x_label, x=middle, y=1 - bottom / total, va="top", size=FONT_SIZE)
    middles = np.array(tops) + heights / 2
    for text, middle in zip(y_labels, middles if len(y_labels) > 1 else [middles.mean()], strict=True):
        figure.text(edge, 1 - middle / total, text, rotation=90, va="center")
    figure.text(edge, _PAD / total, note, va="bottom", size=FONT_SIZE - 1, color="0.35")
    if legend:
        corner = (edge, 1 - legend_top / total)
        options = {"loc": "upper left", "borderaxespad": 0, "borderpad": 0}
        add_legend(figure, legend, ncols=legend_columns, bbox_to_anchor=corner, **options)
    return figure


def _legend_columns(legend: Sequence[tuple[str, Artist]], width: float) -> int:
    """As many as fit. Matplotlib fills them downwards, each as wide as its longest label."""
    widths = np.array([text_width(label) + _LEGEND_KEY for label, _ in legend])
    for count in range(len(legend), 1, -1):
        if sum(column.max() for column in np.array_split(widths, count)) <= width:
            return columns_for(len(legend), count)
    return 1


def _depth(text: str) -> float:
    return LINE * len(text.splitlines())


def _tick_texts(axis: Axis) -> list[str]:
    return axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))


def _tick_width(axis: Axis) -> float:
    return max((text_width(text, FONT_SIZE - 1) for text in _tick_texts(axis)), default=0)


def _tick_depth(axis: Axis) -> float:
    return max(map(_depth, _tick_texts(axis)), default=0)
