"""The polyline that every regression curve is."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Trace:
    """A polyline's vertices, and the area that the function which made it describes."""

    x: np.ndarray
    y: np.ndarray
    area: float


def area_under(x: np.ndarray, y: np.ndarray) -> float:
    return float(np.trapezoid(y, x))
