"""Tasks on a Dask cluster: a local one, or the one at a scheduler's address."""

import contextlib
import logging
import sys
import time
from concurrent.futures import Future
from typing import Any

from simstudy.errors import ConfigError, RunError
from simstudy.plan.build import Plan
from simstudy.runner.payload import Payload, pack, run_task
from simstudy.runner.task import Task, TaskResult
from simstudy.runner.workers import ONE_THREAD

try:
    import dask
    import distributed
except ImportError:
    raise ConfigError('backend=dask needs Dask. In the checkout, run: pip install ".[dask]"') from None

CONNECT_SECONDS = 10
RECOUNT_SECONDS = 2
LEAVE_CTRL_C_TO_THE_PARENT = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"
LOCAL_SETTINGS = {
    # Unlike spawn, joblib's method does not run the user's script again in every worker.
    "distributed.worker.multiprocessing-method": "loky",
    "distributed.scheduler.allowed-failures": 0,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    # Dask's default hands every temporary array back to the system, to be faulted in again.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
}


class DaskWorkers:
    deaths: tuple[type[BaseException], ...] = (distributed.KilledWorker, MemoryError)

    def __init__(self, plan: Plan, address: str | None, count: int) -> None:
        payload = pack(plan)
        with contextlib.ExitStack() as opened:
            target = address or _local_cluster(count, opened)
            try:
                client = distributed.Client(target, timeout=CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError):
                raise ConfigError(f"No Dask scheduler answers at {address}. Check backend.address.") from None
            self._client = opened.enter_context(contextlib.closing(client))
            self._executor = client.get_executor(pure=False)
            # A task's result, unlike scattered data, is made again when the worker that held it dies.
            self._payload = client.submit(_received, payload, pure=False)
            self._count, self._counted = len(client.nthreads()), time.monotonic()
            self._opened = opened.pop_all()
        if not self._count:
            print(f"Waiting for workers to join {address}.", file=sys.stderr)

    def count(self) -> int:
        if time.monotonic() - self._counted > RECOUNT_SECONDS:
            try:
                self._count, self._counted = len(self._client.nthreads()), time.monotonic()
            except (OSError, RuntimeError, AttributeError):
                raise RunError(
                    "The Dask scheduler has gone. Start it and run again: finished work is kept."
                ) from None
        return max(1, self._count)

    def submit(self, task: Task) -> Future[TaskResult]:
        future: Future[TaskResult] = self._executor.submit(_run_task, self._payload, _Opaque(task))
        return future

    def release(self, future: Future[TaskResult]) -> None:
        pass

    def close(self) -> None:
        self._opened.close()


class _Opaque:
    """Keeps Dask from searching a long task for keys of its own."""

    def __init__(self, task: Task) -> None:
        self.task = task


def _run_task(payload: Payload, opaque: _Opaque) -> TaskResult:
    return run_task(payload, opaque.task)


def _received(payload: Payload) -> Payload:
    return payload


def _local_cluster(count: int, opened: contextlib.ExitStack) -> Any:
    import joblib.externals.loky  # noqa: F401  (registers its start method)

    opened.enter_context(dask.config.set(LOCAL_SETTINGS))
    cluster = distributed.LocalCluster(
        n_workers=count,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        memory_limit=None,
        silence_logs=logging.CRITICAL,
        env=ONE_THREAD,
        preload=[LEAVE_CTRL_C_TO_THE_PARENT],
    )
    return opened.enter_context(cluster)
