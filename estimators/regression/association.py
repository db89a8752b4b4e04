"""How a score orders a target: ROC_r, ROC_q and CPA. Only the ranks of either matter."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from estimators.errors import EstimationError
from estimators.regression.independence import BridgeTest
from estimators.regression.null_law import NullLaw
from estimators.regression.ranks import (
    CONSTANT_TARGET,
    alongside,
    centred_ranks_of_runs,
    numbers,
    ordered,
    partial_sums,
)
from estimators.regression.trace import Trace, area_under


class Target:
    """A target that is ranked once, to be set against many scores: `Target(y).against(score)`.

    Parameters
    ----------
    y : array_like
        The target, one value for each object.
    """

    def __init__(self, y: ArrayLike) -> None:
        order, ends = ordered(numbers("y", y))
        counts = np.diff(ends)
        classes = np.empty_like(order)
        classes[order] = np.repeat(np.arange(len(counts)), counts)
        self._rank(classes, counts)

    def _rank(self, classes: np.ndarray, counts: np.ndarray) -> None:
        if len(counts) < 2:
            raise EstimationError(CONSTANT_TARGET)
        self.classes = classes
        self.class_ranks = centred_ranks_of_runs(np.append(0, np.cumsum(counts)))
        self.class_moment = float(np.sum(np.arange(len(counts), dtype=float) * (counts * self.class_ranks)))
        self.null_law = NullLaw(np.repeat(self.class_ranks, counts))

    def where(self, keep: np.ndarray) -> "Target":
        """The objects that the mask `keep` marks, ranked among themselves without sorting again."""
        classes = self.classes[keep]
        counts = np.bincount(classes)
        subset = object.__new__(Target)
        subset._rank((np.cumsum(counts > 0) - 1)[classes], counts[counts > 0])
        return subset

    def against(self, score: ArrayLike) -> "Association":
        """Set a score against the target.

        Parameters
        ----------
        score : array_like
            A prediction or a feature of the same objects.

        Returns
        -------
        Association
            It has `roc_r`, `roc_q`, `cpa`, `bridge` and `test`.
        """
        return Association(self, alongside(self.classes, "score", score))


class Association:
    """Every rank measure of one score against a target, from one sort of the score."""

    def __init__(self, target: Target, score: np.ndarray) -> None:
        order, self._ends = ordered(score)
        self._target = target
        self._size = len(score)
        self._classes = target.classes.take(order)
        self._ranks = target.class_ranks.take(self._classes)
        self._sums = partial_sums(self._ranks, self._ends)

    def _roc(self, travelled: np.ndarray) -> Trace:
        """The curve whose x + y is proportional to `travelled`, and x − y to the ranks' partial sums."""
        x, y = (travelled + self._sums) / travelled[-1], (travelled - self._sums) / travelled[-1]
        return Trace(x, y, area_under(x, y))

    @cached_property
    def roc_r(self) -> Trace:
        return self._roc(self._ends * (self._size - 1))

    @cached_property
    def roc_q(self) -> Trace:
        return self._roc(partial_sums(np.abs(self._ranks), self._ends))

    @cached_property
    def bridge(self) -> Trace:
        """The empirical bridge of the target's centred mid-ranks."""
        x, y = self._ends / self._size, self._sums / self._target.null_law.scale
        return Trace(x, y, area_under(x, y))

    @cached_property
    def cpa(self) -> float:
        class_sums = np.diff(partial_sums(self._classes, self._ends)).astype(float)
        return (
            float(np.sum(class_sums * centred_ranks_of_runs(self._ends))) / self._target.class_moment + 1
        ) / 2

    @cached_property
    def test(self) -> BridgeTest:
        law, peak = self._target.null_law, int(max(self._sums.max(), -self._sums.min()))
        return BridgeTest(peak / law.scale, law.log_p(peak, self._ends[1:-1]))


def roc_r(y: ArrayLike, score: ArrayLike) -> Trace:
    """The ROC curve of the target's ranks r, with the area under it.

    In order of increasing score, each object extends the curve right by 2(r − 1)/(N(N − 1)) and up by
    2(N − r)/(N(N − 1)). Equal scores make one segment. Without ties the area is ½ + ρ(N + 1)/(3N), with ρ
    Spearman's coefficient, so a perfect order scores about 5/6.

    Parameters
    ----------
    y : array_like
        The target, one value for each object.
    score : array_like
        A prediction or a feature of the same objects.

    Returns
    -------
    Trace
        The vertices `x` and `y`, and the `area`.

    Examples
    --------
    >>> round(roc_r([1, 2, 3, 4, 5], [1, 3, 2, 5, 4]).area, 2)
    0.82
    """
    return Target(y).against(score).roc_r


def roc_q(y: ArrayLike, score: ArrayLike) -> Trace:
    """The ROC curve of ranks below and above the median, on which a perfect order has area 1.

    With d = N + 1 − 2r, each object extends the curve up by d if d > 0, else right by −d; both axes end at 1.

    Parameters
    ----------
    y : array_like
        The target, one value for each object.
    score : array_like
        A prediction or a feature of the same objects.

    Returns
    -------
    Trace
        The vertices `x` and `y`, and the `area`.

    Examples
    --------
    >>> round(roc_q([1, 2, 3, 4, 5], [1, 3, 2, 5, 4]).area, 2)
    1.0
    """
    return Target(y).against(score).roc_q


def cpa(y: ArrayLike, score: ArrayLike) -> float:
    """Gneiting and Walz's coefficient of predictive ability, which is the AUC when y is binary.

    CPA = (cov(class, R(score)) / cov(class, R(y)) + 1)/2, with class y's dense rank and R the mid-rank.

    Parameters
    ----------
    y : array_like
        The target, one value for each object.
    score : array_like
        A prediction or a feature of the same objects.

    Returns
    -------
    float
        From 0 to 1, and ½ for a score without information.

    Examples
    --------
    >>> round(cpa([1, 2, 3, 4, 5], [1, 3, 2, 5, 4]), 2)
    0.9
    """
    return Target(y).against(score).cpa
