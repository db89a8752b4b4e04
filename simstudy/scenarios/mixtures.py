"""Mixtures of two normal laws."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from estimators import Curve, blockwise
from estimators.normal import normal_draws
from simstudy.scenarios.continuous import curve_of, symmetric
from simstudy.scenarios.parameters import require_between, require_positive, settle, shift_for


@dataclass(frozen=True)
class Contaminated:
    """Normal scores with outliers: in both groups a `share` has SD `spread`, and the rest SD 1.

    Controls are centred on 0 and cases on `mu`. Give `mu` (1 by default) or `true_auc`.
    """

    share: float = 0.1
    spread: float = 5.0
    mu: float | None = None
    true_auc: float | None = None

    def __post_init__(self) -> None:
        require_between("share", self.share, 0, 1, "above 0 and below 1")
        require_positive("spread", self.spread)
        settle(self, "mu", 1.0)

    @property
    def truth(self) -> Curve:
        return curve_of(symmetric(self._threshold), lambda score: self._tail(score - self._shift))

    @blockwise
    def draw(
        self, rng: np.random.Generator, replications: int, m: int, n: int
    ) -> tuple[np.ndarray, np.ndarray]:
        x, y = normal_draws(rng, replications, m), normal_draws(rng, replications, n)
        for scores in (x, y):
            scores[rng.random(scores.shape) < self.share] *= self.spread
        return x, y + self._shift

    @cached_property
    def _shift(self) -> float:
        if self.true_auc is None:
            return self.mu or 0.0
        chances, sds = np.array([1 - self.share, self.share]), np.array([1, self.spread])
        gaps = np.hypot.outer(sds, sds)
        return shift_for(self.true_auc, lambda shift: chances @ ndtr(shift / gaps) @ chances)

    def _tail(self, score: np.ndarray) -> np.ndarray:
        return (1 - self.share) * ndtr(-score) + self.share * ndtr(-score / self.spread)

    def _threshold(self, t: np.ndarray) -> np.ndarray:
        """Newton's method. It starts where one part alone has the tail t, and climbs a convex function."""
        parts = (1 - self.share, 1.0), (self.share, self.spread)
        score = np.maximum(*(-sd * ndtri(np.minimum(t / chance, 0.5)) for chance, sd in parts))
        while True:
            density = np.add(*(chance / sd * np.exp(-((score / sd) ** 2) / 2) for chance, sd in parts))
            excess = self._tail(score) - t
            unsettled = excess > 1e-12 * t + 1e-300
            if not unsettled.any():
                return score
            score[unsettled] += excess[unsettled] * math.sqrt(2 * math.pi) / density[unsettled]


@dataclass(frozen=True)
class TwoMode:
    """Controls from N(0, 1), and cases from two normal modes of SD 1 that are `gap` apart.

    The modes are at mu ± gap/2, with a `share` of the cases in the upper one. Give `mu` (2 by default) or
    `true_auc`.
    """

    share: float = 0.5
    gap: float = 4.0
    mu: float | None = None
    true_auc: float | None = None

    def __post_init__(self) -> None:
        require_between("share", self.share, 0, 1, "above 0 and below 1")
        require_positive("gap", self.gap)
        settle(self, "mu", 2.0)

    @property
    def truth(self) -> Curve:
        return curve_of(lambda t: -ndtri(t), lambda score: self._mixed(self._shift - score, sd=1.0))

    @blockwise
    def draw(
        self, rng: np.random.Generator, replications: int, m: int, n: int
    ) -> tuple[np.ndarray, np.ndarray]:
        x, y = normal_draws(rng, replications, m), normal_draws(rng, replications, n)
        return x, y + self._shift + self.gap * ((rng.random(y.shape) < self.share) - 0.5)

    @cached_property
    def _shift(self) -> float:
        if self.true_auc is None:
            return self.mu or 0.0
        return shift_for(self.true_auc, lambda shift: float(self._mixed(shift, sd=math.sqrt(2))))

    def _mixed(self, margin: np.ndarray | float, sd: float) -> np.ndarray:
        """The mean over the two modes of Φ((margin ± gap/2) / sd)."""
        upper, lower = ndtr((margin + self.gap / 2) / sd), ndtr((margin - self.gap / 2) / sd)
        return self.share * upper + (1 - self.share) * lower
