"""Intervals from DeLong's variance of the AUC."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtri

from estimators.auc.intervals import tail_share, unseen_share, widened
from estimators.auc.placements import doubled_ranks
from estimators.blocks import blockwise
from estimators.estimands import estimates
from estimators.samples import Samples, prepare


@blockwise(any_rows=True)
@estimates("auc")
def delong(x: ArrayLike, y: ArrayLike, *, level: float = 0.95, widen: bool = True) -> dict[str, Any]:
    """The empirical AUC with DeLong's standard error and a symmetric interval.

    The interval is A ± z·se, cut to [0, 1], with se² = var(controls' placements)/m + var(cases')/n.
    Where se is 0 (separated groups, or all scores equal) an exact interval replaces that single point,
    unless `widen` is false.

    Parameters
    ----------
    x, y : array_like
        The scores of the controls and of the cases; 2-D for a block with one replication a row.
    level : float
        The interval's confidence level.
    widen : bool
        Whether an exact interval replaces one of no width.

    Returns
    -------
    dict
        `estimate`, `se`, `lower` and `upper`; in a block also `error`.

    Examples
    --------
    >>> delong([1, 2, 3, 5], [4, 6, 7, 8])["estimate"]
    0.9375
    """
    tail, samples = tail_share(level), prepare(x, y, least=2)
    auc, se = _auc_and_se(samples)
    margin = -ndtri(tail) * se
    fields = {"estimate": auc, "se": se, "lower": (auc - margin).clip(0), "upper": (auc + margin).clip(0, 1)}
    return samples.finish_fields(widened(fields, min(samples.m, samples.n), tail) if widen else fields)


@blockwise(any_rows=True)
@estimates("auc")
def delong_logit(x: ArrayLike, y: ArrayLike, *, level: float = 0.95, widen: bool = True) -> dict[str, Any]:
    """The empirical AUC with DeLong's interval on the logit scale, which suits an AUC near 0 or 1.

    The interval is expit(logit A ± z·se / (A(1 − A))). Where se is 0 it is that of `delong`.

    Parameters
    ----------
    x, y : array_like
        The scores of the controls and of the cases; 2-D for a block with one replication a row.
    level : float
        The interval's confidence level.
    widen : bool
        Whether an exact interval replaces one of no width.

    Returns
    -------
    dict
        `estimate`, `se`, `lower` and `upper`; in a block also `error`.

    Examples
    --------
    >>> delong_logit([1, 2, 3, 5], [4, 6, 7, 8])["estimate"]
    0.9375
    """
    tail, samples = tail_share(level), prepare(x, y, least=2)
    auc, se = _auc_and_se(samples)
    margin = np.divide(-ndtri(tail) * se, auc * (1 - auc), out=np.zeros(len(se)), where=se > 0)
    centre = logit(auc)
    fields = {"estimate": auc, "se": se, "lower": expit(centre - margin), "upper": expit(centre + margin)}
    return samples.finish_fields(widened(fields, min(samples.m, samples.n), tail) if widen else fields)


@blockwise(any_rows=True)
@estimates("auc")
def delong_adjusted(x: ArrayLike, y: ArrayLike, *, level: float = 0.95) -> dict[str, Any]:
    """The interval of `delong_logit`, extended to allow for subjects of a kind that the sample has missed.

    At a high AUC most of the variance comes from a few subjects who score like the other group. A small
    group often has none, and DeLong's variance is then far too low. So the interval also reaches the AUC
    that results if a share u = 1 − ((1 − level)/2)^(1/min(m, n)) of a group scores like the other one,
    which is (1 − u)A + u/2.

    Parameters
    ----------
    x, y : array_like
        The scores of the controls and of the cases; 2-D for a block with one replication a row.
    level : float
        The interval's confidence level.

    Returns
    -------
    dict
        `estimate`, `se`, `lower` and `upper`; in a block also `error`.

    Examples
    --------
    >>> delong_adjusted([1, 2, 3, 5], [4, 6, 7, 8])["estimate"]
    0.9375
    """
    fields = delong_logit(x, y, level=level)
    smaller = min(np.shape(x)[-1], np.shape(y)[-1])
    auc = fields["estimate"]
    reach = auc + unseen_share(max(smaller, 1), tail_share(level)) * (0.5 - auc)
    limits = {"lower": np.minimum(fields["lower"], reach), "upper": np.maximum(fields["upper"], reach)}
    return fields | {name: limit if limit.ndim else float(limit) for name, limit in limits.items()}


# The intervals that rest on DeLong's variance, by name.
INTERVALS: dict[str, Callable[..., dict[str, Any]]] = {
    "delong_adjusted": delong_adjusted,
    "delong_logit": delong_logit,
    "delong": delong,
}


def _auc_and_se(samples: Samples) -> tuple[np.ndarray, np.ndarray]:
    x, y = samples.sorted()
    return mean_and_se(doubled_ranks(x, among=y), doubled_ranks(y, among=x))


def mean_and_se(controls: np.ndarray, cases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An AUC and its standard error from doubled ranks, or a difference of AUCs from their differences.

    The ranks are whole numbers, which keep an AUC of 1 and a variance of 0 exact.
    """
    m, n = controls.shape[1], cases.shape[1]
    variance = m * controls.var(axis=1, ddof=1) + n * cases.var(axis=1, ddof=1)
    return cases.sum(axis=1) / (2 * m * n), np.sqrt(variance) / (2 * m * n)
