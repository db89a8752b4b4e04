"""What a worker does: draw, estimate and measure for about a second, then hand the results back."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

from simstudy.draw.samples import draw
from simstudy.draw.strays import restoring, with_strays
from simstudy.draw.trouble import Warnings, recording_warnings
from simstudy.estimate.calls import Caller
from simstudy.measure.metrics import Measurer
from simstudy.measure.sheet import Sheet
from simstudy.plan.build import Plan
from simstudy.store.record import encode

TASK_SECONDS = 1.0


class Job(NamedTuple):
    """Some estimators on consecutive replications of a cell. Both are named by their position in the plan."""

    cell: int
    estimators: tuple[int, ...]
    start: int
    stop: int

    @property
    def rows(self) -> int:
        return len(self.estimators) * max(0, self.stop - self.start)


@dataclass(frozen=True)
class Outcome:
    records: list[bytes]
    unfinished: list[Job]
    seconds: float


class Performer:
    """A plan in one process. Seeding NumPy's global generator is slow, so it waits until a task uses it."""

    def __init__(self, plan: Plan) -> None:
        self._plan = with_strays(plan, numpys=False)
        self._seeds_numpys = False

    def perform(self, jobs: Sequence[Job]) -> Outcome:
        with restoring(self._plan) as used_numpys:
            outcome = _perform(self._plan, jobs)
            if self._seeds_numpys or not used_numpys():
                return outcome
            self._plan, self._seeds_numpys = with_strays(self._plan, numpys=True), True
            return _perform(self._plan, jobs)


def _perform(plan: Plan, jobs: Sequence[Job]) -> Outcome:
    began = perf_counter()
    deadline = began + TASK_SECONDS
    records, unfinished = [], []
    with recording_warnings() as caught:
        for position, job in enumerate(jobs):
            sheets = {index: Sheet() for index in job.estimators}
            unfinished = [each for each in _fill(sheets, plan, job, deadline, caught) if each.rows]
            records += [
                encode(plan.cells[job.cell], plan.estimators[index], plan.metrics, sheet)
                for index, sheet in sheets.items()
                if sheet.stop
            ]
            if unfinished or perf_counter() > deadline:
                unfinished += jobs[position + 1 :]
                break
    return Outcome(records, unfinished, perf_counter() - began)


def _fill(sheets: dict[int, Sheet], plan: Plan, job: Job, deadline: float, caught: Warnings) -> list[Job]:
    """Work through the job a block at a time, and return what the deadline leaves undone."""
    cell = plan.cells[job.cell]
    measurer = Measurer(cell, plan.metrics, caught)
    needs_whole_blocks = any(plan.estimators[index].blockwise for index in job.estimators)
    start = job.start
    while start < job.stop:
        block = cell.blocks.around(start)
        stop = min(block.stop, job.stop)
        later = job._replace(start=stop)
        clock = perf_counter()
        samples = draw(cell, block, block.stop if needs_whole_blocks else stop, caught)
        # Leaving a block half done means drawing it again, and parts estimators that share work.
        now = perf_counter()
        block_deadline = max(deadline, now + TASK_SECONDS / 2, now + 2 * (now - clock))
        for position, index in enumerate(job.estimators):
            estimator, sheet = plan.estimators[index], sheets[index]
            clock = perf_counter()
            for batch in Caller(estimator, cell, samples, caught).batches(start, stop, block_deadline):
                measurer.record(estimator, batch, sheet)
                began, clock = clock, perf_counter()
                sheet.extend(batch.replications, clock - began)
            if clock > block_deadline or sheet.stop < stop:
                waiting = Job(job.cell, job.estimators[position + 1 :], start, stop)
                return [Job(job.cell, (index,), sheet.stop, stop), waiting, later]
        if clock > deadline:
            return [later]
        start = stop
    return []
