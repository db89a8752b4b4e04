"""Draws figures side by side. A new process would spend longer on imports than on drawing, so it forks."""

import contextlib
import gc
import multiprocessing
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def forked_map(function: Callable[[Item], Result], items: Sequence[Item], jobs: int | None) -> list[Result]:
    """In up to `jobs` copies of this process. In this one for one job, or off Linux, where that is unsafe.

    What a copy fails to deliver is done here, so any error is raised here too.
    """
    done: dict[int, Result] = {}
    collects = gc.isenabled()
    gc.disable()  # a few figures leave little garbage, and the search for it takes a sixth of the time
    try:
        if sys.platform == "linux" and jobs != 1 and not multiprocessing.current_process().daemon:
            done = _in_copies(function, items, min(jobs or len(os.sched_getaffinity(0)), len(items)))
        return [done[i] if i in done else function(item) for i, item in enumerate(items)]
    finally:
        if collects:
            gc.enable()


def _in_copies(function: Callable[[Item], Result], items: Sequence[Item], count: int) -> dict[int, Result]:
    context = multiprocessing.get_context("fork")
    waiting = context.SimpleQueue()
    for position in [*range(len(items)), *[None] * count]:
        waiting.put(position)
    copies = []
    done: dict[int, Result] = {}
    try:
        for _ in range(count):
            reader, writer = context.Pipe(duplex=False)
            copy = context.Process(target=_work, args=(function, items, waiting, reader, writer))
            with writer, warnings.catch_warnings(), contextlib.suppress(OSError):
                # Python warns of the idle threads of Arrow and tqdm, whose locks drawing never takes.
                warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
                copy.start()
                copies.append((copy, reader))
        for _, reader in copies:
            with reader, contextlib.suppress(EOFError, OSError):
                done |= reader.recv()
    finally:
        for copy, _ in copies:
            copy.kill()
            copy.join()
    return done


def _work(function: Any, items: Sequence[Any], waiting: Any, reader: Connection, writer: Connection) -> None:
    reader.close()  # or sending would wait for ever if the parent were killed
    # seaborn spends half a second importing these for plots that we never draw, and does without them.
    for name in ("scipy.stats", "scipy.cluster", "ipywidgets"):
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]
    with contextlib.suppress(BaseException):
        writer.send({position: function(items[position]) for position in iter(waiting.get, None)})
