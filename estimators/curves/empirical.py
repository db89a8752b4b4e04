"""The empirical curve, read straight from the sorted scores."""

from typing import ClassVar

import numpy as np

from estimators.compiled import jit
from estimators.curves.base import Curve
from estimators.curves.polyline import ON_A_JUMP, Polyline, count_at_most
from estimators.curves.vertices import trace


class EmpiricalCurve(Polyline):
    """The step curve of sorted controls and cases. Its vertices are found only on request."""

    row_fields: ClassVar[tuple[str, ...]] = ("controls", "cases")

    def __init__(self, controls: np.ndarray, cases: np.ndarray) -> None:
        Curve.__init__(self, len(controls))
        self.controls, self.cases = controls, cases

    @property
    def fpr(self) -> np.ndarray:  # type: ignore[override]
        return self.per_row(lambda block: block.remembered(_traced).fpr, self._vertex_shape)

    @property
    def tpr(self) -> np.ndarray:  # type: ignore[override]
        return self.per_row(lambda block: block.remembered(_traced).tpr, self._vertex_shape)

    @property
    def _vertex_shape(self) -> tuple[int]:
        return (self.controls.shape[-1] + self.cases.shape[-1] + 1,)

    def heights(self, t: np.ndarray) -> np.ndarray:
        heights = np.empty((len(self), len(t)))
        _heights(self.controls, self.cases, t, heights)
        heights[:, np.flatnonzero(t + ON_A_JUMP >= 1)] = 1.0
        return heights

    def areas(self, up_to: float) -> np.ndarray:
        if up_to < 1:
            return super().areas(up_to)
        areas = np.empty(len(self))
        _mann_whitney(self.controls, self.cases, areas)
        return areas


def _traced(block: EmpiricalCurve) -> Polyline:
    return trace(block.controls, block.cases, linear_controls=False, linear_cases=False)


@jit
def _heights(x: np.ndarray, y: np.ndarray, t: np.ndarray, heights: np.ndarray) -> None:
    m, n = x.shape[1], y.shape[1]
    # Each rate has one control as its threshold, the same in every row. Neighbours often share it.
    ranks, query_of, queries = np.empty(len(t), np.uint64), np.empty(len(t), np.uint64), 0
    for index in range(len(t)):
        rank = max(0, m - 1 - int(m * (t[index] + ON_A_JUMP)))
        if queries == 0 or rank != np.int64(ranks[queries - 1]):
            ranks[queries] = rank
            queries += 1
        query_of[index] = queries - 1
    thresholds, counts, above = np.empty(queries), np.empty(queries, np.uint64), np.empty(queries)
    for row in range(len(x)):
        controls, cases, values = x[row], y[row], heights[row]
        for query in range(queries):
            thresholds[query] = controls[ranks[query]]
        count_at_most(cases, thresholds, 0.0, counts)
        tied = False
        for query in range(queries):
            above[query] = (n - np.int64(counts[query])) / n
            tied |= cases[max(counts[query], np.uint64(1)) - np.uint64(1)] == thresholds[query]
        for index in range(len(t)):
            values[index] = above[query_of[index]]
        if tied:
            _cross_ties(controls, cases, t, thresholds, query_of, values)


@jit
def _cross_ties(
    x: np.ndarray,
    y: np.ndarray,
    t: np.ndarray,
    thresholds: np.ndarray,
    query_of: np.ndarray,
    heights: np.ndarray,
) -> None:
    """Add the rise along the straight line that crosses a score which both groups have."""
    score, start, slope = np.nan, 0.0, 0.0
    for index in range(len(t)):
        if thresholds[query_of[index]] != score:
            score = thresholds[query_of[index]]
            (x_below, x_up_to), (y_below, y_up_to) = _counts(x, score), _counts(y, score)
            start = (len(x) - x_up_to) / len(x)
            slope = (y_up_to - y_below) / len(y) * len(x) / (x_up_to - x_below)
        heights[index] += slope * max(0.0, t[index] - start)


@jit
def _counts(scores: np.ndarray, score: float) -> tuple[int, int]:
    """How many of the sorted scores are below `score`, and how many are at most that."""
    below, up_to, span = 0, 0, len(scores)
    while span > 1:
        half = span >> 1
        below += half * (scores[below + half] < score)
        up_to += half * (scores[up_to + half] <= score)
        span -= half
    return below + (scores[below] < score), up_to + (scores[up_to] <= score)


@jit
def _mann_whitney(x: np.ndarray, y: np.ndarray, areas: np.ndarray) -> None:
    m, n = x.shape[1], y.shape[1]
    for row in range(len(x)):
        twice = below = up_to = 0
        for case in y[row]:
            while below < m and x[row, below] < case:
                below += 1
            up_to = max(up_to, below)
            while up_to < m and x[row, up_to] == case:
                up_to += 1
            twice += below + up_to
        areas[row] = twice / (2 * m * n)
