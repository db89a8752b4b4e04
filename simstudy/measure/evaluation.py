"""One estimator on consecutive replications: its fits, new or stored, and their metrics."""

import contextlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simstudy.draw.capture import Capture
from simstudy.draw.datasets import Datasets
from simstudy.estimate.batch import DATA_CHECK, TRACE, Batch, Fits, Rows
from simstudy.estimate.calls import Caller
from simstudy.estimate.shared_steps import StepScope, sharing
from simstudy.measure.metrics import Measurer
from simstudy.measure.stored import stored_result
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
        measurers = [
            Measurer(metric, self.cell, fits, lambda: datasets, self.capture) for metric in self.metrics
        ]

        def after_fit(rows: Rows, result: Any) -> None:
            if fits.curves:
                self._describe_curves(fits, datasets, rows)
            for measurer in measurers:
                measurer.measure(rows, result)

        self.record_draws(fits, datasets)
        may_be_curves = any(part.kind in ("curve", "unknown") for part in fits.quantity.parts)
        Caller(self.estimator, datasets, fits, self.capture).run(
            after_fit if measurers or may_be_curves else None, deadline
        )
        return fits, [measurer.finish() for measurer in measurers]

    def measure_stored(self, fits: Fits, datasets: Callable[[], Datasets]) -> list[Batch]:
        """Raises `NotStored` if a metric needs more than the stored numbers and the data."""
        count = len(fits.replications)
        batches, scope = [], StepScope(self.cell.key, {}, self.capture)
        for metric in self.metrics:
            measurer = Measurer(metric, self.cell, fits, datasets, self.capture)
            failed = fits.failed().all(axis=1)
            together = self.estimator.blockwise and metric.blockwise
            with sharing(scope):
                for rows in [slice(0, count)] if together else np.flatnonzero(~failed).tolist():
                    self.capture.position[0] = fits.replications[0 if isinstance(rows, slice) else rows]
                    measurer.measure(rows, stored_result(fits, rows) if "result" in metric.inputs else None)
            batches.append(measurer.finish())
        return batches

    def record_draws(self, fits: Fits, datasets: Datasets) -> None:
        """Note which data the fits belong to, and their truth if it varies."""
        fits.column(DATA_CHECK)[:, 0] = datasets.checks
        fits.columns.pop("truth", None)
        if datasets.truths is None:
            return
        column = fits.column("truth")
        for row, truths in enumerate(datasets.truths):
            for part, truth in zip(fits.quantity.parts, truths, strict=True):
                if truth is not None and part.kind != "curve":
                    column[row, part.span] = truth
                elif truth is not None and self.estimand is not None:
                    with contextlib.suppress(Exception):  # it then has no true value
                        column[row, part.start] = true_value(
                            self.estimand, self.cell, part, truth, self.capture
                        )

    def _describe_curves(self, fits: Fits, datasets: Datasets, rows: Rows) -> None:
        """Keep what the curves' module makes of them: traces for plots, and the measures of a band."""
        block = slice(rows, rows + 1) if isinstance(rows, int) else rows
        for part in fits.quantity.parts:
            if (curve := fits.curves.get(part.start)) is None:
                continue
            truth = datasets.truth(rows, part)
            bands, traces = curve_module(self.cell.curves).describe(curve, truth, fits.replications[block])
            for name, values in bands.items():
                fits.column(name)[block, part.start] = values
            for name, values in traces.items() if part.name is None else ():
                stored = [each.tobytes() for each in values.astype(np.float32)]
                fits.column(TRACE + name)[block.start : block.start + len(stored), 0] = stored
            if not bands and not self.metrics:
                fits.note("error", (block, part.span), NOTHING_MEASURES)
        self.capture.warnings.clear()
