"""The paper's Levy distance, on its grid of 201 rates."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from estimators.blocks import blockwise
from estimators.compiled import jit
from estimators.curves import Curve, as_curve
from estimators.curves.function import true_curve

GRID = (0.1 + 0.9 * np.arange(201) / 200) ** 2.5
BUCKETS = 4096  # a unit of t + r; few of them hold a point of the grid


@blockwise
def levy(estimate: Callable[..., Any], truth: Callable[..., Any]) -> Any:
    """The paper's Levy distance: the largest gap between the curves on a grid, across the diagonal.

    Both curves are read at t = (0.1 + 0.9 i/200)^2.5 and turned by 45°: u = (t + r)/√2, v = (r − t)/√2.
    The result is the largest difference in v at the true curve's u, with the estimate interpolated.
    """
    turned = true_curve(truth).remembered(_turned)

    def distances(block: Curve) -> np.ndarray:
        found = np.empty(len(block))
        _distances(GRID, np.ascontiguousarray(block.heights(GRID), dtype=float), *turned, found)
        return found

    return as_curve(estimate).per_row(distances)


def _turned(truth: Curve) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The true points as √2 u (rising, and closed by ∞) and √2 v, and the first point from each bucket on."""
    heights = truth(GRID)
    if not np.isfinite(heights).all():
        raise ValueError("the true curve must have a finite height at every t")
    order = np.argsort(GRID + heights)
    u = np.append((GRID + heights)[order], np.inf)
    first = np.searchsorted(u, np.arange(2 * BUCKETS + 1) / BUCKETS).astype(np.uint8)
    return u, (heights - GRID)[order], first


@jit(fastmath={"contract"})
def _distances(
    t: np.ndarray,
    heights: np.ndarray,
    true_u: np.ndarray,
    true_v: np.ndarray,
    first: np.ndarray,
    found: np.ndarray,
) -> None:
    """Merging two sorted lists is slow, as each step waits for the last. So each of the estimate's segments
    looks up the first true point on it, and a running maximum hands it on to the others."""
    size = len(t)
    u, v, slope = np.zeros(size + 1), np.zeros(size + 1), np.zeros(size + 1)
    segment_from = np.zeros(size + 1, np.uint64)
    for row in range(len(heights)):
        own, finite = heights[row], True
        for j in range(size):
            v[j + 1], segment_from[j] = own[j] - t[j], 0
            finite &= abs(own[j]) < math.inf
        if not finite:
            found[row] = math.nan
            continue
        reached = 0.0
        for j in range(size):
            u[j + 1] = reached = max(reached, own[j] + t[j])
            point = np.uint64(first[np.uint32(np.int32(min(reached, 2.0) * BUCKETS))])
            while true_u[point] < reached:
                point += np.uint64(1)
            segment_from[point] = j + 1
        for j in range(size):
            slope[j] = (v[j + 1] - v[j]) / (u[j + 1] - u[j])
        segment, largest = np.uint64(0), 0.0
        for i in range(size):
            segment = max(segment, segment_from[i])
            largest = max(largest, abs(v[segment] - true_v[i] + slope[segment] * (true_u[i] - u[segment])))
        found[row] = largest / math.sqrt(2)
