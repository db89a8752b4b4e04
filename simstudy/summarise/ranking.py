"""Which estimator of a cell is best, and which cannot be told from it.

Estimators are ordered by mean loss with each failure counted as that replication's worst loss; the first
is the leader. Each other is compared with it on their common successes. The leader is best only if it is
ahead in those comparisons too.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simstudy.store.rows import Column, Floats, chunks
from simstudy.summarise.moments import Derived, Statistic
from simstudy.summarise.outcomes import Outcome
from simstudy.summarise.paired import interval, mean_difference, rmse_difference

# Losses this close, relative to their size, are one method computed in two ways.
ROUNDING = 1e-11


class Place(NamedTuple):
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
) -> tuple[list[Place], list[Gap]]:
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
    places = []
    for name, position in ranks.items():
        if name in worse or not statistics[name].used:
            standing = "worse"
        else:
            standing = "best" if position == 1 and not beaten else "tied"
        places.append(Place(name, position, standing))
    return places, gaps


def _penalised_totals(losses: Sequence[Column]) -> Floats:
    totals = np.zeros(len(losses))
    for part in chunks(len(losses[0])):
        block = np.array([loss[part] for loss in losses])
        sums = block.sum(axis=1)
        failing = np.flatnonzero(np.isnan(sums))
        if len(failing):
            worst = np.fmax.reduce(block, axis=0)
            worst[np.isnan(worst)] = 0  # where all failed, none gains
            sums[failing] = np.where(np.isnan(block[failing]), worst, block[failing]).sum(axis=1)
        totals += sums
    return totals


def _ranks(totals: dict[str, float], successes: dict[str, int]) -> dict[str, int]:
    """One more than the number ahead. Of two with equal totals, the one that fails less is ahead."""

    def ahead(first: str, second: str) -> bool:
        if math.isclose(totals[first], totals[second], rel_tol=ROUNDING):
            return successes[first] > successes[second]
        return totals[first] < totals[second]

    return {name: 1 + sum(ahead(other, name) for other in totals) for name in totals}
