"""Which is the better estimate of a centre, the mean or a trimmed mean?"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class HeavyTailed:
    """A scenario. Its fields are the parameters that a study can sweep."""

    df: float
    centre: float = 1.0

    def draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        """One data set. Return a tuple to give the estimators several arguments."""
        return self.centre + rng.standard_t(self.df, n)

    @property
    def truth(self) -> float:
        return self.centre


def sample_mean(x: np.ndarray) -> dict[str, float]:
    """An estimator. With a standard error it also gets coverage and power."""
    return {"estimate": x.mean(), "se": x.std(ddof=1) / len(x) ** 0.5}


def trimmed_mean(x: np.ndarray, *, share: float = 0.1) -> float:
    """An estimator with an option: the share cut from each end."""
    cut = int(share * len(x))
    return np.sort(x)[cut : len(x) - cut].mean()
