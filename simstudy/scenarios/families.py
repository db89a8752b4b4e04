"""Skewed and heavy-tailed scenarios."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from estimators import Curve, blockwise
from simstudy.scenarios.binormal import Binormal
from simstudy.scenarios.continuous import curve_of, symmetric
from simstudy.scenarios.parameters import require_between, require_positive, settle, shift_for

SMALLEST_SHAPE = 0.02  # below it over a millionth of the scores underflow to 0, and tie


@dataclass(frozen=True)
class Lognormal(Binormal):
    """Strongly skewed scores, whose logarithms are N(0, 1) for controls and N(mu, sigma²) for cases.

    The true curve is the binormal one. Give `mu` (1 by default) or `true_auc`.
    """

    @blockwise
    def draw(
        self, rng: np.random.Generator, replications: int, m: int, n: int
    ) -> tuple[np.ndarray, np.ndarray]:
        x, y = super().draw(rng, replications, m, n)
        return np.exp(x, out=x), np.exp(y, out=y)

    def _threshold(self, t: np.ndarray) -> np.ndarray:
        return np.exp(super()._threshold(t))


@dataclass(frozen=True)
class Gamma:
    """Skewed scores from gamma laws of one shape, with scale 1 for controls and `scale` for cases.

    Give `scale` (2 by default) or `true_auc`, which is the Beta(shape, shape) CDF at scale/(1 + scale).
    """

    shape: float = 2.0
    scale: float | None = None
    true_auc: float | None = None

    def __post_init__(self) -> None:
        require_between("shape", self.shape, SMALLEST_SHAPE, math.inf, f"a number above {SMALLEST_SHAPE}")
        settle(self, "scale", 2.0, positive=True)

    @property
    def truth(self) -> Curve:
        shape, scale = self.shape, self._scale
        return curve_of(
            lambda t: special.gammainccinv(shape, t), lambda score: special.gammaincc(shape, score / scale)
        )

    @blockwise
    def draw(
        self, rng: np.random.Generator, replications: int, m: int, n: int
    ) -> tuple[np.ndarray, np.ndarray]:
        x = rng.standard_gamma(self.shape, (replications, m))
        return x, rng.gamma(self.shape, self._scale, (replications, n))

    @property
    def _scale(self) -> float:
        if self.true_auc is None:
            return self.scale or 1.0
        share, rest = special.betaincinv(self.shape, self.shape, [self.true_auc, 1 - self.true_auc])
        return share / rest


@dataclass(frozen=True)
class StudentT:
    """Heavy-tailed scores from Student's t law with `df` degrees of freedom, shifted by `mu` for cases.

    Give `mu` (1 by default) or `true_auc`.
    """

    df: float = 3.0
    mu: float | None = None
    true_auc: float | None = None

    def __post_init__(self) -> None:
        require_positive("df", self.df)
        settle(self, "mu", 1.0)

    @property
    def truth(self) -> Curve:
        return self._curve(self._shift)

    @blockwise
    def draw(
        self, rng: np.random.Generator, replications: int, m: int, n: int
    ) -> tuple[np.ndarray, np.ndarray]:
        x = rng.standard_t(self.df, (replications, m))
        return x, rng.standard_t(self.df, (replications, n)) + self._shift

    @cached_property
    def _shift(self) -> float:
        if self.true_auc is None:
            return self.mu or 0.0
        return shift_for(self.true_auc, lambda shift: self._curve(shift).auc)

    def _curve(self, shift: float) -> Curve:
        threshold = symmetric(lambda t: -special.stdtrit(self.df, t))
        return curve_of(threshold, lambda score: special.stdtr(self.df, shift - score))
