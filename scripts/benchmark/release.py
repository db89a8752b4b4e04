"""The paper's study, beside release 0.1.0 from the repository's history."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

from scripts.benchmark.timing import (
    Row,
    cores,
    figure,
    fresh_run,
    seconds_an_added_replication,
    simstudy,
    timed,
)

FIRST_RELEASE = "42f9940"
ROOT = Path(__file__).parents[2]


def against_first_release() -> Iterator[Row]:
    subprocess.run(["git", "clone", "--quiet", ROOT, "source"], check=True)
    subprocess.run(["git", "-C", "source", "checkout", "--quiet", FIRST_RELEASE], check=True)
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", "old", "./source"]
    subprocess.run(install, check=True, capture_output=True)
    timings: dict[str, Callable[[], float]] = {
        "the first run after installing, with its report": _first_run,
        "a later run, with its report": _later_run,
        "running it again, with nothing to do": _run_again,
        "1,000 more replications a cell, on one core": _more_replications,
    }
    for name, seconds in timings.items():
        with mock.patch.dict(os.environ, PYTHONPATH=str(Path("old").resolve())):
            old = seconds()
        new = seconds()
        yield {
            "the paper's study": name,
            "0.1.0, s": figure(old),
            "now, s": figure(new),
            "ratio": f"{new / old:.2f}",
        }


def _first_run() -> float:
    with tempfile.TemporaryDirectory() as empty, mock.patch.dict(os.environ, NUMBA_CACHE_DIR=empty):
        return timed(fresh_run, 1)[0]


def _later_run() -> float:
    return timed(fresh_run, 4)[0]


def _run_again() -> float:
    fresh_run()
    return timed(lambda: simstudy("run", "output=out"))[0]


def _more_replications() -> float:
    with cores(1):
        return 1000 * seconds_an_added_replication(250, 1750, "jobs=1")
