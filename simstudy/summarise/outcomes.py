"""A cell's rows, sorted into what each estimator gave for each metric."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from simstudy.config.study import FIELDS
from simstudy.store.manifest import Manifest
from simstudy.store.rows import CellRows, Column, Floats, Rows
from simstudy.summarise.moments import Derived

ESTIMATE = "estimate"


@dataclass(frozen=True)
class Outcome:
    """One estimator's results for one metric of one cell. What it did not give is None."""

    attempted: int
    failures: int
    truth: float | None
    value: Column | None
    returned: bool = False
    """Whether these are the fields that the estimator returned, and not a metric of its result."""
    se: Column | None = None
    interval: tuple[Column, Column] | None = None
    rejections: Column | None = None

    @property
    def failure_rate(self) -> float:
        return self.failures / self.attempted if self.attempted else np.nan

    def coverage(self, point: float | None) -> Column | None:
        """1 where the interval holds `point`, 0 where it misses."""
        if self.interval is None or point is None:
            return None
        return Derived(lambda low, high: _flags((low <= point) & (point <= high), low, high), *self.interval)

    def widths(self) -> Column | None:
        return None if self.interval is None else Derived(lambda low, high: high - low, *self.interval)

    def squared_errors(self) -> Column | None:
        truth = self.truth
        if self.value is None or truth is None:
            return None
        return Derived(lambda value: np.square(value - truth), self.value)


def loss_metrics(manifest: Manifest) -> frozenset[str]:
    """The metrics whose true value is 0 in every cell."""
    truths = [by_metric for cell in manifest.cells for by_metric in cell.truths.values()]
    return frozenset(
        metric
        for metric in manifest.metrics
        if metric not in manifest.estimands.values()
        and any(metric in by_metric for by_metric in truths)
        # The distance from a curve to itself may be a rounding error.
        and all(abs(by_metric.get(metric, 0)) < 1e-12 for by_metric in truths)
    )


def outcomes(cell: CellRows, manifest: Manifest) -> dict[str, dict[str, Outcome]]:
    """By metric, then by estimator. Every estimator is under at least one metric."""
    found: dict[str, dict[str, Outcome]] = {metric: {} for metric in manifest.metrics}
    for estimator, rows in cell.estimators.items():
        attempted, failures = len(rows.failed), int(np.count_nonzero(rows.failed))
        estimand = manifest.estimands.get(estimator)
        values = rows.values or _stand_ins(rows, estimand, cell, manifest)
        for metric in manifest.metrics:
            if metric in values:
                found[metric][estimator] = Outcome(attempted, failures, _truth(cell, metric), values[metric])
        if not values or not values.keys().isdisjoint(FIELDS):
            interval = _interval(values, manifest.level)
            found.setdefault(estimand or ESTIMATE, {})[estimator] = Outcome(
                attempted,
                failures,
                _truth(cell, estimand if estimand in cell.truths else ESTIMATE),
                values.get(ESTIMATE),
                returned=True,
                se=values.get("se"),
                interval=interval,
                rejections=_rejections(values.get("p_value"), interval, manifest),
            )
    return {metric: by_estimator for metric, by_estimator in found.items() if by_estimator}


def _truth(cell: CellRows, metric: str) -> float | None:
    truth = cell.truths.get(metric)
    return truth if truth is not None and np.isfinite(truth) else None


def _stand_ins(rows: Rows, estimand: str | None, cell: CellRows, manifest: Manifest) -> dict[str, Column]:
    """Empty columns for an estimator that never succeeded, so that it stays in sight beside the others."""
    names = [] if estimand else list(manifest.metrics)
    if not names or ESTIMATE in cell.truths:
        names += manifest.fields
    return dict.fromkeys(names, np.broadcast_to(np.nan, len(rows.failed)))


def _interval(values: Mapping[str, Column], level: float) -> tuple[Column, Column] | None:
    """The estimator's own interval, which may be one-sided, or else Wald's."""
    given = values.get("lower", values.get("upper"))
    if given is not None:
        unbounded = len(given)
        return (
            values.get("lower", np.broadcast_to(-np.inf, unbounded)),
            values.get("upper", np.broadcast_to(np.inf, unbounded)),
        )
    if ESTIMATE not in values or "se" not in values:
        return None
    z = NormalDist().inv_cdf((1 + level) / 2)
    return (
        Derived(lambda estimate, se: estimate - z * se, values[ESTIMATE], values["se"]),
        Derived(lambda estimate, se: estimate + z * se, values[ESTIMATE], values["se"]),
    )


def _rejections(
    p_values: Column | None, interval: tuple[Column, Column] | None, manifest: Manifest
) -> Column | None:
    """1 where p ≤ 1 − level or, without a p-value, where the interval excludes the null value."""
    if p_values is not None:
        alpha = round(1 - manifest.level, 15)  # 1 − 0.9 falls short of 0.1
        return Derived(lambda p: _flags(p <= alpha, p, p), p_values)
    if interval is None:
        return None
    null = manifest.null_value
    return Derived(lambda low, high: _flags((null < low) | (high < null), low, high), *interval)


def _flags(condition: np.ndarray, first: Floats, second: Floats) -> Floats:
    return np.where(np.isnan(first) | np.isnan(second), np.nan, condition)
