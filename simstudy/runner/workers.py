"""Where tasks run: in this process, or in joblib's worker processes."""

import os
import signal
import threading
import time
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from typing import Any, Protocol

import threadpoolctl

from simstudy.plan.build import Plan
from simstudy.runner.payload import Payload, pack, run_task
from simstudy.runner.task import Task, TaskResult, TaskRunner

ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "NUMBA_NUM_THREADS",
    ),
    "1",
)


class Workers(Protocol):
    deaths: tuple[type[BaseException], ...]
    """What a task's future raises when the process that ran it has died."""

    def count(self) -> int: ...
    def submit(self, task: Task) -> Future[TaskResult]: ...
    def release(self, future: Future[TaskResult]) -> None: ...
    def close(self) -> None: ...


class ThisProcess:
    """No workers at all, so that a debugger or a profiler sees the user's code."""

    deaths: tuple[type[BaseException], ...] = (MemoryError,)

    def __init__(self, plan: Plan) -> None:
        self._runner = TaskRunner(plan)
        self._limits = threadpoolctl.threadpool_limits(1)

    def count(self) -> int:
        return 1

    def submit(self, task: Task) -> Future[TaskResult]:
        future: Future[TaskResult] = Future()
        try:
            future.set_result(self._runner.run(task))
        except MemoryError as error:
            future.set_exception(error)
        return future

    def release(self, future: Future[TaskResult]) -> None:
        pass

    def close(self) -> None:
        self._limits.restore_original_limits()


class JoblibWorkers:
    """joblib's processes, each in a pool of its own, so that one's death leaves the others working."""

    deaths: tuple[type[BaseException], ...] = (BrokenExecutor, MemoryError, KeyboardInterrupt)

    def __init__(self, plan: Plan, count: int) -> None:
        self._payload = pack(plan)
        self._count = count
        self._idle: list[Any] = []
        self._busy: dict[Future[TaskResult], Any] = {}

    def count(self) -> int:
        return self._count

    def submit(self, task: Task) -> Future[TaskResult]:
        """The task goes to the worker that was released last."""
        pool = self._idle.pop() if self._idle else self._new_pool()
        try:
            future: Future[TaskResult] = pool.submit(_run_task, task)
        except BrokenExecutor:
            pool.shutdown(kill_workers=True)
            pool = self._new_pool()
            future = pool.submit(_run_task, task)
        self._busy[future] = pool
        return future

    def release(self, future: Future[TaskResult]) -> None:
        self._idle.append(self._busy.pop(future))

    def close(self) -> None:
        # Each pool takes a moment to stop, so they stop side by side.
        pools = [*self._idle, *self._busy.values()]
        with ThreadPoolExecutor(max(1, len(pools))) as threads:
            list(threads.map(lambda pool: pool.shutdown(kill_workers=True), pools))

    def _new_pool(self) -> Any:
        from joblib.externals.loky import ProcessPoolExecutor

        arguments = (self._payload, os.getpid())
        return ProcessPoolExecutor(1, initializer=_start_worker, initargs=arguments, env=ONE_THREAD)


_payload: Payload


def _start_worker(payload: Payload, parent: int) -> None:
    global _payload
    _payload = payload
    # Ctrl-C reaches the whole process group. The parent answers it, by stopping the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_when_orphaned, args=(parent,), daemon=True).start()


def _exit_when_orphaned(parent: int) -> None:
    # On Windows the parent's id never changes, and may be that of a launcher.
    while os.getppid() == parent or os.name == "nt":
        time.sleep(0.5)
    os._exit(1)


def _run_task(task: Task) -> TaskResult:
    return run_task(_payload, task)
