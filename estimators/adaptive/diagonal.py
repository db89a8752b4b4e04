"""Curves in the diagonal's coordinates: the position fpr + tpr along it, and the lift tpr − fpr above it.

Every ROC curve is a function from position to lift with slopes in [−1, 1], even where it jumps. So a
weighted mean of lifts is again a ROC curve.
"""

import math

import numpy as np

from estimators.compiled import jit
from estimators.curves import Curve, Polyline


def lifts(curves: Curve, positions: np.ndarray) -> np.ndarray:
    """Each curve's lifts at its row of rising positions, or NaN if it failed."""
    # The chords' error falls faster than the sampling error. An even count leaves out the rate ½, where
    # a kernel curve may jump, so that rounding would decide its height.
    count = 64 + 2 * math.isqrt(positions.shape[1])
    rates = np.sin((np.arange(count) + 0.5) / count * np.pi / 2) ** 2  # spaced as a rate's standard error
    fpr = np.concatenate([[0], rates, [1]])
    tpr = np.pad(curves(rates), ((0, 0), (1, 1)), constant_values=(0, 1))
    return interpolate(positions, fpr + tpr, tpr - fpr)


def polyline(positions: np.ndarray, lift: np.ndarray) -> Polyline:
    """The block of curves with these vertices."""
    rates = np.stack([positions - lift, positions + lift]) / 2
    fpr, tpr = np.maximum.accumulate(rates, axis=2).clip(0, 1)  # undoes rounding errors only
    return Polyline.unchecked(fpr, tpr)


@jit
def mean_squared_gap(positions: np.ndarray, lift: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Each row's mean, along the diagonal, of the squared difference between two polylines' lifts."""
    means = np.zeros(len(positions))
    for row in range(len(positions)):
        for index in range(positions.shape[1] - 1):
            start = lift[row, index] - other[row, index]
            end = lift[row, index + 1] - other[row, index + 1]
            width = positions[row, index + 1] - positions[row, index]
            means[row] += width * (start * start + start * end + end * end) / 6
    return means


@jit
def interpolate(points: np.ndarray, knots: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`np.interp` for each row, where the points rise and lie within the knots."""
    found = np.empty(points.shape)
    for row in range(len(points)):
        left = 0
        for index, point in enumerate(points[row]):
            while left < knots.shape[1] - 2 and knots[row, left + 1] < point:
                left += 1
            width = knots[row, left + 1] - knots[row, left]
            share = (point - knots[row, left]) / width if width > 0 else 0.0
            found[row, index] = values[row, left] + share * (values[row, left + 1] - values[row, left])
    return found
