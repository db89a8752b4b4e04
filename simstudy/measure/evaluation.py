"""One estimator on consecutive replications: its fits, new or stored, and their metrics."""

import contextlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simstudy.draw.capture import Capture
from simstudy.draw.datasets import Datasets
from simstudy.estimate.batch import CURVE, DATA_CHECK, TRACE, Batch, Fits, Rows
from simstudy.estimate.calls import Caller
from simstudy.estimate.shared_steps import StepScope, sharing
from simstudy.measure.metrics import Measurer
from simstudy.measure.stored import NotStored, stored_result
from simstudy.measure.truths import true_value
from simstudy.plan.cells import Cell
from simstudy.plan.methods import Method
from simstudy.plan.quantities import curve_module

NOTHING_MEASURES = "returned a curve, but the study has no metric to measure it; set `metrics`"


@dataclass(frozen=True)
class Evaluator:
    cell: Cell
    estimator: Method
    estimand: Method | None
    """The metric that the estimator names as its estimand."""
    metrics: Sequence[Method]
    capture: Capture

    def fit(self, datasets: Datasets, deadline: float = math.inf) -> tuple[Fits, list[Batch]]:
        """New fits, of as many rows as the deadline allows, and a batch for each metric."""
        fits = Fits(datasets.replications, datasets.quantity)
        self.record_draws(fits, datasets)
        measurers = [
            Measurer(metric, self.cell, fits, lambda: datasets, self.capture) for metric in self.metrics
        ]

        live = [measurer for measurer in measurers if measurer.takes_result]
        blockwise = self.estimator.blockwise

        def after_fit(rows: Rows, result: Any) -> None:
            """Curves and results are measured at once. Numbers can wait until all are in."""
            for measurer in live:
                measurer.measure_numbers(rows, result, together=blockwise)
            if fits.curves:
                self._describe_curves(fits, datasets, rows)
                for measurer in measurers:
                    measurer.measure_curves(rows, result)

        may_be_curves = any(part.kind in ("curve", "unknown") for part in fits.quantity.parts)
        with sharing(StepScope(self.cell.key, datasets.shared, self.capture)) as scope:
            Caller(self.estimator, datasets, fits, self.capture).run(
                after_fit if live or may_be_curves else None, deadline
            )
            for measurer in measurers:
                if not measurer.takes_result:
                    measurer.measure_numbers(slice(0, len(fits.replications)), None, together=blockwise)
        fits.borrowed_seconds = scope.borrowed_seconds
        return fits, [measurer.finish() for measurer in measurers]

    def measure_stored(self, fits: Fits, datasets: Callable[[], Datasets]) -> list[Batch]:
        """Raises `NotStored` if a metric needs more than the stored numbers and the data."""
        if CURVE in fits.forms and any(metric.takes_estimate for metric in self.metrics):
            raise NotStored
        measurers = [Measurer(metric, self.cell, fits, datasets, self.capture) for metric in self.metrics]
        everything, blockwise = slice(0, len(fits.replications)), self.estimator.blockwise
        if blockwise and any(each.takes_result and each.metric.blockwise for each in measurers):
            raise NotStored
        if any(measurer.needs_datasets for measurer in measurers):
            datasets()  # now, since a draw must not run inside a metric's call
        with sharing(StepScope(self.cell.key, {}, self.capture)):
            for measurer in measurers:
                if measurer.takes_result:
                    for row in np.flatnonzero(~fits.failed().all(axis=1)).tolist():
                        measurer.measure_numbers(row, stored_result(fits, row), together=False)
                else:
                    measurer.measure_numbers(everything, None, together=blockwise)
        return [measurer.finish() for measurer in measurers]

    def record_draws(self, fits: Fits, datasets: Datasets) -> None:
        """Note which data the fits belong to, and their truth if it varies."""
        fits.column(DATA_CHECK)[:, 0] = datasets.checks
        fits.columns.pop("truth", None)
        if datasets.truths is None:
            return
        column = fits.column("truth")
        rows = [row for row, each in enumerate(datasets.replications) if each not in datasets.errors]
        for position, part in enumerate(fits.quantity.parts):
            truths = [datasets.truths[row][position] for row in rows]
            if part.kind in ("number", "vector") and rows:
                column[rows, part.span] = np.reshape(truths, (len(rows), -1))
            elif part.kind == "curve" and self.estimand is not None:
                for row, truth in zip(rows, truths, strict=True):
                    with contextlib.suppress(Exception):  # it then has no true value
                        column[row, part.start] = true_value(
                            self.estimand, self.cell, part, truth, self.capture
                        )

    def _describe_curves(self, fits: Fits, datasets: Datasets, rows: Rows) -> None:
        """Keep what the curves' module makes of them: traces for plots, and the measures of a band."""
        block = slice(rows, rows + 1) if isinstance(rows, int) else rows
        describe, replications = curve_module(self.cell.curves).describe, fits.replications[block]
        for part in fits.quantity.parts:
            if (curve := fits.curves.get(part.start)) is None:
                continue
            bands, traces = describe(curve, datasets.truth(rows, part), replications)
            for name, values in bands.items():
                fits.column(name)[block, part.start] = values
            for name, values in traces.items() if part.name is None else ():
                stored = [each.tobytes() for each in values.astype(np.float32)]
                fits.column(TRACE + name)[block.start : block.start + len(stored), 0] = stored
            if not bands and not self.metrics:
                fits.note("error", (block, part.span), NOTHING_MEASURES)
        self.capture.warnings.clear()
