"""A straight line through the empirical curve on probit axes."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from estimators.blocks import blockwise
from estimators.curves import BinormalCurve
from estimators.elementary import ee2
from estimators.samples import prepare


@blockwise
def probit_ls(x: ArrayLike, y: ArrayLike, *, fpr_range: tuple[float, float] = (0.0, 1.0)) -> BinormalCurve:
    """The binormal curve by least squares on the probits of the empirical curve.

    Fit Φ⁻¹(EE2(t)) = a + b Φ⁻¹(t) at the rates t = (j − ½)/m within `fpr_range`, leaving out heights of
    0 and 1. Then μ = a/b and σ = 1/b.

    Parameters
    ----------
    x, y : array_like
        The controls' and the cases' scores: 1-D, or 2-D with one replication a row.
    fpr_range : pair of float
        The false positive rates between which the line is fitted.

    Returns
    -------
    BinormalCurve
        The curve, or a block of them, with `mu` and `sigma`.

    Examples
    --------
    >>> round(probit_ls([1, 2, 3, 5, 8], [2.5, 4, 6, 9, 12]).auc, 2)
    0.73
    """
    if np.shape(fpr_range) != (2,) or not 0 <= fpr_range[0] < fpr_range[1] <= 1:
        raise ValueError(f"fpr_range must be two rising rates from 0 to 1, such as [0, 0.2], got {fpr_range}")
    samples = prepare(x, y, least=2)
    t = (np.arange(samples.m) + 0.5) / samples.m
    t = t[(fpr_range[0] <= t) & (t <= fpr_range[1])]
    heights = ee2(samples.x, samples.y)(t)
    used = (heights > 0) & (heights < 1)
    count = used.sum(axis=1)
    flat = heights.max(axis=1, where=used, initial=0) == heights.min(axis=1, where=used, initial=1)
    samples.fail(count < 2, "the empirical curve is between 0 and 1 at under two of the fitted rates")
    samples.fail(flat, "the empirical curve has one height at all the fitted rates")

    z, w = ndtri(t) * used, ndtri(np.where(used, heights, 0.5))
    with np.errstate(invalid="ignore", divide="ignore"):
        z_mean, w_mean = z.sum(axis=1) / count, w.sum(axis=1) / count
        z = (z - z_mean[:, None]) * used
        sigma = (z * z).sum(axis=1) / (z * w).sum(axis=1)
        return samples.finish(BinormalCurve(w_mean * sigma - z_mean, sigma))
