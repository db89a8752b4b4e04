"""Clocks, cores and tables."""

import contextlib
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

Row = dict[str, str]
SIMSTUDY = [sys.executable, "-P", "-m", "simstudy"]


def timed(action: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The shortest wall time of a few tries, and the result."""
    best = float("inf")
    for _ in range(repeats):
        began = time.perf_counter()
        result = action()
        best = min(best, time.perf_counter() - began)
    return best, result


def simstudy(*words: str) -> None:
    done = subprocess.run([*SIMSTUDY, *words], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)


def fresh_run(*words: str) -> None:
    shutil.rmtree("out", ignore_errors=True)
    simstudy("run", *words, "output=out")


def seconds_an_added_replication(few: int, many: int, *words: str) -> float:
    """Of the whole command, with its start-up cancelled out. The longer run is left in out/."""
    short, _ = timed(lambda: fresh_run(*words, f"replications={few}", "report=false"))
    long, _ = timed(lambda: fresh_run(*words, f"replications={many}", "report=false"))
    return (long - short) / (many - few)


@contextlib.contextmanager
def cores(count: int) -> Iterator[None]:
    """Hold this process and its children to so many cores, where the system can."""
    if not hasattr(os, "sched_setaffinity"):
        print("This system cannot pin processes to cores, so storage overlaps with computing.\n")
        yield
        return
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def figure(value: float) -> str:
    """Three significant digits, without an exponent."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def print_table(rows: Iterable[Row]) -> None:
    for position, row in enumerate(rows):
        if position == 0:
            print(f"| {' | '.join(row)} |\n|{'---|' * len(row)}")
        print(f"| {' | '.join(row.values())} |", flush=True)
