"""Curves that are sums of binormal atoms."""

import math
from typing import ClassVar

import numpy as np
from scipy.special import ndtri

from estimators.compiled import jit
from estimators.curves.base import Curve
from estimators.normal import fast_normal_cdf

# A sum of 900 atoms is slow, so it is read from a Chebyshev series in z = Φ⁻¹(t). There is one for the middle
# and one for each tail, and each is found when it is first needed.
PANELS = 3
HALF_WIDTH = 2.81
MOST_TERMS = 112
UNKNOWN, TOO_STEEP = 0, -1  # in place of a number of terms


def midpoints(nodes: int) -> np.ndarray:
    """The nodes of the midpoint rule on [0, 1]."""
    return (np.arange(nodes) + 0.5) / nodes


class AtomCurve(Curve):
    """t + Σ weight · (Φ((shift + Φ⁻¹(t)) · slope) − t) over each row's first `count` atoms.

    `dimension` is the number of singular directions that FE used, or of atoms that SFE kept.
    """

    row_fields: ClassVar[tuple[str, ...]] = (
        "_shift", "_slope", "_weight", "_count", "_series", "_terms", "_bounds", "dimension",
    )  # fmt: skip
    continuous = True

    def __init__(
        self,
        shift: np.ndarray,
        slope: np.ndarray,
        weight: np.ndarray,
        count: np.ndarray,
        dimension: np.ndarray,
    ) -> None:
        rows = len(weight)
        super().__init__(rows)
        self._shift, self._slope, self._weight, self._count = shift, slope, weight, count
        self.dimension = dimension.copy()
        self._series = np.zeros((rows, PANELS, MOST_TERMS))
        self._terms = np.full((rows, PANELS), UNKNOWN, dtype=np.int64)
        self._bounds = np.tile([-np.inf, np.inf], (rows, 1))

    def make_monotone(self, nodes: int) -> None:
        """Between two of the nodes, clip the curve to its running maximum at those two, within [0, 1]."""
        bounds = np.zeros((len(self), nodes + 2))
        bounds[:, 1:-1] = self.heights(midpoints(nodes)).clip(0, 1)
        bounds[:, -1] = 1
        self._bounds = np.maximum.accumulate(bounds, axis=1, out=bounds)

    def heights(self, t: np.ndarray) -> np.ndarray:
        return self.heights_at(np.arange(len(self)), t[None])

    def heights_at(self, rows: np.ndarray, t: np.ndarray) -> np.ndarray:
        heights, work = np.empty((len(rows), t.shape[1])), np.empty((3, max(t.shape[1], MOST_TERMS)))
        atoms = self._shift, self._slope, self._weight, self._count
        _sums(*atoms, self._series, self._terms, rows, ndtri(t), work, heights)
        _clip(self._bounds, rows, t, heights)
        return heights


@jit(fastmath={"contract"})
def _sums(
    shift: np.ndarray,
    slope: np.ndarray,
    weight: np.ndarray,
    count: np.ndarray,
    series: np.ndarray,
    terms: np.ndarray,
    rows: np.ndarray,
    probits: np.ndarray,
    work: np.ndarray,
    sums: np.ndarray,
) -> None:
    """The sums of atoms, for each run of neighbouring probits that lie in one panel."""
    size = probits.shape[1]
    for place in range(len(rows)):
        row, z = rows[place], probits[place if len(probits) > 1 else 0]
        weights, start = weight[row, : count[row]], 0
        while start < size:
            position = z[start] / (2 * HALF_WIDTH) + PANELS / 2
            inside = 0 <= position < PANELS
            panel = int(position) if inside else 0
            centre = (2 * panel + 1 - PANELS) * HALF_WIDTH
            if inside and terms[row, panel] == UNKNOWN:
                terms[row, panel] = _expand(shift[row], slope[row], weights, centre, work, series[row, panel])
            stop = start + 1
            if inside and terms[row, panel] != TOO_STEEP:
                while stop < size and abs(z[stop] - centre) < HALF_WIDTH:
                    stop += 1
                coefficients = series[row, panel, : terms[row, panel]]
                _clenshaw(coefficients, centre, z[start:stop], work, sums[place, start:stop])
            else:
                sums[place, start] = _sum(shift[row], slope[row], weights, z[start])
            start = stop


@jit(fastmath={"contract"})
def _clenshaw(series: np.ndarray, centre: float, z: np.ndarray, work: np.ndarray, sums: np.ndarray) -> None:
    """The series at each z. The points advance together, so that the inner loop vectorises."""
    for index in range(len(z)):
        work[0, index], work[1, index], work[2, index] = 2 * (z[index] - centre) / HALF_WIDTH, 0.0, 0.0
    twice, current, previous = work[0], work[1], work[2]
    for degree in range(len(series) - 1, 0, -1):
        coefficient = series[degree]
        for index in range(len(z)):
            previous[index] = twice[index] * current[index] + (coefficient - previous[index])
        current, previous = previous, current
    for index in range(len(z)):
        sums[index] = twice[index] / 2 * current[index] - previous[index] + series[0] / 2


@jit(fastmath={"reassoc", "contract", "nnan", "nsz"})
def _expand(
    shift: np.ndarray,
    slope: np.ndarray,
    weight: np.ndarray,
    centre: float,
    work: np.ndarray,
    series: np.ndarray,
) -> int:
    """Fill in the series about `centre` and return its length, or TOO_STEEP."""
    steepest = 1.0
    for atom in range(len(weight)):
        steepest = slope[atom] if slope[atom] > steepest else steepest
    if 13 + 13 * steepest > MOST_TERMS:
        return TOO_STEEP
    terms = int(13 + 13 * steepest)
    # At each point, `current` runs through the sum times the Chebyshev polynomial of each degree.
    cosines, current, previous = work[0], work[1], work[2]
    for point in range(terms):
        cosines[point] = math.cos(math.pi * (point + 0.5) / terms)
        current[point] = _sum(shift, slope, weight, centre + HALF_WIDTH * cosines[point]) * 2 / terms
        previous[point] = current[point] * cosines[point]
    for degree in range(terms):
        total = 0.0
        for point in range(terms):
            total += current[point]
            previous[point] = 2 * cosines[point] * current[point] - previous[point]
        series[degree], current, previous = total, previous, current
    return terms


@jit(fastmath={"reassoc", "contract"})
def _sum(shift: np.ndarray, slope: np.ndarray, weight: np.ndarray, z: float) -> float:
    total, t = 0.0, fast_normal_cdf(z)
    for atom in range(len(weight)):
        total += weight[atom] * (fast_normal_cdf((shift[atom] + z) * slope[atom]) - t)
    return total


@jit
def _clip(bounds: np.ndarray, rows: np.ndarray, t: np.ndarray, heights: np.ndarray) -> None:
    """Add t to the sums, and clip them to the bounds at the nodes on either side."""
    nodes = bounds.shape[1] - 2
    for place in range(len(rows)):
        row, own = rows[place], place if len(t) > 1 else 0
        for index in range(t.shape[1]):
            below = int(t[own, index] * nodes + 0.5)
            height, low, high = (
                heights[place, index] + t[own, index],
                bounds[row, below],
                bounds[row, below + 1],
            )
            heights[place, index] = low if height < low else high if height > high else height
