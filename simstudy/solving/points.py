"""The measure at the values that were tried, and the side of the target on which each lies."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri, rel_entr, stdtr

# In standard errors from the target. The first steers the search, and the second is needed for a verdict.
CLEAR = 2.5
SURE = 3.5
# With fewer replications, the standard error of a skewed measure is itself too uncertain for a verdict.
ENOUGH = 100
LARGEST_SCORE = 30


@dataclass(frozen=True)
class Points:
    """Arrays in the order of the axis. `indices` and `positions` refer to the axis."""

    target: float
    indices: np.ndarray
    positions: np.ndarray
    measured: np.ndarray
    mcse: np.ndarray
    used: np.ndarray
    teeth: np.ndarray

    @cached_property
    def variances(self) -> np.ndarray:
        """Of one replication."""
        return self.used * self.mcse**2

    @cached_property
    def is_share(self) -> bool:
        """Whether the measure is the mean of zeros and ones, as a power or a coverage is."""
        binomial = self.measured * (1 - self.measured)
        # The variance's denominator may be K or K − 1.
        matches = np.abs(self.variances - binomial) <= 2.1 * binomial / self.used
        return 0 < self.target < 1 and bool(matches.all())

    @cached_property
    def scores(self) -> np.ndarray:
        """How far each point lies above the target, as a standard normal deviate."""
        gaps = self.measured - self.target
        if self.is_share:
            divergence = rel_entr(self.measured, self.target) + rel_entr(1 - self.measured, 1 - self.target)
            return np.sign(gaps) * np.sqrt(2 * self.used * np.abs(divergence))
        with np.errstate(divide="ignore", invalid="ignore"):
            student = np.where(gaps == 0, 0, np.abs(gaps) / self.mcse)
        return np.sign(gaps) * np.minimum(-ndtri(stdtr(self.used - 1, -student)), LARGEST_SCORE)

    @cached_property
    def clear_sides(self) -> np.ndarray:
        """1 above the target, −1 below it, and 0 where that is in doubt."""
        return np.sign(self.scores) * (np.abs(self.scores) >= CLEAR)

    @cached_property
    def sure_sides(self) -> np.ndarray:
        return np.sign(self.scores) * (np.abs(self.scores) >= SURE) * (self.used >= ENOUGH)


def changes(sides: np.ndarray) -> list[tuple[int, int]]:
    """The pairs of points on opposite sides that have only doubtful points between them."""
    known = np.flatnonzero(sides)
    return [(known[i], known[i + 1]) for i in np.flatnonzero(np.diff(sides[known]))]
