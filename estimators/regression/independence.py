"""Tests that a score carries no information on a target, for one sample or a block of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from estimators.blocks import blockwise
from estimators.errors import EstimationError
from estimators.regression.null_law import NullLaw
from estimators.regression.ranks import CONSTANT_TARGET, alongside, centred_ranks, numbers, steps


@dataclass(frozen=True, eq=False)
class BridgeTest:
    """The bridge's largest absolute height, and the natural log of its p-value: numbers, or one a row."""

    statistic: Any
    log_p: Any

    @property
    def p_value(self) -> Any:
        """This underflows to 0 on strong evidence, so rank by `log_p`."""
        return np.exp(self.log_p)


def bridge_test(y: ArrayLike, score: ArrayLike) -> BridgeTest:
    """Test whether y's level depends on the score, in any shape: rising, falling or U-shaped.

    The statistic is the largest absolute height of the empirical bridge of y's mid-ranks in order of
    increasing score, read at the ends of tied scores. `NullLaw` gives its p-value. The test does not hold
    for residuals that were fitted on the score.

    Two-dimensional arguments hold one replication a row; a row whose y is constant gives NaN.

    Parameters
    ----------
    y : array_like
        The target, one value for each object.
    score : array_like
        A prediction or a feature of the same objects.

    Returns
    -------
    BridgeTest
        The `statistic`, the `p_value` and its logarithm `log_p`.

    Examples
    --------
    >>> round(bridge_test([1, 2, 3, 4, 5], [1, 3, 2, 5, 4]).statistic, 2)
    0.95
    """
    targets = numbers("y", y, blocks=True)
    scores = np.atleast_2d(alongside(targets, "score", score))
    ranks, order = centred_ranks(np.atleast_2d(targets)), np.argsort(scores)
    is_cut = steps(np.take_along_axis(scores, order, 1))
    sums = np.cumsum(np.take_along_axis(ranks, order, 1), axis=1)[:, :-1]
    peaks = np.max(np.abs(sums) * is_cut, axis=1).tolist()
    ranks.sort()

    statistic, log_p = np.full((2, len(ranks)), np.nan)
    laws: dict[bytes, NullLaw] = {}
    for row in np.flatnonzero(ranks[:, -1]):
        ties = ranks[row].tobytes()
        law = laws.get(ties) or laws.setdefault(ties, NullLaw(ranks[row]))
        statistic[row] = peaks[row] / law.scale
        log_p[row] = law.log_p(peaks[row], is_cut[row].nonzero()[0] + 1)
    if targets.ndim == 2:
        return BridgeTest(statistic, log_p)
    if np.isnan(log_p[0]):
        raise EstimationError(CONSTANT_TARGET)
    return BridgeTest(float(statistic[0]), float(log_p[0]))


@blockwise
def bridge(y: np.ndarray, score: np.ndarray) -> dict[str, np.ndarray]:
    """The bridge test's p-value for a target and a feature.

    Parameters
    ----------
    y, score : array_like
        The target and a feature: 1-D, or 2-D with one replication a row.

    Returns
    -------
    dict
        "p_value", and "error" with None or the reason why there is no p-value.

    Examples
    --------
    >>> round(float(bridge([1, 2, 3, 4, 5], [1, 3, 2, 5, 4])["p_value"]), 2)
    0.17
    """
    return _outcome(bridge_test(y, score).p_value, "y is constant")


@blockwise
def spearman(y: np.ndarray, score: np.ndarray) -> dict[str, np.ndarray]:
    """The two-sided p-value of Spearman's ρ for a target and a feature, from Student's t.

    Parameters
    ----------
    y, score : array_like
        The target and a feature: 1-D, or 2-D with one replication a row.

    Returns
    -------
    dict
        "p_value", and "error" with None or the reason why there is no p-value.

    Examples
    --------
    >>> round(float(spearman([1, 2, 3, 4, 5], [1, 3, 2, 5, 4])["p_value"]), 2)
    0.1
    """
    from scipy.special import betainc

    targets = numbers("y", y, blocks=True)
    a, b = (
        centred_ranks(np.atleast_2d(z)).astype(float) for z in (targets, alongside(targets, "score", score))
    )
    with np.errstate(invalid="ignore"):
        explained = np.sum(a * b, axis=1) ** 2 / (np.sum(a * a, axis=1) * np.sum(b * b, axis=1))
    p_value = betainc(a.shape[1] / 2 - 1, 0.5, np.maximum(1 - explained, 0))
    return _outcome(p_value.reshape(targets.shape[:-1]), "y or the score is constant")


def _outcome(p_value: np.ndarray, reason: str) -> dict[str, np.ndarray]:
    return {
        "p_value": p_value,
        "error": np.where(np.isnan(p_value), np.array(reason, object), np.array(None)),
    }
