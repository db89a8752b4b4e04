"""The curves that `auto` averages, and the evidence on each."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from estimators.adaptive.diagonal import lifts, mean_squared_gap
from estimators.auc.placements import doubled_ranks
from estimators.curves import BinormalCurve, Curve
from estimators.curves.empirical import EmpiricalCurve
from estimators.elementary import ee1
from estimators.rivals.bayes_bootstrap import bayes_bootstrap
from estimators.rivals.boxcox import boxcox
from estimators.rivals.kernel import kernel
from estimators.rivals.min_distance import min_distance
from estimators.samples import moments

KERNEL_ADJUST = 0.7  # Silverman's bandwidth suits a density, and smooths a distribution function too much


@dataclass(frozen=True)
class Candidates:
    """The candidates for a block of data sets, read at the vertices of the empirical curves.

    Tied scores share a vertex, so every candidate crosses them in a straight line.
    """

    names: tuple[str, ...]
    positions: np.ndarray
    """[row, vertex]: fpr + tpr."""
    lifts: np.ndarray
    """[candidate, row, vertex]: tpr − fpr, or 0 for a fit that failed."""
    evidence: np.ndarray
    """[candidate, row, kind]: 1, log size, separation, misfit (NaN for a failure) and non-normality."""


def fit_candidates(x: np.ndarray, y: np.ndarray) -> Candidates:
    """Fit every candidate to blocks of sorted controls and cases."""
    m, n = x.shape[1], y.shape[1]
    empirical = EmpiricalCurve(x, y)
    positions, observed = empirical.fpr + empirical.tpr, empirical.tpr - empirical.fpr
    auc = (empirical.auc * m * n + 0.5) / (m * n + 1)  # never 0 or 1
    curves = _smooth_curves(x, y, auc)
    fitted = np.stack([lifts(curve, positions) for curve in curves.values()])

    size = m * n / (m + n)
    # Roughly how the empirical curve's variance depends on the sample. Separated groups keep a little.
    variance = (auc * (1 - auc) + 1 / (16 * size)) / size
    misfit = np.stack([mean_squared_gap(positions, lift, observed) for lift in fitted]) / variance
    non_normality = _non_normality(x) + _non_normality(y)
    evidence = np.broadcast_arrays(1.0, math.log(size), np.abs(2 * auc - 1), misfit, non_normality)
    fitted[np.isnan(misfit)] = 0.0
    return Candidates(tuple(curves), positions, fitted, np.stack(evidence, axis=-1))


def _smooth_curves(x: np.ndarray, y: np.ndarray, auc: np.ndarray) -> dict[str, Curve]:
    # Box–Cox depends on where zero lies, so the lowest score is put there. Halving prevents overflow.
    lowest = np.minimum(x[:, :1], y[:, :1])
    origin = np.where(np.isfinite(lowest), lowest / 2, 0.0)
    return {
        "bayes_bootstrap": bayes_bootstrap(x, y),
        "rank_kernel": kernel(_normal_scores(x, y), _normal_scores(y, x)),
        "kernel": kernel(x, y, adjust=KERNEL_ADJUST),
        "min_distance": min_distance(x, y),
        "equal_variance": BinormalCurve(math.sqrt(2) * ndtri(auc)),
        "boxcox": boxcox(x / 2 - origin, y / 2 - origin),
        "normal": ee1(x, y),
    }


def _normal_scores(group: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Φ⁻¹((rank − ½)/(m + n)) for one group's midranks in the pooled sample."""
    ranks = doubled_ranks(group, among=group) + doubled_ranks(group, among=other)
    return ndtri(ranks / (2 * (group.shape[1] + other.shape[1])))


def _non_normality(scores: np.ndarray) -> np.ndarray:
    """k (1 − r²), for the correlation r in the normal Q–Q plot of k sorted scores; k where r is undefined."""
    size = scores.shape[1]
    quantiles = ndtri((np.arange(size) + 0.625) / (size + 0.25))
    mean, sd = moments(scores)
    with np.errstate(all="ignore"):
        standardised = (scores / 2 - mean[:, None] / 2) / (sd[:, None] / 2)
        squared = (standardised * quantiles).sum(axis=1) ** 2 / ((size - 1) * (quantiles**2).sum())
    return size * (1 - np.where(np.isfinite(squared), squared, 0.0))
