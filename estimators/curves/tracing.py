"""The vertices of the curve of two step or piecewise-linear distribution functions."""

import numpy as np

from estimators.compiled import kernel
from estimators.curves.polyline import Polyline


def trace(controls: np.ndarray, cases: np.ndarray, *, linear_controls: bool, linear_cases: bool) -> Polyline:
    """The path of (1 − F(c), 1 − G(c)) as c falls. F and G are given by sorted knots, one row a curve.

    A step function rises by 1/k at each of its k knots, a linear one by 1/k between each two of its k + 1.
    """
    width = controls.shape[1] + cases.shape[1] + 1
    if linear_controls != linear_cases:
        width += (cases if linear_controls else controls).shape[1]
    fpr, tpr = np.ones((2, len(controls), width))
    _trace(controls, cases, int(linear_controls), int(linear_cases), fpr, tpr)
    return Polyline.unchecked(fpr, tpr)


@kernel
def _trace(
    x: np.ndarray, y: np.ndarray, linear_x: int, linear_y: int, fpr: np.ndarray, tpr: np.ndarray
) -> None:
    for row in range(len(x)):
        fpr[row, 0] = tpr[row, 0] = 0.0
        vertex, i, j = 0, x.shape[1], y.shape[1]
        while i or j:
            score = x[row, i - 1] if j == 0 or (i and x[row, i - 1] > y[row, j - 1]) else y[row, j - 1]
            i, x_above, x_from = _pass_score(x, row, i, score, linear_x)
            j, y_above, y_from = _pass_score(y, row, j, score, linear_y)
            vertex += x_above > fpr[row, vertex] or y_above > tpr[row, vertex]
            fpr[row, vertex], tpr[row, vertex] = x_above, y_above
            vertex += x_from > x_above or y_from > y_above
            fpr[row, vertex], tpr[row, vertex] = x_from, y_from


@kernel(forceinline=True)
def _pass_score(
    knots: np.ndarray, row: int, left: int, score: float, linear: int
) -> tuple[int, float, float]:
    """From the count of knots up to `score`: the count below it, the mass above it, and that from it up."""
    count, below = knots.shape[1], left
    while below and knots[row, below - 1] == score:
        below -= 1
    above, reached = float(count - left), float(count - below - linear)
    if linear and below == left:
        if left == count:
            reached = 0.0
        elif left:
            reached += (knots[row, left] - score) / (knots[row, left] - knots[row, left - 1])
        above = reached
    return below, above / (count - linear), reached / (count - linear)
