"""What the figures of `fit` and `screen` share."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from simstudy.report.text import terminal_text

SHOWN_VERTICES = 1000
LONGEST_NAME = 32
GUIDE: dict[str, Any] = {"color": "0.6", "linewidth": 0.8, "linestyle": ":", "zorder": 1}

Vertices = tuple[np.ndarray, np.ndarray]


def landmarks(progress: np.ndarray, count: int) -> np.ndarray:
    """The vertices on either side of `count` even steps of a rising `progress`; all, if they are few."""
    if len(progress) <= 2 * count:
        return np.arange(len(progress))
    after = progress.searchsorted(np.linspace(progress[0], progress[-1], count))
    return np.union1d(np.maximum(after - 1, 0), [*after, len(progress) - 1])


def thinned(x: np.ndarray, y: np.ndarray, progress: np.ndarray) -> Vertices:
    """As many of a polyline's vertices as a figure can show."""
    kept = landmarks(progress, SHOWN_VERTICES)
    return x[kept], y[kept]


def short(name: str) -> str:
    return terminal_text(name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…")


def unit_square(axes: Axes, **labels: str) -> None:
    axes.plot([0, 1], [0, 1], **GUIDE)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), box_aspect=1, **labels)
