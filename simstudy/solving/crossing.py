"""Where a measure crosses its target, from a weighted regression around that place.

At a distance d from the crossing, the measure less the target is a + b·d + c·d² + error. Let the reach L be
the distance within which the measure is roughly straight. Then c has the prior SD |b|/2L, and a point's
error has, beside its Monte Carlo variance, the SD |b·d³|/2L² for what a parabola misses. So far points count
for little, and the doubt about the curve's shape is part of the interval.
"""

import math
from dataclasses import dataclass

import numpy as np

from simstudy.solving.points import SURE, Points, changes

Z_95 = 1.959964
# The drop in deviance that shows a curve to be jagged. A smooth one reaches it about once in 1,000 times.
JAGGED_DEVIANCE = 9.5
# Teeth are taken to stay within this many of their SDs. Those of a regular saw reach √3.
TOOTH_SDS = 2
ITERATIONS = 8


@dataclass(frozen=True)
class Crossing:
    """All in positions on the axis."""

    position: float
    coefficients: np.ndarray
    covariance: np.ndarray
    reach: float
    roughness: float
    """The SD of the points about the curve beyond their Monte Carlo error, if it is significant; else 0."""

    @property
    def slope(self) -> float:
        return float(self.coefficients[1])

    @property
    def se(self) -> float:
        return math.sqrt(self.covariance[0, 0]) / abs(self.slope)

    def curve(self, positions: np.ndarray) -> np.ndarray:
        """The fitted measure less the target."""
        return np.polynomial.polynomial.polyval(positions - self.position, self.coefficients)

    def agreement(self, points: Points) -> np.ndarray:
        """The points' scores, positive for those on the side that this crossing implies."""
        return points.scores * np.sign((points.positions - self.position) * self.slope)

    def is_far(self, points: Points) -> np.ndarray:
        return np.abs(points.positions - self.position) > max(3 * self.se, self.reach / 2)

    def interval(self) -> tuple[float, float]:
        """Fieller's 95% interval, widened to hold any teeth. It is endless if the slope is in doubt."""
        (level, mixed), (_, slope) = Z_95**2 * self.covariance[:2, :2]
        level += (TOOTH_SDS * self.roughness) ** 2
        leading = self.slope**2 - slope
        if leading <= 0:
            return -math.inf, math.inf
        half = math.sqrt(mixed**2 + leading * level)
        return self.position + (mixed - half) / leading, self.position + (mixed + half) / leading


def locate(points: Points) -> Crossing | None:
    """The crossing that leaves the least evidence on the wrong sides, if any is in sight."""
    evidence = np.cumsum(np.clip(points.scores, -SURE, SURE))

    def agreement(pair: tuple[int, int]) -> float:
        before, after = pair
        return points.clear_sides[after] * (evidence[-1] - evidence[after - 1] - evidence[before])

    pairs = changes(points.clear_sides)
    return _fit(points, *max(pairs, key=agreement)) if pairs else None


def _fit(points: Points, before: int, after: int) -> Crossing:
    """The crossing between two points that lie on opposite sides of the target."""
    (low, high), (first, last) = points.positions[[before, after]], points.measured[[before, after]]
    slope = chord = (last - first) / (high - low)
    position = low + (points.target - first) / chord
    # A clear point may be wrong by chance, so the crossing may lie a little beyond one.
    limits = np.clip([1.5 * low - 0.5 * high, 1.5 * high - 0.5 * low], *points.positions[[0, -1]])
    for _ in range(ITERATIONS):
        regression = _Regression(points, position, slope, shortest_reach=(high - low) / 4)
        roughness = max(regression.roughness(), _known_roughness(points, position))
        coefficients, covariance = regression.solve(roughness)
        # A slope of the wrong sign is noise, and would lead away from the crossing.
        slope = coefficients[1] if coefficients[1] / chord > 0.1 else 0.1 * chord
        step = np.clip(-coefficients[0] / slope, -regression.reach, regression.reach)
        position = np.clip(position + step, *limits)
        if abs(step * slope) < 0.01 * math.sqrt(covariance[0, 0]):
            break
    coefficients = np.array([0, slope, coefficients[2]])
    return Crossing(float(position), coefficients, covariance, regression.reach, roughness)


class _Regression:
    """The model around one guess of the crossing and of the slope."""

    def __init__(self, points: Points, position: float, slope: float, shortest_reach: float) -> None:
        distances = points.positions - position
        self.reach = min(1.0, max(_straight_change(points) / abs(slope), shortest_reach))
        self._design = np.vander(distances, 3, increasing=True)
        self._gaps = points.measured - points.target
        self._curvature_sd = abs(slope) / (2 * self.reach)
        self._misfit = (self._curvature_sd * distances**3 / self.reach) ** 2
        # A point's own variance is correlated with its measure, so weights from it would bias the fit.
        if points.is_share:
            pooled = points.target * (1 - points.target)
        else:
            nearness = points.used / (1 + (4 * distances / self.reach) ** 4)
            pooled = max(np.average(points.variances, weights=nearness), (1e-7 * slope) ** 2)
        self._noise = pooled / points.used
        self._largest_noise = np.maximum(pooled, points.variances) / points.used

    def solve(self, roughness: float) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients and their covariance."""
        inverse = np.linalg.pinv((system := self._weighted(self._noise + roughness**2))[:, :3])
        return inverse @ system[:, 3], inverse @ inverse.T

    def roughness(self) -> float:
        """The SD of greatest restricted likelihood, if it fits significantly better than 0."""
        least = math.sqrt(self._largest_noise.min())
        sds = np.append(0, np.geomspace(least / 2, max(least, np.abs(self._gaps).max()), 40))
        noise = self._largest_noise + sds[:, None] ** 2
        # R's diagonal holds the root of the determinant, and then the length of the residuals.
        diagonal = np.abs(np.diagonal(np.linalg.qr(self._weighted(noise), mode="r"), axis1=1, axis2=2))
        deviance = np.log(noise + self._misfit).sum(axis=1) + 2 * np.log(diagonal[:, :3]).sum(axis=1)
        deviance += (diagonal[:, 3:] ** 2).sum(axis=1)
        return float(sds[deviance.argmin()]) if deviance[0] - deviance.min() > JAGGED_DEVIANCE else 0.0

    def _weighted(self, noise: np.ndarray) -> np.ndarray:
        """The design and the response side by side, over their SDs. The last row is the curvature's prior."""
        rows = np.column_stack([self._design, self._gaps]) / np.sqrt(noise + self._misfit)[..., None]
        prior = np.broadcast_to([0, 0, 1 / self._curvature_sd, 0], (*rows.shape[:-2], 1, 4))
        return np.concatenate([rows, prior], axis=-2)


def _straight_change(points: Points) -> float:
    """How far the measure goes on the side where it goes less far. It may level off there."""
    gaps = points.measured - points.target
    return float(min((gaps - points.mcse).max(), (-gaps - points.mcse).max()))


def _known_roughness(points: Points, position: float) -> float:
    """The SD of a discrete test's teeth near the crossing, unless they are lost in the Monte Carlo error."""
    near = np.abs(points.positions - position) < 0.2
    if not (near.any() and points.is_share):
        return 0.0
    # A saw rises evenly through the height of a tooth.
    sd = np.average(points.teeth[near], weights=points.used[near]) / math.sqrt(12)
    return float(sd) if sd**2 > points.target * (1 - points.target) / points.used.sum() else 0.0
