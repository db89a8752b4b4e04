"""Numbers read off a curve. Each estimates the same number of the true curve."""

from typing import Any

from estimators.blocks import blockwise
from estimators.curves import CurveLike, as_curve


@blockwise
def auc(estimate: CurveLike, truth: Any = None) -> Any:
    """The area under the curve.

    Parameters
    ----------
    estimate : Curve, callable or mapping
        One curve, a block of them, any function of t, or the vertices "fpr" and "tpr".
    truth : optional
        Not used. A study passes it to every metric.

    Returns
    -------
    float or ndarray
        The area. A block gets one for each row, and NaN where the row failed.

    Examples
    --------
    >>> round(auc(lambda t: t**0.5), 3)
    0.667
    """
    return as_curve(estimate).auc


@blockwise
def partial_area(estimate: CurveLike, truth: Any = None, *, fpr: float = 0.2) -> Any:
    """The area under the curve from 0 to the false positive rate `fpr`, not rescaled.

    Parameters
    ----------
    estimate : Curve, callable or mapping
        One curve, a block of them, any function of t, or the vertices "fpr" and "tpr".
    truth : optional
        Not used. A study passes it to every metric.
    fpr : float
        A false positive rate, from 0 to 1.

    Returns
    -------
    float or ndarray
        The area. A block gets one for each row, and NaN where the row failed.

    Examples
    --------
    >>> round(partial_area(lambda t: t, fpr=0.2), 3)
    0.02
    """
    return as_curve(estimate).area(fpr)


@blockwise
def height(estimate: CurveLike, truth: Any = None, *, fpr: float = 0.1) -> Any:
    """The true positive rate at the false positive rate `fpr`.

    Parameters
    ----------
    estimate : Curve, callable or mapping
        One curve, a block of them, any function of t, or the vertices "fpr" and "tpr".
    truth : optional
        Not used. A study passes it to every metric.
    fpr : float
        A false positive rate, from 0 to 1.

    Returns
    -------
    float or ndarray
        The rate. A block gets one for each row, and NaN where the row failed.

    Examples
    --------
    >>> height(lambda t: t**0.5, fpr=0.25)
    0.5
    """
    return as_curve(estimate)(fpr)
