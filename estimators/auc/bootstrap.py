"""The percentile bootstrap of the AUC."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from estimators.auc.intervals import tail_share, widened
from estimators.auc.placements import count_lower
from estimators.blocks import blockwise
from estimators.compiled import jit
from estimators.estimands import estimates
from estimators.samples import prepare

Seed = np.random.Generator | int | None


@blockwise(max_rows=50)
@estimates("auc")
def bootstrap(
    x: ArrayLike,
    y: ArrayLike,
    *,
    level: float = 0.95,
    resamples: int = 2000,
    widen: bool = True,
    rng: Seed | Sequence[Seed] = None,
) -> dict[str, Any]:
    """The empirical AUC with the percentile bootstrap's interval.

    Each group is resampled on its own. `se` is the SD of the resamples' AUCs, and the interval runs between
    their quantiles at (1 ± level)/2. Where se is 0 the interval is that of `delong`.

    Parameters
    ----------
    x, y : array_like
        The scores of the controls and of the cases; 2-D for a block with one replication a row.
    level : float
        The interval's confidence level.
    resamples : int
        The number of bootstrap samples.
    widen : bool
        Whether an exact interval replaces one of no width.
    rng : Generator, int or list, optional
        A generator or a seed, or a list with one for each row.

    Returns
    -------
    dict
        `estimate`, `se`, `lower` and `upper`; in a block also `error`.

    Examples
    --------
    >>> bootstrap([1, 2, 3, 5], [4, 6, 7, 8], rng=0)["estimate"]
    0.9375
    """
    if not isinstance(resamples, Integral) or resamples < 2:
        raise ValueError(f"resamples must be a whole number of at least 2, got {resamples!r}")
    tail, samples = tail_share(level), prepare(x, y, least=2)
    controls, cases = samples.sorted()
    below, up_to = count_lower(cases, among=controls)
    wins = np.empty((len(cases), resamples), dtype=np.int64)
    seeds = _seeds(rng, len(cases))
    _resample(below.astype(np.uint32), up_to.astype(np.uint32), samples.m, seeds, wins)
    wins.sort()
    pairs = 2 * samples.m * samples.n
    lower, upper = np.quantile(wins, [tail, 1 - tail], axis=1) / pairs
    auc, se = (below + up_to).sum(axis=1) / pairs, wins.std(axis=1, ddof=1) / pairs
    fields = {"estimate": auc, "se": se, "lower": lower, "upper": upper}
    return samples.finish_fields(widened(fields, min(samples.m, samples.n), tail) if widen else fields)


def _seeds(rng: Seed | Sequence[Seed], rows: int) -> np.ndarray:
    generators = rng if isinstance(rng, Sequence) else [np.random.default_rng(rng)] * rows
    if len(generators) != rows:
        raise ValueError(f"rng must hold one generator for each of {rows} rows, got {len(generators)}")
    seeds = [np.random.default_rng(generator).integers(2**64, dtype=np.uint64) for generator in generators]
    return np.array(seeds, dtype=np.uint64)


@jit
def _resample(below: np.ndarray, up_to: np.ndarray, m: int, seeds: np.ndarray, wins: np.ndarray) -> None:
    """Twice the pairs that cases win in each resample, from counts of the sorted controls: no sorting."""
    n = below.shape[1]
    picks, drawn = np.empty(max(m, n), np.uint32), np.empty(m + 1, np.uint32)
    for row in range(len(below)):
        state = seeds[row]
        for resample in range(wins.shape[1]):
            for index in range(m + 1):
                drawn[index] = 0
            state = _pick(state, m, picks)
            for index in range(m):
                drawn[picks[index] + np.uint32(1)] += 1
            total = 0
            for index in range(m + 1):
                total += drawn[index]
                drawn[index] = total
            state = _pick(state, n, picks)
            total = 0
            for index in range(n):
                total += drawn[below[row, picks[index]]] + drawn[up_to[row, picks[index]]]
            wins[row, resample] = total


@jit(forceinline=True)
def _pick(state: np.uint64, size: int, picks: np.ndarray) -> np.uint64:
    """Draw `size` positions below `size` with SplitMix64, and return its next state.

    NumPy's generators would take longer than all the rest of the bootstrap.
    """
    for index in range(size):
        state += np.uint64(0x9E3779B97F4A7C15)
        bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        bits ^= bits >> np.uint64(31)
        picks[index] = np.uint32(np.int64(bits >> np.uint64(12)) * (size * 2.0**-52))
    return state
