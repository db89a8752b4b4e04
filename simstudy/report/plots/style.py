"""The look of every figure. Build one inside `theme()`, on a `Plot`, and write its `files`."""

import io
import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
from fontTools.subset import Options
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogFormatter, LogFormatterMathtext

DPI = 200
FONT_SIZE = 8.5
# In inches: an article's text, and a typical character.
PAGE_WIDTH = 6.5
CHARACTER = 0.068

# Okabe and Ito's colour-blind-safe palette, with grey for their yellow, which vanishes on white.
_OKABE_ITO = ("#0072b2", "#d55e00", "#009e73", "#e69f00", "#000000", "#cc79a7", "#56b4e9", "#7f7f7f")
# Most of Paul Tol's muted palette follows, so that any few of many estimators differ in colour too.
COLOURS = (*_OKABE_ITO, "#882255", "#999933", "#332288", "#44aa99", "#aa4499", "#cc6677", "#117733")
MARKERS = "os^vXDP*<>p"
_MARKER_SIZES = {"*": 7, "X": 5.5, "P": 5.5, "s": 4.2, "D": 4}
DASHES = ((), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (2.2, 2.2), (9, 2), (4, 1.2, 1, 1.2, 1, 1.2), (1, 3))

_TIE = "\N{NO-BREAK SPACE}"
_COMMA = re.compile(r", (?![^(]*\))")  # but not one in parentheses
_FORMATS: dict[str, Any] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "pdf": {"metadata": {"CreationDate": None}},
}
_SETTINGS = {
    # Matplotlib ships this font, so figures are the same on every machine.
    "font.family": "DejaVu Sans",
    "font.size": FONT_SIZE,
    "axes.titlesize": FONT_SIZE,
    "figure.labelsize": FONT_SIZE,
    "xtick.labelsize": FONT_SIZE - 1,
    "ytick.labelsize": FONT_SIZE - 1,
    "figure.constrained_layout.w_pad": 0.06,
    # Text then has one width at any resolution, so one layout serves the PNG and the PDF.
    "text.hinting": "no_hinting",
    # The theme's tick marks have no length, but would still be drawn.
    "xtick.bottom": False,
    "ytick.left": False,
    "axes.edgecolor": "0.65",
    "axes.linewidth": 0.7,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 7),
    "grid.color": "0.91",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.3,
    "lines.markersize": 4.5,
    "legend.handlelength": 3.2,
    "legend.columnspacing": 1.4,
    "pdf.fonttype": 42,
    # Matplotlib 3.11 reads this for PDFs too, and otherwise embeds the font twice.
    "ps.fonttype": 42,
}


@contextmanager
def theme(ax: Axes | None = None) -> Iterator[None]:
    """Seaborn's whitegrid theme for a block or a decorated function; the user's settings then return.

    It is Matplotlib's copy of that theme, since importing seaborn would slow every run. A plot that goes
    into the user's `ax` keeps the user's settings.
    """
    styles: list[Any] = [] if ax else ["default", "seaborn-v0_8-whitegrid", _SETTINGS]
    # Users' names are not formulas.
    with matplotlib.style.context([*styles, {"text.parse_math": False}]):
        yield


