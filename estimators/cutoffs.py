"""Estimators of Youden's index, the largest sensitivity + specificity − 1, and of its cut-off."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from estimators.auc.placements import count_lower
from estimators.blocks import blockwise
from estimators.compiled import jit
from estimators.estimands import estimates
from estimators.metrics.cutoffs import NO_CUTOFF, ROUNDING, youden_point
from estimators.rivals.kernel import kernel, quantile, tabulate
from estimators.samples import Samples, moments, prepare

# The data with their failures, and each row's cut-off and index.
Optimum = tuple[Samples, np.ndarray, np.ndarray]


@blockwise
@estimates("youden_cutoff")
def cutoff_empirical(x: ArrayLike, y: ArrayLike) -> dict[str, Any]:
    """The cut-off with the largest empirical index, midway between two neighbouring scores.

    Of several that tie, it takes the one whose sensitivity and specificity are nearest to each other.

    Parameters
    ----------
    x, y : array_like
        The scores of the controls and of the cases; 2-D for a block with one replication a row.

    Returns
    -------
    dict
        The cut-off as `estimate`; in a block also `error`.

    Examples
    --------
    >>> round(cutoff_empirical([1, 2, 3], [4, 5, 6])["estimate"], 3)
    3.5
    """
    samples, cutoff, index = _empirical(x, y)
    return _finished_cutoff(samples, cutoff, index)


@blockwise
@estimates("youden_cutoff")
def cutoff_normal(x: ArrayLike, y: ArrayLike) -> dict[str, Any]:
    """The cut-off at which the densities of two normal laws, with the groups' means and SDs, cross.

    Parameters
    ----------
    x, y : array_like
        The scores of the controls and of the cases; 2-D for a block with one replication a row.

    Returns
    -------
    dict
        The cut-off as `estimate`; in a block also `error`.

    Examples
    --------
    >>> round(cutoff_normal([1, 2, 3], [4, 5, 6])["estimate"], 3)
    3.5
    """
    samples, cutoff, index = _normal(x, y)
    return _finished_cutoff(samples, cutoff, index)


@blockwise
@estimates("youden_cutoff")
def cutoff_kernel(x: ArrayLike, y: ArrayLike) -> dict[str, Any]:
    """The cut-off with the largest index on the curve of the estimator `kernel`.

    Parameters
    ----------
    x, y : array_like
        The scores of the controls and of the cases; 2-D for a block with one replication a row.

    Returns
    -------
    dict
        The cut-off as `estimate`; in a block also `error`.

    Examples
    --------
    >>> round(cutoff_kernel([1, 2, 3], [4, 5, 6])["estimate"], 3)
    3.5
    """
    samples, cutoff, index = _kernel(x, y)
    return _finished_cutoff(samples, cutoff, index)


@blockwise
@estimates("youden_index")
def youden_empirical(x: ArrayLike, y: ArrayLike) -> dict[str, Any]:
    """Youden's index of the empirical curve. As the largest of many noisy values, it is too high on average.

    Parameters
    ----------
    x, y : array_like
        The scores of the controls and of the cases; 2-D for a block with one replication a row.

    Returns
    -------
    dict
        The index as `estimate`; in a block also `error`.

    Examples
    --------
    >>> round(youden_empirical([1, 2, 3], [4, 5, 6])["estimate"], 3)
    1.0
    """
    samples, _, index = _empirical(x, y)
    return samples.finish_fields({"estimate": index})


@blockwise
@estimates("youden_index")
def youden_normal(x: ArrayLike, y: ArrayLike) -> dict[str, Any]:
    """Youden's index of two normal laws with the groups' means and SDs.

    Parameters
    ----------
    x, y : array_like
        The scores of the controls and of the cases; 2-D for a block with one replication a row.

    Returns
    -------
    dict
        The index as `estimate`; in a block also `error`.

    Examples
    --------
    >>> round(youden_normal([1, 2, 3], [4, 5, 6])["estimate"], 3)
    0.866
    """
    samples, _, index = _normal(x, y)
    return samples.finish_fields({"estimate": index})


@blockwise
@estimates("youden_index")
def youden_kernel(x: ArrayLike, y: ArrayLike) -> dict[str, Any]:
    """Youden's index of the curve of the estimator `kernel`.

    Parameters
    ----------
    x, y : array_like
        The scores of the controls and of the cases; 2-D for a block with one replication a row.

    Returns
    -------
    dict
        The index as `estimate`; in a block also `error`.

    Examples
    --------
    >>> round(youden_kernel([1, 2, 3], [4, 5, 6])["estimate"], 3)
    0.88
    """
    samples, _, index = _kernel(x, y)
    return samples.finish_fields({"estimate": index})


def _finished_cutoff(samples: Samples, cutoff: np.ndarray, index: np.ndarray) -> dict[str, Any]:
    samples.fail(index <= ROUNDING, NO_CUTOFF)
    samples.fail(~np.isfinite(cutoff), "the best cut-off lies next to an infinite score")
    return samples.finish_fields({"estimate": cutoff})


def _empirical(x: ArrayLike, y: ArrayLike) -> Optimum:
    samples = prepare(x, y)
    controls, cases = samples.sorted()
    m, n, rows = samples.m, samples.n, np.arange(len(cases))
    # The best cut-off lies just below a case. Rates times mn are whole numbers, so ties are exact.
    below = count_lower(cases, among=controls)[0]
    sensitivity, specificity = np.arange(n, 0, -1) * m, below * n
    total = sensitivity + specificity
    tied = total == total.max(axis=1, keepdims=True)
    best = np.where(tied, np.abs(sensitivity - specificity), np.inf).argmin(axis=1)
    with np.errstate(invalid="ignore"):
        cutoff = controls[rows, below[rows, best] - 1] / 2 + cases[rows, best] / 2
    return samples, cutoff, (total[rows, best] - m * n) / (m * n)


def _normal(x: ArrayLike, y: ArrayLike) -> Optimum:
    """In the controls' units the cut-off is (σ√D − μ)/(σ² − 1), with D = μ² + (σ² − 1) log σ²."""
    samples = prepare(x, y, least=2, finite=True)
    mu, sigma = samples.standardised()
    variance, log_variance = sigma**2, 2 * np.log(sigma)
    root = sigma * np.sqrt(mu**2 + (variance - 1) * log_variance)
    mean, sd = moments(samples.x)
    with np.errstate(all="ignore"):
        # The first form is the same number, and has no 0/0 at σ = 1.
        cutoff = np.where(
            mu > 0, (mu**2 + variance * log_variance) / (root + mu), (root - mu) / (variance - 1)
        )
        index = np.fmax(ndtr(cutoff) - ndtr((cutoff - mu) / sigma), 0)
        return samples, mean + sd * cutoff, index


