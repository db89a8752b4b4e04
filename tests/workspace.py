"""A user's working folder, and the ways to run simstudy in it."""

import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pandas as pd

import simstudy

MINE = """
import os, time
from dataclasses import dataclass

import numpy as np

import simstudy


@dataclass(frozen=True)
class Shifted:
    shift: float = 0.0

    def draw(self, rng, n):
        return rng.normal(self.shift, 1, n)

    @property
    def truth(self):
        return self.shift


def tick(name):
    with open(f"{name}.calls", "a") as file:
        file.write(".")


def mean(x):
    tick("mean")
    return x.mean()


def median(x):
    tick("median")
    return np.median(x)


def noisy(x, rng):
    return x.mean() + rng.normal()


def slow(x):
    tick("slow")
    time.sleep(0.02 * os.path.exists("pause"))
    return x.mean()
"""

# A fit that differs from the stored one is made this many more times, to see whether it repeats.
REPEATS = 4
STUDY = {"scenario": "mine.Shifted", "sizes": [5], "estimators": ["mine.mean"], "replications": 30}
WORDS = ["run", "scenario=mine.Shifted", "sizes=5", "report=false", "output=out"]


class Workspace:
    def __init__(self, path):
        self.path = path
        self.write("mine.py", MINE)

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(textwrap.dedent(text))

    def add(self, text):
        self.write("mine.py", Path("mine.py").read_text() + "\n" + textwrap.dedent(text))

    def edit(self, old, new, name="mine.py"):
        text = Path(name).read_text()
        assert old in text
        self.write(name, text.replace(old, new))

    def run(self, **settings):
        return simstudy.run(STUDY | {"jobs": 1, "report": False, "output": "out"} | settings)

    def rows(self, **settings):
        return self.run(**settings).replications

    def calls(self, name):
        """How often an estimator has run since this was last asked."""
        file = self.path / f"{name}.calls"
        count = file.stat().st_size if file.exists() else 0
        file.unlink(missing_ok=True)
        return count

    def start(self, *words, **options):
        command = [sys.executable, "-P", "-m", "simstudy", *words]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, start_new_session=True, **pipes, **options)

    def command(self, *words, **options):
        process = self.start(*words, **options)
        out, err = process.communicate(timeout=300)
        return subprocess.CompletedProcess(words, process.returncode, out, err)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def assert_same_rows(first, second):
    first, second = (
        pd.read_parquet(f"{each}/replications.parquet") if isinstance(each, str) else each
        for each in (first, second)
    )
    pd.testing.assert_frame_equal(
        first.reset_index(drop=True), second.reset_index(drop=True), check_exact=True
    )
