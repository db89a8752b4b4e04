"""The result of every curve for regression: vertices and an area."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Trace:
    """A polyline's vertices, and an area. Each function that returns one says which area."""

    x: np.ndarray
    y: np.ndarray
    area: float


def area_under(x: np.ndarray, y: np.ndarray) -> float:
    return float(np.trapezoid(y, x))
