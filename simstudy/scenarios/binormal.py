"""The paper's scenario."""

import math
from dataclasses import dataclass
from numbers import Real
from statistics import NormalDist

import numpy as np

from estimators import BinormalCurve, blockwise


@dataclass(frozen=True)
class Binormal:
    """Controls from N(0, 1) and cases from N(mu, sigma²).

    Give either `mu` or `true_auc`, the area Φ(μ / √(1 + σ²)) under the true curve.
    """

    mu: float | None = None
    sigma: float = 1.0
    true_auc: float | None = None

    def __post_init__(self) -> None:
        if (self.mu is None) == (self.true_auc is None):
            raise ValueError(f"give either mu or true_auc, got mu={self.mu} and true_auc={self.true_auc}")
        require_between("sigma", self.sigma, 0, math.inf, "a positive number")
        if self.true_auc is None:
            require_between("mu", self.mu, -math.inf, math.inf, "a finite number")
        else:
            require_between("true_auc", self.true_auc, 0, 1, "above 0 and below 1")

    @property
    def truth(self) -> BinormalCurve:
        return BinormalCurve(self._shift, self.sigma)

    @blockwise
    def draw(
        self, rng: np.random.Generator, replications: int, m: int, n: int
    ) -> tuple[np.ndarray, np.ndarray]:
        x, y = rng.standard_normal((replications, m)), rng.standard_normal((replications, n))
        y *= self.sigma
        y += self._shift
        return x, y

    @property
    def _shift(self) -> float:
        if self.true_auc is None:
            return self.mu or 0.0
        return NormalDist().inv_cdf(self.true_auc) * math.hypot(1, self.sigma)


def require_between(name: str, value: object, low: float, high: float, rule: str) -> None:
    """Refuse a parameter that is not a number strictly between `low` and `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
        raise ValueError(f"{name} must be {rule}, got {value!r}")
