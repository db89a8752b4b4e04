"""The intervals and tests that follow from an estimator's fields."""

from collections.abc import Mapping

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from simstudy.store.rows import Column, Floats, chunks
from simstudy.summarise.moments import Derived, constant

Interval = tuple[Column, Column]


def alpha_of(level: float) -> float:
    return round(1 - level, 15)  # 1 − 0.9 falls short of 0.1


def interval(fields: Mapping[str, Column], level: float) -> Interval | None:
    """The estimator's own interval, which may be one-sided; or else the one from its standard error."""
    given = fields.get("lower", fields.get("upper"))
    if given is None:
        return _interval_from_se(fields, level)
    return (
        fields["lower"] if "lower" in fields else constant(-np.inf, len(given)),
        fields["upper"] if "upper" in fields else constant(np.inf, len(given)),
    )


def _interval_from_se(fields: Mapping[str, Column], level: float) -> Interval | None:
    """Student's if there is a `df`, or Wald's."""
    if "estimate" not in fields or "se" not in fields:
        return None
    z = ndtri((1 + level) / 2)

    def margins(se: Floats, df: Floats | None = None) -> Floats:
        if df is None:
            return z * se
        distinct, inverse = np.unique(df, return_inverse=True)
        return np.where(np.isfinite(distinct), stdtrit(distinct, (1 + level) / 2), z)[inverse] * se

    margin: Column = Derived(margins, *(fields[name] for name in ("se", "df") if name in fields))
    if "df" in fields and isinstance(fields["df"], np.ndarray):
        margin = margin[:]  # Student's quantiles are slow, and every measure of the interval needs them
    return Derived(np.subtract, fields["estimate"], margin), Derived(np.add, fields["estimate"], margin)


def p_values(fields: Mapping[str, Column], null_value: float, level: float) -> Column | None:
    """The estimator's own, or those of the two-sided test from its standard error.

    An estimator whose own interval does not follow from its standard error has another test, so it has none.
    """
    if "p_value" in fields:
        return fields["p_value"]
    if "estimate" not in fields or "se" not in fields:
        return None
    if ("lower" in fields or "upper" in fields) and not _follows_from_se(fields, level):
        return None

    def two_sided(estimate: Floats, se: Floats, df: Floats | None = None) -> Floats:
        distance = np.abs(estimate - null_value)
        t = np.where((distance == 0) & (se == 0), 0.0, -distance / se)
        return 2 * (ndtr(t) if df is None else np.where(np.isfinite(df), stdtr(df, t), ndtr(t)))

    return Derived(two_sided, *(fields[name] for name in ("estimate", "se", "df") if name in fields))


def _follows_from_se(fields: Mapping[str, Column], level: float) -> bool:
    """To a hundredth of the standard error, which allows for 1.96 and for a table's rounding."""
    ends = zip(interval(fields, level) or (), _interval_from_se(fields, level) or (), strict=True)
    return not any(
        (np.abs(own[part] - derived[part]) > fields["se"][part] / 100).any()
        for own, derived in ends
        for part in chunks(len(own))
    )


def rejections(p_values: Column, alpha: float) -> Column:
    """1 where p ≤ alpha."""
    return Derived(lambda p: np.heaviside(alpha - p, 1.0), p_values)


def inclusions(interval: Interval, target: float | Column) -> Column:
    """1 where the interval holds the target."""

    def holds(low: Floats, high: Floats, value: Floats) -> Floats:
        # The distance to the nearer end is NaN where anything is missing.
        return np.heaviside(np.minimum(value - low, high - value), 1.0)

    targets = constant(target, len(interval[0])) if isinstance(target, float) else target
    return Derived(holds, *interval, targets)


def exclusions(interval: Interval, null_value: float) -> Column:
    """1 where the interval excludes the null value."""
    return Derived(lambda held: 1 - held, inclusions(interval, float(null_value)))
