"""Distances between whole curves. They are exact for polylines; other curves are outlined by polylines."""

import math
from typing import Any

import numpy as np

from estimators.blocks import blockwise
from estimators.compiled import jit
from estimators.curves import Curve, CurveLike, as_curve
from estimators.curves.function import true_curve
from estimators.curves.outline import outline
from estimators.curves.polyline import ON_A_JUMP

LARGEST_GAP, SQUARED_GAP = 0, 1
SLIVER = 2 * ON_A_JUMP  # two jumps this close are the same jump


@blockwise
def levy_exact(estimate: CurveLike, truth: CurveLike) -> Any:
    """The largest gap between the curves across the diagonal: `levy` without its grid.

    Both curves are completed by their vertical segments. The result is √2 times the textbook Lévy metric.

    Parameters
    ----------
    estimate : Curve, callable or mapping
        One curve, a block of them, any function of t, or the vertices "fpr" and "tpr".
    truth : Curve, callable or mapping
        The true curve.

    Returns
    -------
    float or ndarray
        The distance. A block gets one for each row, and NaN where the row failed.

    Examples
    --------
    >>> round(levy_exact(lambda t: t, lambda t: t**0.5), 3)
    0.177
    """
    return _gaps(estimate, truth, LARGEST_GAP, turn=1.0) / math.sqrt(2)


@blockwise
def supremum(estimate: CurveLike, truth: CurveLike) -> Any:
    """The largest vertical gap between the curves, on either side of any jump.

    Parameters
    ----------
    estimate : Curve, callable or mapping
        One curve, a block of them, any function of t, or the vertices "fpr" and "tpr".
    truth : Curve, callable or mapping
        The true curve.

    Returns
    -------
    float or ndarray
        The gap. A block gets one for each row, and NaN where the row failed.

    Examples
    --------
    >>> round(supremum(lambda t: t, lambda t: t**0.5), 3)
    0.25
    """
    return _gaps(estimate, truth, LARGEST_GAP, turn=0.0)


@blockwise
def ise(estimate: CurveLike, truth: CurveLike) -> Any:
    """The integrated squared error: ∫ (estimate(t) − truth(t))² dt over [0, 1].

    Parameters
    ----------
    estimate : Curve, callable or mapping
        One curve, a block of them, any function of t, or the vertices "fpr" and "tpr".
    truth : Curve, callable or mapping
        The true curve.

    Returns
    -------
    float or ndarray
        The integral. A block gets one for each row, and NaN where the row failed.

    Examples
    --------
    >>> round(ise(lambda t: t, lambda t: t**0.5), 3)
    0.033
    """
    return _gaps(estimate, truth, SQUARED_GAP, turn=0.0)


def _gaps(estimate: CurveLike, truth: CurveLike, wanted: int, turn: float) -> Any:
    truth = true_curve(truth)
    true = outline(truth)

    def gaps(block: Curve) -> np.ndarray:
        found, estimated = np.empty((2, len(block))), outline(block)
        sliver = 0.0 if block.continuous or truth.continuous else SLIVER
        _compare(estimated.fpr, estimated.tpr, true.fpr[0], true.tpr[0], turn, sliver, found)
        return found[wanted]

    return as_curve(estimate).per_row(gaps)


@jit
def _compare(
    fpr: np.ndarray,
    tpr: np.ndarray,
    true_fpr: np.ndarray,
    true_tpr: np.ndarray,
    turn: float,
    sliver: float,
    found: np.ndarray,
) -> None:
    """Each row's largest and integrated squared gap in v = r − turn · t, along u = t + turn · r.

    Between two neighbours among both curves' vertices the gap is linear, so its two ends determine it.
    """
    true_u, true_v, true_slope = np.empty(len(true_fpr)), np.empty(len(true_fpr)), np.empty(len(true_fpr))
    u, v, slope = np.empty(fpr.shape[1]), np.empty(fpr.shape[1]), np.empty(fpr.shape[1])
    true_count = _segments(true_fpr, true_tpr, turn, true_u, true_v, true_slope)
    one = np.uint64(1)
    for row in range(len(fpr)):
        count = _segments(fpr[row], tpr[row], turn, u, v, slope)
        if not (count and true_count):
            found[LARGEST_GAP, row] = found[SQUARED_GAP, row] = math.nan
            continue
        i = j = np.uint64(0)
        left, squares, largest = 0.0, 0.0, abs(v[0] - true_v[0])
        while i < count and j < true_count:
            right = min(u[i + one], true_u[j + one])
            start = (v[i] - true_v[j]) + (slope[i] * (left - u[i]) - true_slope[j] * (left - true_u[j]))
            end = start + (slope[i] - true_slope[j]) * (right - left)
            if right - left > sliver:
                largest = max(largest, max(abs(start), abs(end)))
                squares += (right - left) * (start * start + start * end + end * end)
            i, j = i + np.uint64(u[i + one] == right), j + np.uint64(true_u[j + one] == right)
            left = right
        found[LARGEST_GAP, row], found[SQUARED_GAP, row] = largest, squares / 3


@jit
def _segments(
    fpr: np.ndarray, tpr: np.ndarray, turn: float, u: np.ndarray, v: np.ndarray, slope: np.ndarray
) -> np.uint64:
    """Fill in the start and slope of each segment that has a length along u; count them, or 0 for a NaN."""
    count, start, height = np.uint64(0), 0.0, 0.0
    for vertex in range(1, len(fpr)):
        if not abs(tpr[vertex]) < math.inf:
            return np.uint64(0)
        end, next_height = max(start, fpr[vertex] + turn * tpr[vertex]), tpr[vertex] - turn * fpr[vertex]
        u[count], v[count], slope[count] = start, height, (next_height - height) / (end - start)
        count += np.uint64(end > start)
        start, height = end, next_height
    u[count] = start
    return count
