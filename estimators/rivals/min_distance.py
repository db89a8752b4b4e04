"""The binormal curve nearest in L² to the empirical one.

On probit axes a binormal curve is a straight line, at distance d from the origin and at an angle θ:
AUC = Φ(d) and σ = cot θ. The loss has derivatives in closed form, and at each angle it has one minimum
in d. That leaves a search over the angle alone, where a tight cluster of cases can add a second minimum.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from estimators.blocks import blockwise
from estimators.compiled import jit
from estimators.curves import BinormalCurve
from estimators.normal import normal_cdf, normal_pdf, normal_quantile
from estimators.rivals.runs import count_runs
from estimators.samples import prepare

FAR = 40.0  # stands for the probit of 0 or 1
# A slanted segment of tied scores becomes small jumps, at Gauss' nodes in pieces of its probit range.
PROBIT_RANGE, PIECE_WIDTH, PIECE_HEIGHT = 6.0, 0.25, 1 / 32
NODES, WEIGHTS = (0.5 - math.sqrt(0.15), 0.5, 0.5 + math.sqrt(0.15)), (5.0, 8.0, 5.0)
SPARE_PIECES = int(2 * PROBIT_RANGE / PIECE_WIDTH + 1 / PIECE_HEIGHT) + 2
ANGLES = np.arctan(2 ** np.arange(0, 17, 0.5))
STEEPEST = float(ANGLES[-1])
TOLERANCE = 1e-6  # of a Newton step, which leaves an error near its square


@blockwise
def min_distance(x: ArrayLike, y: ArrayLike) -> BinormalCurve:
    """The binormal curve nearest in L² to the empirical curve.

    It minimises ∫ (ROC(t; μ, σ) − EE2(t))² dt, and fails where only σ → 0 or σ → ∞ would reach the minimum.

    Parameters
    ----------
    x, y : array_like
        The controls' and the cases' scores: 1-D, or 2-D with one replication a row.

    Returns
    -------
    BinormalCurve
        The curve, or a block of them, with `mu` and `sigma`.

    Examples
    --------
    >>> round(min_distance([1, 2, 3, 5, 8], [2.5, 4, 6, 9, 12]).auc, 2)
    0.74
    """
    samples = prepare(x, y, least=2)
    controls, cases = samples.sorted()
    among = np.count_nonzero((cases >= controls[:, :1]) & (cases <= controls[:, -1:]), axis=1)
    samples.fail(among == 0, "no case lies among the controls, so the nearest curve is flat")
    distance, angle = np.ones((2, len(cases)))
    _fit_rows(controls, cases, np.flatnonzero(samples.succeeded), distance, angle)
    samples.fail(angle >= STEEPEST, "the cases are so close together that the nearest curve is one step")
    return samples.finish(BinormalCurve(distance / np.sin(angle), 1 / np.tan(angle)))


@jit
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


@jit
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


@jit
def _nearest_line(probits: np.ndarray, sizes: np.ndarray, distance: float) -> tuple[float, float]:
    """The d and θ of least loss, from a first guess of d. The angle is STEEPEST if a step fits best.

    The angles are scanned for minima, whose losses are compared by integrating the derivative between them.
    """
    best, least = (distance, STEEPEST), math.inf
    loss = last_angle = last_curvature = drift = 0.0
    last_slope = -1.0
    for angle in ANGLES:
        width = angle - last_angle
        distance, slope, curvature, drift = _best_at_angle(probits, sizes, distance + drift * width, angle)
        loss += width * (last_slope + slope) / 2 + width**2 * (last_curvature - curvature) / 12
        if last_slope < 0 <= slope:
            line = _minimum_between(probits, sizes, last_angle, angle, distance, slope, curvature, drift)
            back = angle - line[1]
            own_loss = loss - back * (4 * slope - back * curvature) / 6
            if own_loss < least:
                best, least = line, own_loss
        # With most of the jumps' mass already clear of the line, a steeper one only fits worse.
        if slope > 0.1 * normal_pdf(distance) * math.sin(angle):
            return best
        last_angle, last_slope, last_curvature = angle, slope, curvature
    return (distance, STEEPEST) if last_slope < 0 and loss < least else best


@jit
def _minimum_between(
    probits: np.ndarray,
    sizes: np.ndarray,
    low: float,
    high: float,
    distance: float,
    slope: float,
    curvature: float,
    drift: float,
) -> tuple[float, float]:
    """Newton's method on the angle within a bracket, from what `_best_at_angle` found at its upper end."""
    angle = high
    for _ in range(100):
        step = -slope / curvature
        if curvature > 0 and abs(step) < TOLERANCE * math.cos(angle):
            return distance + drift * step, angle + step
        if not (curvature > 0 and low < angle + step < high):
            step = (low + high) / 2 - angle
        angle += step
        distance, slope, curvature, drift = _best_at_angle(probits, sizes, distance + drift * step, angle)
        if slope < 0:
            low = angle
        else:
            high = angle
    return distance, angle


@jit
def _best_at_angle(
    probits: np.ndarray, sizes: np.ndarray, distance: float, angle: float
) -> tuple[float, float, float, float]:
    """The best d at this angle; there, half the loss's first two derivatives in θ, and the derivative of d.

    With p the jumps and w their positions along the line, q = √(1 + sin²θ) and k = d cos θ / q,
    the loss's derivatives in d and θ are 2φ(d) times Φ(k) − Σ p Φ(−w) and φ(k) sin θ / q − Σ p φ(w).
    """
    sine, cosine, tangent = math.sin(angle), math.cos(angle), math.tan(angle)
    q = math.sqrt(1 + sine * sine)
    low, high = -10.0, 10.0
    distance = min(max(distance, low), high)
    for _ in range(100):
        tail, moment0, moment1, moment2 = _sums(probits, sizes, distance * tangent, 1 / cosine)
        k = distance * cosine / q
        excess, density = normal_cdf(k) - tail, normal_pdf(k)
        in_distance = density * cosine / q + tangent * moment0
        step = -excess / in_distance
        if abs(step) < TOLERANCE * cosine:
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
    drift, weight = -mixed / in_distance, normal_pdf(distance + step)
    return distance + step, weight * slope, weight * (in_angle + mixed * drift), drift


@jit(fastmath={"reassoc", "contract"})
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
