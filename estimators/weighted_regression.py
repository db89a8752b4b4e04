"""Hsieh and Turnbull's weighted regression estimator of a binormal curve."""

import math
from collections.abc import Callable
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from estimators import options
from estimators.blocks import blockwise
from estimators.compiled import jit
from estimators.curves import BinormalCurve
from estimators.samples import prepare

ROUNDINGS: dict[str, Callable[[float], int]] = {"nearest": round, "down": math.floor, "up": math.ceil}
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


@blockwise(any_rows=True)
def wre(
    x: ArrayLike,
    y: ArrayLike,
    *,
    q: int | None = None,
    q_factor: float = 1.5,
    rounding: str = "nearest",
    cap: float | None = 0.5,
    steps: int = 1,
) -> WeightedRegressionCurve:
    """Weighted regression: a binormal curve by generalised least squares on the empirical curve's probits.

    It fits w = μ + σz, with z = Φ⁻¹(j/n) and w = Φ⁻¹(F̂(y₍ⱼ₎)), at cases that lie at least q controls apart.
    Ordinary least squares starts the weighted fits, whose covariance is (n/m) B(μ + σz) + σ² B(z), where
    B(s)ᵢⱼ = Φ(min(sᵢ, sⱼ)) Φ(−max(sᵢ, sⱼ)) / (φ(sᵢ) φ(sⱼ)).

    Parameters
    ----------
    x, y : array_like
        The controls' and the cases' scores: 1-D, or 2-D with one replication a row.
    q : int, optional
        The fewest controls between two points. By default it is q_factor · m^⅓ · log₁₀ m, and at least 1.
    q_factor : float
        The factor in that formula. It has no effect if `q` is given, and nor has `rounding`.
    rounding : {"nearest", "down", "up"}
        How the formula becomes a whole number.
    cap : float or None
        F̂ is at most 1 − cap/m, so that w is finite. With None, a point where F̂ is 1 is left out instead.
    steps : int
        The number of weighted fits.

    Returns
    -------
    WeightedRegressionCurve
        The curve, or a block of them, with `mu`, `sigma` and their `covariance`.

    Examples
    --------
    >>> round(wre(range(20), range(5, 25), q=3).auc, 2)
    0.72
    """
    q_factor = options.number("q_factor", q_factor, 1e-6, 1e6)
    to_whole = ROUNDINGS[options.one_of("rounding", rounding, ROUNDINGS)]
    cap = None if cap is None else options.number("cap", cap, 1e-6, 0.99)
    steps = options.whole_number("steps", steps, 0)
    samples = prepare(x, y, least=2)
    m, n = samples.m, samples.n
    if q is None:
        q = max(1, to_whole(q_factor * m ** (1 / 3) * math.log10(m)))
    q = min(options.whole_number("q", q, 1), m + 1)
    rows = len(samples.x)
    points, counts = np.zeros((2, rows, min(m // q + 1, n))), np.empty(rows, np.int64)
    _pick(*samples.sorted(), q, m - (cap or 0.0), points, counts)
    lines, covariance, outcome = np.empty((2, rows)), np.zeros((rows, 2, 2)), np.empty(rows, np.int64)
    z, w = ndtri(points)
    _fit(z, w, counts, n / m, steps, lines, covariance, outcome)
    if np.count_nonzero(outcome):
        for code, reason in REASONS.items():
            samples.fail(outcome == code, reason)
    return samples.finish(WeightedRegressionCurve(lines[0], lines[1], covariance / n))


@jit
def _pick(x: np.ndarray, y: np.ndarray, q: int, most: float, points: np.ndarray, counts: np.ndarray) -> None:
    """Fill in j/n and F̂(y₍ⱼ₎) for each picked case, and count them. The scores are sorted.

    At `most` controls count as below a case. If that is all of them, such a case is left out.
    """
    m, n = x.shape[1], y.shape[1]
    for row in range(len(x)):
        count = start = end = below = up_to = 0
        needed = q - 1e-9
        for case in range(n - 1):
            score = y[row, case]
            if needed > m:
                break
            if score < x[row, math.ceil(needed) - 1]:
                continue
            if case >= end:  # a new score, which the cases from `start` to `end` have
                start = end = case
                while end < n and y[row, end] == score:
                    end += 1
                while up_to < m and x[row, up_to] < score:
                    up_to += 1
                below = up_to
                while up_to < m and x[row, up_to] == score:
                    up_to += 1
            # Tied controls are shared out evenly among the cases of the same score.
            passed = below + (up_to - below) * (case + 1 - start) / (end - start)
            capped = passed if passed < most else most
            if passed >= needed and capped < m:
                points[0, row, count], points[1, row, count] = (case + 1) / n, capped / m
                count, needed = count + 1, passed + q - 1e-9
        counts[row] = count


@jit
def _fit(
    z: np.ndarray,
    w: np.ndarray,
    counts: np.ndarray,
    size_ratio: float,
    steps: int,
    lines: np.ndarray,
    covariance: np.ndarray,
    outcome: np.ndarray,
) -> None:
    """Fill in each row's μ and σ, n times their covariance, and its outcome."""
    for row in range(len(counts)):
        count = counts[row]
        z_mean = w_mean = spread = product = 0.0
        for i in range(count):
            z_mean += z[row, i] / count
            w_mean += w[row, i] / count
        for i in range(count):
            spread += (z[row, i] - z_mean) * (z[row, i] - z_mean)
            product += (z[row, i] - z_mean) * (w[row, i] - w_mean)
        mu, sigma = w_mean - z_mean * product / spread, product / spread
        outcome[row] = FITTED if count >= 2 else TOO_FEW_POINTS
        for _ in range(steps or 1):  # the covariance needs one weighted fit in any case
            if outcome[row] != FITTED:
                break
            weighted = _weighted_fit(z[row], w[row], count, mu, sigma, size_ratio, covariance[row])
            if steps:
                mu, sigma = weighted
            if not math.isfinite(weighted[0] + weighted[1]):
                outcome[row] = NOT_POSITIVE_DEFINITE
            elif sigma <= 0:
                outcome[row] = NOT_RISING
        lines[0, row], lines[1, row] = mu, sigma


@jit
def _weighted_fit(
    z: np.ndarray,
    w: np.ndarray,
    count: int,
    mu: float,
    sigma: float,
    size_ratio: float,
    covariance: np.ndarray,
) -> tuple[float, float]:
    """One generalised least squares fit, in linear time. Fills `covariance` with (MᵀΣ⁻¹M)⁻¹.

    B(s) is the covariance of Φ(−s)/φ(s) times a Brownian motion at the times Φ(s)/Φ(−s). The errors are
    thus a sum of two motions, a and b, and a Kalman filter whitens the columns (1, z, w) without forming Σ.
    """
    time_a = time_b = load_a = load_b = unknown = 0.0
    one_a = one_b = z_a = z_b = w_a = w_b = 0.0  # the filter's state for each column
    one_one = one_z = z_z = one_w = z_w = 0.0  # the products of the whitened columns
    for i in range(count):
        (next_a, ratio_a), (next_b, ratio_b) = _time_and_load(mu + sigma * z[i]), _time_and_load(z[i])
        step_a, step_b, time_a, time_b = next_a - time_a, next_b - time_b, next_a, next_b
        # The last point left the motions unknown only along (load_b, −load_a).
        var_a, var_b = unknown * load_b * load_b + step_a, unknown * load_a * load_a + step_b
        cov = -unknown * load_a * load_b
        determinant = step_a * var_b + step_b * unknown * load_b * load_b
        load_a, load_b = math.sqrt(size_ratio) * ratio_a, sigma * ratio_b
        gain_a, gain_b = var_a * load_a + cov * load_b, cov * load_a + var_b * load_b
        variance = load_a * gain_a + load_b * gain_b
        if not 0 < variance < math.inf:
            return math.nan, math.nan
        unknown, gain_a, gain_b = determinant / variance, gain_a / variance, gain_b / variance
        new_one = 1 - load_a * one_a - load_b * one_b
        new_z = z[i] - load_a * z_a - load_b * z_b
        new_w = w[i] - load_a * w_a - load_b * w_b
        one_a, z_a, w_a = one_a + gain_a * new_one, z_a + gain_a * new_z, w_a + gain_a * new_w
        one_b, z_b, w_b = one_b + gain_b * new_one, z_b + gain_b * new_z, w_b + gain_b * new_w
        one_one += new_one * new_one / variance
        one_z += new_one * new_z / variance
        z_z += new_z * new_z / variance
        one_w += new_one * new_w / variance
        z_w += new_z * new_w / variance
    determinant = one_one * z_z - one_z * one_z
    covariance[0, 0], covariance[1, 1] = z_z / determinant, one_one / determinant
    covariance[0, 1] = covariance[1, 0] = -one_z / determinant
    return (z_z * one_w - one_z * z_w) / determinant, (one_one * z_w - one_z * one_w) / determinant


@jit
def _time_and_load(s: float) -> tuple[float, float]:
    """Φ(s)/Φ(−s) and Φ(−s)/φ(s)."""
    tail = math.erfc(abs(s) / math.sqrt(2)) / 2
    below, above = (1 - tail, tail) if s > 0 else (tail, 1 - tail)
    return below / above, above * math.sqrt(2 * math.pi) * math.exp(s * s / 2)
