"""What a worker does: draw, estimate and measure for about a second, then hand back the rows."""

import functools
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from time import perf_counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from simstudy.draw.capture import Capture, capturing
from simstudy.draw.containers import bytes_in, take
from simstudy.draw.datasets import Datasets, draw, draw_blocks
from simstudy.draw.global_rngs import GlobalRngs
from simstudy.estimate.batch import DATA_CHECK, Batch, Fits
from simstudy.measure.evaluation import Evaluator
from simstudy.measure.stored import NotStored
from simstudy.plan.build import Plan
from simstudy.plan.opened_files import watching_files
from simstudy.runner import position
from simstudy.runner.incidents import TIMED_OUT, Exclusions
from simstudy.runner.messages import Need, Task, TaskResult, WorkItem
from simstudy.runner.position import CELL, DRAWING, ESTIMATOR, NOWHERE, REPLICATION, SCENARIO, TOGETHER
from simstudy.runner.reuse.input_files import file_tables
from simstudy.store.segments import Limits, TableBuilder, metric_code, restore_fits

TASK_SECONDS = 1.0
TASK_ROWS = 1_000_000
# A plain scenario's data sets are drawn a chunk at a time. These bound a chunk.
CHUNK_SECONDS = 0.1
CHUNK_BYTES = 16_000_000
CHUNK_REPLICATIONS = 2000
CHUNK_GROWTH = 30
# Joined blocks stay within the processor's cache.
JOINED_BYTES = 2_000_000
# Below this time a row, seeding NumPy's global generator for each call would be noticed.
FAST_ROW_SECONDS = 0.001


class Evaluation(NamedTuple):
    evaluator: Evaluator
    fits: Fits
    metrics: list[Batch]
    stored_id: str | None
    """The id of the stored fits, if they served as they are."""
    seconds: float
    """Of one row."""
    lost: Collection[str] = ()
    """The reasons of its rows that hung or crashed."""


@dataclass
class _Pace:
    """What this process has seen of a cell."""

    rows: int = 0
    seconds_a_row: float = np.inf
    bytes_a_row: int = 1
    draw_seconds: float = np.inf

    def next_rows(self) -> int:
        """How many replications plain estimators take next."""
        limits = (
            CHUNK_SECONDS / self.seconds_a_row,
            CHUNK_BYTES / self.bytes_a_row,
            CHUNK_GROWTH * self.rows,
        )
        return max(1, int(min(CHUNK_REPLICATIONS, *limits)))


