"""A target that depends on a feature, or does not: the scenario for tests of independence."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from estimators import blockwise
from simstudy.scenarios.parameters import require_finite

# Functions of a uniform variable on (−1, 1), each with mean 0 and, but for the first, variance 1.
SHAPES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "none": np.zeros_like,
    "monotone": lambda u: math.sqrt(3) * u,
    "u_shaped": lambda u: math.sqrt(5) / 2 * (3 * u * u - 1),
}
LEVELS = {"continuous": None, "five_level": 5, "binary": 2}


@dataclass(frozen=True)
class Dependence:
    """A target with no, monotone or U-shaped dependence on a feature that may be tied.

    y = strength · shape(u) + N(0, 1), with u uniform on (−1, 1). The feature is u, or its place among five
    or two equal intervals; the two halves of a U are alike, so a binary feature says nothing about it.
    """

    shape: str = "monotone"
    feature: str = "continuous"
    strength: float = 0.5

    def __post_init__(self) -> None:
        for name, value, choices in (("shape", self.shape, SHAPES), ("feature", self.feature, LEVELS)):
            if value not in choices:
                raise ValueError(f"{name} must be one of {', '.join(choices)}, got {value!r}")
        require_finite("strength", self.strength)

    @property
    def truth(self) -> float:
        """The strength, or 0 where the feature and the target are independent and a test shows its size."""
        independent = self.shape == "none" or (self.shape, self.feature) == ("u_shaped", "binary")
        return 0.0 if independent else self.strength

    @blockwise
    def draw(self, rng: np.random.Generator, replications: int, n: int) -> tuple[np.ndarray, np.ndarray]:
        u = rng.uniform(-1, 1, (replications, n))
        y = self.strength * SHAPES[self.shape](u) + rng.standard_normal(u.shape)
        levels = LEVELS[self.feature]
        return y, u if levels is None else np.floor((u + 1) / 2 * levels)
