"""Where tasks run: in this process, or in joblib's worker processes."""

import os
import signal
import threading
import time
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, Future
from typing import Any, Protocol

import threadpoolctl

from simstudy.plan.build import Plan
from simstudy.runner.parcel import Parcel, pack, perform_parcel
from simstudy.runner.task import Job, Outcome, Performer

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
    def submit(self, jobs: Sequence[Job]) -> Future[Outcome]: ...
    def close(self) -> None: ...


class ThisProcess:
    """No workers at all, so that a debugger or a profiler sees the user's code."""

    deaths: tuple[type[BaseException], ...] = (MemoryError,)

    def __init__(self, plan: Plan) -> None:
        self._performer = Performer(plan)
        self._limits = threadpoolctl.threadpool_limits(1)

    def count(self) -> int:
        return 1

    def submit(self, jobs: Sequence[Job]) -> Future[Outcome]:
        future: Future[Outcome] = Future()
        try:
            future.set_result(self._performer.perform(jobs))
        except MemoryError as error:
            future.set_exception(error)
        return future

    def close(self) -> None:
        self._limits.restore_original_limits()


class JoblibWorkers:
    """joblib's process pool, used directly: `Parallel` cannot take new tasks as earlier ones come back."""

    deaths: tuple[type[BaseException], ...] = (BrokenExecutor, MemoryError, KeyboardInterrupt)

    def __init__(self, plan: Plan, count: int) -> None:
        self._parcel = pack(plan)
        self._count = count
        self._pool = self._new_pool()

    def count(self) -> int:
        return self._count

    def submit(self, jobs: Sequence[Job]) -> Future[Outcome]:
        try:
            future: Future[Outcome] = self._pool.submit(_perform, jobs)
        except BrokenExecutor:
            self.close()
            self._pool = self._new_pool()
            future = self._pool.submit(_perform, jobs)
        return future

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)

    def _new_pool(self) -> Any:
        from joblib.externals.loky import ProcessPoolExecutor

        arguments = (self._parcel, os.getpid())
        return ProcessPoolExecutor(self._count, initializer=_start_worker, initargs=arguments, env=ONE_THREAD)


_parcel: Parcel


def _start_worker(parcel: Parcel, parent: int) -> None:
    global _parcel
    _parcel = parcel
    # Ctrl-C reaches the whole process group. The parent answers it, by stopping the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_when_orphaned, args=(parent,), daemon=True).start()


def _exit_when_orphaned(parent: int) -> None:
    # On Windows the parent's id never changes, and may be that of a launcher.
    while os.getppid() == parent or os.name == "nt":
        time.sleep(0.5)
    os._exit(1)


def _perform(jobs: Sequence[Job]) -> Outcome:
    return perform_parcel(_parcel, jobs)
