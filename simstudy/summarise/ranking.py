"""Which estimator of a cell is best, and which cannot be told from it.

Estimators are ordered by mean loss, with a penalty in place of each failure; the first is the leader. Each
other is compared with it on their common successes. The leader is best only if it is ahead in those
comparisons too, and does not fail much more often than another.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from simstudy.store.rows import Column, Floats, chunks
from simstudy.summarise.moments import Derived, Statistic
from simstudy.summarise.outcomes import Outcome
from simstudy.summarise.paired import interval, mean_difference, rmse_difference

# Losses this close, relative to their size, are one method computed in two ways.
ROUNDING = 1e-11
# No lead on the remaining replications outweighs a failure rate that is higher by more than this.
EXCESS_FAILURES = 0.1


class Rank(NamedTuple):
    estimator: str
    rank: int
    standing: str


class Gap(NamedTuple):
    """An estimator's paired difference from the leader, with a simultaneous interval."""

    estimator: str
    versus: str
    difference: Statistic
    lower: float
    upper: float


def rank(
    outcomes: dict[str, Outcome], statistics: dict[str, Statistic], *, is_loss: bool, higher: bool = False
) -> tuple[list[Rank], list[Gap]]:
    """Rank the estimators in `statistics`, which holds each one's mean loss, or else its RMSE.

    With `higher`, the highest mean is best, and a difference from the leader is negative.
    """
    losses = {
        name: loss
        for name in statistics
        if (loss := outcomes[name].value if is_loss else outcomes[name].squared_errors()) is not None
    }
    sign = -1.0 if higher else 1.0
    signed = [Derived(lambda part: sign * part, loss) for loss in losses.values()]
    if masks := [mask for name in losses if (mask := outcomes[name].untried) is not None]:
        untried = np.logical_or.reduce(masks)  # only replications that all have tried decide the order
        signed = [Derived(lambda part, skip: np.where(skip, 0.0, part), loss, untried) for loss in signed]
    totals = dict(zip(losses, _penalised_totals(signed).tolist(), strict=True))
    ranks = _ranks(totals, {name: statistic.used for name, statistic in statistics.items()})
    leader = min(ranks, key=ranks.__getitem__)

    # The data chose the leader, so the intervals must hold for every pair that it might have been in.
    pairs = max(1, math.comb(sum(statistic.used > 0 for statistic in statistics.values()), 2))
    subtract = mean_difference if is_loss else rmse_difference
    gaps = []
    for name, loss in losses.items():
        if name != leader:
            difference = subtract(loss, losses[leader])
            gaps.append(Gap(name, leader, difference, *interval(difference, comparisons=pairs)))

    rounding = ROUNDING * abs(statistics[leader].value)
    beaten = any(gap.difference.used > 1 and sign * gap.difference.value < -rounding for gap in gaps)
    worse = {gap.estimator for gap in gaps if (-gap.upper if higher else gap.lower) > rounding}
    reliable = {
        name
        for name in losses
        if outcomes[leader].failure_rate - outcomes[name].failure_rate > EXCESS_FAILURES
    }
    places = []
    for name, position in ranks.items():
        if name in worse - reliable or not statistics[name].used:
            standing = "worse"
        else:
            standing = "best" if position == 1 and not (beaten or reliable) else "tied"
        places.append(Rank(name, position, standing))
    return places, gaps


def _penalised_totals(losses: Sequence[Column]) -> Floats:
    """A failure counts as the worst loss of its replication, or that of the hardest one if it is larger.

    The hardest replication has the largest smallest loss, so one wild estimator cannot inflate the penalty.
    """
    totals, hardest = np.zeros(len(losses)), None
    for block in _blocks(losses):
        sums = block.sum(axis=1)
        failing = np.flatnonzero(np.isnan(sums))
        if len(failing):
            if hardest is None:
                hardest = np.fmax.reduce([np.fmax.reduce(np.fmin.reduce(each)) for each in _blocks(losses)])
            penalty = np.maximum(np.fmax.reduce(block), hardest)
            penalty[np.isnan(penalty)] = 0  # where all failed, none gains
            sums[failing] = np.where(np.isnan(block[failing]), penalty, block[failing]).sum(axis=1)
        totals += sums
    return totals


def _blocks(losses: Sequence[Column]) -> Iterator[Floats]:
    return (np.array([loss[part] for loss in losses]) for part in chunks(len(losses[0])))


def _ranks(totals: dict[str, float], successes: dict[str, int]) -> dict[str, int]:
    """One more than the number ahead. Of two with equal totals, the one that fails less is ahead."""

    def ahead(first: str, second: str) -> bool:
        if math.isclose(totals[first], totals[second], rel_tol=ROUNDING):
            return successes[first] > successes[second]
        return totals[first] < totals[second]

    return {name: 1 + sum(ahead(other, name) for other in totals) for name in totals}
