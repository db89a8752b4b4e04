"""The chance that a Brownian bridge, seen at some points only, leaves a band. It never underflows."""

import math
from functools import cache

import numpy as np

# Checking a band at intervals of δ is like checking a band that is OVERSHOOT · √δ wider at all times.
OVERSHOOT = 0.5825971579  # −ζ(½)/√(2π)
STEPS_PER_VARIANCE = 25
FAR_TAIL = 6.0  # in SDs of the most variable point


def log_normal_tail(z: float) -> float:
    from scipy.special import log_ndtr

    return float(log_ndtr(-z))


def log_crossing(height: float, cuts: np.ndarray, size: int) -> float:
    """log P(|B(j/size)| ≥ height for some j in `cuts`), which rise strictly between 0 and `size`."""
    if height == 0:
        return 0.0
    if len(cuts) == size - 1:
        return _log_kolmogorov(height + OVERSHOOT / math.sqrt(size))
    times = cuts / size
    sd = math.sqrt(np.max(times * (1 - times)))
    if len(cuts) == 1:
        return math.log(2) + log_normal_tail(height / sd)
    # In the far tail the chance is nearly a fixed multiple of that at the most variable point.
    near = min(height / sd, FAR_TAIL)
    chance = _first_exit(near * sd, *_merge_close_times(times, sd**2 / STEPS_PER_VARIANCE))
    return min(math.log(chance) + log_normal_tail(height / sd) - log_normal_tail(near), 0.0)


def _log_kolmogorov(height: float) -> float:
    from scipy.special import kolmogorov

    return math.log(2) - 2 * height**2 if height > 3 else math.log(kolmogorov(height))


def _merge_close_times(times: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """One time for each group of times within `reach`, and how much narrower its band must be for that."""
    gaps = np.diff(times)
    if gaps.min() >= reach:
        return times, np.zeros(len(times))
    starts = [0]
    while (following := int(times.searchsorted(times[starts[-1]] + reach))) < len(times):
        starts.append(following)
    first, last = np.array(starts), np.array([*starts[1:], len(times)]) - 1
    span = times[last] - times[first]
    weighted = np.append(0, np.cumsum(gaps * np.sqrt(gaps)))
    root_gap = (weighted[last] - weighted[first]) / np.where(span > 0, span, 1)
    return times[first] + span / 2, OVERSHOOT * (np.sqrt(span + root_gap**2) - root_gap)


def _first_exit(height: float, times: np.ndarray, narrowing: np.ndarray) -> float:
    """Carry the density of the paths still inside from each time to the next, and add up what leaves."""
    from scipy.special import ndtr

    bands = height - narrowing
    if bands.min() <= 0:
        return 1.0
    before = np.append(0, times[:-1])
    pulls = (1 - times) / (1 - before)
    sds = np.sqrt((times - before) * pulls)
    nodes, weights = _quadrature(6 + int(1.25 * height / sds[1:].min(initial=math.inf)))
    position, mass, chance = np.zeros(1), np.ones(1), 0.0
    for band, pull, sd in zip(bands.tolist(), pulls.tolist(), sds.tolist(), strict=True):
        # The band is symmetric, so follow |B|: each centre stands for itself and its mirror image.
        centres = np.concatenate((position, -position)) * (pull / sd)
        mass = np.concatenate((mass, mass))
        chance += np.sum(mass * ndtr(centres - band / sd))
        position = band * nodes
        density = np.sum(np.exp(-0.5 * (position[:, None] / sd - centres) ** 2) * mass, axis=1)
        mass = density * weights * (band / (sd * math.sqrt(2 * math.pi)))
    return float(chance)


@cache
def _quadrature(count: int) -> tuple[np.ndarray, np.ndarray]:
    """The positive half of a Gauss–Legendre rule on (−1, 1)."""
    nodes, weights = np.polynomial.legendre.leggauss(2 * count)
    return nodes[count:], weights[count:]