class TaskRunner:
    """A plan in one process. It keeps the latest data sets, with which the next task often goes on."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.rngs = plan, GlobalRngs(plan)
        self._datasets: Datasets | None = None
        self._paces: dict[int, _Pace] = {}
        self._first_bytes: dict[int, int] = {}

    def run(self, task: Task) -> TaskResult:
        began, builder, unfinished = perf_counter(), TableBuilder(), list(reversed(task.items))
        apart: list[pa.Table] = []
        if task.afresh:
            self._datasets = None
        with capturing(self.rngs) as capture, watching_files() as opened:
            capture.position = position.slots
            while unfinished:
                evaluations, rest = self.step(unfinished.pop(), task, capture, began + 1.5 * TASK_SECONDS)
                capture.position[CELL] = NOWHERE
                for evaluation in evaluations:
                    if evaluation.lost:
                        apart += _with(TableBuilder(_limits(evaluation, task)), evaluation).tables()
                    else:
                        _with(builder, evaluation)
                unfinished += reversed(rest)
                if perf_counter() > began + TASK_SECONDS or builder.rows > TASK_ROWS:
                    break
        tables = file_tables(self.plan, opened) + builder.tables() + apart
        return TaskResult(tables, unfinished[::-1], perf_counter() - began)

    def step(
        self, item: WorkItem, task: Task, capture: Capture, deadline: float
    ) -> tuple[list[Evaluation], list[WorkItem]]:
        """Evaluate the item's first chunk. Returns the results, and what is left of the item."""
        pace = self._paces.setdefault(item.cell, _Pace())
        began, numpy_users = perf_counter(), len(self.rngs.numpy_users)
        self._watch_numpy(item.cell, SCENARIO)
        evaluations, rest = self._evaluate_chunk(item, task, capture, deadline)
        self.rngs.watch_numpy(None)
        if len(self.rngs.numpy_users) > numpy_users:
            self._datasets = None
            return self.step(item, task, capture, deadline)
        pace.rows = len(evaluations[0].fits.replications)
        pace.seconds_a_row = (perf_counter() - began) / pace.rows
        if self._datasets and self._datasets.shared:
            kept = bytes_in([each.value for each in self._datasets.shared.values()])
            pace.bytes_a_row = max(pace.bytes_a_row, kept // pace.rows)
            if len(rest) == 1:  # every estimator has had these rows
                self._datasets.shared.clear()
        divisible = pace.draw_seconds < CHUNK_SECONDS
        return evaluations, [each._replace(divisible=divisible) for each in rest if each.rows]

    def _watch_numpy(self, cell: int, caller: int) -> None:
        """`caller` is an estimator with its metrics, or SCENARIO for all else. Slow rows never run twice."""
        is_fast = self._paces[cell].seconds_a_row < FAST_ROW_SECONDS
        self.rngs.watch_numpy(caller if is_fast else None)

    def chunk(self, item: WorkItem, capture: Capture) -> range:
        """The replications that are drawn together for the item's first."""
        cell, pace = self.plan.cells[item.cell], self._paces.setdefault(item.cell, _Pace())
        if cell.blockwise:
            return self._blocks(item, capture)
        if any(self.plan.estimators[need.estimator].blockwise for need in item.needs):
            # Block-wise code always gets the same rows together, so only the first data set may size a block.
            if item.cell not in self._first_bytes:
                self._first_bytes[item.cell] = _bytes_a_row(draw(cell, range(1), capture))
            return cell.blocks.at_most(CHUNK_BYTES // self._first_bytes[item.cell]).around(item.start)
        if (kept := self._datasets) and kept.cell is cell and item.start in kept.replications:
            return kept.replications
        return range(item.start, min(item.stop, item.start + pace.next_rows()))

    def _blocks(self, item: WorkItem, capture: Capture) -> range:
        """The item's first block; or several small ones, if all the code takes any rows together."""
        cell, pace = self.plan.cells[item.cell], self._paces[item.cell]
        block = cell.blocks.around(item.start)
        stop = min(item.stop, block.start + min(pace.next_rows(), JOINED_BYTES // pace.bytes_a_row))
        methods = [*(self.plan.estimators[need.estimator] for need in item.needs), *self.plan.metrics]
        if (
            stop <= block.stop
            or not all(each.any_rows for each in methods)
            or any(need.stored for need in item.needs)
        ):
            return block
        self._datasets = None
        self._datasets = draw_blocks(cell, range(block.start, cell.blocks.around(stop).start), capture)
        return self._datasets.replications

    def datasets(self, index: int, chunk: range, capture: Capture) -> Datasets:
        cell, kept = self.plan.cells[index], self._datasets
        if kept is None or kept.cell is not cell or kept.replications != chunk:
            self._datasets = kept = None  # or two chunks would be in memory
            began, pace = perf_counter(), self._paces[index]
            self._datasets = kept = draw(cell, chunk, capture)
            pace.draw_seconds = perf_counter() - began
            pace.bytes_a_row = max(pace.bytes_a_row, _bytes_a_row(kept))
        return kept

    def _evaluate_chunk(
        self, item: WorkItem, task: Task, capture: Capture, deadline: float
    ) -> tuple[list[Evaluation], list[WorkItem]]:
        capture.undrawable = task.exclusions.get((item.cell, SCENARIO), Exclusions()).failed
        _enter(capture, item.cell, SCENARIO, item.start)
        chunk = self.chunk(item, capture)
        datasets = functools.partial(self.datasets, item.cell, chunk, capture)
        stop = min(chunk.stop, item.stop)
        if not any(self.plan.estimators[need.estimator].blockwise for need in item.needs):
            stop = min(stop, item.start + self._paces[item.cell].next_rows())
        evaluations, later = [], item._replace(start=stop)
        for index, need in enumerate(item.needs):
            estimator, done = self.plan.estimators[need.estimator], item.start
            while done < stop:
                rows = (
                    call_around(done, chunk, estimator.max_rows) if estimator.blockwise else range(done, stop)
                )
                evaluations.append(self._evaluate(item.cell, need, rows, task, datasets, capture, deadline))
                done = evaluations[-1].fits.replications.stop
                if perf_counter() > deadline:
                    own = item._replace(needs=(need,), start=done, stop=stop, held=True)
                    others = item._replace(needs=item.needs[index + 1 :], stop=stop, held=True)
                    return evaluations, [own, others, later]
        return evaluations, [later]

    def _evaluate(
        self,
        cell: int,
        need: Need,
        rows: range,
        task: Task,
        datasets: Callable[[], Datasets],
        capture: Capture,
        deadline: float,
    ) -> Evaluation:
        plan, estimator = self.plan, self.plan.estimators[need.estimator]
        evaluator = Evaluator(plan.cells[cell], estimator, plan.estimand_of(estimator), plan.metrics, capture)
        exclusions = task.exclusions.get((cell, need.estimator), Exclusions())
        failed = (*exclusions.failed.items(), *capture.undrawable.items())
        lost = {replication: reason for replication, reason in failed if replication in rows}
        capture.excluded = {each: reason for each, reason in exclusions.failed.items() if each in rows}
        capture.singly = bool(lost) or any(each in rows for each in exclusions.singly)
        together = estimator.blockwise and len(rows) > 1 and not capture.singly
        _enter(capture, cell, need.estimator, rows.start, together=together)
        stored = None if capture.singly else need.stored
        if stored is not None and stored.start <= rows.start and rows.stop <= stored.stop:
            fits = restore_fits(stored, task.stored[stored.fits_id], rows, evaluator.cell)
            try:
                return self._reuse(evaluator, need, fits, functools.cache(lambda: datasets().only(rows)))
            except NotStored:
                capture.warnings.clear()
        drawn = datasets().only(rows)
        began = perf_counter()
        self._watch_numpy(cell, need.estimator)
        fits, metrics = evaluator.fit(drawn, deadline)
        self._watch_numpy(cell, SCENARIO)
        seconds = (perf_counter() - began + fits.borrowed_seconds) / len(fits.replications)
        return Evaluation(evaluator, fits, metrics, None, seconds, lost.values())

    def _reuse(
        self, evaluator: Evaluator, need: Need, fits: Fits, datasets: Callable[[], Datasets]
    ) -> Evaluation:
        assert need.stored is not None
        if need.check_data:
            drawn = datasets()
            same_data = np.array_equal(fits.columns[DATA_CHECK][:, 0], drawn.checks)
            if not same_data or drawn.errors or drawn.quantity != fits.quantity:
                raise NotStored
            evaluator.record_draws(fits, drawn)
        evaluator = replace(evaluator, metrics=[self.plan.metrics[each] for each in need.metrics])
        metrics = evaluator.measure_stored(fits, datasets)
        return Evaluation(
            evaluator, fits, metrics, None if need.check_data else need.stored.fits_id, need.stored.seconds
        )


def _enter(capture: Capture, cell: int, estimator: int, replication: int, *, together: bool = False) -> None:
    slots = capture.position
    slots[REPLICATION], slots[DRAWING], slots[TOGETHER] = replication, 0, together
    slots[ESTIMATOR], slots[CELL] = estimator, cell


def _with(builder: TableBuilder, evaluation: Evaluation) -> TableBuilder:
    evaluator = evaluation.evaluator
    fits_id = evaluation.stored_id or builder.add_fits(evaluator, evaluation.fits, evaluation.seconds)
    builder.add_metrics(evaluator, fits_id, evaluation.metrics)
    return builder


def _limits(evaluation: Evaluation, task: Task) -> Limits:
    evaluator = evaluation.evaluator
    timed_out = any(reason.startswith(TIMED_OUT) for reason in evaluation.lost)
    metrics = sorted(metric_code(evaluator.cell, metric) for metric in evaluator.metrics)
    return Limits(timeout=task.timeout if timed_out else None, metrics=metrics)


def call_around(replication: int, block: range, max_rows: int | None) -> range:
    """The rows that a block-wise estimator gets in the same call as this one."""
    length = max_rows or len(block)
    start = replication - (replication - block.start) % length
    return range(start, min(start + length, block.stop))


def _bytes_a_row(datasets: Datasets) -> int:
    first = next((row for row, each in enumerate(datasets.replications) if each not in datasets.errors), 0)
    rows = (datasets.data, datasets.hidden)
    drawn = take(rows, first) if datasets.cell.blockwise else [each and each[first] for each in rows]
    # An estimand's results take about ten numbers.
    return bytes_in(drawn) + 80 * len(datasets.quantity.estimands)
