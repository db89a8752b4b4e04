"""A polyline that follows any curve closely, with more vertices at its bends and jumps."""

import math

import numpy as np
from scipy.special import ndtr

from estimators.compiled import jit
from estimators.curves.base import Curve
from estimators.curves.polyline import ON_A_JUMP, Polyline

TOLERANCE = 1e-5  # in height
MOST_PIECES = 16  # that one segment is cut into at a time
MOST_VERTICES = 1 << 17  # only noise, or a great many jumps, needs more
# Even in arsinh(Φ⁻¹(t)/2), and fine enough for most smooth curves as they stand.
FIRST_RATES = np.unique(np.concatenate([[0], ndtr(2 * np.sinh(np.linspace(-1.98, 1.98, 641))), [1]]))


def outline(curves: Curve) -> Polyline:
    """A block of polylines within about 1e-5 of the curves, or of the one curve. No row may have failed."""
    return curves.remembered(_outline)


def _outline(curves: Curve) -> Polyline:
    block = curves.as_block()
    if isinstance(block, Polyline):
        return Polyline.unchecked(block.fpr, block.tpr)
    t = np.tile(FIRST_RATES, (len(block), 1))
    heights = np.array(block.heights(FIRST_RATES), dtype=float, order="C")
    rough, finished = np.arange(len(block)), []
    while len(rough):
        pieces = np.empty(t.shape, dtype=np.uint8)
        _count_pieces(t, heights, pieces)
        counts = pieces.sum(axis=1, dtype=np.int64)
        going_on = (pieces.max(axis=1) > 1) & (counts <= MOST_VERTICES)
        finished.append((rough[~going_on], t[~going_on], heights[~going_on]))
        rough = rough[going_on]
        if len(rough):
            t, heights, fresh = _cut(
                t, heights, pieces, np.flatnonzero(going_on), int(counts[going_on].max())
            )
            rows = rough[fresh // t.shape[1]]
            heights.put(fresh, block.heights_at(rows, t.take(fresh)[:, None]))
    fpr, tpr = np.ones((2, len(block), max(t.shape[1] for _, t, _ in finished) + 2))
    fpr[:, 0] = tpr[:, 0] = 0
    for rows, t, heights in finished:
        own = slice(1, t.shape[1] + 1)
        fpr[rows, own], tpr[rows, own] = t, heights
    return Polyline.unchecked(fpr, tpr)


@jit
def _count_pieces(t: np.ndarray, heights: np.ndarray, pieces: np.ndarray) -> None:
    """The pieces that the segment from each vertex needs, judged by the curvature at its two ends.

    A vertex gets 0, and may be dropped, if it pads its row or lies inside a flat stretch.
    """
    width = t.shape[1]
    slopes, bends = np.empty(width - 1), np.zeros(width)
    for row in range(len(t)):
        rates, values, needed = t[row], heights[row], pieces[row]
        for i in range(width - 1):
            slopes[i] = (values[i + 1] - values[i]) / (rates[i + 1] - rates[i])
        for i in range(width - 2):
            bend = abs(slopes[i + 1] - slopes[i]) / (rates[i + 2] - rates[i])
            bends[i + 1] = bend if bend > 0 else 0.0
        for i in range(width - 1):
            length, rise = rates[i + 1] - rates[i], abs(values[i + 1] - values[i])
            error = max(bends[i], bends[i + 1]) * length * length / (4 * TOLERANCE)
            count = min(1 + math.sqrt(error), 1 + rise / TOLERANCE, MOST_PIECES)
            needed[i] = np.uint8(count) if count >= 1 and length > ON_A_JUMP else 1
        for i in range(width - 2):
            flat = (values[i] == values[i + 1]) & (values[i + 1] == values[i + 2]) & (rates[i + 1] < 1)
            needed[i + 1] = 0 if flat | (rates[i] == 1) else needed[i + 1]
        needed[width - 1] = rates[width - 2] < 1


@jit
def _cut(
    t: np.ndarray, heights: np.ndarray, pieces: np.ndarray, rows: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows with their segments cut, padded with (1, 1), and the flat indices of heights to be found."""
    finer_t, finer_heights = np.empty((len(rows), width)), np.empty((len(rows), width))
    fresh, count = np.empty(len(rows) * width, np.int64), 0
    for place in range(len(rows)):
        row, vertex = rows[place], 0
        for i in range(t.shape[1]):
            if pieces[row, i]:
                finer_t[place, vertex], finer_heights[place, vertex] = t[row, i], heights[row, i]
            for piece in range(1, pieces[row, i]):
                finer_t[place, vertex + piece] = (
                    t[row, i] + (t[row, i + 1] - t[row, i]) * piece / pieces[row, i]
                )
                fresh[count] = place * width + vertex + piece
                count += 1
            vertex += pieces[row, i]
        for padding in range(vertex, width):
            finer_t[place, padding] = finer_heights[place, padding] = 1.0
    return finer_t, finer_heights, fresh[:count]
