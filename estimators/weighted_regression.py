"""Hsieh and Turnbull's weighted regression estimator of a binormal curve."""

import math
from numbers import Integral
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from estimators.blocks import blockwise
from estimators.compiled import jit
from estimators.curves import BinormalCurve
from estimators.normal import normal_cdf, normal_pdf, normal_quantile
from estimators.samples import prepare

FITTED, TOO_FEW_POINTS, NOT_RISING, NOT_POSITIVE_DEFINITE = range(4)
REASONS = {
    TOO_FEW_POINTS: "the groups overlap too little to give two points for the regression",
    NOT_RISING: "the fitted sigma is not positive",
    NOT_POSITIVE_DEFINITE: "the regression's covariance is not positive definite",
}


class WeightedRegressionCurve(BinormalCurve):
    """A fitted binormal curve with `covariance`, the asymptotic 2 × 2 covariance of (mu, sigma)."""

    row_fields: ClassVar[tuple[str, ...]] = ("mu", "sigma", "covariance")

    def __init__(self, mu: np.ndarray, sigma: np.ndarray, covariance: np.ndarray) -> None:
        super().__init__(mu, sigma)
        self.covariance = covariance


@blockwise
def wre(x: ArrayLike, y: ArrayLike, *, steps: int = 1) -> WeightedRegressionCurve:
    """Weighted regression: a binormal curve by generalised least squares on the empirical curve's probits.

    It fits w = μ + σz, with z = Φ⁻¹(j/n) and w = Φ⁻¹(F̂(y₍ⱼ₎)), at cases that lie at least
    q = 1.5 m^⅓ log₁₀ m controls apart. Ordinary least squares starts `steps` weighted fits, with covariance
    (n/m) B(μ + σz) + σ² B(z), where B(s)ᵢⱼ = Φ(min(sᵢ, sⱼ)) Φ(−max(sᵢ, sⱼ)) / (φ(sᵢ) φ(sⱼ)).
    """
    if isinstance(steps, bool) or not isinstance(steps, Integral) or steps < 0:
        raise ValueError(f"steps must be a whole number of at least 0, got {steps!r}")
    samples = prepare(x, y, least=2)
    rows, m = samples.x.shape
    spacing = max(1, round(1.5 * m ** (1 / 3) * math.log10(m)))
    lines, covariance, outcome = np.empty((rows, 2)), np.zeros((rows, 2, 2)), np.empty(rows, dtype=np.int64)
    _fit(*samples.sorted(), spacing, int(steps), lines, covariance, outcome)
    for code, reason in REASONS.items():
        samples.fail(outcome == code, reason)
    return samples.finish(WeightedRegressionCurve(lines[:, 0], lines[:, 1], covariance / samples.n))