def _kernel(x: ArrayLike, y: ArrayLike) -> Optimum:
    samples = prepare(x, y, least=2, finite=True)
    curves = kernel(samples.x, samples.y)
    np.copyto(samples.error, curves.error, where=samples.succeeded)
    cutoff, index = np.full((2, len(curves)), np.nan)
    usable = samples.succeeded
    if usable.any():
        curves, controls = curves[usable], samples.x[usable]
        fpr, index[usable] = youden_point(curves)
        # The curve holds the scores in a unit of its own, so the cut-off comes as a share of their range.
        share = _threshold_shares(curves.controls, curves.bandwidths, fpr)
        cutoff[usable] = (1 - share) * controls.max(axis=1) + share * controls.min(axis=1)
    return samples, cutoff, index


@jit
def _threshold_shares(controls: np.ndarray, bandwidths: np.ndarray, fpr: np.ndarray) -> np.ndarray:
    """Where each row's threshold at its rate lies, from 0 at the first control to 1 at the last."""
    shares = np.empty(len(fpr))
    for row in range(len(fpr)):
        scores, bandwidth = controls[row], bandwidths[row, 0]
        threshold = quantile(tabulate(scores, bandwidth), bandwidth, fpr[row])
        shares[row] = (threshold - scores[0]) / (scores[-1] - scores[0])
    return shares
