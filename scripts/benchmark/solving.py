"""`solve` on problems whose exact answer is known, and beside SimDesign's SimSolve."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import optimize, special, stats

import simstudy
from scripts.benchmark.timing import Row, figure

SEEDS = range(1001, 1201)
TIMED_SEEDS = range(1, 5)


@dataclass(frozen=True)
class TwoGroups:
    d: float = 0.3

    @simstudy.blockwise
    def draw(self, rng: np.random.Generator, replications: int, n: int) -> tuple[np.ndarray, np.ndarray]:
        return rng.standard_normal((replications, n)), rng.standard_normal((replications, n)) + self.d


@dataclass(frozen=True)
class PlainTwoGroups:
    def draw(self, rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
        return rng.standard_normal(n), rng.standard_normal(n) + 0.3


def plain_student(x: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    n = x.shape[-1]
    se = np.sqrt((x.var(axis=-1, ddof=1) + y.var(axis=-1, ddof=1)) / n)
    return {"estimate": y.mean(axis=-1) - x.mean(axis=-1), "se": se, "df": 0 * se + 2 * n - 2}


@simstudy.blockwise
def student(x: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    return plain_student(x, y)


def power(n: float, d: float) -> tuple[float, float]:
    """Of the two-sided t-test, with the SD of one replication."""
    df, shift = 2 * n - 2, d * np.sqrt(n / 2)
    chance = stats.ncf.sf(stats.f.isf(0.05, 1, df), 1, df, shift**2)
    return chance, np.sqrt(chance * (1 - chance))


def width(n: float) -> tuple[float, float]:
    """The mean and the SD of the width of Student's interval."""
    df = 2 * n - 2
    unit, mean_sd = 2 * stats.t.isf(0.025, df) * np.sqrt(2 / n), np.sqrt(2 / df) * special.poch(df / 2, 0.5)
    return unit * mean_sd, unit * np.sqrt(1 - mean_sd**2)


@dataclass(frozen=True)
class Problem:
    exact: Callable[[float], tuple[float, float]]
    vary: str
    between: tuple[float, float]
    target: dict[str, float]

    def solve(self, seed: int, scenario: type = TwoGroups, estimator: Any = student, **settings: Any) -> Any:
        study = {"scenario": scenario, "estimators": [estimator], "sizes": 50, "jobs": 1, "report": False}
        question: dict[str, Any] = {"vary": self.vary, "between": self.between, "target": self.target}
        with tempfile.TemporaryDirectory() as folder:
            return simstudy.solve(study, **question, seed=seed, output=folder, quiet=True, **settings).iloc[0]

    def root(self) -> float:
        (target,) = self.target.values()
        return optimize.brentq(lambda value: self.exact(value)[0] - target, *self.between)

    def limit(self, replications: float) -> float:
        """The SE of the root if every replication were spent on it, and the slope were known."""
        root = self.root()
        slope = (self.exact(1.001 * root)[0] - self.exact(0.999 * root)[0]) / (0.002 * root)
        return self.exact(root)[1] / abs(slope) / np.sqrt(replications)


PROBLEMS = {
    "n for power 0.8, from 10 to 1,000": Problem(
        lambda n: power(n, 0.3), "n", (10, 1000), {"rejection": 0.8}
    ),
    "the same, from 10 to 10,000": Problem(lambda n: power(n, 0.3), "n", (10, 10_000), {"rejection": 0.8}),
    "n for width 0.5, from 10 to 1,000": Problem(width, "n", (10, 1000), {"width": 0.5}),
    "d for power 0.8 at n = 50, from 0.05 to 2": Problem(
        lambda d: power(50, d), "d", (0.05, 2), {"rejection": 0.8}
    ),
}


def accuracy() -> Iterator[Row]:
    for name, problem in PROBLEMS.items():
        answers = [problem.solve(seed) for seed in SEEDS]
        value, lower, upper, spent = np.array([each["value":].to_numpy(float) for each in answers]).T
        root, found = problem.root(), ~np.isnan(value)
        rmse = np.sqrt(np.mean((value[found] - root) ** 2))
        yield {
            "problem": name,
            "exact": f"{root:.5g}",
            "answered": f"{found.sum()} of {len(found)}",
            "RMSE": figure(rmse),
            "RMSE ÷ limit": f"{rmse / problem.limit(spent.mean()):.2f}",
            "intervals that cover": f"{np.mean(found & (lower <= root) & (root <= upper)):.1%}",
        }


def against_simsolve() -> Iterator[Row]:
    """CPU time once the libraries are loaded. SimSolve needs Rscript on the PATH, with SimDesign."""
    problem = next(iter(PROBLEMS.values()))

    def ours(seed: int, **settings: Any) -> list[float]:
        began = time.process_time()
        answer = problem.solve(seed, **settings)
        return [answer["value"], answer["replications"], time.process_time() - began]

    solvers: dict[str, Callable[[int], list[float]]] = {
        "solve, block-wise": ours,
        "solve, block-wise, with its plot": lambda seed: ours(seed, report=True),
        "solve, a replication at a time": lambda seed: ours(
            seed, scenario=PlainTwoGroups, estimator=plain_student
        ),
    }
    if shutil.which("Rscript"):
        solvers["SimSolve"] = _simsolve
    ours(0, report=True)
    for name, solver in solvers.items():
        _, replications, seconds = np.mean([solver(seed) for seed in TIMED_SEEDS], axis=0)
        yield {
            "solver": name,
            "replications": figure(replications),
            "CPU seconds": figure(seconds),
            "for 20,000 replications": figure(seconds * 20_000 / replications),
        }


def _simsolve(seed: int) -> list[float]:
    command = ["Rscript", str(Path(__file__).with_name("simsolve.R")), str(seed)]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return list(map(float, printed.splitlines()[-1].split()))
