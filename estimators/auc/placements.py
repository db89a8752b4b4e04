"""Where each score stands among the other group's scores."""

import numpy as np
from numpy.typing import ArrayLike

from estimators.compiled import jit
from estimators.errors import EstimationError
from estimators.samples import Samples, prepare


def placements(x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """DeLong's placement values of the controls and of the cases, in the order of x and y.

    A control's is the share of cases above it, and a case's the share of controls below it; ties count ½.
    Each group's mean is the AUC. Two scores of the same subjects have AUCs whose covariance is
    cov(controls' placements)/m + cov(cases' placements)/n. In a block, a row that fails holds NaN.

    Parameters
    ----------
    x, y : array_like
        The scores of the controls and of the cases; 2-D for a block with one replication a row.

    Returns
    -------
    controls, cases : ndarray
        They have the shapes of x and y.

    Examples
    --------
    >>> placements([1, 3], [2, 4])
    (array([1. , 0.5]), array([0.5, 1. ]))
    """
    samples = prepare(x, y)
    if samples.single and samples.error[0] is not None:
        raise EstimationError(samples.error[0])
    control_ranks, case_ranks = ranks_by_subject(samples)
    controls, cases = 1 - control_ranks / (2 * samples.n), case_ranks / (2 * samples.m)
    controls[~samples.succeeded] = cases[~samples.succeeded] = np.nan
    return (controls[0], cases[0]) if samples.single else (controls, cases)


def ranks_by_subject(samples: Samples) -> tuple[np.ndarray, np.ndarray]:
    """The `doubled_ranks` of the controls among the cases, and the reverse, in the order of the scores."""
    x_order, y_order = np.argsort(samples.x), np.argsort(samples.y)
    x, y = np.take_along_axis(samples.x, x_order, 1), np.take_along_axis(samples.y, y_order, 1)
    controls, cases = np.empty(x.shape, np.int64), np.empty(y.shape, np.int64)
    np.put_along_axis(controls, x_order, doubled_ranks(x, among=y), 1)
    np.put_along_axis(cases, y_order, doubled_ranks(y, among=x), 1)
    return controls, cases


def doubled_ranks(scores: np.ndarray, *, among: np.ndarray) -> np.ndarray:
    """Twice the count of the others below each score, plus those equal to it. All rows are sorted."""
    below, up_to = count_lower(scores, among=among)
    return np.add(below, up_to, out=below)


def count_lower(scores: np.ndarray, *, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many of the others lie below each score, and how many up to it. All rows are sorted."""
    below, up_to = np.empty((2, *scores.shape), dtype=np.int64)
    _count_lower(scores, among, below, up_to)
    return below, up_to


@jit
def _count_lower(scores: np.ndarray, others: np.ndarray, below: np.ndarray, up_to: np.ndarray) -> None:
    size, other_size = scores.shape[1], others.shape[1]
    for row in range(len(scores)):
        # A merge without branches on the data, which the processor could not predict.
        index = passed = 0
        while index < size and passed < other_size:
            below[row, index] = passed
            lower = others[row, passed] < scores[row, index]
            passed += lower
            index += 1 - lower
        for rest in range(index, size):
            below[row, rest] = other_size
        passed = 0
        for index in range(size):
            passed = max(passed, below[row, index])
            while passed < other_size and others[row, passed] == scores[row, index]:
                passed += 1
            up_to[row, index] = passed
