"""Curves that are sums of binormal atoms, held to a rising course."""

import math
from typing import ClassVar

import numpy as np
from scipy.special import ndtri

from estimators.compiled import jit
from estimators.curves.base import Curve
from estimators.normal import normal_cdf

NODE_COUNT = 200
NODES = (np.arange(NODE_COUNT) + 0.5) / NODE_COUNT
NODE_PROBITS = ndtri(NODES)

# A sum of 900 atoms is dear, so it is read from a Chebyshev series in z = Φ⁻¹(t). There is one over the
# nodes and one over each tail, and each is found when it is first needed.
PANELS = 3
HALF_WIDTH = 2.81
MOST_TERMS = 128


class AtomCurve(Curve):
    """t + Σ weight · (Φ((shift + Φ⁻¹(t)) · slope) − t) over each row's first `count` atoms.

    Between two of the 200 nodes it is clipped to its running maximum at those two, within [0, 1].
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
        self._series, self._terms = (
            np.zeros((rows, PANELS, MOST_TERMS)),
            np.zeros((rows, PANELS), dtype=np.int64),
        )
        self._bounds = np.zeros((rows, NODE_COUNT + 2))
        self._bounds[:, 1:-1] = self._unclipped(np.arange(rows), NODES[None]).clip(0, 1)
        self._bounds[:, -1] = 1
        np.maximum.accumulate(self._bounds, axis=1, out=self._bounds)

    def heights(self, t: np.ndarray) -> np.ndarray:
        return self.heights_at(np.arange(len(self)), t[None])

    def heights_at(self, rows: np.ndarray, t: np.ndarray) -> np.ndarray:
        below = rows[:, None] * (NODE_COUNT + 2) + (t * NODE_COUNT + 0.5).astype(np.int64)
        return self._unclipped(rows, t).clip(self._bounds.take(below), self._bounds.take(below + 1))

    def _unclipped(self, rows: np.ndarray, t: np.ndarray) -> np.ndarray:
        heights = np.empty((len(rows), t.shape[1]))
        atoms = self._shift, self._slope, self._weight, self._count
        _heights(*atoms, self._series, self._terms, rows, t, ndtri(t), heights)
        return heights


@jit(fastmath={"contract"})
def _heights(
    shift: np.ndarray,
    slope: np.ndarray,
    weight: np.ndarray,
    count: np.ndarray,
    series: np.ndarray,
    terms: np.ndarray,
    rows: np.ndarray,
    t: np.ndarray,
    probits: np.ndarray,
    heights: np.ndarray,
) -> None:
    for place in range(len(rows)):
        row, own = rows[place], place if len(t) > 1 else 0
        for index in range(t.shape[1]):
            rate, z = t[own, index], probits[own, index]
            position = z * (0.5 / HALF_WIDTH) + PANELS / 2
            panel = int(position) if 0 <= position < PANELS else -1
            if panel >= 0 and terms[row, panel] == 0:
                centre = (2 * panel + 1 - PANELS) * HALF_WIDTH
                terms[row, panel] = _expand(
                    shift[row], slope[row], weight[row, : count[row]], centre, series[row, panel]
                )
            if panel < 0 or terms[row, panel] < 0:
                heights[place, index] = rate + _sum(
                    shift[row], slope[row], weight[row, : count[row]], rate, z
                )
                continue
            twice = 4 * (position - panel) - 2
            current = previous = 0.0
            for degree in range(terms[row, panel] - 1, 0, -1):
                current, previous = twice * current + (series[row, panel, degree] - previous), current
            heights[place, index] = rate + (twice / 2 * current - previous + series[row, panel, 0] / 2)


@jit(fastmath={"contract"})
def _expand(
    shift: np.ndarray, slope: np.ndarray, weight: np.ndarray, centre: float, series: np.ndarray
) -> int:
    """Fill the series about `centre` and return its length, or −1 where the atoms are too steep for one."""
    steepest = 1.0
    for atom in range(len(weight)):
        steepest = max(steepest, slope[atom])
    if 12 + 15 * steepest > MOST_TERMS:
        return -1
    terms = int(12 + 15 * steepest)
    sums = np.zeros(terms)  # apart from `series`, which another thread may be reading
    for point in range(terms):
        cosine = math.cos(math.pi * (point + 0.5) / terms)
        z = centre + HALF_WIDTH * cosine
        value = _sum(shift, slope, weight, normal_cdf(z), z) * 2 / terms
        current, previous = value, value * cosine
        for degree in range(terms):
            sums[degree] += current
            current, previous = 2 * cosine * current - previous, current
    for degree in range(terms):
        series[degree] = sums[degree]
    return terms


@jit(fastmath={"reassoc", "contract"})
def _sum(shift: np.ndarray, slope: np.ndarray, weight: np.ndarray, t: float, z: float) -> float:
    total = 0.0
    for atom in range(len(weight)):
        total += weight[atom] * (normal_cdf((shift[atom] + z) * slope[atom]) - t)
    return total