@jit
def _fit(
    x: np.ndarray,
    y: np.ndarray,
    spacing: int,
    steps: int,
    lines: np.ndarray,
    covariance: np.ndarray,
    outcome: np.ndarray,
) -> None:
    m, n = x.shape[1], y.shape[1]
    z, w = np.empty(m // spacing + 1), np.empty(m // spacing + 1)
    for row in range(len(x)):
        count = _pick_points(x[row], y[row], spacing, z, w)
        outcome[row] = FITTED if count >= 2 else TOO_FEW_POINTS
        mu, sigma = _ordinary_fit(z[:count], w[:count])
        for _ in range(max(steps, 1)):
            if outcome[row] != FITTED:
                break
            weighted = _weighted_fit(z[:count], w[:count], mu, sigma, n / m, covariance[row])
            if steps:
                mu, sigma = weighted
            if not math.isfinite(weighted[0] + weighted[1]):
                outcome[row] = NOT_POSITIVE_DEFINITE
            elif sigma <= 0:
                outcome[row] = NOT_RISING
        lines[row, 0], lines[row, 1] = mu, sigma


@jit
def _pick_points(x: np.ndarray, y: np.ndarray, spacing: int, z: np.ndarray, w: np.ndarray) -> int:
    """Fill z and w from sorted scores, and return the number of points."""
    m, n = len(x), len(y)
    count = start = below = 0
    picked = 0.0
    while start < n - 1:
        while below < m and x[below] < y[start]:
            below += 1
        up_to, end = below, start + 1
        while up_to < m and x[up_to] == y[start]:
            up_to += 1
        while end < n and y[end] == y[start]:
            end += 1
        for rank in range(start + 1, min(end + 1, n)):
            # Tied controls are shared out evenly among the cases of the same score.
            controls = below + (up_to - below) * (rank - start) / (end - start) if up_to > below else below
            if controls - picked >= spacing - 1e-9:
                z[count], w[count] = normal_quantile(rank / n), normal_quantile(min(controls, m - 0.5) / m)
                count, picked = count + 1, controls
        start, below = end, up_to
    return count


@jit
def _ordinary_fit(z: np.ndarray, w: np.ndarray) -> tuple[float, float]:
    z_mean = w_mean = spread = product = 0.0
    for i in range(len(z)):
        z_mean += z[i] / len(z)
        w_mean += w[i] / len(z)
    for i in range(len(z)):
        spread += (z[i] - z_mean) * (z[i] - z_mean)
        product += (z[i] - z_mean) * (w[i] - w_mean)
    return w_mean - z_mean * product / spread, product / spread


@jit
def _weighted_fit(
    z: np.ndarray, w: np.ndarray, mu: float, sigma: float, size_ratio: float, covariance: np.ndarray
) -> tuple[float, float]:
    """One generalised least squares fit, in linear time. Fills `covariance` with (MᵀΣ⁻¹M)⁻¹.

    B(s) is the covariance of Φ(−s)/φ(s) times a Brownian motion at the times Φ(s)/Φ(−s). The errors are
    thus a sum of two motions, a and b, and a Kalman filter whitens the columns (1, z, w) without forming Σ.
    """
    states, innovation, products = np.zeros((3, 2)), np.empty(3), np.zeros((2, 3))
    time_a = time_b = load_a = load_b = unknown = 0.0
    for i in range(len(z)):
        s = mu + sigma * z[i]
        step_a, step_b = (
            normal_cdf(s) / normal_cdf(-s) - time_a,
            normal_cdf(z[i]) / normal_cdf(-z[i]) - time_b,
        )
        time_a, time_b = time_a + step_a, time_b + step_b
        # The last point left the motions unknown only along (load_b, −load_a).
        var_a, var_b = unknown * load_b * load_b + step_a, unknown * load_a * load_a + step_b
        cov = -unknown * load_a * load_b
        determinant = step_a * var_b + step_b * unknown * load_b * load_b
        load_a = math.sqrt(size_ratio) * normal_cdf(-s) / normal_pdf(s)
        load_b = sigma * normal_cdf(-z[i]) / normal_pdf(z[i])
        gain_a, gain_b = var_a * load_a + cov * load_b, cov * load_a + var_b * load_b
        variance = load_a * gain_a + load_b * gain_b
        if not 0 < variance < math.inf:
            return math.nan, math.nan
        unknown = determinant / variance
        for column, value in enumerate((1.0, z[i], w[i])):
            innovation[column] = value - load_a * states[column, 0] - load_b * states[column, 1]
            states[column, 0] += gain_a * innovation[column] / variance
            states[column, 1] += gain_b * innovation[column] / variance
        for column in range(3):
            products[0, column] += innovation[0] * innovation[column] / variance
            products[1, column] += innovation[1] * innovation[column] / variance
    determinant = products[0, 0] * products[1, 1] - products[0, 1] * products[0, 1]
    covariance[0, 0], covariance[1, 1] = products[1, 1] / determinant, products[0, 0] / determinant
    covariance[0, 1] = covariance[1, 0] = -products[0, 1] / determinant
    return (
        covariance[0, 0] * products[0, 2] + covariance[0, 1] * products[1, 2],
        covariance[1, 0] * products[0, 2] + covariance[1, 1] * products[1, 2],
    )
