"""The search for the binormal curve nearest in L² to a sum of jumps.

On probit axes a binormal curve is a straight line, at distance d from the origin and at an angle θ:
AUC = Φ(d) and σ = cot θ. The loss has derivatives in closed form, and at each angle it has one minimum
in d. That leaves a search over the angle alone, where a tight cluster of cases can add a second minimum.
"""

import math

import numpy as np

from estimators.compiled import kernel
from estimators.normal import normal_cdf, normal_pdf

ANGLES = np.arctan(2 ** np.arange(0, 17, 0.5))
STEEPEST = float(ANGLES[-1])
TOLERANCE = 1e-6  # of a Newton step, which leaves an error near its square


@kernel
def nearest_line(probits: np.ndarray, sizes: np.ndarray, distance: float) -> tuple[float, float]:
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


@kernel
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


@kernel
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
