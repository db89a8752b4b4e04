"""The ROC curve of two normal laws."""

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from estimators.compiled import jit
from estimators.curves.base import Curve
from estimators.normal import normal_cdf


class BinormalCurve(Curve):
    """ROC(t) = Φ((μ + Φ⁻¹(t)) / σ): controls from N(0, 1), cases from N(μ, σ²). Arrays make a block.

    Parameters
    ----------
    mu, sigma : float or array_like
        The cases' mean and SD.
    error : array_like, optional
        For a block, None or the reason for each row's failure.

    Examples
    --------
    >>> round(BinormalCurve(mu=1, sigma=1).auc, 3)
    0.76
    """

    row_fields: ClassVar[tuple[str, ...]] = ("mu", "sigma")
    continuous = True

    def __init__(self, mu: ArrayLike, sigma: ArrayLike = 1.0, error: ArrayLike | None = None) -> None:
        mu, sigma = np.array(mu, dtype=float), np.array(sigma, dtype=float)
        if mu.shape != sigma.shape:
            mu, sigma = (values.copy() for values in np.broadcast_arrays(mu, sigma))
        if mu.ndim > 1:
            raise ValueError(f"mu and sigma must be numbers or 1-D, got shape {mu.shape}")
        super().__init__(len(mu) if mu.ndim else None, error)
        invalid = ~(np.isfinite(mu) & np.isfinite(sigma) & (sigma > 0))
        if np.count_nonzero(invalid):
            reason = "a binormal curve needs a finite mu and a finite, positive sigma"
            if not self.is_block:
                raise ValueError(f"{reason}, got mu={mu} and sigma={sigma}")
            self.error = np.where(invalid & ~self.error.astype(bool), reason, self.error)
        self.mu, self.sigma = mu[()], sigma[()]

    def heights(self, t: np.ndarray) -> np.ndarray:
        heights = np.empty((len(self), len(t)))
        _heights(self.mu, self.sigma, ndtri(t)[None], heights)
        return heights

    def heights_at(self, rows: np.ndarray, t: np.ndarray) -> np.ndarray:
        heights = np.empty(t.shape)
        _heights(self.mu[rows], self.sigma[rows], ndtri(t), heights)
        return heights

    def areas(self, up_to: float) -> np.ndarray:
        return ndtr(self.mu / np.hypot(1, self.sigma)) if up_to == 1 else super().areas(up_to)

    def __repr__(self) -> str:
        if self.is_block:
            return super().__repr__()
        return f"{type(self).__name__}(mu={self.mu:.6g}, sigma={self.sigma:.6g})"


@jit(fastmath=False)
def _heights(mu: np.ndarray, sigma: np.ndarray, probits: np.ndarray, heights: np.ndarray) -> None:
    for row in range(len(mu)):
        own = row if len(probits) > 1 else 0
        shift, slope = mu[row], 1.0 / sigma[row]
        for index in range(probits.shape[1]):
            heights[row, index] = normal_cdf((shift + probits[own, index]) * slope)
