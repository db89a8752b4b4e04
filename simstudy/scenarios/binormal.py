"""The paper's scenario."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from scipy.special import ndtri

from estimators import BinormalCurve, blockwise
from estimators.metrics.cutoffs import with_thresholds
from estimators.normal import normal_draws
from simstudy.scenarios.parameters import require_positive, settle


@dataclass(frozen=True)
class Binormal:
    """Controls from N(0, 1) and cases from N(mu, sigma²).

    Give `mu` (1 by default) or `true_auc`, the area Φ(μ / √(1 + σ²)) under the true curve.
    """

    mu: float | None = None
    sigma: float = 1.0
    true_auc: float | None = None

    def __post_init__(self) -> None:
        settle(self, "mu", 1.0)
        require_positive("sigma", self.sigma)

    @property
    def truth(self) -> BinormalCurve:
        return with_thresholds(BinormalCurve(self._shift, self.sigma), self._threshold)

    @blockwise
    def draw(
        self, rng: np.random.Generator, replications: int, m: int, n: int
    ) -> tuple[np.ndarray, np.ndarray]:
        x, y = normal_draws(rng, replications, m), normal_draws(rng, replications, n)
        y *= self.sigma
        y += self._shift
        return x, y

    def _threshold(self, t: np.ndarray) -> np.ndarray:
        return -ndtri(t)

    @property
    def _shift(self) -> float:
        if self.true_auc is None:
            return self.mu or 0.0
        return NormalDist().inv_cdf(self.true_auc) * math.hypot(1, self.sigma)
