"""Checked inputs, their order and their mid-ranks."""

import numpy as np
from numpy.typing import ArrayLike

from estimators.arrays import real_array

CONSTANT_TARGET = "y is constant, so no score can carry information on it"


def numbers(name: str, values: ArrayLike, *, blocks: bool = False) -> np.ndarray:
    """`values` as an array. Integers stay integers, since floats would tie those beyond 2⁵³."""
    array = real_array(name, values)
    if array.ndim not in ((1, 2) if blocks else (1,)):
        allowed = "one-dimensional" + (", or hold one replication a row" if blocks else "")
        raise ValueError(f"{name} must be {allowed}, got shape {array.shape}")
    if array.shape[-1] < 2:
        raise ValueError(f"{name} needs at least 2 values, got {array.shape[-1]}")
    if np.isnan(array).any():
        raise ValueError(f"{name} has missing values (NaN); drop those rows first")
    return array


def alongside(y: np.ndarray, name: str, values: ArrayLike) -> np.ndarray:
    """`values` as an array with one value for each of `y`."""
    array = numbers(name, values, blocks=y.ndim == 2)
    if array.shape != y.shape:
        raise ValueError(f"{name} must have the target's shape {y.shape}, got {array.shape}")
    return array


def ordered(score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order of increasing score, and where its runs of equal scores end: at counts from 0 to N."""
    order = np.argsort(score)
    ascending = score.take(order)
    return order, np.flatnonzero(np.concatenate(([True], ascending[1:] != ascending[:-1], [True])))


def partial_sums(values: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The sum of the first j values, for each j in `ends`."""
    sums = np.zeros(len(values) + 1, values.dtype)
    np.cumsum(values, out=sums[1:])
    return sums if len(ends) == len(sums) else sums[ends]


def centred_ranks_of_runs(ends: np.ndarray) -> np.ndarray:
    """2r − (N + 1) for each run of ties, with r its mid-rank. Doubled, it is whole, and sums are exact."""
    return ends[:-1] + ends[1:] - ends[-1]


def centred_ranks(block: np.ndarray) -> np.ndarray:
    """2r − (N + 1) for each value, ranked within its row."""
    order = np.argsort(block)
    starts = np.ones(block.shape, bool)
    starts[:, 1:] = steps(np.take_along_axis(block, order, 1))
    # The rows are ranked end to end, and then each is moved back to its own centre.
    ends = np.append(np.flatnonzero(starts), block.size)
    ascending = np.repeat(centred_ranks_of_runs(ends), np.diff(ends)).reshape(block.shape)
    ascending -= (2 * np.arange(len(block))[:, None] + 1 - len(block)) * block.shape[1]
    ranks = np.empty_like(ascending)
    np.put_along_axis(ranks, order, ascending, 1)
    return ranks


def steps(ascending: np.ndarray) -> np.ndarray:
    """Whether each value of a sorted row, but the last, ends a run of ties."""
    return ascending[:, 1:] != ascending[:, :-1]
