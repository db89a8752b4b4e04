"""Curves of a prediction's errors: REC, RROC and the empirical bridge."""

import numpy as np
from numpy.typing import ArrayLike

from estimators.errors import EstimationError
from estimators.regression.ranks import alongside, numbers, ordered, partial_sums
from estimators.regression.trace import Trace, area_under


def rec(y: ArrayLike, prediction: ArrayLike, *, squared: bool = False) -> Trace:
    """The regression error characteristic: the share of objects within each absolute (or squared) error.

    It joins (0, 0) and (e₍ᵢ₎, i/N). Its `area` is the one *over* it, mean(e) − max(e)/(2N): less is better.

    Parameters
    ----------
    y, prediction : array_like
        The target and its prediction, one value for each object.
    squared : bool
        Whether the errors are squared.

    Returns
    -------
    Trace
        The vertices `x` and `y`, and the `area`.

    Examples
    --------
    >>> round(rec([1, 2, 3, 4, 5], [1, 3, 2, 5, 4]).area, 2)
    0.7
    """
    residuals = _residuals(y, prediction)
    errors = np.append(0, np.sort(residuals**2 if squared else np.abs(residuals)))
    shares = np.arange(len(errors)) / len(residuals)
    return Trace(errors, shares, area_under(errors, 1 - shares))


def rroc(y: ArrayLike, prediction: ArrayLike) -> Trace:
    """The regression ROC curve: the total errors on either side, as the prediction is shifted.

    With e = y − prediction sorted upwards, vertex j is (Σ_{k≥j} (eₖ − eⱼ), Σ_{k≤j} (eₖ − eⱼ)). Its `area`,
    between it and the axes, is N² var(e)/2: less is better.

    Parameters
    ----------
    y, prediction : array_like
        The target and its prediction, one value for each object.

    Returns
    -------
    Trace
        The vertices `x` and `y`, and the `area`.

    Examples
    --------
    >>> round(rroc([1, 2, 3, 4, 5], [1, 3, 2, 5, 4]).area, 2)
    10.0
    """
    gaps = np.diff(np.sort(_residuals(y, prediction)))
    below = np.arange(1, len(gaps) + 1)
    # Sums of gaps cannot cancel, however far the residuals lie from 0.
    over = np.append(np.cumsum(gaps[::-1] * below)[::-1], 0)
    under = np.append(0, -np.cumsum(gaps * below))
    return Trace(over, under, area_under(over, under))


def empirical_bridge(residuals: ArrayLike, score: ArrayLike | None = None) -> Trace:
    """The polyline through (j/N, (Δⱼ − (j/N) Δ_N) / (σ√N)), with the signed area under it.

    Δⱼ is the sum of the first j residuals and σ their SD (divisor N). They are taken in order of
    increasing `score`, equal scores making one segment, or else in the order given.

    Parameters
    ----------
    residuals : array_like
        One value for each object.
    score : array_like, optional
        The variable that orders the objects.

    Returns
    -------
    Trace
        The vertices `x` and `y`, and the `area`.

    Examples
    --------
    >>> empirical_bridge([1, 1, -1, -1]).y.tolist()
    [0.0, 0.5, 1.0, 0.5, 0.0]
    """
    values = _finite("residuals", numbers("residuals", residuals))
    ends = np.arange(len(values) + 1)
    if score is not None:
        order, ends = ordered(alongside(values, "score", score))
        values = values[order]
    if values.min() == values.max():
        raise EstimationError("the residuals are constant, so their bridge has no scale")
    centred = (values - values.mean()) / np.ptp(values)
    x, sums = ends / len(values), partial_sums(centred, ends)
    heights = (sums - x * sums[-1]) / (centred.std() * np.sqrt(len(values)))
    return Trace(x, heights, area_under(x, heights))


def _residuals(y: ArrayLike, prediction: ArrayLike) -> np.ndarray:
    target = _finite("y", numbers("y", y))
    return target - _finite("prediction", alongside(target, "prediction", prediction))


def _finite(name: str, values: np.ndarray) -> np.ndarray:
    if np.isinf(values).any():
        raise ValueError(f"{name} must be finite, got {values[np.isinf(values)][0]}")
    return values.astype(float)
