"""Statistics of one value a replication, in one pass and without full-length temporaries.

NaN marks a replication that has no value, and is left out.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from simstudy.store.rows import Column, Floats, chunks

_Z = 1.959964
# On a few hundred values, the arrays' own methods take twice as long as these.
_sum, _max = np.add.reduce, np.maximum.reduce


class Derived:
    """`function(*columns)`, computed only for the slice that is asked for."""

    def __init__(self, function: Callable[..., Floats], *columns: Column) -> None:
        self.function = function
        self.columns = columns
        self._length = len(columns[0])

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, part: slice) -> Floats:
        return self.function(*[column[part] for column in self.columns])


def constant(value: float, length: int) -> Floats:
    """A read-only column that takes no memory, made faster than `np.broadcast_to` does."""
    return np.ndarray(length, float, np.float64(value).tobytes(), strides=(0,))


class Statistic(NamedTuple):
    """A performance measure, its Monte Carlo SE, and the number of replications behind it."""

    value: float
    mcse: float
    used: int


class Moments(NamedTuple):
    """The SD has divisor K − 1; skewness is m₃/m₂^1.5 and kurtosis m₄/m₂², both 0 for a constant."""

    used: int
    mean: float
    sd: float
    skewness: float = 0.0
    kurtosis: float = 0.0

    @property
    def mcse(self) -> float:
        return self.sd / math.sqrt(self.used) if self.used else math.nan

    @property
    def rms_deviation(self) -> float:
        """√m₂, the SD with divisor K."""
        return self.sd * math.sqrt(1 - 1 / self.used) if self.used > 1 else 0.0


def moments(column: Column) -> Moments:
    used, centre, unit = 0, 0.0, 2.0**-1000
    s1 = s2 = s3 = s4 = 0.0
    for part in chunks(len(column)):
        values = column[part]
        total = float(_sum(values))
        if math.isnan(total):
            values = values[values == values]
            total = float(_sum(values))
        if not len(values):
            continue
        # The sums are centred, so that they do not cancel, and in a unit that keeps them from overflowing.
        if not used and math.isfinite(total):
            centre = total / len(values)
        size = float(_max(np.abs(values)))
        if size > 2 * unit:
            larger = math.ldexp(0.5, math.frexp(size)[1]) if size < math.inf else max(unit, 1.0)
            shrink, unit = unit / larger, larger
            s1, s2, s3, s4 = s1 * shrink, s2 * shrink**2, s3 * shrink**3, s4 * shrink**4
        deviations = values - centre
        deviations *= 1 / unit
        squares = deviations * deviations
        used += len(values)
        s1 += float(_sum(deviations))
        s2 += float(deviations.dot(deviations))
        s3 += float(squares.dot(deviations))
        s4 += float(squares.dot(squares))
    if not used:
        return Moments(0, math.nan, math.nan)
    shift, s2, s3, s4 = s1 / used, s2 / used, s3 / used, s4 / used
    mean, m2 = centre + shift * unit, s2 - shift * shift
    if used == 1 or not math.isfinite(m2):
        return Moments(used, mean, math.nan)
    if m2 <= 0:
        return Moments(used, mean, 0.0)
    m3 = s3 - shift * (3 * m2 + shift * shift)
    m4 = s4 - shift * (4 * m3 + shift * (6 * m2 + shift * shift))
    sd = unit * math.sqrt(m2 * used / (used - 1))
    return Moments(used, mean, sd, m3 / m2 / math.sqrt(m2), m4 / m2 / m2)


def tally(column: Column) -> tuple[int, int]:
    """The ones in a column of zeros and ones, and the replications that have a value."""
    ones = used = 0
    for part in chunks(len(column)):
        values = column[part]
        ones += int(np.count_nonzero(values == 1))
        used += int(np.count_nonzero(values == values))
    return ones, used


def median(values: Column, used: int) -> Statistic:
    """The median of the `used` values that are not NaN.

    The ranks lo and hi lie about 1.96 binomial SDs, √K/2 each, either side of the middle. So the
    Monte Carlo SE is (x₍hi₎ − x₍lo₎) / (hi − lo) · √K/2. Where values tie, as on a grid, the true median
    may be a whole step away, so 1.96 MCSEs reach the farther of the two instead.
    """
    if not used:
        return Statistic(math.nan, math.nan, 0)
    low = max(0, round((used - 1) / 2 - 0.98 * math.sqrt(used)))
    span = used - 1 - 2 * low
    # Two selections and a sort of the few values between them take linear time. NaNs go last.
    upper = np.partition(values[:], low)[low:]
    upper.partition(span)
    middle = np.sort(upper[: span + 1])
    centre = float(middle[span // 2] + middle[(span + 1) // 2]) / 2
    if (middle[1:] == middle[:-1]).any():
        return Statistic(centre, float(max(middle[-1] - centre, centre - middle[0])) / _Z, used)
    mcse = float(middle[-1] - middle[0]) / span * math.sqrt(used) / 2 if span else math.nan
    return Statistic(centre, mcse, used)


def is_binary(values: Column) -> bool:
    """Whether every value that is not missing is 0 or 1."""
    blocks = (values[part] for part in chunks(len(values)))
    return all(((block == 0) | (block == 1) | np.isnan(block)).all() for block in blocks)