class Plot(Figure):
    """A figure that pyplot does not track, that keeps the theme, and that shows itself in a notebook."""

    caption = ""
    """What the figure shows, as plain text. None of it is drawn."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        FigureCanvasAgg(self)

    # Tick labels are made as late as this, from whatever settings are then in force.
    @theme()
    def draw(self, renderer: RendererBase) -> None:
        for axis in (axis for axes in self.axes for axis in (axes.xaxis, axes.yaxis)):
            # A log scale's own labels are formulas, which the theme would print as their source.
            if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter(LogFormatter())
        super().draw(renderer)

    savefig = theme()(Figure.savefig)

    def _repr_png_(self) -> bytes:
        return render(self, "png")


@dataclass(frozen=True)
class Look:
    """How one estimator is drawn."""

    colour: str
    marker: str
    dashes: tuple[float, ...]

    @property
    def points(self) -> dict[str, Any]:
        """Options for `Axes.plot` that give markers alone."""
        return {
            "color": self.colour,
            "linestyle": "none",
            "marker": self.marker,
            "markersize": _MARKER_SIZES.get(self.marker, 5),
            "markeredgecolor": "white",
            "markeredgewidth": 0.3,
        }

    @property
    def stroke(self) -> dict[str, Any]:
        """Options for `Axes.plot` that give a line alone."""
        return {"color": self.colour, "linestyle": (0, self.dashes) if self.dashes else "solid"}

    @property
    def line(self) -> dict[str, Any]:
        """Options for `Axes.plot` that give a line with markers."""
        return self.points | self.stroke


def looks(names: Iterable[str]) -> dict[str, Look]:
    """A look for each name, by its position. Pass all of a run's names, even to draw only some."""
    return {
        name: Look(
            colour=COLOURS[i % len(COLOURS)],
            marker=MARKERS[i % len(MARKERS)],
            dashes=DASHES[(i + 3 * (i // len(DASHES))) % len(DASHES)],
        )
        for i, name in enumerate(names)
    }


def keys(styles: Mapping[str, Mapping[str, Any]]) -> list[Artist]:
    """Legend entries for labels and their `Axes.plot` options."""
    return [Line2D([], [], label=label, **style) for label, style in styles.items()]


def legend_above(figure: Figure, handles: Sequence[Artist]) -> None:
    """In as few rows as fit. The figure grows by their height."""
    room = figure.get_figwidth() - 0.2
    labels = [wrap(str(handle.get_label()), room - 0.6) for handle in handles]
    widths = [min(room, len(label) * CHARACTER + 0.62) for label in labels]
    # Matplotlib fills the columns downwards, each as wide as its longest label.
    fitting = (n for n in range(1, len(widths) + 1) if sum(map(max, np.array_split(widths, n))) <= room)
    rows = math.ceil(len(labels) / max(fitting))
    figure.legend(handles, labels, loc="outside upper center", ncols=math.ceil(len(labels) / rows))
    figure.set_figheight(figure.get_figheight() + 0.18 * rows)


def wrap(text: str, inches: float, *, whole_words: bool = False) -> str:
    """The text in lines of about this width. What stands between commas stays together if it can."""
    width = max(4, int(inches / CHARACTER))
    wrapper = textwrap.TextWrapper(width, break_long_words=not whole_words, max_lines=4, placeholder=" …")
    lines = []
    for line in text.split("\n"):
        parts = (part.replace(" ", _TIE) if len(part) < width else part for part in _COMMA.split(line))
        lines.append(wrapper.fill(", ".join(parts)))
    return "\n".join(lines).replace(_TIE, " ")


def render(figure: Figure, kind: str) -> bytes:
    """The figure as "png" or "pdf", without a timestamp: the same figure gives the same bytes."""
    buffer = io.BytesIO()
    with _without_shaping_tables():
        figure.savefig(buffer, format=kind, dpi=DPI, **_FORMATS[kind])
    return buffer.getvalue()


@contextmanager
def _without_shaping_tables() -> Iterator[None]:
    """A PDF's glyphs are already placed, and subsetting the rules that place them is slow."""
    usual = getattr(Options, "_drop_tables_default", [])
    Options._drop_tables_default = [*usual, "GDEF", "GPOS", "GSUB", "MATH"]
    try:
        yield
    finally:
        Options._drop_tables_default = usual


@theme()
def files(figure: Figure) -> dict[str, bytes]:
    """The figure as "png" and "pdf", and its caption as "txt". It is laid out once, and then stays so."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    caption = getattr(figure, "caption", "") + "\n"
    return {"png": render(figure, "png"), "pdf": render(figure, "pdf"), "txt": caption.encode()}
