"""The laws of one marker in controls and in cases, made from a sample of each.

Every distinct score is a bin, and the two groups differ only in the bins' probabilities. So the true curve is
exactly the polyline through the cumulative probabilities.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtri

from estimators import Polyline
from estimators.metrics.cutoffs import with_thresholds

# Where fewer of the subjects than this have a score of their own, the marker is a rating.
UNTIED_SHARE = 0.1
# The log odds of being a case bend by bell-shaped terms in the normal score, with these centres and width.
CENTRES = np.linspace(-2.5, 2.5, 11)
WIDTH = 0.6
# Prior SDs of the constant, the rank, the normal score, its square, and each bell.
PRIOR_SDS = np.array([1e5, 1e5, 2, 0.5, *[0.5] * len(CENTRES)])
NEWTON_STEPS = 200


@dataclass(frozen=True)
class MarkerLaw:
    values: np.ndarray
    """The distinct scores, rising."""
    tied: np.ndarray
    """Whether a bin gives its score itself. The others are uniform between their edges."""
    cumulative: np.ndarray
    """The probability below each edge: a row for the controls, and one for the cases."""

    @classmethod
    def of(cls, controls: np.ndarray, cases: np.ndarray, *, smooth: bool) -> "MarkerLaw":
        values, bins, counts = np.unique(np.append(controls, cases), return_inverse=True, return_counts=True)
        case_counts = np.bincount(bins[len(controls) :], minlength=len(values))
        is_rating = np.sum(counts == 1) < UNTIED_SHARE * len(bins)
        tied = (counts > 1) | is_rating | (not smooth)
        expected = _smoothed(case_counts, counts) if smooth else case_counts
        cumulative = np.pad(np.cumsum([counts - expected, expected], axis=1), [(0, 0), (1, 0)])
        return cls(values, tied, cumulative / cumulative[:, -1:])

    @property
    def edges(self) -> np.ndarray:
        return np.concatenate([self.values[:1], (self.values[:-1] + self.values[1:]) / 2, self.values[-1:]])

    @property
    def auc(self) -> float:
        return float(np.trapezoid(*self.cumulative))

    @property
    def curve(self) -> Polyline:
        (fpr, tpr), edges = 1 - self.cumulative[:, ::-1], self.edges[::-1]
        return with_thresholds(Polyline(fpr, tpr), lambda t: np.interp(t, fpr, edges))

    def quantiles(self, group: int, levels: np.ndarray) -> np.ndarray:
        """Group 0 is the controls, and 1 the cases."""
        edges = self.edges
        ends = np.where(self.tied, self.values, [edges[:-1], edges[1:]])
        return np.interp(levels, np.repeat(self.cumulative[group], 2)[1:-1], ends.T.ravel())


def _smoothed(case_counts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The expected cases in each bin, from a penalised logistic regression of the label on the score's rank.

    The constant and the rank have no penalty to speak of, so the fit keeps the number of cases and the sum of
    their ranks. These two decide the AUC.
    """
    rank = (np.cumsum(counts) - counts / 2) / counts.sum()
    normal = ndtri(rank)
    bells = np.exp(-(((normal[:, None] - CENTRES) / WIDTH) ** 2) / 2)
    terms = np.column_stack([np.ones(len(rank)), rank - 0.5, normal, normal**2, bells]) * PRIOR_SDS
    coefficients = np.zeros(len(PRIOR_SDS))
    for _ in range(NEWTON_STEPS):
        chance = expit(terms @ coefficients)
        information = (terms.T * counts * chance * (1 - chance)) @ terms + np.eye(len(coefficients))
        gradient = terms.T @ (case_counts - counts * chance) - coefficients
        step = np.linalg.solve(information, gradient)
        # Far from the optimum a whole step can overshoot.
        decrement = step @ gradient
        coefficients += step / (1 + np.sqrt(decrement / counts.sum()))
        if decrement < 1e-16:
            break
    return counts * expit(terms @ coefficients)
