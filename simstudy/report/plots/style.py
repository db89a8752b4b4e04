"""The look of every figure. Build one inside `theme()`, on a `Plot`, and write it with `save`."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.ticker import LogFormatter, LogFormatterMathtext

SCREEN_DPI = 130
PRINT_DPI = 300
FONT_SIZE = 9

# Okabe and Ito's colour-blind-safe palette, with grey for their yellow, which vanishes on white.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#e69f00", "#000000", "#cc79a7", "#56b4e9", "#7f7f7f")
# The second ten are hollow. The thin crosses leave a marker in sight that lies beneath them.
MARKERS = "os^vxD+*<>os^vXDP*<>"
_MARKER_SIZES = {"o": 5, "x": 6, "+": 8, "*": 7, "X": 5.5, "P": 5.5, "D": 4}
DASHES = (
    (),
    (4, 1.5),
    (1, 1.2),
    (5, 1.2, 1, 1.2),
    (2.2, 2.2),
    (9, 2),
    (4, 1.2, 1, 1.2, 1, 1.2),
    (1, 3),
)

_SETTINGS = {
    # Users' names are not formulas.
    "text.parse_math": False,
    # Matplotlib ships this font, so figures are the same on every machine.
    "font.family": "DejaVu Sans",
    "font.size": FONT_SIZE,
    "axes.titlesize": FONT_SIZE,
    "xtick.labelsize": FONT_SIZE - 1,
    "ytick.labelsize": FONT_SIZE - 1,
    "axes.edgecolor": "0.65",
    "axes.linewidth": 0.7,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 7),
    "grid.color": "0.91",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.3,
    "lines.markersize": 4.5,
    "legend.handlelength": 3.6,
    "legend.columnspacing": 1.4,
    "pdf.fonttype": 42,
    # Matplotlib 3.11 reads this for PDFs too, and otherwise embeds the font twice.
    "ps.fonttype": 42,
}


@contextmanager
def theme() -> Iterator[None]:
    """Seaborn's whitegrid theme for a block or a decorated function; the user's settings then return.

    It is Matplotlib's copy of that theme, since importing seaborn would slow every run.
    """
    with matplotlib.style.context(["default", "seaborn-v0_8-whitegrid", _SETTINGS]):
        yield


class Plot(Figure):
    """A figure that pyplot does not track, that keeps the theme, and that shows itself in a notebook."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        FigureCanvasAgg(self)

    def draw(self, renderer: RendererBase) -> None:
        for axis in (axis for axes in self.axes for axis in (axes.xaxis, axes.yaxis)):
            # A log scale's own labels are formulas, which the theme would print as their source.
            if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter(LogFormatter())
        # Tick labels are made as late as this, from whatever settings are then in force.
        with theme():
            super().draw(renderer)

    def savefig(self, *args: Any, **options: Any) -> None:
        with theme():
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        return render(self, "png")


@dataclass(frozen=True)
class Look:
    """How one estimator is drawn."""

    colour: str
    marker: str
    dashes: tuple[float, ...]
    hollow: bool

    @property
    def points(self) -> dict[str, Any]:
        """Options for `Axes.plot` that give markers alone."""
        return {
            "color": self.colour,
            "linestyle": "none",
            "marker": self.marker,
            "markersize": _MARKER_SIZES.get(self.marker, 4.5),
            "markerfacecolor": "white" if self.hollow else self.colour,
            "markeredgecolor": self.colour,
            "markeredgewidth": 1.0 if self.hollow or self.marker in "x+" else 0.3,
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
            dashes=DASHES[(i + 3 * (i // len(COLOURS))) % len(DASHES)],
            hollow=i % len(MARKERS) >= 10,
        )
        for i, name in enumerate(names)
    }


def keys(styles: Mapping[str, Mapping[str, Any]]) -> list[tuple[str, Artist]]:
    """Legend entries for labels and their `Axes.plot` options."""
    return [(label, Line2D([], [], **style)) for label, style in styles.items()]


def add_legend(parent: Figure | Axes, entries: Sequence[tuple[str, Artist]], **options: Any) -> Legend:
    """A legend that shows every label, even one that Matplotlib would hide for its leading underscore."""
    legend = parent.legend([handle for _, handle in entries], ["-"] * len(entries), **options)
    for text, (label, _) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(label)
    return legend


def render(figure: Figure, kind: str, *, dpi: int = SCREEN_DPI) -> bytes:
    """The figure as "png" or "pdf", without a timestamp: the same figure gives the same bytes."""
    buffer = io.BytesIO()
    with theme():
        figure.savefig(buffer, format=kind, dpi=dpi, metadata={"CreationDate": None} if kind == "pdf" else {})
    return buffer.getvalue()


def save(figure: Figure, path: Path, *, dpi: int = SCREEN_DPI) -> Path:
    """Write the figure as PNG or PDF, by the path's suffix."""
    path.write_bytes(render(figure, path.suffix.removeprefix("."), dpi=dpi))
    return path
