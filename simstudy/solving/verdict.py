"""What a finished search has shown. Only a single crossing gives a value."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from simstudy.solving.axis import Axis
from simstudy.solving.crossing import Crossing, locate
from simstudy.solving.points import CLEAR, SURE, Points, changes

Status = Literal["found", "jagged", "several crossings", "below", "above", "undecided", "not measured"]


@dataclass(frozen=True)
class Verdict:
    status: Status
    value: float = math.nan
    lower: float = math.nan
    upper: float = math.nan
    """With `lower`, the value's 95% interval, or else a range that holds several crossings."""
    crossings: tuple[tuple[float, float], ...] = ()
    """Pairs of values between which the measure surely crosses the target."""


def judge(axis: Axis, points: Points) -> Verdict:
    if not len(points.indices):
        return Verdict("not measured")
    values = axis.values[points.indices].tolist()
    sure = tuple((values[before], values[after]) for before, after in changes(points.sure_sides))
    crossing = locate(points)
    if crossing and _is_established(points, crossing):
        lower, upper = zone(axis, points, crossing)
        if points.positions[0] <= lower and upper <= points.positions[-1]:
            value, lower, upper = axis.value([crossing.position, lower, upper]).tolist()
            if crossing.roughness:
                astray = [each for pair in sure for each in pair][1:-1]
                return Verdict("jagged", math.nan, min([lower, *astray]), max([upper, *astray]), sure)
            opposed = crossing.is_far(points) & (crossing.agreement(points) <= -CLEAR)
            if len(sure) < 2 and not opposed.any():
                return Verdict("found", value, lower, upper, sure)
    if len(sure) > 1:
        return Verdict("several crossings", math.nan, sure[0][0], sure[-1][1], sure)
    if abs(points.clear_sides.sum()) == len(values):
        return Verdict("above" if points.clear_sides[0] > 0 else "below")
    return Verdict("undecided")


def zone(axis: Axis, points: Points, crossing: Crossing) -> tuple[float, float]:
    """The crossing's interval as positions, less what single points rule out."""
    lower, upper = crossing.interval()
    if not crossing.roughness:
        for before, after in changes(points.sure_sides):
            if points.positions[before] <= crossing.position <= points.positions[after]:
                return max(lower, points.positions[before]), min(upper, points.positions[after])
        return lower, upper
    # A tooth can be anywhere, so only an unbroken run of clear values shortens the interval.
    positions, sides = axis.positions, np.zeros(len(axis.values))
    sides[points.indices] = points.clear_sides * np.sign(crossing.slope)
    within = (lower <= positions) & (positions <= upper)
    may_be_past, may_be_short = np.flatnonzero(within & (sides >= 0)), np.flatnonzero(within & (sides <= 0))
    if len(may_be_past) and may_be_past[0] > 0:
        lower = positions[may_be_past[0] - 1]
    if len(may_be_short) and may_be_short[-1] < len(positions) - 1:
        upper = positions[may_be_short[-1] + 1]
    return lower, upper


def _is_established(points: Points, crossing: Crossing) -> bool:
    """Whether the measure goes from one side to the other. One that only nears the target does not."""
    rises = np.sign(crossing.slope)
    if points.sure_sides[0] == rises or points.sure_sides[-1] == -rises:
        return False
    if changes(points.sure_sides):
        return True
    agreement, after = crossing.agreement(points), points.positions > crossing.position
    inwards = np.flatnonzero(~after), np.flatnonzero(after)[::-1]
    return all(_pooled_score(agreement[side], points.used[side]) >= SURE for side in inwards)


def _pooled_score(scores: np.ndarray, used: np.ndarray) -> float:
    """The best score of one point, or of the first few together by Stouffer's method."""
    pooled = np.cumsum(np.sqrt(used) * scores) / np.sqrt(np.cumsum(used))
    return float(np.maximum(scores, pooled).max(initial=0))
