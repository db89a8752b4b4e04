"""Measured figures held against a claim's limits, and the verdict that follows."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from simstudy.plan.claims import Limit
from simstudy.store.rows import Column
from simstudy.summarise.digits import MISSING, with_mcse
from simstudy.summarise.measures import common, is_share
from simstudy.summarise.moments import Derived, Statistic, moments
from simstudy.summarise.outcomes import Outcome
from simstudy.summarise.paired import averaged_columns
from simstudy.summarise.precision import FEW, share_mcse

PASS, FAIL = 2, -3


class Check(NamedTuple):
    subject: str
    figure: Statistic
    margin: float
    """How far inside the nearest limit it lies, in Monte Carlo SEs. Negative is outside, and 0 is unknown."""


class Pair(NamedTuple):
    """Two values of a measure."""

    first: float
    second: float
    used: int
    mcse: Callable[[float], float]
    """For a factor c, that of first − c · second."""


def independent_pair(first: Statistic, second: Statistic) -> Pair:
    used = min(first.used, second.used)
    return Pair(first.value, second.value, used, lambda factor: math.hypot(first.mcse, factor * second.mcse))


def dependent_pair(first: Statistic, second: Statistic) -> Pair:
    """The sum of two MCSEs bounds that of the difference, whatever the correlation."""
    used = min(first.used, second.used)
    return Pair(first.value, second.value, used, lambda factor: first.mcse + abs(factor) * second.mcse)


def matched_pair(first: Outcome, second: Outcome, measure: str) -> Pair | None:
    """On common successes, by the delta method. None for a measure that is no function of means."""
    own, other = _column(first, measure), _column(second, measure)
    if own is None or other is None:
        return None
    (a, a_terms), (b, b_terms) = _terms(common(own, other), measure), _terms(common(other, own), measure)
    used = moments(a_terms).used

    def mcse(factor: float) -> float:
        found = moments(Derived(lambda x, y: x - factor * y, a_terms, b_terms)).mcse
        # Two shares that never differed may still do so.
        return share_mcse(0, used) if found == 0 and is_share(measure) else found

    return Pair(a, b, used, mcse)


def _column(outcome: Outcome, measure: str) -> Column | None:
    columns = averaged_columns(outcome, is_loss=False)
    further = {"sd": outcome.spread, "empirical_se": outcome.spread, "bias": outcome.errors}
    return (columns | further | {"mse": columns["rmse"]}).get(measure)


def _terms(values: Column, measure: str) -> tuple[float, Column]:
    """The measure, and terms whose mean varies as it does."""
    spread = moments(values)
    if measure in ("sd", "empirical_se"):
        slope = 0.5 / spread.sd if spread.sd else 0.0
        return spread.sd, Derived(lambda part: slope * np.square(part - spread.mean), values)
    if measure == "rmse" and spread.mean > 0:
        root = math.sqrt(spread.mean)
        return root, Derived(lambda part: part / (2 * root), values)
    return spread.mean, values


def pair_check(subject: str, pair: Pair, limit: Limit) -> Check:
    """A ratio's margin to a limit c is that of the difference first − c · second."""
    if not limit.is_ratio:
        return range_check(subject, Statistic(pair.first - pair.second, pair.mcse(1), pair.used), limit)
    if not abs(pair.second) > 0:
        return Check(subject, Statistic(math.nan, math.nan, 0), 0.0)
    ratio = pair.first / pair.second
    margins = [
        _in_mcses(side * (ratio - end) * abs(pair.second), pair.mcse(end))
        for end, side in ((limit.above, 1), (limit.below, -1))
        if math.isfinite(end)
    ]
    figure = Statistic(ratio, pair.mcse(ratio) / abs(pair.second), pair.used)
    return Check(subject, figure, min(margins) if pair.used >= FEW else 0.0)


def range_check(subject: str, figure: Statistic, limit: Limit) -> Check:
    distance = min(figure.value - limit.above, limit.below - figure.value)
    return Check(subject, figure, _in_mcses(distance, figure.mcse) if figure.used >= FEW else 0.0)


def _in_mcses(distance: float, mcse: float) -> float:
    if math.isnan(distance):
        return 0.0
    if mcse == 0 and distance:
        return math.copysign(math.inf, distance)
    return distance / mcse if 0 < mcse < math.inf else 0.0


def verdict(checks: list[Check]) -> str:
    least = min(check.margin for check in checks)
    return "reproduced" if least >= PASS else "not reproduced" if least <= FAIL else "inconclusive"


def evidence(checks: list[Check]) -> str:
    passed = sum(check.margin >= PASS for check in checks)
    failed = sum(check.margin <= FAIL for check in checks)
    weakest = min(checks, key=lambda check: check.margin)
    figure = f"{weakest.subject}: {with_mcse(*weakest.figure[:2])}."
    if len(checks) == 1:
        return figure
    return f"Of {len(checks)} checks, {passed} pass and {failed} fail. The weakest is {figure}"


def span(checks: list[Check]) -> str:
    """The range of the measured figures."""
    values = [check.figure.value for check in checks if not math.isnan(check.figure.value)]
    ends = dict.fromkeys(f"{end(values):.3f}" for end in (min, max)) if values else [MISSING]
    return " to ".join(ends)
