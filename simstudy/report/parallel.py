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
    """In up to `jobs` copies of this process, or in this one where forking is unsafe, as off Linux.

    What a copy fails to deliver is done here, so any error is raised here too.
    """
    done: dict[int, Result] = {}
    if sys.platform == "linux" and not multiprocessing.current_process().daemon:
        count = min(jobs or len(os.sched_getaffinity(0)), len(items))
        done = _in_copies(function, items, count) if count > 1 else {}
    return [done[i] if i in done else function(item) for i, item in enumerate(items)]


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
    gc.disable()
    # seaborn spends half a second importing this for densities, and does without it if it is missing.
    sys.modules.setdefault("scipy.stats", None)  # type: ignore[arg-type]
    with contextlib.suppress(BaseException):
        writer.send({position: function(items[position]) for position in iter(waiting.get, None)})
