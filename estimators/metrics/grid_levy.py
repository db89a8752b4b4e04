"""The paper's Levy distance, on its grid of 201 rates."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from estimators.blocks import blockwise
from estimators.compiled import kernel
from estimators.curves import as_curve

GRID = (0.1 + 0.9 * np.arange(201) / 200) ** 2.5


@blockwise
def levy(estimate: Callable[..., Any], truth: Callable[..., Any]) -> Any:
    """The paper's Levy distance: the largest gap between the curves on a grid, across the diagonal.

    Both curves are read at t = (0.1 + 0.9 i/200)^2.5 and turned by 45°: u = (t + r)/√2, v = (r − t)/√2.
    The result is the largest difference in v at the true curve's u, with the estimate interpolated.
    """
    true_heights = as_curve(truth)(GRID)
    return as_curve(estimate).per_row(lambda block: _distances(GRID, block.heights(GRID), true_heights))


@kernel
def _distances(t: np.ndarray, heights: np.ndarray, true_heights: np.ndarray) -> np.ndarray:
    distances = np.empty(len(heights))
    for row in range(len(heights)):
        largest = u0 = v0 = u1 = v1 = 0.0
        j = 0
        for i in range(len(t)):
            u = t[i] + true_heights[i]
            while u1 <= u and j < len(t):
                u0, v0 = u1, v1
                u1, v1 = max(u1, t[j] + heights[row, j]), heights[row, j] - t[j]
                j += 1
            v = v1 if u1 <= u else v0 + (v1 - v0) * (u - u0) / (u1 - u0)
            largest = max(largest, abs(v - (true_heights[i] - t[i])))
        distances[row] = largest / math.sqrt(2) if np.isfinite(heights[row].sum()) else np.nan
    return distances
