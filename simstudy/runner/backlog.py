"""The work that is still to do, and how it is cut into tasks."""

from collections import defaultdict, deque
from collections.abc import Container, Iterable, Sequence

from simstudy.plan.build import Plan
from simstudy.runner.task import Job
from simstudy.store.worklog import WorkLog

MAX_JOBS_A_TASK = 500


def missing_jobs(
    plan: Plan, log: WorkLog, counts: Sequence[int], abandoned: Container[str] = ()
) -> list[Job]:
    """What the log lacks. Estimators that lack the same replications share a job, and so one draw."""
    jobs = []
    for position, (cell, count) in enumerate(zip(plan.cells, counts, strict=True)):
        lacking = defaultdict(list)
        for index, estimator in enumerate(plan.estimators):
            for replications, stored in log.cover(cell, estimator, count):
                if stored is None and estimator.name not in abandoned:
                    lacking[replications].append(index)
        jobs += [Job(position, tuple(indices), each.start, each.stop) for each, indices in lacking.items()]
    return jobs


def total_rows(jobs: Iterable[Job]) -> int:
    return sum(job.rows for job in jobs)


class Backlog:
    def __init__(self, plan: Plan, jobs: Iterable[Job]) -> None:
        self._plan = plan
        self._jobs = deque(jobs)
        self.rows = total_rows(self._jobs)

    def take(self, rows: int) -> list[Job]:
        """The next jobs, of about this many rows in all."""
        taken: list[Job] = []
        while self._jobs and rows > 0 and len(taken) < MAX_JOBS_A_TASK:
            job = self._jobs.popleft()
            cut = self._cut(job, rows)
            if cut < job.stop:
                self._jobs.appendleft(job._replace(start=cut))
                job = job._replace(stop=cut)
            taken.append(job)
            rows -= job.rows
            self.rows -= job.rows
        return taken

    def give_back(self, jobs: Sequence[Job]) -> None:
        self._jobs.extendleft(reversed(jobs))
        self.rows += total_rows(jobs)

    def _cut(self, job: Job, rows: int) -> int:
        """Where to end a job after so many rows: inside a block only if it is short and all plain."""
        cut = job.start + max(1, rows // len(job.estimators))
        block = self._plan.cells[job.cell].blocks.around(cut - 1)
        plain = not any(self._plan.estimators[index].blockwise for index in job.estimators)
        return cut if plain and block.start <= job.start else block.stop
