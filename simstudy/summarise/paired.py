"""Differences between two estimators, on the replications where both succeeded."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import stdtrit

from simstudy.store.rows import Column
from simstudy.summarise.measures import common, mean
from simstudy.summarise.moments import Derived, Statistic, moments
from simstudy.summarise.outcomes import Outcome

# Monte Carlo intervals are at 95%, whatever the level of the estimators' own intervals.
ALPHA = 0.05


def mean_difference(first: Column, second: Column) -> Statistic:
    """mean(dᵢ), with MCSE SD(d)/√K."""
    return mean(moments(Derived(np.subtract, first, second)))


def rmse_difference(first: Column, second: Column) -> Statistic:
    """From squared errors a and b: √mean(a) − √mean(b), with its MCSE by the delta method."""
    roots = [math.sqrt(moments(common(*pair)).mean) for pair in ((first, second), (second, first))]
    slopes = [0.5 / root if root else 0.0 for root in roots]
    influence = moments(Derived(lambda a, b: slopes[0] * a - slopes[1] * b, first, second))
    return Statistic(roots[0] - roots[1], influence.mcse, influence.used)


def interval(difference: Statistic, *, comparisons: int = 1) -> tuple[float, float]:
    """Student's interval, widened by Bonferroni's rule so that `comparisons` of them hold together."""
    margin = float(stdtrit(difference.used - 1, 1 - ALPHA / (2 * comparisons))) * difference.mcse
    return difference.value - margin, difference.value + margin


def differences(first: Outcome, second: Outcome, *, is_loss: bool) -> Iterator[tuple[str, Statistic]]:
    """First minus second, for each measure that is a mean over replications and that both have."""
    own, other = averaged_columns(first, is_loss=is_loss), averaged_columns(second, is_loss=is_loss)
    for measure, column in own.items():
        if column is not None and (rival := other.get(measure)) is not None:
            yield measure, (rmse_difference if measure == "rmse" else mean_difference)(column, rival)


def averaged_columns(outcome: Outcome, *, is_loss: bool) -> dict[str, Column | None]:
    """For each measure, the column whose mean it is. The RMSE is that mean's root."""
    return {
        "mean": outcome.value,
        "rmse": None if is_loss else outcome.squared_errors(),
        "coverage": outcome.coverage(),
        "width": outcome.widths(),
        "rejection": outcome.rejections,
        **outcome.averaged,
    }
