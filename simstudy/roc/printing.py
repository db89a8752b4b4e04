"""The plain text in which `fit` and `screen` report."""

import math
from collections.abc import Iterable, Sequence

from simstudy.errors import counted
from simstudy.report.text import terminal_text


def dropped_text(count: int) -> str:
    return f"{counted(count, 'row')} dropped for a missing value."


def figure_text(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.4f}"


def interval_text(lower: float, upper: float) -> str:
    return "" if math.isnan(lower) else f"{lower:.4f} to {upper:.4f}"


def aligned(header: Sequence[str], rows: Iterable[Sequence[str]], *, sides: str) -> list[str]:
    """Indented lines of a table. `sides` has a < or a > for each column."""
    lines = [[terminal_text(cell) for cell in cells] for cells in (header, *rows)]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(sides, widths, strict=True)]
    return [("  " + "  ".join(map(format, cells, formats))).rstrip() for cells in lines]


def joined(lines: Iterable[str]) -> str:
    return "\n".join(map(terminal_text, lines))
