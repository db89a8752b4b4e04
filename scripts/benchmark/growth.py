"""The operations on stored work, at a usual size and at ten times it."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import simstudy as api
from scripts.benchmark.timing import Row, figure, simstudy, timed

MODULE = """
from dataclasses import dataclass

import numpy as np

@dataclass
class Normal:
    mu: float = 0.5

    def draw(self, rng, n):
        return rng.normal(self.mu, 1, n)

    @property
    def truth(self):
        return self.mu

def mean(x):
    return {"estimate": x.mean(), "se": 1 / len(x) ** 0.5}

def median(x):
    return np.median(x)

def gap(estimate, truth):
    return abs(estimate - truth)
"""
STUDY = "scenario: mine.Normal\nsizes: 30\nestimators: [mine.mean, mine.median]\nreport: false\n"
CELLS = 20
SHARDS = 4
BUDGET = 20_000


def at_ten_times_the_size() -> Iterator[Row]:
    Path("mine.py").write_text(MODULE)
    Path("study.yaml").write_text(STUDY)
    usual, large = _seconds(1), _seconds(10)
    for name in usual:
        yield {
            "operation": name,
            "usual, s": figure(usual[name]),
            "ten times, s": figure(large[name]),
            "ratio": f"{large[name] / usual[name]:.1f}×",
        }


def _seconds(scale: int) -> dict[str, float]:
    """Cells of 1,000 replications, and the budget of `solve`, grow with `scale`."""
    shutil.rmtree("out", ignore_errors=True)
    run = ("run", "study.yaml", f"scenario.mu=range(0,{scale * CELLS})", "output=out")
    for shard in range(1, SHARDS + 1):
        simstudy(*run, f"shard={shard}/{SHARDS}")
    solve = (
        "solve",
        "study.yaml",
        "estimators=mine.mean",
        f"output=solved{scale}",
        "--vary=n",
        "--between",
        "5",
        "500",
    )
    actions: dict[str, Callable[[], object]] = {
        "`status`": lambda: simstudy("status", "out"),
        "`merge` of four shards": lambda: simstudy("merge", "out"),
        "running again, with verified reuse": lambda: simstudy(*run),
        "adding a metric": lambda: simstudy(*run, "metrics=mine.gap"),
        "`solve`": lambda: simstudy(*solve, "--target=rejection=0.8", f"--budget={scale * BUDGET}"),
    }
    seconds = {name: timed(action, 1)[0] for name, action in actions.items()}
    results = api.load("out")
    rows = results.replications
    seconds["`from_table` with its summary"] = timed(lambda: api.from_table(rows, "truth", by="mu").summary)[
        0
    ]
    seconds["`table`, as LaTeX"] = timed(lambda: results.table(measures=["bias", "rmse"]).to_latex())[0]
    return seconds
