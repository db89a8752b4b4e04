"""The normal plug-in after a Box–Cox transformation."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from estimators.blocks import blockwise
from estimators.compiled import jit
from estimators.curves import BinormalCurve
from estimators.samples import prepare

LARGEST_POWER = 5.0
LARGEST_EXPONENT = 300.0  # the square of exp(300) does not overflow
CLEARANCE = 0.1
TOLERANCE = 1e-6  # of a Newton step, which leaves an error near its square
ROUNDED_AWAY = "the scores of one group are too close together for their logarithms to differ"


@blockwise
def boxcox(x: ArrayLike, y: ArrayLike) -> BinormalCurve:
    """The normal plug-in after one Box–Cox power for both groups, chosen by profile likelihood.

    Scores become (z^λ − 1)/λ, with the λ in [−5, 5] that maximises
    −(m/2) log s²ₓ(λ) − (n/2) log s²_y(λ) + (λ − 1) Σ log z. If any score is 0 or less, all are first
    shifted so that the smallest is a tenth of its distance from the pooled mean.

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
    >>> round(boxcox([1, 2, 3, 5, 8], [2.5, 4, 6, 9, 12]).auc, 2)
    0.74
    """
    samples = prepare(x, y, least=2, finite=True)
    logs = centred_logs(np.hstack([samples.x, samples.y]))
    spans = np.ptp(logs, axis=1)
    limits = LARGEST_EXPONENT / np.maximum(spans, LARGEST_EXPONENT / LARGEST_POWER)
    powers = fitted_powers(logs, samples.m, limits)
    # The fit ignores the −1. Subtracting it keeps precision for a small power, and loses it for a large one.
    powers[powers == 0] = 1e-100
    weak, scores = (np.abs(powers) * spans < 1)[:, None], powers[:, None] * logs
    np.expm1(scores, out=scores, where=weak)
    np.exp(scores, out=scores, where=~weak)
    controls, cases = (group / powers[:, None] for group in np.hsplit(scores, [samples.m]))
    samples.standardised()  # fails the rows without a usable spread
    samples.fail((np.ptp(controls, axis=1) == 0) | (np.ptp(cases, axis=1) == 0), ROUNDED_AWAY)
    return samples.finish(BinormalCurve(*replace(samples, x=controls, y=cases).standardised()))


def centred_logs(scores: np.ndarray) -> np.ndarray:
    """Each row's logs less their mean. A row that is not positive is first shifted, in place."""
    shifted = scores.min(axis=1) <= 0
    if shifted.any():
        # The fit ignores the unit, and this one keeps every sum finite.
        rows = np.ldexp(scores[shifted], -np.frexp(np.abs(scores[shifted]).max(axis=1, keepdims=True))[1])
        rows -= rows.min(axis=1, keepdims=True)
        mean = rows.mean(axis=1, keepdims=True)
        scores[shifted] = rows + np.where(mean > 0, CLEARANCE * mean, 1)
    logs = np.log(scores)
    return logs - logs.mean(axis=1, keepdims=True)


def fitted_powers(logs: np.ndarray, m: int, limits: np.ndarray) -> np.ndarray:
    """Each row's power within ± its limit, from the logs of m controls and then of the cases."""
    powers = np.empty(len(logs))
    _fit_powers(logs, m, limits, powers)
    return powers


@jit
def _fit_powers(logs: np.ndarray, m: int, limits: np.ndarray, powers: np.ndarray) -> None:
    """Newton's method within a bracket. The likelihood is concave in the power, so it has one maximum."""
    for row in range(len(logs)):
        limit = limits[row]
        power, low, high = 0.0, -math.inf, math.inf
        for _ in range(100):
            x_slope, x_curvature = _log_variance_derivatives(logs[row, :m], power)
            y_slope, y_curvature = _log_variance_derivatives(logs[row, m:], power)
            slope = x_slope + y_slope
            if not math.isfinite(slope):
                break
            if slope < 0:
                low = power
            else:
                high = power
            target = min(max(power - slope / max(x_curvature + y_curvature, 1e-300), -limit), limit)
            settled = abs(target - power) < TOLERANCE * limit
            power = target if settled or low < target < high else (low + high) / 2
            if settled:
                break
        powers[row] = power


@jit
def _log_variance_derivatives(logs: np.ndarray, power: float) -> tuple[float, float]:
    """Two derivatives in λ of (k/2) log var((exp(λu) − 1)/λ), for the k logs u less their mean.

    Centring a group on its own mean absorbs its share of the likelihood's Jacobian.
    """
    size, centre = len(logs), 0.0
    for value in logs:
        centre += value
    centre /= size
    sum0 = sum1 = sum2 = sum00 = sum01 = sum11_02 = 0.0
    for value in logs:
        u = value - centre
        ratio0, ratio1, ratio2 = _exprel_derivatives(power * u)
        g0, g1, g2 = u * ratio0, u * u * ratio1, u * u * u * ratio2
        sum0, sum1, sum2 = sum0 + g0, sum1 + g1, sum2 + g2
        sum00, sum01, sum11_02 = sum00 + g0 * g0, sum01 + g0 * g1, sum11_02 + g1 * g1 + g0 * g2
    squares = sum00 - sum0 * sum0 / size
    slope = (sum01 - sum0 * sum1 / size) / squares
    return size * slope, size * ((sum11_02 - (sum1 * sum1 + sum0 * sum2) / size) / squares - 2 * slope**2)


@jit(forceinline=True)
def _exprel_derivatives(a: float) -> tuple[float, float, float]:
    """(eᵃ − 1)/a and its first two derivatives, by series where the closed forms cancel."""
    if abs(a) < 0.02:
        return (
            1 + a * (1 / 2 + a * (1 / 6 + a * (1 / 24 + a * (1 / 120 + a * (1 / 720))))),
            1 / 2 + a * (1 / 3 + a * (1 / 8 + a * (1 / 30 + a * (1 / 144)))),
            1 / 3 + a * (1 / 4 + a * (1 / 10 + a * (1 / 36))),
        )
    growth, inverse = math.exp(a), 1 / a
    ratio = (growth - 1) * inverse
    slope = (growth - ratio) * inverse
    return ratio, slope, (growth - 2 * slope) * inverse
