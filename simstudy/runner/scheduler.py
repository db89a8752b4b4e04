"""Keeping the workers busy, saving what they return, and going on after a fit that hangs or crashes."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from dataclasses import replace

import pyarrow as pa

from simstudy.config.study import Study
from simstudy.errors import RunError
from simstudy.plan.build import Plan
from simstudy.runner.incidents import Cause, GivenUp, Incident, Incidents
from simstudy.runner.messages import Task, TaskResult, WorkItem
from simstudy.runner.position import SCENARIO
from simstudy.runner.progress import Progress
from simstudy.runner.shards import share_of
from simstudy.runner.task import TASK_SECONDS
from simstudy.runner.work_queue import WorkQueue, missing_items, only, stored_fits, total_rows
from simstudy.runner.workers import Pending, Workers
from simstudy.store.work import Work

SHORTEST_TASK_SECONDS = 0.05
# With more work than this left, cells advance together.
LONG_RUN_SECONDS = 10
# A fit is named once it has run this long. Without a timeout, its estimator then waits for the others.
SLOW_FIT_SECONDS = 10.0
# An estimator that has returned nothing anywhere is given up for good after so many cells.
MOST_CELLS_GIVEN_UP = 10
MOST_UNTRACED_DEATHS = 4


class Scheduler:
    def __init__(
        self, study: Study, plan: Plan, work: Work, progress: Progress, get_workers: Callable[[], Workers]
    ) -> None:
        self._plan, self._work, self._progress = plan, work, progress
        self._get_workers, self._study, self._timeout = get_workers, study, study.timeout
        self._started: Workers | None = None
        self._incidents = Incidents(study.timeout, self._has_returned)
        self._postponed: set[int] = set()
        self._hopeless: set[int] = set()
        self._untraced_deaths = 0
        self._rows_a_second = self._looked = 0.0
        self.while_waiting: list[Callable[[], object]] = []
        """Each is called once, as soon as the workers have new rows to compute."""

    @property
    def _workers(self) -> Workers:
        if self._started is None:
            self._started = self._get_workers()
        return self._started

    def close(self) -> None:
        if self._started is not None:
            self._started.close()

    def given_up(self) -> dict[str, GivenUp]:
        """By the estimator's name, the first cell in which some of its rows were never tried."""
        return {
            self._plan.estimators[estimator].name: cells[min(cells)]
            for estimator, cells in self._incidents.given_up.items()
            if cells
        }

    def own(self, items: Iterable[WorkItem]) -> list[WorkItem]:
        """The part of these items that falls to this shard."""
        shard, replications = self._study.shard, self._study.replications
        return list(items if shard is None else share_of(items, self._plan, replications, shard))

    def complete(self, counts: Sequence[int], estimator: int | None = None) -> None:
        """Compute what is missing of each cell's first `counts` replications, for one estimator or all."""

        def is_wanted(cell: int, each: int) -> bool:
            return estimator in (None, each) and self._is_hopeful(cell, each)

        while items := only(self.own(missing_items(self._plan, self._work, counts)), is_wanted):
            self._progress.expect(total_rows(items))
            prompt = only(items, self._is_prompt)
            estimators = {need.estimator for item in prompt for need in item.needs}
            watched = estimators if len(estimators) > 1 and not self._timeout else ()
            settings = Task([], timeout=self._timeout, patience=dict.fromkeys(watched, SLOW_FIT_SECONDS))
            queue = WorkQueue(self._plan, prompt or items)
            for result, rows in self._results(queue, settings):
                self._work.add(result.tables)
                self._progress.advance(rows)

    def rerun(self, items: Sequence[WorkItem]) -> list[pa.Table]:
        """Compute this shard's part of the items, in order and from fresh draws, and store nothing."""
        queue = WorkQueue(self._plan, self.own(items), in_order=True)
        results = self._results(queue, Task([], timeout=self._timeout, afresh=True))
        return [table for result, _ in results for table in result.tables]

    def _results(self, queue: WorkQueue, settings: Task) -> Iterator[tuple[TaskResult, int]]:
        """Work until the queue is empty. Yields each result with its number of rows."""
        running: dict[Pending, tuple[list[WorkItem], float]] = {}
        is_wanted = self._is_prompt if settings.patience else self._is_hopeful
        while running or queue.rows:
            count = self._workers.count()
            while queue.rows and len(running) < count:
                items = self._next_items(queue, count)
                if len(running) % 2 and not (self._rows_a_second or settings.afresh):
                    # Workers that begin with different estimators compile their code side by side.
                    items = [item._replace(needs=item.needs[::-1]) for item in items]
                exclusions = self._incidents.exclusions(item.cell for item in items)
                task = replace(
                    settings, items=items, stored=stored_fits(items, self._work), exclusions=exclusions
                )
                running[self._workers.submit(task)] = items, time.monotonic()
            while self.while_waiting and not settings.afresh:
                self.while_waiting.pop()()
            # One at a time, so that what a task leaves undone goes back to the worker that has its data.
            done = wait(running, timeout=TASK_SECONDS, return_when=FIRST_COMPLETED).done
            if future := next((each for each in running if each in done), None):
                (items, _), outcome = running.pop(future), self._workers.outcome(future)
                if isinstance(outcome, Incident):
                    self._recover(outcome, items, queue)
                    queue.keep(is_wanted)
                else:
                    rows = total_rows(items) - total_rows(outcome.unfinished)
                    self._rows_a_second, self._untraced_deaths = rows / outcome.seconds, 0
                    queue.give_back(only(outcome.unfinished, is_wanted))
                    yield outcome, rows
            self._name_slow_fits(submitted for _, submitted in running.values())

    def _next_items(self, queue: WorkQueue, workers: int) -> list[WorkItem]:
        # Shares shrink as the end nears, so that the workers finish together.
        share = queue.rows if workers == 1 else queue.rows // (2 * workers)
        is_long = 0 < self._rows_a_second * LONG_RUN_SECONDS < queue.rows
        rows = max(1, share, int(self._rows_a_second * SHORTEST_TASK_SECONDS))
        return queue.take(rows, in_stages=is_long and len(self._plan.cells) > 1)

    def _recover(self, incident: Incident, items: list[WorkItem], queue: WorkQueue) -> None:
        """Put a lost task back, so that the call at fault cannot lose the rest of it again."""
        if (place := incident.place) is None:
            self._untraced_deaths += 1
            if self._untraced_deaths > MOST_UNTRACED_DEATHS * self._workers.count():
                raise RunError(
                    "Workers keep dying outside any fit. Check that the study's modules import, and that "
                    "there is memory for this many jobs. Finished work is kept."
                )
            queue.give_back(items)
            return
        queue.redo(items, place)
        if incident.cause == Cause.SLOW:
            self._postpone(place.estimator, place.describe(self._plan))
        else:
            needed = {need.estimator for item in items if item.cell == place.cell for need in item.needs}
            estimators = needed if place.estimator == SCENARIO else {place.estimator}
            self._incidents.record(incident.cause, place, estimators)
            self._hopeless |= set(filter(self._is_hopeless, estimators))

    def _postpone(self, estimator: int, fit: str) -> None:
        if estimator not in self._postponed:
            self._postponed.add(estimator)
            self._progress.say(
                f"The other estimators go first, since {fit}, has run for {SLOW_FIT_SECONDS:g} s."
            )

    def _is_prompt(self, cell: int, estimator: int) -> bool:
        return estimator not in self._postponed and self._is_hopeful(cell, estimator)

    def _is_hopeful(self, cell: int, estimator: int) -> bool:
        return estimator not in self._hopeless and cell not in self._incidents.given_up[estimator]

    def _is_hopeless(self, estimator: int) -> bool:
        return len(self._incidents.given_up[estimator]) >= MOST_CELLS_GIVEN_UP and not any(
            self._has_returned(cell, estimator) for cell in range(len(self._plan.cells))
        )

    def _has_returned(self, position: int, estimator: int) -> bool:
        cell, name = self._work.outline.cells[position], self._plan.estimators[estimator].name
        stored = self._work.fits_of(cell.key, name)
        return any(fits.code == cell.codes.fits[name] and fits.limits is None for fits in stored)

    def _name_slow_fits(self, submitted: Iterable[float]) -> None:
        if (now := time.monotonic()) - self._looked < TASK_SECONDS:
            return
        self._looked = now
        calls = self._workers.calls() if now - min(submitted, default=now) > SLOW_FIT_SECONDS else []
        slow = sorted(dict(calls).items(), key=lambda call: -call[1])
        self._progress.wait_for(
            [(place.describe(self._plan), seconds) for place, seconds in slow if seconds > SLOW_FIT_SECONDS]
        )
