"""Measuring fits. A metric that fails costs only its own value, on the rows where it does."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from simstudy.config.study import FIELDS
from simstudy.draw.capture import FAILURES, Capture
from simstudy.draw.containers import copy_of_arrays, stack, take, take_from_result
from simstudy.draw.datasets import Datasets
from simstudy.draw.global_rngs import seed
from simstudy.estimate.batch import Batch, Fits, Rows
from simstudy.measure.truths import as_block, checked_values, metric_caller, true_value
from simstudy.plan.cells import Cell
from simstudy.plan.methods import Method
from simstudy.plan.quantities import Quantity

NO_ESTIMATE = "has nothing to measure: the estimator returned no `estimate`"
# The distance from a curve to itself may be a rounding error.
ZERO = 1e-12


class Measurer:
    """Fills `batch` with one metric's value for each part of the truth, or for the whole fit."""

    def __init__(
        self, metric: Method, cell: Cell, fits: Fits, datasets: Callable[[], Datasets], capture: Capture
    ) -> None:
        """`datasets` is called only if the metric needs them."""
        self.metric, self.takes_result = metric, "result" in metric.inputs
        self._cell, self._fits, self._datasets, self._capture = cell, fits, datasets, capture
        self._call = metric_caller(metric)
        self._parts = fits.quantity.parts if metric.takes_estimate else (fits.quantity,)
        self._generators = capture.rngs.of(metric.function)
        self._drawn = [name for name in metric.inputs if name == "data" or name in metric.hidden_inputs]
        self.batch = Batch(fits.replications, [part.name for part in self._parts])
        self._values = self.batch.column("value")
        self._has_inputs = bool(metric.inputs or self._generators)
        # A truth that is fixed and cannot be altered is looked up once.
        self._constant_truths = {
            position: self._truth(0, part)
            for position, part in enumerate(self._parts)
            if not fits.truth_varies and part.kind not in ("vector", "dict")
        }

    @property
    def needs_datasets(self) -> bool:
        """Fits keep a truth that varies only if it is numbers."""
        has_curve = any(part.kind in ("curve", "unknown") for part in self._fits.quantity.parts)
        return bool(self._drawn) or (has_curve and self._fits.truth_varies and self.metric.takes_truth)

    def measure_curves(self, rows: Rows, result: Any) -> None:
        """Measure the curves of the latest call."""
        for position, part in enumerate(self._parts if self.metric.takes_estimate else ()):
            if (curves := self._fits.curves.get(part.start)) is None:
                continue
            if isinstance(rows, int):
                self._measure_rows(position, [rows], [curves], [result])
            else:
                self._measure_block(position, rows, curves, result)

    def measure_numbers(self, rows: Rows, result: Any, *, together: bool) -> None:
        """Measure the estimates on these rows, or the whole fits. `result` is that of all of them.

        With `together`, the rows are those of a block-wise call, and a block-wise metric gets them in one.
        """
        for position, part in enumerate(self._parts):
            estimates = self._estimates(part)
            if estimates is None:
                continue
            if isinstance(rows, slice):
                self._measure_block(position, rows, estimates[rows], result, together=together)
            elif not self.metric.takes_estimate or not np.isnan(estimates[rows]).all():
                self._measure_rows(position, [rows], [part.as_given(estimates[rows])], [result])

    def finish(self) -> Batch:
        """Keep only the values of fits that succeeded, and give a reason for each that is missing."""
        batch = self.batch
        batch.keep_first(len(self._fits.replications))
        values, failed = batch.columns["value"], self._failed()
        if not np.isfinite(values).all():
            batch.note("error", np.isinf(values), "returned NaN or infinity")
            self._note_missing_estimates(failed)
        values[failed | np.isinf(values)] = np.nan
        if "error" in batch.columns:
            batch.columns["error"][failed] = None
            if not batch.failed().any():
                del batch.columns["error"]
        self._record_true_values()
        return batch

    def _failed(self) -> Any:
        """By row and part. A vector fails with any element, and the whole fit with all its estimands."""
        failed = self._fits.failed()
        if not self.metric.takes_estimate:
            return failed.all(axis=1, keepdims=True)
        return np.logical_or.reduceat(failed, [part.start for part in self._parts], axis=1)

    def _estimates(self, part: Quantity) -> np.ndarray | None:
        """By row; zeros for a metric that takes none."""
        if not self.metric.takes_estimate:
            return np.zeros(len(self._values))
        if part.kind == "curve" or "estimate" not in self._fits.columns:
            return None
        return self._fits.columns["estimate"][:, part.span if part.kind == "vector" else part.start]

    def _note_missing_estimates(self, failed: np.ndarray) -> None:
        """An estimand that an estimator skips has no field at all, and needs no message."""
        columns = self._fits.columns
        given = [~np.isnan(columns[name]) for name in FIELDS if name in columns and name != "estimate"]
        if not (given and self.metric.takes_estimate):
            return
        has_field = np.any(given, axis=0)
        for position, part in enumerate(self._parts):
            lacking = has_field[:, part.span].any(axis=1) & ~failed[:, position]
            if "estimate" in columns:
                lacking &= np.isnan(columns["estimate"][:, part.span]).all(axis=1)
            self.batch.note("error", (lacking, position), NO_ESTIMATE)

    def _measure_block(
        self, position: int, rows: slice, estimates: Any, result: Any, *, together: bool = True
    ) -> None:
        """One call for a block-wise metric, unless a row fails or warns; else one a row."""
        part, is_curve = self._parts[position], not isinstance(estimates, np.ndarray)
        kept = self._usable_rows(part, rows, None if is_curve else estimates)
        truths_stack = not (is_curve and self._fits.truth_varies)
        together = together and self.metric.blockwise and len(kept) > 1 and truths_stack
        if together and self._measure_together(position, rows, kept, estimates, result):
            return
        each = (estimates[row] for row in kept.tolist()) if is_curve else estimates[kept]
        if part.kind == "vector" and self.metric.takes_estimate:
            each = map(part.as_given, each)
        results: Iterable[Any] = itertools.repeat(None)
        if self.takes_result:
            results = (take_from_result(result, row, rows.stop - rows.start) for row in kept.tolist())
        self._measure_rows(position, (kept + rows.start).tolist(), each, results)

    def _usable_rows(self, part: Quantity, rows: slice, estimates: np.ndarray | None) -> np.ndarray:
        """Those that neither failed nor skipped this part, counted from the start of `rows`."""
        usable: Any = np.ones(rows.stop - rows.start, bool)
        if "error" in self._fits.columns:
            failed = self._fits.columns["error"][rows, part.span].astype(bool)
            usable = ~(failed.any(axis=1) if self.metric.takes_estimate else failed.all(axis=1))
        if estimates is not None:
            usable &= ~np.isnan(estimates).reshape(len(usable), -1).all(axis=1)
        return np.flatnonzero(usable)

    def _measure_rows(
        self, position: int, rows: Sequence[int], estimates: Iterable[Any], results: Iterable[Any]
    ) -> None:
        metric, capture, call, part = self.metric, self._capture, self._call, self._parts[position]
        values, first = self._values, self._fits.replications.start
        truth = self._constant_truths.get(position)
        looks_up_truth = position not in self._constant_truths and metric.takes_truth
        for row, estimate, result in zip(rows, estimates, results, strict=False):
            capture.position[0] = first + row
            try:
                if looks_up_truth:
                    truth = self._truth(slice(row, row + 1) if metric.blockwise else row, part)
                if metric.blockwise:
                    value = self._value_in_block_of_one(row, estimate, truth, result)
                elif self._has_inputs:
                    value = call(estimate, truth, **self._named(row, result))
                else:
                    value = call(estimate, truth)
                if not isinstance(value, float):
                    value = checked_values(value, ()).item()
                # An infinity marks the value as measured but undefined, until `finish`.
                values[row, position] = value if value == value else math.inf
            except FAILURES as error:
                self.batch.column("error")[row, position] = capture.reason(error, first + row)
            if capture.warnings:
                self.batch.column("warning")[row, position] = capture.take_warnings()

    def _value_in_block_of_one(self, row: int, estimate: Any, truth: Any, result: Any) -> Any:
        rows = slice(row, row + 1)
        named = self._named(rows, stack([result]) if self.takes_result else None)
        return self._call_block(self._fits.replications[rows], as_block(estimate), truth, named).item()

    def _measure_together(
        self, position: int, rows: slice, kept: np.ndarray, estimates: Any, result: Any
    ) -> bool:
        """Whether one call measured all the kept rows, with no exception or warning."""
        replications: Sequence[int] = self._fits.replications[rows]
        try:
            truth = self._truth(rows, self._parts[position]) if self.metric.takes_truth else None
            named = self._named(rows, result)
            if len(kept) < len(replications):
                estimates = estimates[kept]
                truth = take(truth, kept) if self._fits.truth_varies else truth
                for name in named.keys() - {"scenario"}:
                    named[name] = take_from_result(named[name], kept, len(replications))
                replications = tuple(replications[row] for row in kept)
            values = self._call_block(replications, copy_of_arrays(estimates), truth, named)
        except FAILURES as error:
            self._capture.reason(error)
            values = None
        if values is None or self._capture.warnings:
            self._capture.warnings.clear()
            return False
        self._values[kept + rows.start, position] = np.where(np.isnan(values), np.inf, values)
        return True

    def _call_block(
        self, replications: Sequence[int], estimates: Any, truth: Any, named: dict[str, Any]
    ) -> np.ndarray:
        self._capture.block = replications
        try:
            return checked_values(self._call(estimates, truth, **named), (len(replications),))
        finally:
            self._capture.block = None

    def _named(self, rows: Rows, result: Any) -> dict[str, Any]:
        """The metric's other inputs. It is about to be called, so its generators are seeded too."""
        if self._generators:
            # Not by name, since metrics with one fingerprint share their stored values.
            first = self._fits.replications[rows if isinstance(rows, int) else rows.start]
            seed(self._generators, f"{self._cell.key} metric", first)
        named = {}
        for name in self._drawn:
            # An input that this data set lacks is left out, so that the call itself fails.
            if self._datasets().has(name, rows):
                named[name] = self._datasets().copy(name, rows)
        if self.takes_result:
            named["result"] = copy_of_arrays(result)
        if "scenario" in self.metric.inputs:
            named["scenario"] = self._cell.scenario
        return named

    def _truth(self, rows: Rows, part: Quantity) -> Any:
        """A truth that varies has a leading axis in a block."""
        if part.kind == "dict":
            return {entry.name: self._truth(rows, entry) for entry in part.entries}
        if not self._fits.truth_varies:
            fixed = self._cell.truth[self._cell.quantity.position(part)]
            return part.as_given(fixed, blockwise=self.metric.blockwise)
        if part.kind in ("curve", "unknown"):
            return self._datasets().truth(rows if isinstance(rows, int) else rows.start, part)
        truths = self._fits.columns["truth"][rows, part.span if part.kind == "vector" else part.start]
        return part.as_given(truths) if isinstance(rows, int) else truths.copy()

    def _record_true_values(self) -> None:
        """Where the truth varies, so may the metric's own. A loss has none but 0, which is not kept."""
        metric, values = self.metric, self.batch.columns["value"]
        if not self._fits.truth_varies or not metric.has_true_value or metric.better:
            return
        truths = np.full(values.shape, np.nan)
        for row, position in np.argwhere(~np.isnan(values)).tolist():
            part = self._parts[position]
            with contextlib.suppress(Exception):  # it then has none
                truths[row, position] = true_value(
                    metric, self._cell, part, self._truth(row, part), self._capture
                )
        if (np.abs(truths) > ZERO).any():
            self.batch.columns["truth"] = truths
