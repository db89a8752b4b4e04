"""How long each command keeps a user waiting, and the memory of the largest runs."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import psutil

from scripts.benchmark.timing import SIMSTUDY, Row, figure, fresh_run, simstudy, timed

USERS_MODULE = """
class Normal:
    truth = 0.0

    def draw(self, rng, n):
        return rng.normal(0, 1, n)

def mean(x):
    return x.mean()
"""
USERS_STUDY = ("scenario=mine.Normal", "estimators=mine.mean", "sizes=30")
TINY_CELLS = (
    "scenario.mu=range(0,2,0.001)",
    "sizes=10",
    "estimators=EE1,EE2",
    "replications=20",
    "exhibits=null",
)
LOAD = "import simstudy; results = simstudy.load('out'); results.replications, results.summary"


def waiting_times() -> Iterator[Row]:
    Path("mine.py").write_text(USERS_MODULE)
    rng = np.random.default_rng(3)
    data = pd.DataFrame(rng.normal(size=(1_000_000, 5)), columns=list("abcde")).round(5)
    data["ill"] = (data["a"] + data["b"] > 1).astype(int)
    data.to_csv("large.csv", index=False)
    data[:200].to_csv("small.csv", index=False)

    with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(Path("empty cache").resolve())):
        first, _ = timed(fresh_run, 1)
    yield {"command": "the paper's study, the first time after installing", "seconds": figure(first)}
    actions = {
        "`--help`": lambda: simstudy("--help"),
        "a config mistake": lambda: subprocess.run(
            [*SIMSTUDY, "run", "scenario.sigma=0"], capture_output=True
        ),
        "a user's small study, with its report": lambda: fresh_run(*USERS_STUDY),
        "2,000 cells of 20 replications": lambda: fresh_run(*TINY_CELLS, "report=false"),
        "`report` of those 2,000 cells": lambda: simstudy("report", "out"),
        "the paper's study, with its report": fresh_run,
        "the same again, with nothing to do": lambda: simstudy("run", "output=out"),
        "`report` of the paper's study": lambda: simstudy("report", "out"),
        "start Python, load its rows and summary": lambda: subprocess.run(
            [sys.executable, "-c", LOAD], check=True
        ),
        "`fit`, 200 rows": lambda: simstudy("fit", "small.csv", "--score=a", "--label=ill"),
        "`fit`, 1 million rows": lambda: simstudy("fit", "large.csv", "--score=a", "--label=ill"),
        "`screen`, 200 rows by 5": lambda: simstudy("screen", "small.csv", "--target=a"),
        "`screen`, 1 million rows by 5": lambda: simstudy("screen", "large.csv", "--target=a"),
    }
    for name, action in actions.items():
        yield {"command": name, "seconds": figure(timed(action, 2)[0])}


def peak_memory() -> Iterator[Row]:
    intervals = ("estimators=delong", "sizes=10", "scenario.mu=1")
    pair = ("estimators=EE1,EE2", "sizes=10", "scenario.mu=range(0,2,0.2)")
    runs = {
        "2 million rows in 10 cells": (*pair, "replications=1e5"),
        "20 million rows in 10 cells": (*pair, "replications=1e6"),
        "20 million intervals in one cell": (*intervals, "replications=2e7"),
        "m = n = 1,000,000, eight estimators": ("sizes=1e6", "scenario.mu=1", "replications=10"),
    }
    for position, (name, words) in enumerate(runs.items()):
        command = [*SIMSTUDY, "run", *words, f"output=out{position}"]
        began, peak = time.perf_counter(), 0
        run = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while run.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, *(process.memory_info().rss for process in (run, *run.children())))
            time.sleep(0.01)
        if run.returncode:
            sys.exit(f"{name} failed.")
        seconds = time.perf_counter() - began
        yield {
            "run, with its report": name,
            "seconds": figure(seconds),
            "largest process, MB": figure(peak / 1e6),
        }
