"""The curve of Kolmogorov's unbiased estimates of two normal distribution functions."""

import functools
import math
from typing import ClassVar

import numpy as np
from scipy.special import betainc, betaincinv, betaln

from estimators.compiled import jit
from estimators.curves.base import Curve

PIECES = 1024
NEGLIGIBLE = 8.5  # standard deviations, beyond which a tail is under 1e-17


class KolmogorovCurve(Curve):
    """EE5's curve, for samples of sizes m and n with μ = (ȳ − x̄)/sₓ and σ = s_y/sₓ."""

    row_fields: ClassVar[tuple[str, ...]] = ("mu", "sigma")

    def __init__(self, mu: np.ndarray, sigma: np.ndarray, m: int, n: int) -> None:
        super().__init__(len(mu))
        self.mu, self.sigma, self.m, self.n = mu, sigma, m, n

    def heights(self, t: np.ndarray) -> np.ndarray:
        z = _remembered_quantiles(self.m, np.asarray(t, dtype=float).tobytes())
        return probabilities(self.n, self.mu, self.sigma, z[None])

    def heights_at(self, rows: np.ndarray, t: np.ndarray) -> np.ndarray:
        return probabilities(self.n, self.mu[rows], self.sigma[rows], quantiles(self.m, t))


@functools.lru_cache(maxsize=8)
def _remembered_quantiles(size: int, t: bytes) -> np.ndarray:
    """They are slow to find, and a study asks for the same rates in every block."""
    return quantiles(size, np.frombuffer(t))


def quantiles(size: int, t: np.ndarray) -> np.ndarray:
    """The quantiles of Kolmogorov's estimate from `size` scores, in SDs from their mean; ∞ at t = 1."""
    rates, places = np.unique(t, return_inverse=True)
    z = (2 * betaincinv(size / 2 - 1, size / 2 - 1, rates) - 1) * (size - 1) / math.sqrt(size)
    return np.where(rates == 1, np.inf, z)[places]


def probabilities(size: int, shift: np.ndarray, sd: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Kolmogorov's estimate at (shift + z)/sd SDs from the mean. z has one row, or one for each shift."""
    heights = np.empty((len(shift), z.shape[1]))
    _heights(shift, math.sqrt(size) / (size - 1) / sd, z, *_tail_table(size), heights)
    return heights


@functools.lru_cache(maxsize=64)
def _tail_table(size: int) -> tuple[np.ndarray, np.ndarray, float]:
    """Values and slopes of P(Q > q), with (1 + Q)/2 from Beta(size/2 − 1, size/2 − 1), and their spacing.

    The table is even in s = tan(arcsin(q)/2), where the tail is smooth up to its end. Cubics between its
    entries are within 1e-10, at a fiftieth of the cost of the incomplete beta function.
    """
    shape = size / 2 - 1
    s, spacing = np.linspace(0, min(1, NEGLIGIBLE / math.sqrt(2 * shape) / 2), PIECES + 1, retstep=True)
    tails = betainc(shape, shape, (1 - s) ** 2 / (2 + 2 * s * s))
    cosine = (1 - s * s) / (1 + s * s)
    slopes = -2 * cosine ** (size - 3) / (1 + s * s) * math.exp(-betaln(0.5, shape))
    return tails, slopes * spacing, float(spacing)


@jit
def _heights(
    mu: np.ndarray,
    scale: np.ndarray,
    z: np.ndarray,
    tails: np.ndarray,
    slopes: np.ndarray,
    spacing: float,
    heights: np.ndarray,
) -> None:
    for row in range(len(mu)):
        own = row if len(z) > 1 else 0
        for index in range(z.shape[1]):
            q = (mu[row] + z[own, index]) * scale[row]
            place = abs(q) / ((1 + math.sqrt((1 - q) * (1 + q))) * spacing)
            tail = 0.0
            if place < PIECES:  # false for the NaN of |q| > 1 too
                piece = int(place)
                share, rise = place - piece, tails[piece + 1] - tails[piece]
                bend = (1 - share) * (slopes[piece] - rise) - share * (slopes[piece + 1] - rise)
                tail = tails[piece] + share * (rise + (1 - share) * bend)
                tail = tail if tail > 0 else 0.0
            heights[row, index] = 1 - tail if q > 0 else tail
