"""Tasks on a Dask cluster: a local one, or the one at a scheduler's address.

Each of Dask's threads watches a process that runs users' code, so that a hang or a crash never takes Dask's
own worker with it.
"""

import contextlib
import logging
import multiprocessing
import sys
import threading
import time
from collections import defaultdict
from concurrent.futures import CancelledError
from typing import Any

from simstudy.errors import ConfigError, RunError
from simstudy.plan.build import Plan
from simstudy.runner.incidents import Cause, Incident
from simstudy.runner.messages import Task, TaskResult
from simstudy.runner.payload import Payload, pack
from simstudy.runner.position import Place
from simstudy.runner.worker_process import WorkerProcess
from simstudy.runner.workers import Pending

try:
    import dask
    import distributed
except ImportError:
    raise ConfigError('backend=dask needs Dask. In the checkout, run: pip install ".[dask]"') from None

CONNECT_SECONDS = 10
RECOUNT_SECONDS = 2
# An adaptive cluster wants a worker for every five seconds of queued work, and a task takes about one.
TASKS_A_THREAD = 8
# A run that was killed cannot close its processes on a cluster that outlives it.
IDLE_SECONDS = 300
LOCAL_SETTINGS = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
}
LOST_SCHEDULER = (OSError, RuntimeError, AttributeError)


class DaskWorkers:
    def __init__(self, plan: Plan, address: str | None, count: int) -> None:
        payload = pack(plan)
        self._identity, self._tasks_a_thread = payload.identity, TASKS_A_THREAD if address else 1
        self._last_worker: str | None = None
        with contextlib.ExitStack() as opened:
            target = address or _local_cluster(count, opened)
            try:
                client = distributed.Client(target, timeout=CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError):
                raise ConfigError(f"No Dask scheduler answers at {address}. Check backend.address.") from None
            self._client = opened.enter_context(contextlib.closing(client))
            opened.callback(self._on_every_worker, _close)
            # A task's result, unlike scattered data, is made again when the worker that held it dies.
            self._payload = client.submit(_received, payload, pure=False)
            self._threads, self._counted = sum(client.nthreads().values()), time.monotonic()
            self._opened = opened.pop_all()
        if not self._threads:
            print(f"Waiting for workers to join {address}.", file=sys.stderr)

    def count(self) -> int:
        if time.monotonic() - self._counted > RECOUNT_SECONDS:
            try:
                self._threads, self._counted = sum(self._client.nthreads().values()), time.monotonic()
            except LOST_SCHEDULER:
                raise RunError(
                    "The Dask scheduler has gone. Start it and run again: finished work is kept."
                ) from None
        return max(1, self._threads) * self._tasks_a_thread

    def submit(self, task: Task) -> Pending:
        # Where tasks queue, the worker has gone on to other data already.
        is_free = self._last_worker and self._tasks_a_thread == 1
        where = {"workers": [self._last_worker], "allow_other_workers": True} if is_free else {}
        self._last_worker = None
        executor = self._client.get_executor(pure=False, **where)
        future: Pending = executor.submit(_run_task, self._payload, _Opaque(task))
        return future

    def outcome(self, future: Any) -> TaskResult | Incident:
        outcome: TaskResult | Incident
        try:
            self._last_worker, outcome = future.result()
        except distributed.KilledWorker:
            return Incident(Cause.CRASH, None)
        except CancelledError:
            raise RunError("The cluster cancelled the run. Run again: finished work is kept.") from None
        return outcome

    def calls(self) -> list[tuple[Place, float]]:
        return [call for calls in self._on_every_worker(_calls) for call in calls]

    def close(self) -> None:
        self._opened.close()

    def _on_every_worker(self, function: Any) -> list[Any]:
        """The answers of those that give one."""

        async def ask() -> Any:
            return await self._client.run(function, self._identity, on_error="ignore")

        try:
            return list(self._client.sync(ask, callback_timeout=CONNECT_SECONDS).values())
        except LOST_SCHEDULER:
            return []


class _Opaque:
    """Keeps Dask from searching a long task for keys of its own."""

    def __init__(self, task: Task) -> None:
        self.task = task


# On a Dask worker: by run, and then by the thread that watches it. None once the run has closed.
_processes: dict[str, dict[int, WorkerProcess] | None] = defaultdict(dict)


def _run_task(payload: Payload, opaque: _Opaque) -> tuple[str, TaskResult | Incident]:
    if (own := _processes[payload.identity]) is None:
        raise CancelledError
    # Dask marks its workers as daemons, which Python lets start no process.
    multiprocessing.current_process().daemon = False
    if (thread := threading.get_ident()) not in own:
        own[thread] = WorkerProcess(payload, IDLE_SECONDS)
    return distributed.get_worker().address, own[thread].run(opaque.task)


def _calls(identity: str) -> list[tuple[Place, float]]:
    return [call for process in list((_processes[identity] or {}).values()) if (call := process.latest)]


def _close(identity: str) -> None:
    own, _processes[identity] = _processes[identity], None
    for process in list((own or {}).values()):
        process.close()


def _received(payload: Payload) -> Payload:
    return payload


def _local_cluster(count: int, opened: contextlib.ExitStack) -> Any:
    """Its workers only watch processes, so they can be threads of this one."""
    opened.enter_context(dask.config.set(LOCAL_SETTINGS))
    cluster = distributed.LocalCluster(
        n_workers=count,
        threads_per_worker=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address=None,
        # Even without a dashboard it serves HTTP, by default on a port that another cluster may have.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        memory_limit=None,
        silence_logs=logging.CRITICAL,
    )
    return opened.enter_context(cluster)
