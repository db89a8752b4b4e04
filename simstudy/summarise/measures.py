"""The performance measures of one estimator, each with its Monte Carlo SE."""

import math
from collections.abc import Iterator

import numpy as np

from simstudy.store.rows import Column
from simstudy.summarise.moments import Derived, Moments, Statistic, is_binary, median, moments, tally
from simstudy.summarise.outcomes import ZERO, Outcome

Measures = Iterator[tuple[str, Statistic]]

COVERAGES = ("coverage", "joint_coverage", "coverage_of_attempts", "bias_eliminated_coverage")
_SHARES = (*COVERAGES, "rejection", "size_adjusted_power", "failure_rate")


def measures(outcome: Outcome, *, is_loss: bool, reference: Outcome | None = None) -> Measures:
    """Every measure that applies to what the estimator gave."""
    spread = outcome.spread
    centre: float | Column | None = None
    scatter = None
    if outcome.value is not None and spread is not None:
        values = moments(outcome.value)
        scatter = values if spread is outcome.value else moments(spread)
        yield "mean", mean(values)
        deviation = sd(scatter)
        yield "sd", deviation
        yield "median", median(outcome.value, values.used)
        if not is_loss and (outcome.source == "fields" or outcome.truth is not None):
            yield "empirical_se", deviation
            if outcome.truth is not None:
                # Errors of a truth that varies are compared with 0.
                truth = outcome.truth if isinstance(outcome.truth, float) else 0.0
                yield from _accuracy(scatter, truth)
                yield from _relative_bias(outcome, scatter)
            if reference is not None and (rival := reference.spread) is not None:
                yield "relative_precision", relative_precision(spread, rival)
        fixed = isinstance(outcome.truth, float | None)
        centre = values.mean if fixed else Derived(lambda truth: truth + scatter.mean, outcome.true_values)
    yield from _standard_errors(outcome, spread, scatter)
    yield from _intervals_and_tests(outcome, centre)
    for measure, column in outcome.averaged.items():
        is_count = is_share(measure) and is_binary(column)
        yield measure, share(*tally(column)) if is_count else mean(moments(column))
    if outcome.source != "extra":
        yield "failure_rate", share(outcome.failures, outcome.attempted)


def family(measure: str) -> str:
    """`rejection` for `rejection(alpha=0.01)`."""
    return measure.partition("(")[0]


def is_share(measure: str) -> bool:
    """Whether a measure is a proportion, between 0 and 1."""
    return family(measure) in _SHARES


def _accuracy(scatter: Moments, truth: float) -> Measures:
    squared_error = mse(scatter, truth)
    yield "bias", Statistic(scatter.mean - truth, scatter.mcse, scatter.used)
    yield "mse", squared_error
    yield "rmse", root(squared_error)


def _relative_bias(outcome: Outcome, scatter: Moments) -> Measures:
    """100 · mean((θᵢ − θ)/θ), unless the truth is 0 or lies on both sides of it."""
    truth, errors = outcome.truth, outcome.errors
    if isinstance(truth, float):
        if truth and not abs(truth) < ZERO * scatter.sd:
            percent = 100 * (scatter.mean - truth) / truth
            yield "relative_bias", Statistic(percent, 100 * scatter.mcse / abs(truth), scatter.used)
    elif truth is not None and errors is not None and abs(moments(Derived(np.sign, truth)).mean) == 1:
        yield "relative_bias", mean(moments(Derived(lambda error, true: 100 * error / true, errors, truth)))


def _standard_errors(outcome: Outcome, spread: Column | None, scatter: Moments | None) -> Measures:
    if outcome.se is not None:
        variances = Derived(np.square, outcome.se)
        model = moments(variances)
        yield "model_se", root(mean(model))
        if spread is not None and scatter is not None:
            if min(scatter.used, model.used) < len(spread):
                scatter, model = moments(common(spread, variances)), moments(common(variances, spread))
            yield "relative_se_error", relative_se_error(spread, scatter, variances, model)


