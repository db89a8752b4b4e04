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
    """

    row_fields: ClassVar[tuple[str, ...]] = ("fpr", "tpr")

    def __init__(self, fpr: ArrayLike, tpr: ArrayLike, error: ArrayLike | None = None) -> None:
        fpr, tpr = np.asarray(fpr, dtype=float), np.asarray(tpr, dtype=float)
        if {fpr.ndim, tpr.ndim} - {1, 2} or fpr.shape[-1] != tpr.shape[-1] or not fpr.shape[-1]:
            raise ValueError(
                "fpr and tpr must be 1-D or 2-D, with equally many vertices; "
                f"got shapes {fpr.shape} and {tpr.shape}"
            )
        fpr, tpr = np.broadcast_arrays(fpr, tpr)
        super().__init__(len(fpr) if fpr.ndim == 2 else None, error)
        backwards = (fpr[..., :1] + tpr[..., :1]) > (fpr[..., -1:] + tpr[..., -1:])
        fpr, tpr = _completed(fpr, backwards), _completed(tpr, backwards)
        invalid = ~((np.diff(fpr) >= -ROUNDING) & (np.diff(tpr) >= -ROUNDING)).all(axis=-1)
        if invalid.any():
            reason = "fpr and tpr must be numbers between 0 and 1 that rise together"
            if not self.is_block:
                raise ValueError(reason)
            self.error = np.where(invalid & ~self.error.astype(bool), reason, self.error)
        self.fpr, self.tpr = (np.maximum.accumulate(rates, axis=-1).clip(0, 1) for rates in (fpr, tpr))

    @classmethod
    def unchecked(cls, fpr: np.ndarray, tpr: np.ndarray) -> "Polyline":
        """A block from C-contiguous vertices that are known to rise from (0, 0) to (1, 1)."""
        block = object.__new__(Polyline)
        Curve.__init__(block, len(fpr))
        block.fpr, block.tpr = fpr, tpr
        return block

    def heights(self, t: np.ndarray) -> np.ndarray:
        heights = np.empty((len(self), len(t)))
        _heights(self.fpr, self.tpr, np.arange(len(self)), t[None], heights)
        return heights

    def heights_at(self, rows: np.ndarray, t: np.ndarray) -> np.ndarray:
        heights = np.empty(t.shape)
        _heights(self.fpr, self.tpr, rows, t, heights)
        return heights

    def areas(self, up_to: float) -> np.ndarray:
        areas = np.empty(len(self))
        _areas(self.fpr, self.tpr, up_to, areas)
        return areas


def _completed(rates: np.ndarray, backwards: np.ndarray) -> np.ndarray:
    """The rates in rising order, with 0 before and 1 after them."""
    rates = np.where(backwards, rates[..., ::-1], rates)
    zero = np.zeros((*rates.shape[:-1], 1))
    return np.concatenate([zero, rates, zero + 1], axis=-1)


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
