"""Measuring a batch of estimates. A metric that fails costs only the rows on which it does."""

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from estimators.curves import Curve
from simstudy.draw.strays import seed
from simstudy.draw.trouble import FAILURES, Warnings, reason, take
from simstudy.estimate.calls import Batch
from simstudy.estimate.curves import CURVE_GRID, wrapped
from simstudy.estimate.estimates import Estimates
from simstudy.measure.sheet import CURVES, KEPT_CURVES, Sheet
from simstudy.plan.cells import Cell
from simstudy.plan.methods import Method

NUMBER_FOR_CURVE = (
    "returned a number, but the truth is a curve; name what it estimates, as in `estimand: auc`"
)
NOTHING_MEASURES = "returned a curve, but the study has no metric to measure it; set `metrics`"


def measure_one(metric: Method, estimate: Any, truth: Any) -> float:
    if metric.blockwise:
        block = estimate.as_block() if isinstance(estimate, Curve) else np.array([estimate])
        return float(_numbers(metric.function(block, truth), (1,))[0])
    return float(_numbers(metric.function(estimate, truth), ()))


def _numbers(values: Any, shape: tuple[int, ...]) -> np.ndarray:
    array = np.asarray(values)
    if array.shape != shape or array.dtype.kind not in "fiub":
        raise TypeError(f"a metric must return one number{' a row' if shape else ''}")
    return array


class Measurer:
    def __init__(self, cell: Cell, metrics: Sequence[Method], caught: Warnings) -> None:
        self.truths = {
            name: wrapped(truth) if callable(truth) else truth for name, truth in cell.truths.items()
        }
        self.key = cell.key
        self.metrics = metrics
        self.caught = caught

    def record(self, estimator: Method, batch: Batch, sheet: Sheet) -> None:
        start = batch.replications.start
        for estimand, estimates in batch.estimates.items():
            subjects = self.subjects(estimator, estimates, self.truths[estimand])
            sheet.note(estimand, "error", "", start, estimates.errors)
            sheet.note(estimand, "warning", "", start, batch.warnings)
            for name, values in estimates.fields.items():
                sheet.put(estimand, name, start, values)
            for metric in self.metrics if subjects is not None else ():
                values, errors, warned = self._measure(
                    metric, estimator, estimates, subjects, self.truths[estimand], start
                )
                sheet.put(estimand, metric.code.digest, start, values)
                sheet.note(estimand, "error", metric.code.digest, start, errors)
                sheet.note(estimand, "warning", metric.code.digest, start, warned)
            if start < KEPT_CURVES and not estimand and (estimates.curves or estimates.block is not None):
                sheet.put(estimand, CURVES, start, self._heights(estimates, KEPT_CURVES - start))

    def subjects(self, estimator: Method, estimates: Estimates, truth: Any) -> Any:
        """What the metrics apply to, indexed by row, or None. Rows that nothing can measure fail."""
        numbers = estimates.fields.get("estimate")
        if callable(truth) and numbers is not None and not estimator.estimand:
            estimates.fail(~np.isnan(numbers), NUMBER_FOR_CURVE)
        if estimates.block is None and not estimates.curves:
            return None if callable(truth) else numbers
        if not self.metrics:
            estimates.errors = (
                dict.fromkeys(estimates.curves or range(estimates.count), NOTHING_MEASURES) | estimates.errors
            )
        return estimates.curves or estimates.block

    def measure_row(self, metric: Method, estimate: Any, truth: Any, replication: int) -> float:
        if metric.strays:
            self._seed_strays(metric, replication)
        return measure_one(metric, estimate, truth)

    def _seed_strays(self, metric: Method, replication: int) -> None:
        # Not by name, since metrics with one fingerprint share a stored column.
        seed(metric.strays, f"{self.key} metric {replication}")

    def _measure(
        self, metric: Method, estimator: Method, estimates: Estimates, subjects: Any, truth: Any, start: int
    ) -> tuple[np.ndarray, dict[int, str], dict[int, str]]:
        values = np.full(estimates.count, np.nan)
        usable = np.ones(estimates.count, bool)
        if isinstance(subjects, np.ndarray):
            usable = ~np.isnan(subjects)
        elif isinstance(subjects, dict):
            usable = np.array([row in subjects for row in range(estimates.count)])
        if estimates.errors:
            usable[list(estimates.errors)] = False
        rows = np.flatnonzero(usable)
        errors, warned = {}, {}
        # A plain estimator's batches vary with timing, so only a block-wise one's are measured whole.
        whole = metric.blockwise and estimator.blockwise and len(rows) > 1
        if whole:
            self._seed_strays(metric, start)
        if not (whole and self._measure_together(metric, subjects, rows, truth, values)):
            for row in rows.tolist():
                try:
                    values[row] = self.measure_row(metric, subjects[row], truth, start + row)
                except FAILURES as error:
                    errors[row] = reason(error)
                if self.caught:
                    warned[row] = take(self.caught)
        undefined = np.flatnonzero(usable & ~np.isfinite(values)).tolist()
        return values, dict.fromkeys(undefined, "returned NaN or infinity") | errors, warned

    def _measure_together(
        self, metric: Method, subjects: Any, rows: np.ndarray, truth: Any, values: np.ndarray
    ) -> bool:
        """Whether one call measured all the rows, with no exception or warning to pin on any of them."""
        untouchable = isinstance(subjects, Curve) and len(rows) == len(values)
        try:
            values[rows] = _numbers(
                metric.function(subjects if untouchable else subjects[rows], truth), rows.shape
            )
        except FAILURES as error:
            reason(error)
        else:
            if not self.caught:
                return True
        self.caught.clear()
        return False

    def _heights(self, estimates: Estimates, most: int) -> np.ndarray:
        heights = np.full((min(estimates.count, most), len(CURVE_GRID)), np.nan, np.float32)
        # These curves are only for plots: a fault in one is the metrics' to report.
        with contextlib.suppress(Exception):
            if estimates.block is not None:
                heights[:] = estimates.block[:most](CURVE_GRID)
            for row in filter(lambda row: row < most, estimates.curves):
                heights[row] = estimates.curves[row](CURVE_GRID)
        self.caught.clear()
        return heights
