"""The difference between the AUCs of two markers that were measured on the same subjects."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from estimators.arrays import real_array
from estimators.auc.delong import INTERVALS, mean_and_se
from estimators.auc.intervals import tail_share, widened
from estimators.auc.placements import ranks_by_subject
from estimators.blocks import blockwise
from estimators.samples import Samples, prepare


@blockwise
def delong_paired(
    x: ArrayLike, y: ArrayLike, *, level: float = 0.95, interval: str = "delong"
) -> dict[str, Any]:
    """DeLong's test and interval for the first marker's AUC minus the second's.

    Where the standard error is 0, all pairs of a control and a case differ alike. The interval and the
    p-value are then exact ones for the min(m, n) independent pairs among them.

    Parameters
    ----------
    x, y : array_like
        The controls, of shape (m, 2), and the cases, of shape (n, 2): a row a subject and a column a marker.
        A block has a leading axis of replications.
    level : float
        The interval's confidence level.
    interval : {"delong", "delong_logit", "delong_adjusted"}
        "delong" gives estimate ± z·se. The others combine the two markers' own intervals of that name, and
        cover better in small samples. The p-value is the same for all.

    Returns
    -------
    dict
        `estimate`, `se`, `lower`, `upper` and the two-sided `p_value`; in a block also `error`.

    Examples
    --------
    >>> delong_paired([[1, 2], [3, 5]], [[4, 3], [5, 6]])["estimate"]
    0.25
    """
    if interval not in INTERVALS:
        raise ValueError(f"interval must be one of {', '.join(INTERVALS)}, got {interval!r}")
    tail = tail_share(level)
    first, second = _markers(x, y)
    # Sorted, the differences give the same digits in any order of the subjects.
    controls, cases = (
        np.sort(one - other)
        for one, other in zip(ranks_by_subject(first), ranks_by_subject(second), strict=True)
    )
    difference, se = mean_and_se(controls, cases)
    if interval == "delong":
        below = above = -ndtri(tail) * se
    else:
        one, other = (INTERVALS[interval](marker.x, marker.y, level=level) for marker in (first, second))
        below, above = _margins(one, other, se)
    pairs = min(first.m, first.n)
    with np.errstate(divide="ignore", invalid="ignore"):
        one_sided = np.where(se > 0, ndtr(-np.abs(difference) / se), (1 + np.abs(difference)) ** -pairs)
    fields = {
        "estimate": difference,
        "se": se,
        "lower": np.maximum(difference - below, -1),
        "upper": np.minimum(difference + above, 1),
        "p_value": np.minimum(2 * one_sided, 1),
    }
    return first.finish_fields(widened(fields, pairs, tail, least=-1))


def _markers(x: ArrayLike, y: ArrayLike) -> tuple[Samples, Samples]:
    """Each marker's scores. The first also holds the second's failures."""
    x, y = real_array("x", x), real_array("y", y)
    if any(scores.ndim not in (2, 3) or scores.shape[-1] != 2 for scores in (x, y)):
        raise ValueError(
            "x and y must each have a row a subject and two columns, one a marker, as the scenario "
            f"paired_binormal draws them; got shapes {x.shape} and {y.shape}"
        )
    first, second = (prepare(x[..., marker], y[..., marker], least=2) for marker in (0, 1))
    np.copyto(first.error, second.error, where=first.succeeded)
    return first, second


def _margins(first: dict[str, Any], second: dict[str, Any], se: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far the difference's limits lie below and above it, by the method of variance estimates recovery.

    Two margins a and b of estimates with correlation r give the margin √(a² + b² − 2rab).
    """
    product = first["se"] * second["se"]
    covariance = (first["se"] ** 2 + second["se"] ** 2 - se**2) / 2
    correlation = np.divide(covariance, product, out=np.zeros(len(se)), where=product > 0)

    def combined(first_limit: str, second_limit: str) -> np.ndarray:
        a, b = (
            np.abs(first[first_limit] - first["estimate"]),
            np.abs(second[second_limit] - second["estimate"]),
        )
        return np.sqrt(np.maximum(a * a + b * b - 2 * correlation * a * b, 0))

    return combined("lower", "upper"), combined("upper", "lower")
