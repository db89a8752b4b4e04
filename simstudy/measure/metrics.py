"""Measuring fits. A metric that fails costs only its own value, on the rows where it does."""

import contextlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from simstudy.config.study import FIELDS
from simstudy.draw.capture import FAILURES, Capture
from simstudy.draw.containers import stack, take
from simstudy.draw.datasets import Datasets
from simstudy.draw.global_rngs import seed
from simstudy.estimate.batch import Batch, Fits, Rows
from simstudy.estimate.returns import CURVE
from simstudy.measure.stored import NotStored
from simstudy.measure.truths import apply_metric, as_block, true_value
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
        self.metric = metric
        self._cell, self._fits, self._datasets, self._capture = cell, fits, datasets, capture
        self._parts = fits.quantity.parts if metric.takes_estimate else (fits.quantity,)
        self._generators = capture.rngs.of(metric.function)
        self._drawn = [name for name in metric.inputs if name == "data" or name in metric.hidden_inputs]
        self.batch = Batch(fits.replications, [part.name for part in self._parts])
        self._values = self.batch.column("value")

    def measure(self, rows: Rows, result: Any) -> None:
        """Measure the result of one call, which `fits` holds by now."""
        for position, part in enumerate(self._parts):
            if isinstance(rows, slice):
                self._measure_block(rows, position, part, result)
            elif not self._has_failed(rows, part) and (estimate := self._estimate(rows, part)) is not None:
                self._measure_row(rows, position, estimate, result)

    def finish(self) -> Batch:
        """Keep only the values of fits that succeeded, and give a reason for each that is missing."""
        fits, batch = self._fits, self.batch
        batch.keep_first(len(fits.replications))
        values = batch.columns["value"]
        failed: Any = fits.failed()
        if self.metric.takes_estimate:
            failed = np.logical_or.reduceat(failed, [part.start for part in self._parts], axis=1)
        else:
            failed = failed.all(axis=1, keepdims=True)
        if not np.isfinite(values).all():
            batch.note("error", np.isinf(values), "returned NaN or infinity")
            self._note_missing_estimates(failed)
        values[failed | np.isinf(values)] = np.nan
        if "error" in batch.columns:
            batch.columns["error"][failed] = None
            if not batch.failed().any():
                del batch.columns["error"]
        if "truth" in batch.columns and not (np.abs(batch.columns["truth"]) > ZERO).any():
            del batch.columns["truth"]  # it is a loss
        return batch

    def _note_missing_estimates(self, failed: np.ndarray) -> None:
        """An estimand that an estimator skips has no field at all, and needs no message."""
        fields = [np.isnan(self._fits.columns[name]) for name in FIELDS[1:] if name in self._fits.columns]
        for position, part in enumerate(self._parts if self.metric.takes_estimate and fields else ()):
            has_field = ~np.all(fields, axis=0)[:, part.span].all(axis=1)
            estimates = self._fits.columns.get("estimate")
            lacking = (
                has_field if estimates is None else has_field & np.isnan(estimates[:, part.span]).all(axis=1)
            )
            if (lacking := lacking & ~failed[:, position]).any():
                self.batch.note("error", (lacking, position), NO_ESTIMATE)

    def _has_failed(self, row: int, part: Quantity) -> bool:
        errors = self._fits.columns.get("error")
        return errors is not None and (any if self.metric.takes_estimate else all)(errors[row, part.span])

    def _estimate(self, rows: Rows, part: Quantity) -> Any:
        """What the metric applies to, or None if there is nothing."""
        fits = self._fits
        if not self.metric.takes_estimate:
            return part
        if part.start in fits.curves:
            return fits.curves[part.start]
        if CURVE in fits.forms and fits.restored and part.kind in ("curve", "unknown"):
            raise NotStored
        if part.kind == "curve" or "estimate" not in fits.columns:
            return None
        if part.kind != "vector" and isinstance(rows, int):
            estimate = fits.columns["estimate"][rows, part.start]
            return None if estimate != estimate else estimate
        estimates = fits.columns["estimate"][rows, part.span if part.kind == "vector" else part.start]
        if np.isnan(estimates).all():
            return None
        return part.as_given(estimates) if isinstance(rows, int) else estimates.copy()

    def _measure_row(self, row: int, position: int, estimate: Any, result: Any) -> None:
        metric, capture, replication = self.metric, self._capture, self._fits.replications[row]
        rows, capture.position[0] = slice(row, row + 1) if metric.blockwise else row, replication
        try:
            truth = self._truth(rows, self._parts[position]) if metric.takes_truth else None
            if metric.blockwise:
                result = stack([result]) if "result" in metric.inputs else None
                estimate = as_block(estimate) if metric.takes_estimate else None
                value = apply_metric(metric, estimate, truth, self._named(rows, result), (1,))[0]
            else:
                value = apply_metric(metric, estimate, truth, self._named(rows, result), ())
            # An infinity marks the value as measured but undefined, until `finish`.
            self._values[row, position] = value if value == value else math.inf
        except FAILURES as error:
            self.batch.column("error")[row, position] = capture.reason(error, replication)
        if capture.warnings:
            self.batch.column("warning")[row, position] = capture.take_warnings()
        self._record_true_value(row, position)

    def _measure_block(self, rows: slice, position: int, part: Quantity, result: Any) -> None:
        """One call for a block-wise metric, unless a row fails or warns; else one a row."""
        if (estimates := self._estimate(rows, part)) is None:
            return
        usable = np.arange(rows.start, rows.stop)
        if "error" in self._fits.columns:
            failed = self._fits.failed()[rows, part.span]
            usable = usable[~(failed.any(axis=1) if self.metric.takes_estimate else failed.all(axis=1))]
        together = (
            self.metric.blockwise
            and len(usable) > 1
            and not (self._fits.truth_varies and part.kind == "curve")
        )
        if together and self._measure_together(rows, usable, position, estimates, result):
            return
        for row in usable.tolist():
            offset = row - rows.start
            estimate = estimates[offset] if part.start in self._fits.curves else self._estimate(row, part)
            self._measure_row(
                row, position, estimate, take(result, offset) if "result" in self.metric.inputs else None
            )

    def _measure_together(
        self, rows: slice, usable: np.ndarray, position: int, estimates: Any, result: Any
    ) -> bool:
        try:
            part = self._parts[position]
            truth = self._truth(rows, part) if self.metric.takes_truth else None
            named = self._named(rows, result)
            if len(usable) < rows.stop - rows.start:
                kept = usable - rows.start
                estimates = estimates[kept] if self.metric.takes_estimate else None
                truth = take(truth, kept) if self._fits.truth_varies else truth
                named = {
                    name: each if name == "scenario" else take(each, kept) for name, each in named.items()
                }
            values = apply_metric(self.metric, estimates, truth, named, usable.shape)
        except FAILURES as error:
            self._capture.reason(error)
            values = None
        if values is None or self._capture.warnings:
            self._capture.warnings.clear()
            return False
        self._values[usable, position] = np.where(np.isnan(values), np.inf, values)
        for row in usable.tolist() if self._fits.truth_varies else ():
            self._record_true_value(row, position)
        return True

    def _named(self, rows: Rows, result: Any) -> dict[str, Any]:
        """The metric's other inputs. It is about to be called, so its generators are seeded too."""
        if self._generators:
            first = self._fits.replications[rows if isinstance(rows, int) else rows.start]
            # Not by name, since metrics with one fingerprint share their stored values.
            seed(self._generators, f"{self._cell.key} metric {first}")
        if not self.metric.inputs:
            return {}
        named = {"scenario": self._cell.scenario, "result": result}
        named |= {
            name: self._datasets().copy(name, rows)
            for name in self._drawn
            if self._datasets().has(name, rows)
        }
        return {name: named[name] for name in self.metric.inputs if name in named}

    def _truth(self, rows: Rows, part: Quantity) -> Any:
        """A truth that varies has a leading axis in a block."""
        if part.kind == "dict":
            return {entry.name: self._truth(rows, entry) for entry in part.entries}
        if not self._fits.truth_varies:
            return part.as_given(self._cell.truth[self._cell.quantity.position(part)])
        if part.kind in ("curve", "unknown"):
            # Curves cannot be stacked, so they are measured a row at a time.
            return self._datasets().truth(rows if isinstance(rows, int) else rows.start, part)
        truths = self._fits.columns["truth"][rows, part.span if part.kind == "vector" else part.start]
        return part.as_given(truths) if isinstance(rows, int) else truths.copy()

    def _record_true_value(self, row: int, position: int) -> None:
        metric, part = self.metric, self._parts[position]
        if self._fits.truth_varies and metric.has_true_value and not metric.better and part.kind != "unknown":
            with contextlib.suppress(Exception):  # it then has none
                truth = self._truth(row, part)
                self.batch.column("truth")[row, position] = true_value(
                    metric, self._cell, part, truth, self._capture
                )
