"""Measured figures held against a claim's limits, and the verdict that follows."""

import math
from typing import NamedTuple

import numpy as np

from simstudy.report.text import MISSING, with_mcse
from simstudy.store.rows import Column
from simstudy.summarise.measures import common, share
from simstudy.summarise.moments import Derived, Statistic, moments
from simstudy.summarise.precision import FEW, share_mcse

PASS, FAIL = 2, -3


class Check(NamedTuple):
    subject: str
    figure: Statistic
    margin: float
    """How far inside the nearest limit it lies, in Monte Carlo SEs. Negative is outside, and 0 is unknown."""


def ratio_check(subject: str, top: Column, bottom: Column, measure: str, low: float, high: float) -> Check:
    """The ratio of two means, or of two SDs, on common successes.

    The margin to a limit c is that of the paired difference top − c · bottom.
    """
    (above, top_terms), (below, bottom_terms) = _terms(top, bottom, measure), _terms(bottom, top, measure)

    def gap(factor: float) -> Statistic:
        spread = moments(Derived(lambda a, b: a - factor * b, top_terms, bottom_terms))
        return Statistic(above - factor * below, spread.mcse, spread.used)

    if not below > 0:
        return Check(subject, Statistic(math.nan, math.nan, 0), 0.0)
    _, mcse, used = gap(above / below)
    margins = [
        sign * _in_mcses(*gap(limit)[:2]) for limit, sign in ((low, 1), (high, -1)) if math.isfinite(limit)
    ]
    return Check(subject, Statistic(above / below, mcse / below, used), min(margins) if used >= FEW else 0.0)


def _terms(values: Column, other: Column, measure: str) -> tuple[float, Column]:
    """The measure, and terms whose mean varies as it does."""
    spread = moments(common(values, other))
    if measure == "mean":
        return spread.mean, values
    slope = 0.5 / spread.sd if spread.sd else 0.0
    return spread.sd, Derived(lambda part: slope * np.square(part - spread.mean), values)


def failure_rate(failed: np.ndarray) -> Statistic:
    """No failures in a few attempts do not show that there are none, so that rate gets an MCSE too."""
    failures = int(np.count_nonzero(failed))
    rate = share(failures, len(failed))
    return rate if rate.mcse else rate._replace(mcse=share_mcse(failures, len(failed)))


def range_check(subject: str, figure: Statistic, low: float, high: float) -> Check:
    return Check(subject, figure, _in_mcses(min(figure.value - low, high - figure.value), figure.mcse))


def _in_mcses(distance: float, mcse: float) -> float:
    if mcse == 0 and distance:
        return math.copysign(math.inf, distance)
    return distance / mcse if mcse > 0 else 0.0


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
