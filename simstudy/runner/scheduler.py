"""Keeping the workers busy, saving what they return, and finding the estimator that kills them."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from dataclasses import dataclass

from simstudy.errors import RunError
from simstudy.plan.build import Plan
from simstudy.runner.backlog import Backlog, missing_jobs, total_rows
from simstudy.runner.progress import Progress
from simstudy.runner.task import TASK_SECONDS, Job, Outcome
from simstudy.runner.workers import Workers
from simstudy.store.worklog import WorkLog

SHORTEST_TASK_SECONDS = 0.05


@dataclass(frozen=True)
class Crash:
    """Where an estimator killed its process, twice running."""

    cell: int
    replication: int


class Scheduler:
    def __init__(
        self, plan: Plan, log: WorkLog, progress: Progress, start_workers: Callable[[], Workers]
    ) -> None:
        self._plan, self._log, self._progress = plan, log, progress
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
        """Compute whatever the log lacks of each cell's first `counts` replications."""
        while jobs := missing_jobs(self._plan, self._log, counts, self.crashes):
            self._progress.expect(total_rows(jobs))
            lost = self._share_out(Backlog(self._plan, jobs))
            self._losses += bool(lost)
            # One death may be bad luck, and is cheaper to forgive than to look into.
            for task in lost if self._losses > 1 else ():
                self._look_for_crash(task)

    def _share_out(self, backlog: Backlog) -> list[list[Job]]:
        """Work until the backlog is empty or a worker dies, and return the tasks that were lost."""
        running: dict[Future[Outcome], list[Job]] = {}
        lost: list[list[Job]] = []
        while running or (backlog.rows and not lost):
            count = self._workers.count()
            while backlog.rows and not lost and len(running) < count:
                # Shares shrink as the end nears, so that the workers finish together.
                share = backlog.rows if count == 1 else backlog.rows // (2 * count)
                task = backlog.take(max(1, share, int(self._rows_a_second * SHORTEST_TASK_SECONDS)))
                running[self._workers.submit(task)] = task
            for future in wait(running, timeout=TASK_SECONDS, return_when=FIRST_COMPLETED).done:
                task = running.pop(future)
                if outcome := self._saved(future, task):
                    backlog.give_back(outcome.unfinished)
                else:
                    lost.append(task)
        return lost

    def _saved(self, future: Future[Outcome], task: list[Job]) -> Outcome | None:
        """The task's outcome once it is stored, or None if its worker died."""
        try:
            if isinstance(future.exception(), self._workers.deaths):
                return None
            outcome = future.result()
        except CancelledError:
            raise RunError("The cluster cancelled the run. Run again: finished work is kept.") from None
        self._log.append(outcome.records)
        rows = total_rows(task) - total_rows(outcome.unfinished)
        self._rows_a_second = rows / outcome.seconds
        self._progress.advance(rows)
        return outcome

    def _look_for_crash(self, task: list[Job]) -> None:
        """Redo a lost task in small steps, with nothing else running, for as long as it can have run."""
        seconds = 0.0
        for step in self._steps(task):
            estimator = self._plan.estimators[step.estimators[0]]
            if estimator.name in self.crashes:
                continue
            if outcome := self._alone(step):
                seconds += outcome.seconds
                if seconds > 3 * TASK_SECONDS:
                    return
                continue
            length = (estimator.max_rows or step.rows) if estimator.blockwise else 1
            for start in range(step.start, step.stop, length):
                if not self._alone(step._replace(start=start, stop=min(start + length, step.stop))):
                    self.crashes[estimator.name] = Crash(step.cell, start)
                    return

    def _alone(self, job: Job) -> Outcome | None:
        return self._saved(self._workers.submit([job]), [job])

    def _steps(self, task: list[Job]) -> Iterator[Job]:
        for job in task:
            start = job.start
            while start < job.stop:
                stop = min(job.stop, self._plan.cells[job.cell].blocks.around(start).stop)
                yield from (Job(job.cell, (index,), start, stop) for index in job.estimators)
                start = stop
