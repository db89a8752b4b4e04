"""The binormal curve nearest in L² to the empirical one."""

import math

import numpy as np
from numpy.typing import ArrayLike

from estimators.blocks import blockwise
from estimators.compiled import kernel
from estimators.curves import BinormalCurve
from estimators.normal import normal_pdf, normal_quantile
from estimators.rivals.nearest_line import STEEPEST, nearest_line
from estimators.rivals.runs import count_runs
from estimators.samples import prepare

FAR = 40.0  # stands for the probit of 0 or 1
# A slanted segment of tied scores becomes small jumps, at Gauss' nodes in pieces of its probit range.
PROBIT_RANGE, PIECE_WIDTH, PIECE_HEIGHT = 6.0, 0.25, 1 / 32
NODES, WEIGHTS = (0.5 - math.sqrt(0.15), 0.5, 0.5 + math.sqrt(0.15)), (5.0, 8.0, 5.0)
SPARE_PIECES = int(2 * PROBIT_RANGE / PIECE_WIDTH + 1 / PIECE_HEIGHT) + 2


@blockwise
def min_distance(x: ArrayLike, y: ArrayLike) -> BinormalCurve:
    """The binormal curve nearest in L² to the empirical curve.

    It minimises ∫ (ROC(t; μ, σ) − EE2(t))² dt, and fails where only σ → 0 or σ → ∞ would reach the minimum.
    """
    samples = prepare(x, y, least=2)
    controls, cases = samples.sorted()
    among = np.count_nonzero((cases >= controls[:, :1]) & (cases <= controls[:, -1:]), axis=1)
    samples.fail(among == 0, "no case lies among the controls, so the nearest curve is flat")
    distance, angle = np.ones((2, len(cases)))
    _fit_rows(controls, cases, np.flatnonzero(samples.succeeded), distance, angle)
    samples.fail(angle >= STEEPEST, "the cases are so close together that the nearest curve is one step")
    return samples.finish(BinormalCurve(distance / np.sin(angle), 1 / np.tan(angle)))


@kernel
def _fit_rows(
    x: np.ndarray, y: np.ndarray, rows: np.ndarray, distance: np.ndarray, angle: np.ndarray
) -> None:
    m, n = x.shape[1], y.shape[1]
    counts = np.empty((2, m + n))
    probits, sizes = np.empty(len(NODES) * (n + SPARE_PIECES)), np.empty(len(NODES) * (n + SPARE_PIECES))
    for row in rows:
        passed, jumps, auc = 0.0, 0, 0.0
        for run in range(count_runs(x[row], y[row], counts)):
            start, rise = passed / m, counts[1, run] / n
            passed += counts[0, run]
            if rise > 0:
                jumps = _add_jumps(start, passed / m, rise, probits, sizes, jumps)
                auc += rise * (1 - (start + passed / m) / 2)
        distance[row], angle[row] = nearest_line(probits[:jumps], sizes[:jumps], normal_quantile(auc))


@kernel
def _add_jumps(start: float, end: float, rise: float, probits: np.ndarray, sizes: np.ndarray, at: int) -> int:
    """Write the jumps of a segment that rises between two false positive rates; return the next place."""
    if start == end:
        probits[at], sizes[at] = min(max(normal_quantile(start), -FAR), FAR), rise
        return at + 1
    left, right = max(normal_quantile(start), -PROBIT_RANGE), min(normal_quantile(end), PROBIT_RANGE)
    pieces = math.ceil(max((right - left) / PIECE_WIDTH, rise / PIECE_HEIGHT))
    total = 0.0
    for index in range(len(NODES) * pieces):
        piece, node = divmod(index, len(NODES))
        probits[at + index] = left + (right - left) * (piece + NODES[node]) / pieces
        sizes[at + index] = WEIGHTS[node] * normal_pdf(probits[at + index])
        total += sizes[at + index]
    for index in range(len(NODES) * pieces):
        sizes[at + index] *= rise / total
    return at + len(NODES) * pieces
