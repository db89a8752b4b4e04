"""The curve of two step or piecewise-linear distribution functions, read straight from their knots."""

from typing import ClassVar

import numpy as np

from estimators.compiled import jit
from estimators.curves.base import Curve
from estimators.curves.polyline import ON_A_JUMP, Polyline, count_at_most
from estimators.curves.vertices import trace, vertex_count


class EmpiricalCurve(Polyline):
    """The curve of two distribution functions given by sorted knots. Its vertices are found only on request.

    A step function rises by 1/k at each of its k knots, a linear one by 1/k between each two of its k + 1.
    """

    row_fields: ClassVar[tuple[str, ...]] = ("controls", "cases")

    def __init__(
        self,
        controls: np.ndarray,
        cases: np.ndarray,
        linear_controls: bool = False,
        linear_cases: bool = False,
    ) -> None:
        Curve.__init__(self, len(controls))
        self.controls, self.cases = controls, cases
        self.linear_controls, self.linear_cases = linear_controls, linear_cases

    @property
    def fpr(self) -> np.ndarray:
        return self.per_row(lambda block: block.remembered(_traced).fpr, self._vertex_shape)

    @property
    def tpr(self) -> np.ndarray:
        return self.per_row(lambda block: block.remembered(_traced).tpr, self._vertex_shape)

    @property
    def _vertex_shape(self) -> tuple[int]:
        sizes = self.controls.shape[-1], self.cases.shape[-1]
        return (vertex_count(*sizes, self.linear_controls, self.linear_cases),)

    def heights(self, t: np.ndarray) -> np.ndarray:
        heights, tied = np.empty((len(self), len(t))), np.zeros(len(self), dtype=bool)
        _heights(self.controls, self.cases, self.linear_controls, self.linear_cases, t, heights, tied)
        if np.count_nonzero(tied):
            heights[tied] = _traced(self[tied]).heights(t)
        return heights

    def areas(self, up_to: float) -> np.ndarray:
        if up_to < 1 or self.linear_controls or self.linear_cases:
            return super().areas(up_to)
        areas = np.empty(len(self))
        _mann_whitney(self.controls, self.cases, areas)
        return areas


def _traced(block: EmpiricalCurve) -> Polyline:
    return trace(
        block.controls, block.cases, linear_controls=block.linear_controls, linear_cases=block.linear_cases
    )


@jit
def _heights(
    x: np.ndarray,
    y: np.ndarray,
    linear_x: bool,
    linear_y: bool,
    t: np.ndarray,
    heights: np.ndarray,
    tied: np.ndarray,
) -> None:
    """The cases' mass above each rate's threshold. It is wrong if one equals a case's knot: see `tied`."""
    m, n, one = x.shape[1] - linear_x, y.shape[1] - linear_y, np.uint64(1)
    # A rate's threshold is the knot of some rank or, if linear, a share of the way down from it to the next.
    # That is the same in every row, and neighbouring rates often have one threshold.
    ranks, query_of, counts = (
        np.empty(len(t), np.uint64),
        np.empty(len(t), np.uint64),
        np.empty(len(t), np.uint64),
    )
    shares, thresholds, masses = np.empty(len(t)), np.empty(len(t)), np.empty(len(t) + 1)
    queries, masses[len(t)] = 0, 1.0
    for index in range(len(t)):
        place = m * (t[index] + ON_A_JUMP)
        if place >= m:
            query_of[index] = len(t)
            continue
        rank = x.shape[1] - 1 - np.int64(place)
        if linear_x or queries == 0 or rank != np.int64(ranks[queries - 1]):
            ranks[queries], shares[queries] = rank, place - np.int64(place) if linear_x else 0.0
            queries += 1
        query_of[index] = queries - 1
    for row in range(len(x)):
        for query in range(queries):
            knot = x[row, ranks[query]]
            thresholds[query] = (
                knot - shares[query] * (knot - x[row, ranks[query] - one]) if linear_x else knot
            )
        count_at_most(y[row], thresholds[:queries], 0.0, counts)
        meets = False
        for query in range(queries):
            below = counts[query]
            lower = y[row, below - np.uint64(below > 0)]
            meets |= lower == thresholds[query]
            mass = np.float64(y.shape[1] - np.int64(below))
            if linear_y and below == 0:
                mass = n
            elif linear_y and mass > 0:
                # Differences of knots keep the digits that a threshold far from 0 would lose.
                upper, knot = y[row, below], x[row, ranks[query]]
                down = (
                    (shares[query] - m * ON_A_JUMP) * (knot - x[row, ranks[query] - one]) if linear_x else 0.0
                )
                share = ((upper - knot) + down) / (upper - lower)
                mass += (share if share > 0 else 0.0) - 1
            masses[query] = mass / n
        tied[row] = meets
        for index in range(len(t)):
            heights[row, index] = masses[query_of[index]]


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
