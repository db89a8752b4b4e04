"""The values that a search may try. They are fixed beforehand, so that the workers get one plan."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

REAL_VALUES = 257
# Whole numbers are consecutive until this relative step exceeds 1.
WHOLE_STEP = 0.005
# A range that holds 0 is about linear up to this share of its larger end, and logarithmic beyond.
LINEAR_SHARE = 0.05


@dataclass(frozen=True)
class Axis:
    """Rising values, with the scale on which a measure is taken to be smooth."""

    values: np.ndarray

    @property
    def is_logarithmic(self) -> bool:
        return bool(self.values[0] > 0)

    @property
    def positions(self) -> np.ndarray:
        return self.position(self.values)

    def position(self, value: ArrayLike) -> np.ndarray:
        return np.log(value) if self.is_logarithmic else np.arcsinh(np.divide(value, self._unit))

    def value(self, position: ArrayLike) -> np.ndarray:
        return np.exp(position) if self.is_logarithmic else np.sinh(position) * self._unit

    def spread(self, count: int, low: float = -np.inf, high: float = np.inf) -> list[int]:
        """The indices of at most `count` evenly spaced values, from position `low` to `high`."""
        positions = self.positions
        wanted = np.linspace(max(low, positions[0]), min(high, positions[-1]), count)
        return np.unique(np.abs(positions - wanted[:, None]).argmin(axis=1)).tolist()

    @property
    def _unit(self) -> float:
        return LINEAR_SHARE * float(np.abs(self.values[[0, -1]]).max())


def real_values(low: float, high: float) -> list[float]:
    """Rounded to few digits, since a value's digits decide the data of its cell."""
    ends = Axis(np.array([low, high], dtype=float))
    inner = ends.value(np.linspace(ends.position(low), ends.position(high), REAL_VALUES))
    digits = 1 - np.floor(np.log10(np.gradient(inner))).astype(int)
    return [low, *map(round, inner[1:-1].tolist(), digits[1:-1].tolist()), high]


def whole_values(low: int, high: int) -> list[int]:
    values = [low]
    while values[-1] < high:
        step = max(1, math.floor(abs(values[-1]) * WHOLE_STEP))
        # An odd step visits both odd and even numbers, which a discrete test may treat differently.
        values.append(min(high, values[-1] + (step | 1)))
    return values
