"""Calling one estimator on the data of one block."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from simstudy.draw.samples import Samples
from simstudy.draw.strays import seed
from simstudy.draw.streams import estimator_stream
from simstudy.draw.trouble import FAILURES, Warnings, reason, take
from simstudy.estimate.curves import block_of_curves, is_curve, single_curve
from simstudy.estimate.estimates import Estimates, failure, from_block, from_rows
from simstudy.plan.cells import Cell
from simstudy.plan.methods import Method


@dataclass(frozen=True)
class Batch:
    """An estimator's results on consecutive replications."""

    replications: range
    estimates: dict[str, Estimates]
    warnings: dict[int, str]
    """By row of the batch."""


@dataclass(frozen=True)
class Caller:
    estimator: Method
    cell: Cell
    samples: Samples
    caught: Warnings

    def batches(self, start: int, stop: int, deadline: float) -> Iterator[Batch]:
        """Results from `start`, for at least one replication, until `stop` or the deadline.

        A block-wise estimator may go past `stop`: it is always called on the same rows together.
        """
        while start < stop:
            if self.estimator.blockwise:
                batches = self._together(self.chunk_around(start))
            else:
                batches = [self._one_by_one(start, stop, deadline)]
            yield from batches
            start = batches[-1].replications.stop
            if perf_counter() > deadline:
                return

    def chunk_around(self, replication: int) -> range:
        """The rows that a block-wise estimator gets in the same call as this one."""
        block = self.samples.block
        length = self.estimator.max_rows or len(block)
        start = replication - (replication - block.start) % length
        return range(start, min(start + length, block.stop))

    def call_row(self, replication: int) -> Any:
        function, arguments = self.estimator.function, self.samples.row(replication)
        if self.estimator.strays:
            self._seed_strays(replication)
        if not self.estimator.takes_rng:
            return function(*arguments)
        return function(*arguments, rng=estimator_stream(self.cell, self.estimator.name, replication))

    def call_block(self, replications: range) -> Any:
        function, arguments = self.estimator.function, self.samples.stacked(replications)
        self._seed_strays(replications.start)
        if not self.estimator.takes_rng:
            return function(*arguments)
        return function(
            *arguments, rng=[estimator_stream(self.cell, self.estimator.name, each) for each in replications]
        )

    def call_uncaught(self, replication: int) -> None:
        """Call the estimator on one replication and evaluate its curve, letting any exception through."""
        if self.estimator.blockwise:
            result = self.call_block(range(replication, replication + 1))
            if is_curve(result):
                block_of_curves(result, 1)[0]
        elif is_curve(result := self.call_row(replication)):
            single_curve(result)

    def _seed_strays(self, replication: int) -> None:
        seed(self.estimator.strays, f"{self.cell.key} estimator {replication} {self.estimator.name}")

    def _one_by_one(self, start: int, stop: int, deadline: float) -> Batch:
        of_curves = any(map(callable, self.cell.truths.values())) and not self.estimator.estimand
        kept: Callable[[Any], Any] = dict.copy if "" in self.cell.truths else _with_inner_copies
        results: list[Any] = []
        errors, warned = {}, {}
        undrawn, caught, call = self.samples.errors, self.caught, self.call_row
        for replication in range(start, stop):
            result = None
            if replication in undrawn:
                errors[replication - start] = undrawn[replication]
            else:
                try:
                    result = call(replication)
                except FAILURES as error:
                    errors[replication - start] = reason(error)
            # A dict is copied in case the estimator fills the same one again.
            results.append(kept(result) if type(result) is dict else result)
            if caught:
                warned[replication - start] = take(caught)
            # A curve is measured before the next call, which may alter it: think of a model's `predict`.
            if of_curves or callable(result) or perf_counter() > deadline:
                break
        estimates = {estimand: from_rows(results, errors, estimand) for estimand in self.cell.truths}
        # Checking a curve evaluates it. Its warnings recur, against the right row, when it is measured.
        caught.clear()
        return self._batch(range(start, start + len(results)), estimates, warned)

    def _together(self, replications: range) -> list[Batch]:
        """One call, or else one a row, so that an exception costs only the rows that cause it."""
        count = len(replications)
        undrawn = self.samples.errors
        why = next((undrawn[each] for each in replications if each in undrawn), None) if undrawn else None
        if why is None:
            try:
                result = self.call_block(replications)
                estimates = {estimand: from_block(result, count, estimand) for estimand in self.cell.truths}
            except FAILURES as error:
                why = failure(error)
        if why is not None and count > 1:
            self.caught.clear()
            return [self._together(range(each, each + 1))[0] for each in replications]
        if why is not None:
            estimates = {estimand: Estimates(1, errors={0: why}) for estimand in self.cell.truths}
        return [self._batch(replications, estimates, self._warnings_by_row(replications))]

    def _warnings_by_row(self, replications: range) -> dict[int, str]:
        if not self.caught:
            return {}
        together = take(self.caught)
        if len(replications) == 1:
            return {0: together}
        alone = (self._together(range(each, each + 1))[0].warnings for each in replications)
        by_row = {row: warned[0] for row, warned in enumerate(alone) if warned}
        return by_row or dict.fromkeys(range(len(replications)), together)

    def _batch(self, replications: range, estimates: dict[str, Estimates], warned: dict[int, str]) -> Batch:
        drawn = {
            each - replications.start: text
            for each, text in self.samples.warnings.items()
            if each in replications
        }
        return Batch(replications, estimates, drawn | warned)


def _with_inner_copies(result: dict[Any, Any]) -> dict[Any, Any]:
    return {estimand: part.copy() if type(part) is dict else part for estimand, part in result.items()}
