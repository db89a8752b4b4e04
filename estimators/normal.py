"""The standard normal law. Its functions for kernels have no branches, so that loops over them vectorise."""

import math
from typing import Any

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

# Φ(z) ≈ ½ + z P(z²)/Q(z²) for |z| ≤ 7, fitted by Lawson's reweighted least squares. Highest powers first.
RATIONAL_RANGE = 7.0
NUMERATOR = np.array([
    3.3264163528097683e-11, 7.074723888763759e-09, 3.189705431748486e-07, 1.3240033354366493e-05,
    0.0002432974263631464, 0.005347328909464607, 0.03662526821633041, 0.3989422803331095,
])  # fmt: skip
DENOMINATOR = np.array([
    1.4572896919126345e-12, 1.2939940000408373e-09, 1.0243330769042668e-07, 4.307693328596621e-06,
    0.00012125911361770307, 0.002371316046304115, 0.03148253632357168, 0.2584725979760854,
    1.0,
])  # fmt: skip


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


@jit(fastmath={"contract"}, forceinline=True)
def fast_normal_cdf(z: float) -> float:
    """Φ(z) within 2e-11, in a third of the time. Far in the lower tail it has no correct digit."""
    z = RATIONAL_RANGE if z > RATIONAL_RANGE else z
    z = -RATIONAL_RANGE if z < -RATIONAL_RANGE else z
    square = z * z
    numerator, denominator = NUMERATOR[0], DENOMINATOR[0] * square + DENOMINATOR[1]
    for index in range(1, len(NUMERATOR)):
        numerator = numerator * square + NUMERATOR[index]
        denominator = denominator * square + DENOMINATOR[index + 1]
    return 0.5 + z * numerator / denominator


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


def normal_draws(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """The very numbers of `rng.standard_normal(shape)`, in a third of the time with a study's generator."""
    if type(rng.bit_generator) is not np.random.SFC64:
        return rng.standard_normal(shape)
    from estimators.ziggurat import fill_with_normals  # it loads numba

    draws = np.empty(shape)
    state: Any = rng.bit_generator.state
    fill_with_normals(state["state"]["state"], draws.reshape(-1))
    rng.bit_generator.state = state
    return draws
