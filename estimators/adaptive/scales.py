"""Two scales on which scores may be nearer to normal, and a measure of how far from normal they are."""

import numpy as np
from scipy.special import exprel, ndtri

from estimators.auc.placements import doubled_ranks
from estimators.rivals.boxcox import LARGEST_POWER, centred_logs, fitted_powers
from estimators.samples import moments


def normal_scores(group: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Φ⁻¹((rank − ½)/(m + n)) for one group's midranks in the pooled sample."""
    ranks = doubled_ranks(group, among=group) + doubled_ranks(group, among=other)
    return ndtri(ranks / (2 * (group.shape[1] + other.shape[1])))


def boxcox_scores(x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    """Both groups after the power that `boxcox` fits. A row with an infinite score becomes constant."""
    pooled = np.hstack([x, y]) / 2  # halving prevents overflow
    pooled[~np.isfinite(pooled).all(axis=1)] = 0.0
    # The power depends on where zero lies, so the lowest score is put there.
    logs = centred_logs(pooled - pooled.min(axis=1, keepdims=True))
    powers = fitted_powers(logs, x.shape[1], np.full(len(logs), LARGEST_POWER))
    return [group * exprel(powers[:, None] * group) for group in np.hsplit(logs, [x.shape[1]])]


def non_normality(scores: np.ndarray) -> np.ndarray:
    """k (1 − r²), for the correlation r in the normal Q–Q plot of k sorted scores; k where r is undefined."""
    size = scores.shape[1]
    quantiles = ndtri((np.arange(size) + 0.625) / (size + 0.25))
    mean, sd = moments(scores)
    with np.errstate(all="ignore"):
        standardised = (scores / 2 - mean[:, None] / 2) / (sd[:, None] / 2)
        squared = (standardised * quantiles).sum(axis=1) ** 2 / ((size - 1) * (quantiles**2).sum())
    return size * (1 - np.where(np.isfinite(squared), squared, 0.0))
