"""A weighted mean of several curve estimators, with weights from the data."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from estimators.adaptive.candidates import fit_candidates
from estimators.adaptive.diagonal import polyline
from estimators.blocks import blockwise
from estimators.curves import Polyline
from estimators.samples import prepare

# What each candidate's log weight gains from a unit of: 1, log size, separation, misfit, non-normality.
# scripts/auto_fit.py fits this table. Run it again after any change to the candidates or the evidence.
COEFFICIENTS = {
    "bayes_bootstrap": (0.0, 0.0, 0.0, 0.0, 0.0),
    "rank_kernel": (-4.01, -1.37, 10.76, -0.5, 0.0),
    "kernel": (1.91, -0.04, -0.76, -9.84, 0.0),
    "min_distance": (-4.52, 1.11, 3.15, -6.63, 0.0),
    "equal_variance": (2.3, -0.19, -1.46, -1.76, 0.0),
    "boxcox": (3.33, -0.01, -0.08, -3.78, 0.0),
    "normal": (1.46, 3.03, -2.38, -2.2, -2.37),
}


@blockwise
def auto(x: ArrayLike, y: ArrayLike) -> Polyline:
    """A weighted mean of seven curve estimators, for scores of unknown shape.

    It averages the Bayesian bootstrap's curve, two kernel curves and four binormal curves across the
    diagonal. A curve loses weight as it lies further from the empirical one than sampling explains, and gets
    none if its fit fails. The result does not depend on the unit or the origin of the scores.

    Parameters
    ----------
    x, y : array_like
        The scores of the controls and of the cases: 1-D, or 2-D with one replication a row. They may be
        tied, constant or infinite. Only an empty group or a NaN is a failure.

    Returns
    -------
    Polyline
        The curve, or a block of curves. It has a vertex for each distinct score.

    Examples
    --------
    >>> curve = auto([0.1, 0.4, 0.5, 0.9, 1.3], [0.7, 1.1, 1.6, 2.4])
    >>> round(curve.auc, 2)
    0.82
    """
    samples = prepare(x, y)
    candidates = fit_candidates(*samples.sorted())
    coefficients = np.array([COEFFICIENTS[name] for name in candidates.names])
    lift = np.einsum("cr,crv->rv", weights(candidates.evidence, coefficients), candidates.lifts)
    return samples.finish(polyline(candidates.positions, lift))


def weights(evidence: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """[candidate, row]: weights that sum to 1 in each row, with 0 for a fit that failed."""
    log_weights = (evidence * coefficients[:, None]).sum(axis=-1)
    return softmax(np.where(np.isnan(log_weights), -np.inf, log_weights), axis=0)
