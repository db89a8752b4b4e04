"""Confidence limits for the ROC curve from ranks: along the whole curve, and at one specificity.

A rate p of k scores has about the SD 1/(2√k) on the scale arcsin √p, whatever p is. The limits enclose the
points that lie within a given number of these SDs of the empirical curve, in both rates together.
"""

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from estimators.auc.intervals import tail_share
from estimators.blocks import blockwise
from estimators.curves.empirical import EmpiricalCurve
from estimators.errors import EstimationError
from estimators.estimands import estimates
from estimators.samples import Samples, prepare

# The directions in which the curve is moved, from along the FPR axis to along the TPR axis.
DIRECTIONS = np.linspace(0, math.pi / 2, 9)
FEWEST_RATES = 101
# The band counts as LOOKS_PER_LOG_SIZE · log(m + n) independent intervals. Both constants are fitted
# to the band's simulated coverage of the diagonal, which is about the hardest curve to cover.
LOOKS_PER_LOG_SIZE = 3.0
DISCRETENESS = 3.5


@blockwise
def band(x: ArrayLike, y: ArrayLike, *, level: float = 0.95) -> dict[str, Any]:
    """The empirical curve with a simultaneous confidence band, from ranks alone.

    Parameters
    ----------
    x, y : array_like
        The scores of the controls and of the cases; 2-D for a block with one replication a row.
    level : float
        The probability that the band holds the whole true curve.

    Returns
    -------
    dict
        `fpr`, and at those rates the empirical `tpr` and the limits `lower` and `upper`. Straight lines join
        them. In a block, all rows share the 1-D `fpr`, and `error` holds each row's failure.

    Examples
    --------
    >>> result = band([1, 2, 3, 5], [4, 6, 7])
    >>> bool((result["lower"] <= result["upper"]).all())
    True
    """
    samples = prepare(x, y)
    # About three rates to an SD, so that the straight lines stay near the limits at any size.
    count = max(FEWEST_RATES, round(10 * math.sqrt(samples.m)))
    fpr = np.sin(np.linspace(0, math.pi / 2, count)) ** 2
    tpr, lower, upper = _limits(samples, fpr, _band_radius(samples.m, samples.n, level))
    return {"fpr": fpr, **_finished(samples, {"tpr": tpr, "lower": lower, "upper": upper})}


@blockwise
@estimates("sensitivity", options=("specificity",))
def sensitivity_interval(
    x: ArrayLike, y: ArrayLike, *, specificity: float = 0.9, level: float = 0.95
) -> dict[str, Any]:
    """The empirical sensitivity at a specificity, with an interval that allows for the estimated cut-off.

    Parameters
    ----------
    x, y : array_like
        The scores of the controls and of the cases; 2-D for a block with one replication a row.
    specificity : float
        Above 0 and below 1.
    level : float
        The interval's confidence level.

    Returns
    -------
    dict
        `estimate`, `lower` and `upper`; in a block also `error`.

    Examples
    --------
    >>> sensitivity_interval([1, 2, 3, 5], [4, 6, 7], specificity=0.75)["estimate"]
    1.0
    """
    if not (isinstance(specificity, Real) and 0 < specificity < 1):
        raise ValueError(f"specificity must be above 0 and below 1, such as 0.9, got {specificity!r}")
    radius, samples = -ndtri(tail_share(level)), prepare(x, y)
    estimate, lower, upper = (
        values[:, 0] for values in _limits(samples, np.array([1 - specificity]), radius)
    )
    return samples.finish_fields({"estimate": estimate, "lower": lower, "upper": upper})


def _band_radius(m: int, n: int, level: float) -> float:
    """Šidák's critical value, lowered for small samples, whose large steps already widen the band."""
    pointwise = -ndtri(tail_share(level))
    looks = LOOKS_PER_LOG_SIZE * math.log(m + n)
    sidak = -ndtri((1 - level ** (1 / looks)) / 2)
    return max(sidak - DISCRETENESS / math.sqrt(m + n), pointwise)


def _limits(samples: Samples, fpr: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The empirical curve at these rates, and the limits that lie `radius` SDs below and above it."""
    controls, cases = samples.sorted()
    curve = EmpiricalCurve(controls, cases)
    # Negating the scores turns the curve about the centre of the square, so its lower limit becomes an upper.
    turned = EmpiricalCurve(-controls[:, ::-1], -cases[:, ::-1])
    return curve(fpr), 1 - _upper_limit(turned, 1 - fpr, radius), _upper_limit(curve, fpr, radius)


def _upper_limit(curve: EmpiricalCurve, fpr: np.ndarray, radius: float) -> np.ndarray:
    """The highest of the curves moved up and to the left. A count c of k is the rate (c + ½)/(k + 1)."""
    m, n = curve.controls.shape[1], curve.cases.shape[1]
    highest = np.zeros((len(curve), len(fpr)))
    for direction in DIRECTIONS:
        across = radius * math.cos(direction) / (2 * math.sqrt(m + 1))
        up = radius * math.sin(direction) / (2 * math.sqrt(n + 1))
        false_positives = (m + 1) * _rate(_angle(fpr) + across) - 0.5
        tpr = curve(np.clip(false_positives / m, 0, 1))
        # Where every case is found, nothing speaks against a true rate of 1.
        np.maximum(highest, _angle(np.where(tpr < 1, (n * tpr + 0.5) / (n + 1), 1)) + up, out=highest)
    return np.maximum(_rate(highest), curve(fpr))


def _angle(rate: np.ndarray) -> np.ndarray:
    return np.arcsin(np.sqrt(rate))


def _rate(angle: np.ndarray) -> np.ndarray:
    return np.sin(np.minimum(angle, math.pi / 2)) ** 2


def _finished(samples: Samples, fields: dict[str, np.ndarray]) -> dict[str, Any]:
    """Like `Samples.finish_fields`, for fields that hold a vector a row."""
    if samples.single:
        if samples.error[0] is not None:
            raise EstimationError(samples.error[0])
        return {name: values[0] for name, values in fields.items()}
    for values in fields.values():
        values[~samples.succeeded] = np.nan
    return {**fields, "error": samples.error}
