"""Where tasks run: in this process, or in joblib's worker processes."""

import contextlib
import functools
import gc
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Protocol

from simstudy.config.study import Study
from simstudy.plan.build import Plan
from simstudy.runner import position
from simstudy.runner.incidents import Cause, Incident
from simstudy.runner.messages import Task, TaskResult
from simstudy.runner.payload import pack
from simstudy.runner.position import Place
from simstudy.runner.settings import one_thread
from simstudy.runner.task import TaskRunner

Pending = Future[TaskResult | Incident]


class Workers(Protocol):
    def count(self) -> int:
        """How many tasks should be under way."""

    def submit(self, task: Task) -> Pending:
        """The task goes, if it can, to the worker whose outcome was taken last."""

    def outcome(self, future: Pending) -> TaskResult | Incident: ...

    def calls(self) -> list[tuple[Place, float]]:
        """The calls of users' code that are running, each with its seconds so far."""

    def close(self) -> None: ...


@contextlib.contextmanager
def workers_for(study: Study, plan: Plan, *, isolate: bool) -> Iterator[Callable[[], Workers]]:
    """Yields a function that gives the workers. joblib's start now, and load while the study is checked.

    With `isolate`, even jobs=1 uses a worker, so that a crash is survived.
    """
    if study.backend.name == "joblib" and study.jobs == 1 and not (isolate or study.timeout):
        yield functools.partial(ThisProcess, plan)
        return
    import joblib

    count = study.jobs or joblib.cpu_count()
    if study.backend.name == "joblib":
        with contextlib.closing(JoblibWorkers(plan, count)) as workers:
            workers.start()
            yield lambda: workers
    else:
        from simstudy.runner.dask_workers import DaskWorkers

        yield functools.partial(DaskWorkers, plan, study.backend.address, count)


class ThisProcess:
    """No workers at all, so that a debugger or a profiler sees the user's code."""

    def __init__(self, plan: Plan) -> None:
        self._runner = TaskRunner(plan)
        self._limits = contextlib.ExitStack()
        self._limits.enter_context(one_thread(plan))
        # Full searches for garbage are put off. gc.freeze, as in a worker, would keep the caller's garbage.
        self._limits.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(*gc.get_threshold()[:2], 200)

    def count(self) -> int:
        return 1

    def submit(self, task: Task) -> Pending:
        future: Pending = Future()
        try:
            future.set_result(self._runner.run(task))
        except MemoryError:
            future.set_result(Incident(Cause.MEMORY, position.place_in(position.slots)))
        except KeyboardInterrupt as stop:
            if place := position.place_in(position.slots):
                stop.add_note(f"Stopped in {place.describe(self._runner.plan)}.")
            raise
        return future

    def outcome(self, future: Pending) -> TaskResult | Incident:
        return future.result()

    def calls(self) -> list[tuple[Place, float]]:
        return []

    def close(self) -> None:
        self._limits.close()


class JoblibWorkers:
    """joblib's processes, each in a pool of its own, so that one's death leaves the others working."""

    def __init__(self, plan: Plan, count: int) -> None:
        from simstudy.runner.worker_process import WorkerProcess

        payload = pack(plan)
        self._all = [WorkerProcess(payload) for _ in range(count)]
        self._idle = list(self._all)
        self._busy: dict[Pending, WorkerProcess] = {}
        self._watchers = ThreadPoolExecutor(count)

    def start(self) -> None:
        """Not in `__init__`, where a Ctrl-C would leave processes that nothing closes."""
        # Until each process exists, since a fork hangs while another thread is in a call of OpenBLAS.
        wait([self._watchers.submit(worker.start) for worker in self._all])

    def count(self) -> int:
        return len(self._all)

    def submit(self, task: Task) -> Pending:
        worker = self._idle.pop()
        future = self._watchers.submit(worker.run, task)
        self._busy[future] = worker
        return future

    def outcome(self, future: Pending) -> TaskResult | Incident:
        self._idle.append(self._busy.pop(future))
        return future.result()

    def calls(self) -> list[tuple[Place, float]]:
        return [call for worker in self._all if (call := worker.latest)]

    def close(self) -> None:
        # Each takes a moment to stop, so they stop side by side.
        with ThreadPoolExecutor(len(self._all)) as threads:
            list(threads.map(lambda worker: worker.close(), self._all))
        self._watchers.shutdown()
