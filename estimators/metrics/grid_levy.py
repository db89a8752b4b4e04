"""The paper's Levy distance, on its grid of rates."""

import functools
import math
from typing import Any

import numpy as np

from estimators import options
from estimators.blocks import blockwise
from estimators.compiled import jit
from estimators.curves import Curve, CurveLike, as_curve
from estimators.curves.function import true_curve

MOST_INTERVALS = 10_000


@blockwise(any_rows=True)
def levy(estimate: CurveLike, truth: CurveLike, *, intervals: int = 200) -> Any:
    """The paper's Levy distance: the largest gap between the curves on a grid, across the diagonal.

    Both curves are read at t = (0.1 + 0.9 i/N)^2.5, i = 0…N, and turned by 45°: u = (t + r)/√2 and
    v = (r − t)/√2. The result is the largest difference in v at the true curve's u, with the estimate
    interpolated.

    Parameters
    ----------
    estimate : Curve, callable or mapping
        One curve, a block of them, any function of t, or the vertices "fpr" and "tpr".
    truth : Curve, callable or mapping
        The true curve.
    intervals : int
        N, from 1 to 10,000.

    Returns
    -------
    float or ndarray
        The distance. A block gets one for each row, and NaN where the row failed.

    Examples
    --------
    >>> round(levy(lambda t: t, lambda t: t**0.5), 3)
    0.177
    """
    grid = _grid(options.whole_number("intervals", intervals, 1, MOST_INTERVALS))
    turned = true_curve(truth).remembered(grid.turn)

    def distances(block: Curve) -> np.ndarray:
        heights = np.ascontiguousarray(block.heights(grid.rates), dtype=float)
        found = np.empty(len(heights))
        _distances(grid.rates, heights, *turned, found)
        return found

    return as_curve(estimate).per_row(distances)


class Grid:
    """The rates at which `levy` reads curves."""

    def __init__(self, intervals: int) -> None:
        self.rates = (0.1 + 0.9 * np.arange(intervals + 1) / intervals) ** 2.5

    def turn(self, truth: Curve) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The true points as √2 u (rising, and closed by ∞) and √2 v, and an index to search u with.

        The index gives the first point from each of many equal buckets of [0, 2]. Few buckets hold a point.
        """
        heights = truth.as_block().heights(self.rates)[0]
        if not np.isfinite(heights).all():
            raise ValueError("the true curve must have a finite height at every t")
        order = np.argsort(self.rates + heights)
        u = np.append((self.rates + heights)[order], np.inf)
        per_unit = 16 << len(heights).bit_length()
        ends = (u * per_unit + 1).clip(0, 2 * per_unit + 1).astype(np.int64)
        ends[1:] -= ends[:-1].copy()
        return u, (heights - self.rates)[order], np.arange(len(u), dtype=np.uint16).repeat(ends)


_grid = functools.lru_cache(maxsize=16)(Grid)


@jit(fastmath={"contract"})
def _distances(
    t: np.ndarray,
    heights: np.ndarray,
    true_u: np.ndarray,
    true_v: np.ndarray,
    first: np.ndarray,
    found: np.ndarray,
) -> None:
    """Each row's distance.

    Merging two sorted lists is slow, as each step waits for the last. So each of the estimate's segments
    looks up the first true point on it, and a running maximum finds the segments of the other points.
    """
    size, per_unit = len(t), (len(first) - 1) / 2
    u, v, slope = np.empty(size + 1), np.empty(size + 1), np.empty(size + 1)
    bucket, segment_from = np.empty(size, np.uint32), np.empty(size + 1, np.uint32)
    u[0] = v[0] = slope[size] = 0.0
    for row in range(len(heights)):
        finite = rising = True
        for j in range(size):
            u[j + 1], v[j + 1], segment_from[j] = heights[row, j] + t[j], heights[row, j] - t[j], 0
            finite &= abs(heights[row, j]) < math.inf
        if not finite:
            found[row] = math.nan
            continue
        for j in range(size):
            rising &= u[j + 1] >= u[j]
        if not rising:  # seldom, and this loop cannot be vectorised
            for j in range(size):
                u[j + 1] = u[j + 1] if u[j + 1] > u[j] else u[j]
        for j in range(size):
            slope[j] = (v[j + 1] - v[j]) / (u[j + 1] - u[j])
            bucket[j] = np.int32((u[j + 1] if u[j + 1] < 2 else 2.0) * per_unit)
        for j in range(size):
            point = np.uint64(first[bucket[j]])
            while true_u[point] < u[j + 1]:
                point += np.uint64(1)
            segment_from[point] = j + 1
        segment, largest = np.uint32(0), 0.0
        for i in range(size):
            segment = segment_from[i] if segment_from[i] > segment else segment
            gap = abs(v[segment] - true_v[i] + slope[segment] * (true_u[i] - u[segment]))
            largest = gap if gap > largest else largest
        found[row] = largest / math.sqrt(2)
