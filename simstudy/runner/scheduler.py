"""Keeping the workers busy, saving what they return, and finding the estimator that crashes them."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from dataclasses import dataclass

from simstudy.errors import RunError
from simstudy.plan.build import Plan
from simstudy.runner.progress import Progress
from simstudy.runner.task import TASK_SECONDS, TaskResult, WorkItem
from simstudy.runner.work_queue import WorkQueue, as_task, missing_items, total_rows
from simstudy.runner.workers import Workers
from simstudy.store.work import Work

SHORTEST_TASK_SECONDS = 0.05


@dataclass(frozen=True)
class Crash:
    """Where an estimator killed its process, twice running."""

    cell: int
    replication: int


class Scheduler:
    def __init__(
        self, plan: Plan, work: Work, progress: Progress, start_workers: Callable[[], Workers]
    ) -> None:
        self._plan, self._work, self._progress = plan, work, progress
        self._start_workers = start_workers
        self._started: Workers | None = None
        self._losses = 0
        self._rows_a_second = 0.0
        self.crashes: dict[str, Crash] = {}
        """The estimators that were given up on, by name."""

    @property
    def _workers(self) -> Workers:
        if self._started is None:
            self._started = self._start_workers()
        return self._started

    def close(self) -> None:
        if self._started is not None:
            self._started.close()

    def complete(self, counts: Sequence[int]) -> None:
        """Compute whatever the stored work lacks of each cell's first `counts` replications."""
        while items := missing_items(self._plan, self._work, counts, self.crashes):
            self._progress.expect(total_rows(items))
            lost = self._share_out(WorkQueue(self._plan, items))
            self._losses += bool(lost)
            # Retry once before searching for the row that crashed the worker.
            for task in lost if self._losses > 1 else ():
                self._look_for_crash(task)

    def _share_out(self, queue: WorkQueue) -> list[list[WorkItem]]:
        """Work until the queue is empty or a worker dies, and return the tasks that were lost."""
        running: dict[Future[TaskResult], list[WorkItem]] = {}
        lost: list[list[WorkItem]] = []
        while running or (queue.rows and not lost):
            count = self._workers.count()
            while queue.rows and not lost and len(running) < count:
                # Shares shrink as the end nears, so that the workers finish together.
                share = queue.rows if count == 1 else queue.rows // (2 * count)
                items = queue.take(max(1, share, int(self._rows_a_second * SHORTEST_TASK_SECONDS)))
                running[self._workers.submit(as_task(items, self._work))] = items
            # One at a time, so that what a task leaves undone goes back to the worker that has its data.
            done = wait(running, timeout=TASK_SECONDS, return_when=FIRST_COMPLETED).done
            if future := next((each for each in running if each in done), None):
                items = running.pop(future)
                if result := self._saved(future, items):
                    queue.give_back(result.unfinished)
                else:
                    lost.append(items)
        return lost

    def _saved(self, future: Future[TaskResult], items: list[WorkItem]) -> TaskResult | None:
        """The task's result once it is stored, or None if its worker died."""
        try:
            error = future.exception()
            self._workers.release(future)
            if isinstance(error, self._workers.deaths):
                return None
            result = future.result()
        except CancelledError:
            raise RunError("The cluster cancelled the run. Run again: finished work is kept.") from None
        self._work.add(result.tables)
        rows = total_rows(items) - total_rows(result.unfinished)
        self._rows_a_second = rows / result.seconds
        self._progress.advance(rows)
        return result

    def _look_for_crash(self, items: list[WorkItem]) -> None:
        """Redo a lost task in small steps, with nothing else running, for as long as it can have run."""
        seconds = 0.0
        for step in self._steps(items):
            estimator = self._plan.estimators[step.needs[0].estimator]
            if estimator.name in self.crashes:
                continue
            if result := self._alone(step):
                seconds += result.seconds
                if seconds > 3 * TASK_SECONDS:
                    return
                continue
            length = (estimator.max_rows or step.rows) if estimator.blockwise else 1
            for start in range(step.start, step.stop, length):
                if not self._alone(step._replace(start=start, stop=min(start + length, step.stop))):
                    self.crashes[estimator.name] = Crash(step.cell, start)
                    return

    def _alone(self, item: WorkItem) -> TaskResult | None:
        return self._saved(self._workers.submit(as_task([item], self._work)), [item])

    def _steps(self, items: list[WorkItem]) -> Iterator[WorkItem]:
        for item in items:
            start = item.start
            while start < item.stop:
                stop = min(item.stop, self._plan.cells[item.cell].blocks.around(start).stop)
                yield from (WorkItem(item.cell, (need,), start, stop) for need in item.needs)
                start = stop
