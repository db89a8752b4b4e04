"""The standard normal law for use inside kernels, free of branches so that loops over it vectorise."""

import math

import numpy as np
from numpy.polynomial import chebyshev

from estimators.compiled import jit

ROOT_TWO_PI = math.sqrt(2 * math.pi)
UNDERFLOW = 37.5  # Φ(−z) leaves the normal floating-point numbers beyond this
PIVOT = 4.0
# Adding this rounds a number to an integer, which is then found in the sum's lowest bits.
ROUNDER = 1.5 * 2.0**52
LOG_TWO = math.log(2)
EXP_SERIES = np.array([1 / math.factorial(power) for power in range(12, -1, -1)])


def _tail_polynomial() -> np.ndarray:
    """Coefficients, highest first, of (z + PIVOT) Φ(−z) exp(z²/2) in w = (z − PIVOT)/(z + PIVOT)."""
    z = np.linspace(0, math.sqrt(UNDERFLOW), 400) ** 2
    z = np.ldexp(np.round(np.ldexp(z / math.sqrt(2), 20)), -20)  # so that its square is exact
    scaled_tail = np.array([math.erfc(value) * math.exp(value * value) / 2 for value in z])
    z *= math.sqrt(2)
    w, target = (z - PIVOT) / (z + PIVOT), (z + PIVOT) * scaled_tail
    series = chebyshev.chebfit(w, target, 21)
    series += chebyshev.chebfit(w, target - chebyshev.chebval(w, series), 21)
    return chebyshev.cheb2poly(series)[::-1].copy()


TAIL_SERIES = _tail_polynomial()


@jit(fastmath={"contract"}, forceinline=True)
def bell(z: float) -> float:
    """exp(−z²/2), and 0 where Φ(−|z|) underflows."""
    exponent = -0.5 * z * z
    shifted = exponent * (1 / LOG_TWO) + ROUNDER
    remainder = exponent - (shifted - ROUNDER) * LOG_TWO
    value = 0.0
    for index in range(len(EXP_SERIES)):
        value = value * remainder + EXP_SERIES[index]
    power_of_two = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
    return 0.0 if abs(z) > UNDERFLOW else value * power_of_two


@jit(fastmath={"contract"}, forceinline=True)
def normal_pdf(z: float) -> float:
    """φ(z)."""
    return bell(z) * (1 / ROOT_TWO_PI)


@jit(fastmath={"contract"}, forceinline=True)
def normal_cdf(z: float) -> float:
    """Φ(z), within 1e-15, and within 2e-13 of its own size in the lower tail."""
    distance = UNDERFLOW if abs(z) > UNDERFLOW else abs(z)
    inverse = 1.0 / (distance + PIVOT)
    w = (distance - PIVOT) * inverse
    # Even and odd powers are summed apart, which halves the chain of dependent operations.
    odd = even = 0.0
    for index in range(len(TAIL_SERIES) // 2):
        odd = odd * (w * w) + TAIL_SERIES[2 * index]
        even = even * (w * w) + TAIL_SERIES[2 * index + 1]
    tail = (odd * w + even) * inverse * bell(z)
    return 1.0 - tail if z > 0 else tail


@jit(fastmath={"contract"})
def normal_quantile(p: float) -> float:
    """Φ⁻¹(p): Hastings' approximation, then two of Halley's steps."""
    tail = min(p, 1.0 - p)
    if tail == 0.0:
        return -math.inf if p < 0.5 else math.inf
    root = math.sqrt(-2.0 * math.log(tail))
    z = (2.30753 + 0.27061 * root) / (1.0 + (0.99229 + 0.04481 * root) * root) - root
    for _ in range(2):
        if z > -UNDERFLOW:
            step = (normal_cdf(z) - tail) / normal_pdf(z)
            z -= step / (1.0 + 0.5 * z * step)
    return z if p < 0.5 else -z
