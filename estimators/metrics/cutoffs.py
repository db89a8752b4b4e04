"""What a curve says of cut-offs: Youden's index and cut-off, and the sensitivity at a specificity."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from scipy.special import ndtr

from estimators.blocks import blockwise
from estimators.curves import Curve, Polyline, as_curve

AnyCurve = TypeVar("AnyCurve", bound=Curve)

NO_CUTOFF = "no cut-off has a Youden index above 0"
ROUNDING = 1e-12
# Even steps for the middle of a curve, and probit steps for its steep ends.
RATES = np.union1d(np.linspace(0, 1, 101), ndtr(np.linspace(-8, 8, 161)))
ZOOMS = 12
ZOOM_POINTS = 9


def with_thresholds(curve: AnyCurve, threshold: Callable[[np.ndarray], np.ndarray]) -> AnyCurve:
    """Give a true curve the scores behind its points, so that it has a true cut-off.

    Parameters
    ----------
    curve : Curve
        A single curve.
    threshold : callable
        From an array of false positive rates t to the scores that a share t of the controls exceed.

    Returns
    -------
    Curve
        The same curve, with the attribute `threshold`.

    Examples
    --------
    >>> curve = with_thresholds(Polyline([0.25], [0.75]), lambda t: 1 - t)
    >>> youden_cutoff(curve)
    0.75
    """
    vars(curve)["threshold"] = threshold
    return curve


@blockwise
def sensitivity(estimate: Callable[..., Any], truth: Any = None, *, specificity: float = 0.9) -> Any:
    """The true positive rate at the false positive rate 1 − `specificity`.

    Parameters
    ----------
    estimate : Curve, callable or mapping
        One curve, a block of them, any function of t, or the vertices "fpr" and "tpr".
    truth : optional
        Not used. A study passes it to every metric.
    specificity : float
        From 0 to 1.

    Returns
    -------
    float or ndarray
        The sensitivity. A block gets one for each row, and NaN where the row failed.

    Examples
    --------
    >>> round(sensitivity(lambda t: t**0.5, specificity=0.75), 3)
    0.5
    """
    if not 0 <= specificity <= 1:
        raise ValueError(f"specificity must be between 0 and 1, such as 0.9, got {specificity!r}")
    return as_curve(estimate)(1 - specificity)


@blockwise
def youden_index(estimate: Callable[..., Any], truth: Any = None) -> Any:
    """The largest sensitivity + specificity − 1 along the curve.

    Parameters
    ----------
    estimate : Curve, callable or mapping
        One curve, a block of them, any function of t, or the vertices "fpr" and "tpr".
    truth : optional
        Not used. A study passes it to every metric.

    Returns
    -------
    float or ndarray
        The index. A block gets one for each row, and NaN where the row failed.

    Examples
    --------
    >>> round(youden_index(lambda t: t**0.5), 3)
    0.25
    """
    return as_curve(estimate).per_row(lambda block: youden_point(block)[1])


@blockwise
def youden_cutoff(estimate: Callable[..., Any], truth: Any = None) -> Any:
    """The score at which Youden's index is reached, for a curve that has its thresholds.

    Parameters
    ----------
    estimate : Curve
        A curve from `with_thresholds`.
    truth : optional
        Not used. A study passes it to every metric.

    Returns
    -------
    float
        The cut-off.

    Examples
    --------
    >>> youden_cutoff(with_thresholds(Polyline([0.25], [0.75]), lambda t: 1 - t))
    0.75
    """
    curve = as_curve(estimate)
    threshold = getattr(curve, "threshold", None)
    if threshold is None:
        raise ValueError(
            "a curve alone has no cut-off. Estimate one with cutoff_empirical, cutoff_normal or "
            "cutoff_kernel, and give a true curve its scores with estimators.metrics.with_thresholds"
        )

    def cutoffs(block: Curve) -> np.ndarray:
        fpr, index = youden_point(block)
        if (index <= ROUNDING).any():
            raise ValueError(f"{NO_CUTOFF}, as the curve never rises above the diagonal")
        return np.asarray(threshold(fpr))

    return curve.per_row(cutoffs)


def youden_point(block: Curve) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the false positive rate t at which ROC(t) − t is largest, and that value."""
    return _best_vertex(block) if isinstance(block, Polyline) else _searched(block)


def _best_vertex(block: Polyline) -> tuple[np.ndarray, np.ndarray]:
    """Where vertices tie, the rate is midway between the first and the last of them."""
    gains = block.tpr - block.fpr
    index = gains.max(axis=1)
    tied = np.where(gains >= index[:, None] - ROUNDING, block.fpr, np.nan)
    return (np.nanmin(tied, axis=1) + np.nanmax(tied, axis=1)) / 2, index


def _searched(block: Curve) -> tuple[np.ndarray, np.ndarray]:
    """The best of a grid of rates, then of ever finer grids between that one's neighbours."""
    rows = np.arange(len(block))
    rates, gains = np.broadcast_to(RATES, (len(block), len(RATES))), block.heights(RATES) - RATES
    for _ in range(ZOOMS):
        best = gains.argmax(axis=1)
        low, high = (
            rates[rows, np.maximum(best - 1, 0)],
            rates[rows, np.minimum(best + 1, rates.shape[1] - 1)],
        )
        rates = np.ascontiguousarray(np.linspace(low, high, ZOOM_POINTS, axis=1))
        gains = block.heights_at(rows, rates) - rates
    return rates[rows, gains.argmax(axis=1)], gains.max(axis=1)
