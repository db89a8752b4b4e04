"""Hsieh and Turnbull's weighted regression estimator of a binormal curve."""

import math
from collections.abc import Callable
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from estimators import options
from estimators.blocks import blockwise
from estimators.compiled import jit
from estimators.curves import BinormalCurve
from estimators.samples import prepare

ROUNDINGS: dict[str, Callable[[float], int]] = {"nearest": round, "down": math.floor, "up": math.ceil}


class WeightedRegressionCurve(BinormalCurve):
    """A fitted binormal curve with `covariance`, the asymptotic 2 × 2 covariance of (mu, sigma)."""

    row_fields: ClassVar[tuple[str, ...]] = ("mu", "sigma", "covariance")

    def __init__(self, mu: np.ndarray, sigma: np.ndarray, covariance: np.ndarray) -> None:
        super().__init__(mu, sigma)
        self.covariance = covariance


@blockwise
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
    z, w, counts = _points(*samples.sorted(), min(options.whole_number("q", q, 1), m + 1), cap)
    samples.fail(counts < 2, "the groups overlap too little to give two points for the regression")

    with np.errstate(all="ignore"):  # a failed row holds NaN
        mu, sigma = _ordinary_fit(z, w, counts)
        for _ in range(max(steps, 1)):
            covariance, weighted_mu, weighted_sigma = _weighted_fit(z, w, counts, mu, sigma, n / m)
            if steps:
                mu, sigma = weighted_mu, weighted_sigma
            samples.fail(
                ~np.isfinite(weighted_mu + weighted_sigma),
                "the regression's covariance is not positive definite",
            )
            samples.fail(sigma <= 0, "the fitted sigma is not positive")
    return samples.finish(WeightedRegressionCurve(mu, sigma, covariance / n))


def _points(
    x: np.ndarray, y: np.ndarray, q: int, cap: float | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's z and w, padded with zeros, and its number of points."""
    m, n = x.shape[1], y.shape[1]
    ranks, controls = np.zeros((2, len(x), min(m // q, n) + 1))
    _pick(x, y, q, ranks, controls)
    used = ranks > 0
    if cap is None:
        used &= controls < m
    else:
        controls = np.minimum(controls, m - cap)
    return ndtri(np.where(used, ranks / n, 0.5)), ndtri(np.where(used, controls / m, 0.5)), used.sum(axis=1)


@jit
def _pick(x: np.ndarray, y: np.ndarray, q: int, ranks: np.ndarray, controls: np.ndarray) -> None:
    """For each picked case, fill in its rank and the number of controls below it. The scores are sorted."""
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
            if passed >= needed:
                ranks[row, count], controls[row, count] = case + 1, passed
                count, needed = count + 1, passed + q - 1e-9


def _ordinary_fit(z: np.ndarray, w: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    z_mean, w_mean = z.sum(axis=1) / counts, w.sum(axis=1) / counts
    centred = (z - z_mean[:, None]) * (np.arange(z.shape[1]) < counts[:, None])
    sigma = (centred * (w - w_mean[:, None])).sum(axis=1) / (centred * centred).sum(axis=1)
    return w_mean - sigma * z_mean, sigma


def _weighted_fit(
    z: np.ndarray, w: np.ndarray, counts: np.ndarray, mu: np.ndarray, sigma: np.ndarray, size_ratio: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(MᵀΣ⁻¹M)⁻¹, μ and σ of one generalised least squares fit, in time linear in the points.

    B(s) is the covariance of Φ(−s)/φ(s) times a Brownian motion at the times Φ(s)/Φ(−s). The errors are
    thus a sum of two motions, and a Kalman filter whitens the columns (1, z, w) without forming Σ.
    """
    probits = np.stack([mu[:, None] + sigma[:, None] * z, z])
    tails = ndtr(-probits)
    times, loads = ndtr(probits) / tails, tails * np.exp(probits**2 / 2) * math.sqrt(2 * math.pi)
    loads[0] *= math.sqrt(size_ratio)
    loads[1] *= sigma[:, None]
    columns = np.stack([np.ones(z.shape), z, w])
    _whiten(times, loads, counts, columns)
    ones, z, w = columns
    oo, oz, zz, ow, zw = (
        (a * b).sum(axis=1) for a, b in ((ones, ones), (ones, z), (z, z), (ones, w), (z, w))
    )
    determinant = oo * zz - oz * oz
    covariance = (np.column_stack([zz, -oz, -oz, oo]) / determinant[:, None]).reshape(-1, 2, 2)
    return covariance, (zz * ow - oz * zw) / determinant, (oo * zw - oz * ow) / determinant


@jit
def _whiten(times: np.ndarray, loads: np.ndarray, counts: np.ndarray, columns: np.ndarray) -> None:
    """Replace each column by its standardised innovations under the motions a and b, and its padding by 0."""
    for column in range(len(columns)):
        for row in range(len(counts)):
            time_a = time_b = load_a = load_b = state_a = state_b = unknown = 0.0
            for i in range(counts[row]):
                step_a, step_b = times[0, row, i] - time_a, times[1, row, i] - time_b
                time_a, time_b = times[0, row, i], times[1, row, i]
                # The last point left the motions unknown only along (load_b, −load_a).
                var_a, var_b = unknown * load_b * load_b + step_a, unknown * load_a * load_a + step_b
                cov = -unknown * load_a * load_b
                determinant = step_a * var_b + step_b * unknown * load_b * load_b
                load_a, load_b = loads[0, row, i], loads[1, row, i]
                gain_a, gain_b = var_a * load_a + cov * load_b, cov * load_a + var_b * load_b
                variance = load_a * gain_a + load_b * gain_b
                inverse = 1 / variance if 0 < variance < math.inf else math.nan
                innovation = columns[column, row, i] - load_a * state_a - load_b * state_b
                state_a += gain_a * innovation * inverse
                state_b += gain_b * innovation * inverse
                unknown = determinant * inverse
                columns[column, row, i] = innovation * math.sqrt(inverse)
            for i in range(counts[row], columns.shape[2]):
                columns[column, row, i] = 0.0
