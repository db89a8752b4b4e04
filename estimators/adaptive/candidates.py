"""The curves that `auto` averages, and the evidence on each."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from estimators.adaptive.diagonal import lifts, mean_squared_gap
from estimators.adaptive.scales import boxcox_scores, non_normality, normal_scores
from estimators.curves import BinormalCurve
from estimators.curves.empirical import EmpiricalCurve
from estimators.elementary import ee1
from estimators.rivals.bayes_bootstrap import bayes_bootstrap
from estimators.rivals.kernel import kernel
from estimators.rivals.min_distance import min_distance
from estimators.rivals.rank_ml import rank_ml

# Values that a correct model seldom exceeds.
LARGE_NON_NORMALITY = 4.0
LARGE_MISFIT = 0.4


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
    """[candidate, row, kind]: 1, log size, separation, misfit (NaN for a failure), and the doubts that the
    scores are normal, that they are normal after Box–Cox, and that the curve is binormal."""


def fit_candidates(x: np.ndarray, y: np.ndarray) -> Candidates:
    """Fit every candidate to blocks of sorted controls and cases."""
    m, n = x.shape[1], y.shape[1]
    empirical = EmpiricalCurve(x, y)
    positions, observed = empirical.fpr + empirical.tpr, empirical.tpr - empirical.fpr
    auc = (empirical.auc * m * n + 0.5) / (m * n + 1)  # never 0 or 1
    boxcox_x, boxcox_y = boxcox_scores(x, y)
    curves = {
        "bayes_bootstrap": bayes_bootstrap(x, y),
        "rank_kernel": kernel(normal_scores(x, y), normal_scores(y, x)),
        "boxcox_kernel": kernel(boxcox_x, boxcox_y),
        "kernel": kernel(x, y),
        "equal_variance": BinormalCurve(math.sqrt(2) * ndtri(auc)),
        "min_distance": min_distance(x, y),
        "rank_ml": rank_ml(x, y),
        "boxcox": ee1(boxcox_x, boxcox_y),
        "normal": ee1(x, y),
    }
    fitted = np.stack([lifts(curve, positions) for curve in curves.values()])

    size = m * n / (m + n)
    # Roughly how the empirical curve's variance depends on the sample. Separated groups keep a little.
    variance = (auc * (1 - auc) + 1 / (16 * size)) / size
    misfit = np.stack([mean_squared_gap(positions, lift, observed) for lift in fitted]) / variance
    binormal = [isinstance(curve, BinormalCurve) for curve in curves.values()]
    evidence = np.broadcast_arrays(
        1.0,
        math.log(size),
        np.abs(2 * auc - 1),
        misfit,
        _doubt(non_normality(x) + non_normality(y), LARGE_NON_NORMALITY),
        _doubt(non_normality(boxcox_x) + non_normality(boxcox_y), LARGE_NON_NORMALITY),
        _doubt(np.nanmin(misfit[binormal], axis=0), LARGE_MISFIT),
    )
    fitted[np.isnan(misfit)] = 0.0
    return Candidates(tuple(curves), positions, fitted, np.stack(evidence, axis=-1))


def _doubt(statistic: np.ndarray, large: float) -> np.ndarray:
    """From 0 to 1, and ½ at `large`. Being bounded, it cannot outweigh a wrong candidate's growing misfit."""
    return statistic / (statistic + large)
