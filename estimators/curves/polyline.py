"""Curves made of straight segments."""

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from estimators.compiled import jit
from estimators.curves.base import Curve

ON_A_JUMP = 1e-12  # a rate this near a jump counts as on it
ROUNDING = 1e-9  # by which given vertices may leave the unit square or step back


class Polyline(Curve):
    """The curve through the vertices (fpr, tpr), which takes the upper value at a jump.

    2-D vertices make a block; pad a short row by repeating its last vertex. Vertices may run in either
    direction, and the curve is joined to (0, 0) and (1, 1).

    Parameters
    ----------
    fpr, tpr : array_like
        The vertices' false and true positive rates.
    error : array_like, optional
        For a block, None or the reason for each row's failure.

    Examples
    --------
    >>> Polyline([0, 0.5], [0.5, 1]).auc
    0.875
    """

    row_fields: ClassVar[tuple[str, ...]] = ("fpr", "tpr")

    def __init__(self, fpr: ArrayLike, tpr: ArrayLike, error: ArrayLike | None = None) -> None:
        fpr, tpr = np.array(fpr, dtype=float, order="C"), np.array(tpr, dtype=float, order="C")
        if {fpr.ndim, tpr.ndim} - {1, 2} or fpr.shape[-1] != tpr.shape[-1] or not fpr.shape[-1]:
            raise ValueError(
                "fpr and tpr must be 1-D or 2-D, with equally many vertices; "
                f"got shapes {fpr.shape} and {tpr.shape}"
            )
        if fpr.shape != tpr.shape:
            fpr, tpr = (rates.copy() for rates in np.broadcast_arrays(fpr, tpr))
        single = fpr.ndim == 1
        super().__init__(None if single else len(fpr), error)
        if single:
            fpr, tpr = fpr[None], tpr[None]
        vertices, invalid = np.empty((2, len(fpr), fpr.shape[1] + 2)), np.empty(len(fpr), dtype=bool)
        if _complete(fpr, tpr, vertices, invalid):
            reason = "fpr and tpr must be numbers between 0 and 1 that rise together"
            if single:
                raise ValueError(reason)
            self.error = np.where(invalid & ~self.error.astype(bool), reason, self.error)
        self.fpr, self.tpr = (vertices[0, 0], vertices[1, 0]) if single else (vertices[0], vertices[1])

    @classmethod
    def unchecked(cls, fpr: np.ndarray, tpr: np.ndarray) -> "Polyline":
        """A block from C-contiguous vertices that are known to rise from (0, 0) to (1, 1)."""
        block = object.__new__(Polyline)
        Curve.__init__(block, len(fpr))
        block.fpr, block.tpr = fpr, tpr
        return block

    def heights(self, t: np.ndarray) -> np.ndarray:
        heights = np.empty((len(self), len(t)))
        _heights(self.fpr, self.tpr, np.arange(len(heights)), t[None], heights)
        return heights

    def heights_at(self, rows: np.ndarray, t: np.ndarray) -> np.ndarray:
        heights = np.empty(t.shape)
        _heights(self.fpr, self.tpr, rows, t, heights)
        return heights

    def areas(self, up_to: float) -> np.ndarray:
        areas = np.empty(len(self))
        _areas(self.fpr, self.tpr, up_to, areas)
        return areas


@jit
def _complete(fpr: np.ndarray, tpr: np.ndarray, vertices: np.ndarray, invalid: np.ndarray) -> bool:
    """Fill in the vertices in rising order from (0, 0) to (1, 1). Marks invalid rows, and says if any is."""
    last, any_invalid = fpr.shape[1] - 1, False
    for row in range(len(fpr)):
        backwards, rising = fpr[row, 0] + tpr[row, 0] > fpr[row, last] + tpr[row, last], True
        for axis in range(2):
            given, rates = tpr[row] if axis else fpr[row], vertices[axis, row]
            rates[0] = previous = highest = 0.0
            for vertex in range(last + 1):
                rate = given[last - vertex if backwards else vertex]
                rising &= rate - previous >= -ROUNDING
                previous, highest = rate, rate if rate > highest else highest
                rates[vertex + 1] = highest if highest < 1 else 1.0
            rates[last + 2] = 1.0
            rising &= 1 - previous >= -ROUNDING
        invalid[row] = not rising
        any_invalid |= not rising
    return any_invalid


@jit
def _heights(fpr: np.ndarray, tpr: np.ndarray, rows: np.ndarray, t: np.ndarray, heights: np.ndarray) -> None:
    last, vertices = np.uint64(fpr.shape[1] - 1), np.empty(t.shape[1], np.uint64)
    for place in range(len(rows)):
        across, up, rates = fpr[rows[place]], tpr[rows[place]], t[place if len(t) > 1 else 0]
        count_at_most(across, rates, ON_A_JUMP, vertices)
        for index in range(len(rates)):
            left, right = vertices[index] - np.uint64(1), min(vertices[index], last)
            share = (rates[index] - across[left]) / (across[right] - across[left])
            inside = (left < right) & (share > 0)
            heights[place, index] = up[left] + (share if inside else 0.0) * (up[right] - up[left])


@jit
def count_at_most(ordered: np.ndarray, values: np.ndarray, margin: float, counts: np.ndarray) -> None:
    """Count the sorted numbers that are at most each value plus the margin.

    The binary searches advance together and without branches, so that they overlap in the processor.
    """
    for index in range(len(values)):
        counts[index] = 0
    span = len(ordered)
    while span > 1:
        half = np.uint64(span >> 1)
        for index in range(len(values)):
            counts[index] += half * np.uint64(ordered[counts[index] + half] <= values[index] + margin)
        span -= span >> 1
    for index in range(len(values)):
        counts[index] += np.uint64(ordered[counts[index]] <= values[index] + margin)


@jit
def _areas(fpr: np.ndarray, tpr: np.ndarray, up_to: float, areas: np.ndarray) -> None:
    for row in range(len(fpr)):
        total = 0.0
        for vertex in range(fpr.shape[1] - 1):
            left, right = fpr[row, vertex], fpr[row, vertex + 1]
            low, high = tpr[row, vertex], tpr[row, vertex + 1]
            if right > up_to:
                total += (up_to - left) * (2 * low + (high - low) * (up_to - left) / (right - left))
                break
            total += (right - left) * (low + high)
        areas[row] = total / 2
