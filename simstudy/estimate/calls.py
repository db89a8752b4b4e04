"""Calling one estimator on consecutive data sets."""

import itertools
import math
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any

from simstudy.draw.capture import FAILURES, Capture
from simstudy.draw.datasets import Datasets
from simstudy.draw.global_rngs import row_seeding, seed
from simstudy.draw.streams import row_streams
from simstudy.estimate.batch import Fits, Rows
from simstudy.estimate.fields import fail_impossible_values
from simstudy.estimate.returns import ResultReader
from simstudy.plan.methods import Method

AfterFit = Callable[[Rows, Any], None]


class Caller:
    """Fills `fits`. A block-wise estimator gets all the data sets in one call."""

    def __init__(self, estimator: Method, datasets: Datasets, fits: Fits, capture: Capture) -> None:
        self._estimator, self._datasets, self._fits, self._capture = estimator, datasets, fits, capture
        self._reader = self._new_reader()
        self._excluded = capture.excluded | datasets.errors
        self._generators = capture.rngs.of(estimator.function)
        self._identity = f"{datasets.cell.key} estimator {estimator.name}"

    def run(self, after_fit: AfterFit | None = None, deadline: float = math.inf) -> None:
        """A plain estimator stops at the deadline, after at least one row.

        `after_fit` gets each result before the next call, which may alter it: think of a refitted model.
        """
        if self._estimator.blockwise:
            self._call_block(after_fit)
        else:
            self._call_rows(after_fit, deadline)
        for replication, text in self._datasets.warnings.items():
            if replication in self._fits.replications:
                self._fits.note("warning", replication - self._fits.replications.start, text)
        self._reader.fail_nans()
        fail_impossible_values(self._fits)

    def _new_reader(self) -> ResultReader:
        return ResultReader(
            self._fits, self._fits.quantity, self._estimator, self._datasets.cell, self._capture
        )

    def _call_rows(self, after_fit: AfterFit | None, deadline: float) -> None:
        fits, capture, replications = self._fits, self._capture, self._fits.replications
        function, read, warnings = self._estimator.function, self._reader.read, capture.warnings
        excluded = {each - replications.start: reason for each, reason in self._excluded.items()}
        position, first = capture.position, replications.start
        inputs = self._datasets.each_rows_arguments(), self._each_rows_keywords()
        seeding = row_seeding(self._generators, self._identity, replications)
        for row, arguments, named, _ in zip(itertools.count(), *inputs, seeding):
            position[0] = first + row
            succeeded = False
            if row in excluded:
                fits.column("error")[row] = excluded[row]
            else:
                try:
                    result = function(*arguments, **named)
                    read(row, result)
                    succeeded = True
                except FAILURES as error:
                    fits.column("error")[row] = capture.reason(error, replications[row])
            if warnings:
                fits.column("warning")[row] = capture.take_warnings()
            if after_fit:
                if succeeded:
                    after_fit(row, result)
                fits.curves.clear()
            if perf_counter() > deadline:
                fits.keep_first(row + 1)
                return

    def _each_rows_keywords(self) -> Iterator[dict[str, Any]]:
        inputs, replications = self._estimator.inputs, self._fits.replications
        if not inputs:
            return itertools.repeat({})
        streams = row_streams(self._identity, replications) if "rng" in inputs else itertools.repeat(None)
        if inputs == ("rng",):
            return ({"rng": rng} for rng in streams)
        return map(self._keywords, range(len(replications)), streams)

    def _keywords(self, rows: Rows, rng: Any) -> dict[str, Any]:
        """An input that this data set lacks is left out, so that the call itself fails."""
        named = {
            name: self._datasets.copy(name, rows)
            for name in self._estimator.inputs
            if self._datasets.has(name, rows)
        }
        return named if rng is None else named | {"rng": rng}

    def _call_block(self, after_fit: AfterFit | None) -> None:
        """One call, or else one a row, so that an exception costs only the rows that cause it."""
        count = len(self._fits.replications)
        before = dict(self._fits.columns)
        if count > 1 and not self._capture.singly and self._call_together(slice(0, count), after_fit):
            return
        self._fits.columns, self._reader = before, self._new_reader()
        for row in range(count):
            self._call_together(slice(row, row + 1), after_fit)

    def _call_together(self, rows: slice, after_fit: AfterFit | None) -> bool:
        replications, capture = self._fits.replications[rows], self._capture
        excluded, capture.position[0] = self._excluded, replications.start
        reason = (
            next((excluded[each] for each in replications if each in excluded), None) if excluded else None
        )
        if reason is None:
            try:
                result = self._call(rows)
                self._reader.read(rows, result)
            except FAILURES as error:
                reason = capture.reason(error, replications.start if len(replications) == 1 else None)
        warning = capture.take_warnings() if capture.warnings else None
        if reason is not None:
            self._fits.column("error")[rows] = reason
        elif after_fit:
            after_fit(rows, result)
        self._fits.curves.clear()
        if warning and (reason is None or len(replications) == 1):
            self._record_warning(rows, warning)
        return reason is None

    def _call(self, rows: slice) -> Any:
        replications, rng = self._fits.replications[rows], None
        if "rng" in self._estimator.inputs:
            rng = list(row_streams(self._identity, replications, separate=True))
        arguments, named = self._datasets.arguments(rows), self._keywords(rows, rng)
        seed(self._generators, self._identity, replications.start)
        self._capture.block = replications
        try:
            return self._estimator.function(*arguments, **named)
        finally:
            self._capture.block = None

    def _record_warning(self, rows: slice, warning: str) -> None:
        """The rows of a block are called again singly, to find those that warn."""
        warned = self._fits.column("warning")
        for row in range(rows.start, rows.stop) if rows.stop - rows.start > 1 else ():
            try:
                self._call(slice(row, row + 1))
            except FAILURES as error:
                self._capture.reason(error)
            warned[row] = self._capture.take_warnings() or None
        if not warned[rows].astype(bool).any():
            warned[rows] = warning