def _intervals_and_tests(outcome: Outcome, centre: float | Column | None) -> Measures:
    """`centre` is the truth plus the bias."""
    if (covered := outcome.coverage()) is not None:
        hits, used = tally(covered)
        yield "coverage", share(hits, used)
        yield "coverage_of_attempts", share(hits, outcome.attempted)
    if centre is not None and (covered := outcome.coverage(centre)) is not None:
        yield "bias_eliminated_coverage", share(*tally(covered))
    if (widths := outcome.widths()) is not None:
        yield "width", mean(moments(widths))
    if outcome.rejections is not None:
        yield "rejection", share(*tally(outcome.rejections))


def mean(spread: Moments) -> Statistic:
    """MCSE = S/√K."""
    return Statistic(spread.mean, spread.mcse, spread.used)


def sd(spread: Moments) -> Statistic:
    """MCSE = S · √((κ − (K − 3)/(K − 1)) / 4K). The usual S/√(2(K − 1)) holds only for normal values."""
    used = spread.used
    if not spread.sd > 0:
        return Statistic(spread.sd, spread.sd, used)
    excess = max(spread.kurtosis - (used - 3) / (used - 1), 0.0)
    return Statistic(spread.sd, spread.sd * math.sqrt(excess / (4 * used)), used)


def mse(spread: Moments, truth: float) -> Statistic:
    """With bias b, the squared errors have mean m₂ + b² and variance m₄ − m₂² + 4b·m₃ + 4b²·m₂."""
    bias, s = spread.mean - truth, spread.rms_deviation
    if spread.used < 2:
        return Statistic(bias * bias, math.nan, spread.used)
    variance_over_m2 = s * s * (spread.kurtosis - 1) + 4 * bias * (s * spread.skewness + bias)
    # Where all the errors have one size the terms cancel, and the root would magnify what rounding leaves.
    if variance_over_m2 < 1e-13 * (s * s + bias * bias):
        variance_over_m2 = 0.0
    mcse = s * math.sqrt(variance_over_m2 / (spread.used - 1))
    return Statistic(s * s + bias * bias, mcse, spread.used)


def root(statistic: Statistic) -> Statistic:
    """The square root of a mean of squares, by the delta method."""
    value = math.sqrt(statistic.value)
    return Statistic(value, statistic.mcse / (2 * value) if value else statistic.mcse, statistic.used)


def share(hits: int, used: int) -> Statistic:
    """MCSE = √(p(1 − p)/K)."""
    if not used:
        return Statistic(math.nan, math.nan, 0)
    p = hits / used
    return Statistic(p, math.sqrt(p * (1 - p) / used), used)


def common(first: Column, second: Column) -> Column:
    """`first`, on the replications where `second` has a value too."""
    return Derived(lambda kept, other: np.where(np.isnan(other), np.nan, kept), first, second)


def relative_precision(values: Column, reference: Column) -> Statistic:
    """100 (S_ref²/S² − 1) on common successes. The MCSE is the delta method's for the ratio's logarithm."""
    own, other = moments(common(values, reference)), moments(common(reference, values))
    if not (own.sd > 0 and other.sd > 0):
        return Statistic(-100.0 if own.sd > 0 else math.nan, math.nan, own.used)
    influence = Derived(np.subtract, _squared_scores(reference, other), _squared_scores(values, own))
    ratio = (other.sd / own.sd) * (other.sd / own.sd)
    return Statistic(100 * (ratio - 1), 100 * ratio * moments(influence).mcse, own.used)


def relative_se_error(values: Column, spread: Moments, variances: Column, model: Moments) -> Statistic:
    """100 (M/S − 1). The delta method keeps the covariance of M and S, which skewed estimates have."""
    if not (spread.sd > 0 and model.mean > 0):
        return Statistic(-100.0 if spread.sd > 0 else math.nan, math.nan, spread.used)
    influence = Derived(lambda v, score: v / model.mean - score, variances, _squared_scores(values, spread))
    ratio = math.sqrt(model.mean) / spread.sd
    return Statistic(100 * (ratio - 1), 50 * ratio * moments(influence).mcse, spread.used)


def _squared_scores(values: Column, spread: Moments) -> Column:
    return Derived(lambda part: np.square((part - spread.mean) / spread.rms_deviation), values)
