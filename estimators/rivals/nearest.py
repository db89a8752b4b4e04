"""The binormal curve nearest in L² to the empirical one.

On probit axes a binormal curve is a straight line, at distance d from the origin and at an angle θ:
AUC = Φ(d) and σ = cot θ. The empirical curve is a sum of jumps, so the squared distance has derivatives
in closed form. At each angle it has one minimum in d, which leaves a search over the angle alone.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from estimators.blocks import blockwise
from estimators.compiled import kernel
from estimators.curves import BinormalCurve
from estimators.normal import normal_cdf, normal_pdf, normal_quantile
from estimators.rivals.runs import count_runs
from estimators.samples import prepare

STEEPEST = math.pi / 2 - 1e-3
TOLERANCE = 1e-7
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
        distance[row], angle[row] = _nearest_line(probits[:jumps], sizes[:jumps], normal_quantile(auc))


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


@kernel
def _nearest_line(probits: np.ndarray, sizes: np.ndarray, distance: float) -> tuple[float, float]:
    """Newton's method on the angle, within a bracket."""
    angle, low, high = math.pi / 4, 0.0, math.pi / 2
    for _ in range(100):
        distance, slope, curvature, drift = _best_at_angle(probits, sizes, distance, angle)
        if slope < 0:
            low = angle
        else:
            high = angle
        step = -slope / curvature
        if low >= STEEPEST:
            break
        if curvature > 0 and abs(step) < TOLERANCE:
            return distance + drift * step, angle + step
        if not (curvature > 0 and low < angle + step < high):
            step = (low + high) / 2 - angle
        angle, distance = angle + step, distance + min(max(drift * step, -1.0), 1.0)
    return distance, angle


@kernel
def _best_at_angle(
    probits: np.ndarray, sizes: np.ndarray, distance: float, angle: float
) -> tuple[float, float, float, float]:
    """The best d at this angle; there, the squared distance's two derivatives in θ over 2φ(d), and d's.

    With p the jumps and w their positions along the line, q = √(1 + sin²θ) and k = d cos θ / q,
    the derivatives in d and θ are 2φ(d) times Φ(k) − Σ p Φ(−w) and φ(k) sin θ / q − Σ p φ(w).
    """
    sine, cosine, tangent = math.sin(angle), math.cos(angle), math.tan(angle)
    q = math.sqrt(1 + sine * sine)
    low, high = -10.0, 10.0
    for _ in range(100):
        tail, moment0, moment1, moment2 = _sums(probits, sizes, distance * tangent, 1 / cosine)
        k = distance * cosine / q
        excess, density = normal_cdf(k) - tail, normal_pdf(k)
        in_distance = density * cosine / q + tangent * moment0
        step = -excess / in_distance
        if abs(step) < TOLERANCE:
            break
        if excess < 0:
            low = distance
        else:
            high = distance
        distance = distance + step if low < distance + step < high else (low + high) / 2
    k_in_angle = -2 * distance * sine / q**3
    mixed = density * k_in_angle + distance * moment0 + tangent * moment1
    in_angle = density * (cosine / q**3 - sine / q * k * k_in_angle) + distance * moment1 + tangent * moment2
    slope = density * sine / q - moment0 + mixed * step
    return distance + step, slope, in_angle - mixed * mixed / in_distance, -mixed / in_distance


@kernel(fastmath={"reassoc", "contract"})
def _sums(
    probits: np.ndarray, sizes: np.ndarray, shift: float, scale: float
) -> tuple[float, float, float, float]:
    tail = moment0 = moment1 = moment2 = 0.0
    for jump in range(len(sizes)):
        w = probits[jump] * scale + shift
        density = sizes[jump] * normal_pdf(w)
        tail += sizes[jump] * normal_cdf(-w)
        moment0, moment1, moment2 = moment0 + density, moment1 + density * w, moment2 + density * w * w
    return tail, moment0, moment1, moment2
