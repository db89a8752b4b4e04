"""The performance measures of one estimator, each with its Monte Carlo SE."""

import math
from collections.abc import Iterator

import numpy as np

from simstudy.store.rows import Column
from simstudy.summarise.moments import Derived, Figure, Moments, median, moments, tally
from simstudy.summarise.outcomes import Outcome

Measures = Iterator[tuple[str, Figure]]


def measures(outcome: Outcome, *, is_loss: bool, reference: Outcome | None = None) -> Measures:
    """Every measure that applies to what the estimator gave."""
    centre = None
    if outcome.value is not None:
        spread = moments(outcome.value)
        centre = spread.mean
        yield "mean", mean(spread)
        yield "sd", sd(spread)
        yield "median", median(outcome.value, spread.used)
        if not is_loss and (outcome.returned or outcome.truth is not None):
            yield from _accuracy(spread, outcome.truth)
            if reference is not None and reference.value is not None:
                yield "relative_precision", relative_precision(outcome.value, reference.value)
    if outcome.se is not None:
        variances = Derived(np.square, outcome.se)
        yield "model_se", root(mean(moments(variances)))
        if outcome.value is not None:
            yield "relative_se_error", relative_se_error(outcome.value, variances)
    yield from _intervals_and_tests(outcome, centre)
    yield "failure_rate", share(outcome.failures, outcome.attempted)


def _accuracy(spread: Moments, truth: float | None) -> Measures:
    yield "empirical_se", sd(spread)
    if truth is not None:
        squared_error = mse(spread, truth)
        yield "bias", Figure(spread.mean - truth, spread.mcse, spread.used)
        yield "mse", squared_error
        yield "rmse", root(squared_error)


def _intervals_and_tests(outcome: Outcome, centre: float | None) -> Measures:
    if (covered := outcome.coverage(outcome.truth)) is not None:
        hits, used = tally(covered)
        yield "coverage", share(hits, used)
        yield "coverage_of_attempts", share(hits, outcome.attempted)
    if (covered := outcome.coverage(centre)) is not None:
        yield "bias_eliminated_coverage", share(*tally(covered))
    if (widths := outcome.widths()) is not None:
        yield "width", mean(moments(widths))
    if outcome.rejections is not None:
        yield "rejection", share(*tally(outcome.rejections))


def mean(spread: Moments) -> Figure:
    """MCSE = S/√K."""
    return Figure(spread.mean, spread.mcse, spread.used)


def sd(spread: Moments) -> Figure:
    """MCSE = S · √((κ − (K − 3)/(K − 1)) / 4K). The usual S/√(2(K − 1)) holds only for normal values."""
    used = spread.used
    if not spread.sd > 0:
        return Figure(spread.sd, spread.sd, used)
    excess = max(spread.kurtosis - (used - 3) / (used - 1), 0.0)
    return Figure(spread.sd, spread.sd * math.sqrt(excess / (4 * used)), used)


def mse(spread: Moments, truth: float) -> Figure:
    """With bias b, the squared errors have mean m₂ + b² and variance m₄ − m₂² + 4b·m₃ + 4b²·m₂."""
    bias, s = spread.mean - truth, spread.rms_deviation
    if spread.used < 2:
        return Figure(bias * bias, math.nan, spread.used)
    variance_over_m2 = s * s * (spread.kurtosis - 1) + 4 * bias * (s * spread.skewness + bias)
    # Where all the errors have one size the terms cancel, and the root would magnify what rounding leaves.
    if variance_over_m2 < 1e-13 * (s * s + bias * bias):
        variance_over_m2 = 0.0
    mcse = s * math.sqrt(variance_over_m2 / (spread.used - 1))
    return Figure(s * s + bias * bias, mcse, spread.used)


def root(figure: Figure) -> Figure:
    """The square root of a mean of squares, by the delta method."""
    value = math.sqrt(figure.value)
    return Figure(value, figure.mcse / (2 * value) if value else figure.mcse, figure.used)


def share(hits: int, used: int) -> Figure:
    """MCSE = √(p(1 − p)/K)."""
    if not used:
        return Figure(math.nan, math.nan, 0)
    p = hits / used
    return Figure(p, math.sqrt(p * (1 - p) / used), used)


def common(first: Column, second: Column) -> Column:
    """`first`, on the replications where `second` has a value too."""
    return Derived(lambda kept, other: np.where(np.isnan(other), np.nan, kept), first, second)


def relative_precision(values: Column, reference: Column) -> Figure:
    """100 (S_ref²/S² − 1) on common successes. The MCSE is the delta method's for the ratio's logarithm."""
    own, other = moments(common(values, reference)), moments(common(reference, values))
    if not (own.sd > 0 and other.sd > 0):
        return Figure(-100.0 if own.sd > 0 else math.nan, math.nan, own.used)
    influence = Derived(np.subtract, _squared_scores(reference, other), _squared_scores(values, own))
    ratio = (other.sd / own.sd) * (other.sd / own.sd)
    return Figure(100 * (ratio - 1), 100 * ratio * moments(influence).mcse, own.used)


def relative_se_error(values: Column, variances: Column) -> Figure:
    """100 (M/S − 1). The delta method keeps the covariance of M and S, which skewed estimates have."""
    spread, model = moments(common(values, variances)), moments(common(variances, values))
    if not (spread.sd > 0 and model.mean > 0):
        return Figure(-100.0 if spread.sd > 0 else math.nan, math.nan, spread.used)
    influence = Derived(lambda v, score: v / model.mean - score, variances, _squared_scores(values, spread))
    ratio = math.sqrt(model.mean) / spread.sd
    return Figure(100 * (ratio - 1), 50 * ratio * moments(influence).mcse, spread.used)


def _squared_scores(values: Column, spread: Moments) -> Column:
    return Derived(lambda part: np.square((part - spread.mean) / spread.rms_deviation), values)
