"""The Bayesian bootstrap's mean curve, which is a polynomial in Bernstein's form."""

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from estimators.auc.placements import count_lower
from estimators.blocks import blockwise
from estimators.compiled import jit
from estimators.curves import Curve
from estimators.samples import prepare

NEGLIGIBLE = 1e-16  # a binomial probability, relative to the largest


class BernsteinCurve(Curve):
    """ROC(t) = Σ cₖ P(K = k), for K binomial with d trials of chance t and coefficients c₀ … c_d."""

    row_fields: ClassVar[tuple[str, ...]] = ("coefficients",)

    def __init__(self, coefficients: np.ndarray) -> None:
        super().__init__(len(coefficients))
        self.coefficients = coefficients

    def heights(self, t: np.ndarray) -> np.ndarray:
        heights = _binomial_means(self.coefficients, t)
        heights[:, t == 1] = 1.0
        return heights

    def heights_at(self, rows: np.ndarray, t: np.ndarray) -> np.ndarray:
        heights = np.empty(t.shape)
        _evaluate_rows(self.coefficients, rows, np.ascontiguousarray(t), heights)
        heights[t == 1] = 1.0
        return heights

    def areas(self, up_to: float) -> np.ndarray:
        # The integral has the same form, one degree higher.
        sums = np.pad(self.coefficients.cumsum(axis=1), ((0, 0), (1, 0)))
        return _binomial_means(sums / self.coefficients.shape[1], np.array([up_to]))[:, 0]


@blockwise
def bayes_bootstrap(x: ArrayLike, y: ArrayLike) -> BernsteinCurve:
    """The Bayesian bootstrap's mean curve, exactly and without resampling.

    Under flat Dirichlet weights, the weight of the k controls above a case follows Beta(k, m − k).
    So ROC(t) is the mean over cases of that law's distribution function at t.
    A case that ties with controls takes each place among them with equal probability.

    Parameters
    ----------
    x, y : array_like
        The controls' and the cases' scores: 1-D, or 2-D with one replication a row.

    Returns
    -------
    BernsteinCurve
        The curve, or a block of them.

    Examples
    --------
    >>> round(bayes_bootstrap([1, 2, 3, 5, 8], [2.5, 4, 6, 9, 12]).auc, 2)
    0.76
    """
    samples = prepare(x, y)
    controls, cases = samples.sorted()
    below, up_to = count_lower(cases, among=controls)
    coefficients = np.zeros(controls.shape)
    _share_of_cases_reached(below, up_to, coefficients)
    return samples.finish(BernsteinCurve(coefficients))


@jit
def _share_of_cases_reached(below: np.ndarray, up_to: np.ndarray, shares: np.ndarray) -> None:
    """For k = 0 … m − 1, the expected share of cases that have at most k controls above them."""
    m, n = shares.shape[1], below.shape[1]
    for row in range(len(shares)):
        case = n - 1
        for k in range(m):
            while case >= 0 and m - below[row, case] <= k:
                case -= 1
            shares[row, k] = (n - 1 - case) / n
        first = 0
        for case in range(n):
            start, stop = m - up_to[row, case], m - below[row, case]
            if case == n - 1 or up_to[row, case + 1] != m - start or below[row, case + 1] != m - stop:
                for k in range(start, stop):
                    shares[row, k] += (case + 1 - first) / n * (k + 1 - start) / (stop + 1 - start)
                first = case + 1


def _binomial_means(coefficients: np.ndarray, t: np.ndarray) -> np.ndarray:
    means = np.empty((len(coefficients), len(t)))
    _evaluate(coefficients, np.ascontiguousarray(t), np.empty(coefficients.shape[1]), means)
    return means


@jit
def _evaluate_rows(coefficients: np.ndarray, rows: np.ndarray, t: np.ndarray, means: np.ndarray) -> None:
    weights = np.empty(coefficients.shape[1])
    for place, row in enumerate(rows):
        _evaluate(coefficients[row : row + 1], t[place], weights, means[place : place + 1])


@jit
def _evaluate(coefficients: np.ndarray, t: np.ndarray, weights: np.ndarray, means: np.ndarray) -> None:
    """All rows share a rate's binomial weights, of which about √d matter."""
    degree = len(weights) - 1
    for index, rate in enumerate(t):
        first = last = min(int(rate * (degree + 1)), degree)
        weights[first] = total = weight = 1.0
        odds = rate / (1 - rate)
        while last < degree and weight > NEGLIGIBLE:
            weight *= odds * (degree - last) / (last + 1)
            last += 1
            weights[last] = weight
            total += weight
        weight = 1.0
        while first > 0 and weight > NEGLIGIBLE:
            weight *= first / (odds * (degree + 1 - first))
            first -= 1
            weights[first] = weight
            total += weight
        for row in range(len(coefficients)):
            means[row, index] = min(_dot(weights, coefficients, row, first, last + 1) / total, 1.0)


@jit(fastmath={"reassoc", "contract"})
def _dot(weights: np.ndarray, coefficients: np.ndarray, row: int, start: int, stop: int) -> float:
    total = 0.0
    for k in range(np.uint64(start), np.uint64(stop)):
        total += weights[k] * coefficients[row, k]
    return total
