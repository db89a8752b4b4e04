"""The vertices of the curve of two step or piecewise-linear distribution functions."""

import numpy as np

from estimators.compiled import jit
from estimators.curves.polyline import Polyline


def trace(controls: np.ndarray, cases: np.ndarray, *, linear_controls: bool, linear_cases: bool) -> Polyline:
    """The path of (1 − F(c), 1 − G(c)) as c falls, for the knots of an `EmpiricalCurve`."""
    width = vertex_count(controls.shape[1], cases.shape[1], linear_controls, linear_cases)
    fpr, tpr = np.ones((2, len(controls), width))
    _trace(controls, cases, int(linear_controls), int(linear_cases), fpr, tpr)
    return Polyline.unchecked(fpr, tpr)


def vertex_count(control_knots: int, case_knots: int, linear_controls: bool, linear_cases: bool) -> int:
    """The most vertices that a curve can have. Against a linear function, each step takes two."""
    count = control_knots + case_knots + 1
    if linear_controls != linear_cases:
        count += case_knots if linear_controls else control_knots
    return count


@jit
def _trace(
    x: np.ndarray, y: np.ndarray, linear_x: int, linear_y: int, fpr: np.ndarray, tpr: np.ndarray
) -> None:
    m, n = x.shape[1], y.shape[1]
    for row in range(len(x)):
        controls, cases, across, up = x[row], y[row], fpr[row], tpr[row]
        across[0] = up[0] = last_x = last_y = 0.0
        vertex, i, j = 0, m, n  # i and j count the knots that are still to be passed
        while i or j:
            next_x, next_y = controls[max(i - 1, 0)], cases[max(j - 1, 0)]
            score = max(next_x if i else -np.inf, next_y if j else -np.inf)
            x_left, y_left = i - ((i > 0) & (next_x == score)), j - ((j > 0) & (next_y == score))
            while x_left and controls[x_left - 1] == score:
                x_left -= 1
            while y_left and cases[y_left - 1] == score:
                y_left -= 1
            x_above, x_from = _masses(m, i, x_left, linear_x, next_x, score, controls[min(i, m - 1)])
            y_above, y_from = _masses(n, j, y_left, linear_y, next_y, score, cases[min(j, n - 1)])
            vertex += (x_above > last_x) | (y_above > last_y)
            across[vertex], up[vertex] = x_above, y_above
            vertex += (x_from > x_above) | (y_from > y_above)
            across[vertex], up[vertex] = x_from, y_from
            i, j, last_x, last_y = x_left, y_left, x_from, y_from


@jit(forceinline=True)
def _masses(
    count: int, up_to: int, below: int, linear: int, lower: float, score: float, upper: float
) -> tuple[float, float]:
    """The mass above `score`, and that from it up. It has `below` of the `count` knots under it and `up_to`
    at most at it, and lies between the knots `lower` and `upper`."""
    above, reached = float(count - up_to), float(max(count - below - linear, 0))
    if linear:
        share = (upper - score) / (upper - lower)
        reached += share if (below == up_to) & (up_to > 0) & (up_to < count) else 0.0
        above = above if below < up_to else reached
    return above / (count - linear), reached / (count - linear)
