"""A weighted mean of several curve estimators, with weights from the data."""

import numpy as np
from numpy.typing import ArrayLike

from estimators.adaptive.candidates import fit_candidates
from estimators.adaptive.diagonal import polyline
from estimators.blocks import blockwise
from estimators.curves import Polyline
from estimators.samples import prepare

# What each candidate's log weight gains from a unit of: 1, log size, separation, misfit, and the doubts
# that the scores are normal, that they are normal after Box–Cox, and that the curve is binormal.
# scripts/auto_fit.py fits this table. Run it again after any change to the candidates or the evidence.
COEFFICIENTS = {
    "bayes_bootstrap": (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0),
    "rank_kernel": (2.62, 0.04, -0.75, -4.09, -1.89, 1.13, -1.5),
    "boxcox_kernel": (-7.05, 0.06, 12.08, -1.0, 0.07, -0.59, -3.19),
    "kernel": (1.8, 0.0, -1.47, -5.16, -0.95, 1.66, 0.3),
    "equal_variance": (3.9, -0.25, -2.28, -1.62, 0.29, 1.61, -5.14),
    "min_distance": (-1.43, -0.14, -3.06, -2.96, 1.77, 5.12, -3.48),
    "rank_ml": (-1.15, 0.4, 0.34, -5.63, 4.92, -2.11, 2.0),
    "boxcox": (5.25, 0.6, -2.05, -3.0, -0.92, -5.61, -1.1),
    "normal": (3.36, 0.95, 0.24, -3.63, -5.9, -2.34, 0.17),
}


@blockwise
def auto(x: ArrayLike, y: ArrayLike) -> Polyline:
    """A weighted mean of nine curve estimators, for scores of unknown shape.

    It averages the Bayesian bootstrap's curve, three kernel curves and five binormal curves across the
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
    0.83
    """
    samples = prepare(x, y)
    candidates = fit_candidates(*samples.sorted())
    coefficients = np.array([COEFFICIENTS[name] for name in candidates.names])
    lift = np.einsum("cr,crv->rv", weights(candidates.evidence, coefficients), candidates.lifts)
    return samples.finish(polyline(candidates.positions, lift))


def weights(evidence: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """[candidate, row]: weights that sum to 1 in each row, with 0 for a fit that failed."""
    log_weights = (evidence * coefficients[:, None]).sum(axis=-1)
    odds = np.nan_to_num(np.exp(log_weights - np.nanmax(log_weights, axis=0)))
    return odds / sum(odds)  # NumPy's sum would round a block of one row differently
