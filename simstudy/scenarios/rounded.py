"""Scores on a rating scale."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from estimators import Polyline, blockwise
from estimators.metrics.cutoffs import with_thresholds
from simstudy.scenarios.parameters import require_between, settle, shift_for

MARGIN = 2.0
MOST_LEVELS = 10_000


@dataclass(frozen=True)
class Rounded:
    """Tied scores: N(0, 1) controls and N(mu, 1) cases, rounded to the ratings 1 … `levels`.

    The ratings split the range from 2 below the lower mean to 2 above the higher one evenly, and the outer
    two take the tails. The true curve is that of the ratings, with ties crossed in straight lines.
    Give `mu` (1 by default) or `true_auc`.
    """

    levels: int = 5
    mu: float | None = None
    true_auc: float | None = None

    def __post_init__(self) -> None:
        rule = f"a whole number from 2 to {MOST_LEVELS}"
        require_between("levels", self.levels, 1, MOST_LEVELS + 1, rule)
        if self.levels % 1:
            raise ValueError(f"levels must be {rule}, got {self.levels!r}")
        settle(self, "mu", 1.0)

    @property
    def truth(self) -> Polyline:
        fpr, tpr = self._vertices(self._shift)
        between_ratings = np.arange(self.levels, -1, -1) + 0.5
        return with_thresholds(Polyline(fpr, tpr), lambda t: np.interp(t, fpr, between_ratings))

    @blockwise
    def draw(
        self, rng: np.random.Generator, replications: int, m: int, n: int
    ) -> tuple[np.ndarray, np.ndarray]:
        low, width = self._scale(self._shift)
        x, y = (
            np.ceil(rng.normal((mean - low) / width, 1 / width, (replications, size))).clip(1, self.levels)
            for mean, size in ((0.0, m), (self._shift, n))
        )
        return x, y

    @cached_property
    def _shift(self) -> float:
        if self.true_auc is None:
            return self.mu or 0.0
        return shift_for(self.true_auc, lambda shift: float(np.trapezoid(*self._vertices(shift)[::-1])))

    def _scale(self, shift: float) -> tuple[float, float]:
        """Where the range starts, and the width of one rating."""
        return min(shift, 0) - MARGIN, (abs(shift) + 2 * MARGIN) / self.levels

    def _vertices(self, shift: float) -> tuple[np.ndarray, np.ndarray]:
        low, width = self._scale(shift)
        cuts = np.concatenate([[np.inf], low + width * np.arange(self.levels - 1, 0, -1), [-np.inf]])
        return ndtr(-cuts), ndtr(shift - cuts)
