"""A process that runs users' code, watched from outside so as to trace a hang or a crash to its call."""

import contextlib
import ctypes
import faulthandler
import math
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future, wait
from multiprocessing import resource_tracker
from multiprocessing.reduction import ForkingPickler
from pathlib import Path
from types import FunctionType
from typing import Any

import cloudpickle
import psutil

from simstudy.runner import position
from simstudy.runner.incidents import Cause, Incident
from simstudy.runner.messages import Task, TaskResult
from simstudy.runner.payload import Payload, run_task
from simstudy.runner.position import CELL, NOWHERE, PAUSES, SCENARIO, Place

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
# Otherwise each process loops over a set of strings in an order of its own.
SAME_SET_ORDER = {"PYTHONHASHSEED": "0"}
# glibc would hand each block's arrays back to the system, and take their pages anew for the next block.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**26)}
LOOK_SECONDS = 0.05
# A process imports and compiles once, in whichever fit comes first. That time is not the fit's.
PREPARING = ("importlib._bootstrap", "_frozen_importlib", "numba.core", "filelock")
PR_SET_PDEATHSIG = 1


class WorkerProcess:
    """It starts with its first task at the latest, and again after an incident.

    One thread runs it; any may close it.
    """

    def __init__(self, payload: Payload, idle_seconds: float | None = None) -> None:
        """After `idle_seconds` without a task the process ends, until there is another."""
        self._payload, self._idle_seconds = payload, idle_seconds
        self._file = position.new_file()
        self._slots = position.shared_slots(self._file)
        self._pool: Any = None
        self._lock, self._closed = threading.Lock(), False
        self.latest: tuple[Place, float] | None = None
        """The call that is running, and for how many seconds it has been."""

    def start(self) -> None:
        """Load the study ahead of the first task, which meets any fault again and reports it."""
        self._submit(Task([]))

    def run(self, task: Task) -> TaskResult | Incident:
        self._slots[CELL] = NOWHERE
        try:
            future = self._submit(task)
            outcome: TaskResult | Incident = self._watch(future, task) or future.result()
        except (BrokenExecutor, MemoryError, KeyboardInterrupt) as error:
            # The system ends a process that takes too much memory with SIGKILL.
            lacks_memory = isinstance(error, MemoryError) or "SIGKILL(" in str(error)
            outcome = Incident(Cause.MEMORY if lacks_memory else Cause.CRASH, position.place_in(self._slots))
        self.latest = None
        if isinstance(outcome, Incident):
            self._stop()
        return outcome

    def close(self) -> None:
        self._closed = True
        self._stop()
        with contextlib.suppress(OSError):  # Windows keeps a file that is mapped
            self._file.unlink()

    def _submit(self, task: Task) -> Future[TaskResult]:
        # Threads that start at a part of joblib can each find the rest half imported.
        import joblib  # noqa: F401
        from joblib.externals.loky import ProcessPoolExecutor

        with self._lock:
            if self._closed:
                raise BrokenExecutor
            self._pool = self._pool or ProcessPoolExecutor(
                1,
                timeout=self._idle_seconds,
                initializer=_start,
                initargs=(self._payload, self._file, os.getpid()),
                env=ONE_THREAD | SAME_SET_ORDER | KEEP_MEMORY,
            )
            with _ctrl_c_blocked():
                future: Future[TaskResult] = self._pool.submit(_run_task, task)
        return future

    def _watch(self, future: Future[TaskResult], task: Task) -> Incident | None:
        """Wait for the task, or until one call in it has taken too long."""
        seen, seconds, looked = None, 0.0, time.monotonic()
        while not wait([future], LOOK_SECONDS).done and not self._closed:
            before, looked = looked, time.monotonic()
            values = self._slots.tolist()
            # A machine that slept, or a job that was suspended, adds no more than a second.
            seconds = seconds + min(looked - before, 1) if values == seen else 0
            seen, place = values, position.place_in(values)
            self.latest = place and (place, seconds)
            if place and seconds > (task.timeout or math.inf):
                return Incident(Cause.TIMEOUT, place)
            if (
                place
                and place.estimator != SCENARIO
                and seconds > task.patience.get(place.estimator, math.inf)
            ):
                return Incident(Cause.SLOW, place)
        return None if future.done() else Incident(Cause.CRASH, None)

    def _stop(self) -> None:
        with self._lock:
            pool, self._pool = self._pool, None
            if pool is not None:
                pool.shutdown(kill_workers=True)


@contextlib.contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """In this thread and a process that it starts, which would print a traceback until `_start` has run."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting it unblocks the signal
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


_payload: Payload


def _start(payload: Payload, file: Path, parent: int) -> None:
    global _payload
    _payload, position.slots = payload, position.shared_slots(file)
    # Users' code may start processes of its own, and Python's methods do not know joblib's.
    multiprocessing.set_start_method(None, force=True)
    ForkingPickler.reducer_override = staticmethod(_by_value)  # type: ignore[method-assign, assignment]
    # Ctrl-C reaches the whole process group. The parent answers it, by stopping the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    if sys.platform == "linux":
        # The thread below cannot run while C code holds the interpreter.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    threading.Thread(target=_keep_watch, args=(parent, threading.get_ident()), daemon=True).start()


def _by_value(value: Any) -> Any:
    """For an estimator's own `multiprocessing.Pool`. Users' code here is a copy, which no name leads to."""
    if isinstance(value, FunctionType | type) and value.__module__ in ("__main__", *_payload.sources):
        return cloudpickle.loads, (cloudpickle.dumps(value),)
    return NotImplemented


def _keep_watch(parent: int, main_thread: int) -> None:
    """Restart the clock of a call that is importing or compiling, and exit when the parent has."""
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            for _ in range(10):
                time.sleep(LOOK_SECONDS)
                position.slots[PAUSES] += _is_preparing(main_thread)
    os._exit(1)


def _is_preparing(thread: int) -> bool:
    frames = traceback.walk_stack(sys._current_frames().get(thread))
    return any(str(frame.f_globals.get("__name__")).startswith(PREPARING) for frame, _ in frames)


def _run_task(task: Task) -> TaskResult:
    # joblib would print a stack for every crash. `simstudy replay` shows one.
    faulthandler.disable()
    return run_task(_payload, task)
