"""The bridge test's p-value, given the ties of the target and of the score."""

import math
from functools import cached_property, lru_cache

import numpy as np

from estimators.regression.brownian import log_crossing, log_normal_tail

LARGEST_PERMUTED = 60
PERMUTATIONS = 2**15
FEWEST_EXCEEDANCES = 20
SEED = 0


class NullLaw:
    """The law of a bridge's peak, max |Σ ranks|, when the objects come in random order.

    `ranks` are the target's values of 2r − (N + 1), sorted. Up to `LARGEST_PERMUTED` objects the law is
    that of seeded permutations, with half the weight of a peak equal to the one seen (the mid-p): counting
    all of it makes a discrete law cautious. Beyond, it is the Brownian bridge's law at the same points.
    """

    def __init__(self, ranks: np.ndarray) -> None:
        self._ranks = ranks
        self._size = len(ranks)
        self.scale = math.sqrt(np.square(ranks, dtype=float).sum())

    def log_p(self, peak: int, cuts: np.ndarray) -> float:
        """The log p-value of a peak that was read after each of `cuts` objects."""
        if len(cuts) == 0:
            return 0.0
        if self._size > LARGEST_PERMUTED:
            return self._asymptotic(peak, cuts)
        peaks = _permuted_peaks(self._ranks.astype(np.int16).tobytes(), cuts.astype(np.uint8).tobytes())
        share = _mid_share(peaks, peak)
        if share * PERMUTATIONS >= FEWEST_EXCEEDANCES:
            return math.log(share)
        # Too few permutations reach this far to measure it, so the asymptotic tail carries on from them.
        anchor = min(peak, int(np.partition(peaks, -FEWEST_EXCEEDANCES)[-FEWEST_EXCEEDANCES]))
        decay = self._asymptotic(peak, cuts) - self._asymptotic(anchor, cuts)
        return max(math.log(_mid_share(peaks, anchor)) + decay, math.log(share) if share else -math.inf)

    def _asymptotic(self, peak: int, cuts: np.ndarray) -> float:
        size = self._size
        height = peak / self.scale * math.sqrt(1 - 1 / size)  # a permutation's variance has divisor N − 1
        log_p = log_crossing(height, cuts, size)
        return max(log_p, self._skewed_tail(height, cuts)) if self._skewness else log_p

    @cached_property
    def _skewness(self) -> float:
        if np.array_equal(self._ranks, -self._ranks[::-1]):
            return 0.0
        standard = self._ranks / self.scale
        return float(np.sum(standard * standard * standard))

    def _skewed_tail(self, height: float, cuts: np.ndarray) -> float:
        """One tail at the most central cut alone, by the Poisson law that has the sum's skewness.

        When a rare target meets a rare feature, one coincidence is many SDs, and the normal tail would
        take it for overwhelming evidence.
        """
        t = cuts[np.abs(2 * cuts - self._size).argmin()] / self._size
        sd = math.sqrt(t * (1 - t))
        skewness = abs(self._skewness * (1 - 2 * t)) / sd
        excess = height / sd * skewness
        if excess < 1e-6:
            return -math.inf
        return log_normal_tail(math.sqrt(2 * ((1 + excess) * math.log1p(excess) - excess)) / skewness)


def _mid_share(peaks: np.ndarray, peak: int) -> float:
    return (np.count_nonzero(peaks > peak) + np.count_nonzero(peaks >= peak)) / (2 * len(peaks))


@lru_cache(maxsize=256)
def _permuted_peaks(ranks: bytes, cuts: bytes) -> np.ndarray:
    return _permuted_heights(ranks)[np.frombuffer(cuts, np.uint8) - 1].max(axis=0)


@lru_cache(maxsize=24)
def _permuted_heights(ranks: bytes) -> np.ndarray:
    """|Σ of the first j + 1 ranks| in row j, with a column for each permutation."""
    values = np.frombuffer(ranks, np.int16)
    sums = values.take(_permutations(len(values)), mode="clip")
    for j in range(1, len(sums)):  # many times faster than cumsum down the columns
        sums[j] += sums[j - 1]
    return np.abs(sums, out=sums)


@lru_cache(maxsize=2)
def _permutations(size: int) -> np.ndarray:
    # The bit generator's raw stream is the same in every NumPy version; its shuffles need not be.
    keys = np.random.PCG64(SEED).random_raw((PERMUTATIONS, size))
    return np.ascontiguousarray(np.argsort(keys).T)
