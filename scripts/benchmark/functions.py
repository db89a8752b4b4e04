"""A user's plain functions of each shape, beside a bare loop that calls them and keeps their results."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr, ndtri

import simstudy
from scripts.benchmark.timing import Row, cores, figure, timed

SIZE = 30
FEW = 300
SECONDS = 0.5
RATES = np.linspace(0.01, 0.99, 50)


class Normal:
    truth: Any = 0.0

    def draw(self, rng: Generator, n: int) -> Any:
        return rng.normal(0, 1, n)


class ThreeEstimands(Normal):
    truth = {"mean": 0.0, "largest": 2.0, "smallest": -2.0}  # noqa: RUF012


class Vector(Normal):
    truth = np.zeros(5)


class AsList(Normal):
    def draw(self, rng: Generator, n: int) -> list[float]:
        return rng.normal(0, 1, n).tolist()


class RandomCentre:
    def draw(self, rng: Generator, n: int) -> simstudy.Draw:
        centre = rng.normal()
        return simstudy.Draw(rng.normal(centre, 1, n), truth=centre, new=rng.normal())


class TwoGroups:
    def draw(self, rng: Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
        return rng.normal(0, 1, n), rng.normal(1, 1, n)

    @staticmethod
    def truth(t: np.ndarray) -> np.ndarray:
        return ndtr(1 + ndtri(t))


def mean(x: np.ndarray) -> float:
    return x.mean()


def jittered(x: np.ndarray, rng: Generator) -> float:
    return x.mean() + rng.normal()


def jittered_globally(x: np.ndarray) -> float:
    return x.mean() + np.random.normal()  # noqa: NPY002


def three(x: np.ndarray) -> dict[str, float]:
    return {"mean": x.mean(), "largest": x.max(), "smallest": x.min()}


def mean_of_list(x: list[float]) -> float:
    return sum(x) / len(x)


def group_means(x: np.ndarray) -> np.ndarray:
    return x.reshape(5, -1).mean(axis=1)


def with_extras(x: np.ndarray) -> dict[str, Any]:
    return {"estimate": x.mean(), "extra": {"positive": x[0] > 0, "first": x[0]}}


def shifted_curve(x: np.ndarray, y: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    shift = y.mean() - x.mean()
    return lambda t: ndtr(shift + ndtri(t))


def largest_gap(estimate: Callable[..., Any], truth: Callable[..., Any]) -> float:
    return np.abs(estimate(RATES) - truth(RATES)).max()


def noisy(x: np.ndarray, rng: Generator) -> np.ndarray:
    return x + rng.normal(size=len(x))


shared_noisy = simstudy.shared(noisy)


def slow(x: np.ndarray) -> float:
    return np.sort(np.sin(np.outer(x, np.arange(400))), axis=None)[100]


@dataclass(frozen=True)
class Shape:
    scenario: Any
    estimators: Any
    bare: Callable[[Generator], Any]
    """One replication, without the engine."""
    metrics: tuple[Any, ...] = ()


def _bare_draw(rng: Generator) -> float:
    centre = rng.normal()
    x, _ = rng.normal(centre, 1, SIZE), rng.normal()
    return mean(x) - centre


def _bare_shared(rng: Generator) -> tuple[float, float]:
    values = noisy(rng.normal(0, 1, SIZE), rng)
    return values.mean(), values.max()


def _bare_curve(rng: Generator) -> float:
    return largest_gap(shifted_curve(rng.normal(0, 1, SIZE), rng.normal(1, 1, SIZE)), TwoGroups.truth)


SHARING = {"mean": lambda x: shared_noisy(x).mean(), "largest": lambda x: shared_noisy(x).max()}
SHAPES = {
    "a number": Shape(Normal, mean, lambda rng: mean(rng.normal(0, 1, SIZE))),
    "with `rng`": Shape(Normal, jittered, lambda rng: jittered(rng.normal(0, 1, SIZE), rng)),
    "with `np.random`": Shape(
        Normal, jittered_globally, lambda rng: jittered_globally(rng.normal(0, 1, SIZE))
    ),
    "three estimands": Shape(ThreeEstimands, three, lambda rng: three(rng.normal(0, 1, SIZE))),
    "data as a list": Shape(AsList, mean_of_list, lambda rng: mean_of_list(rng.normal(0, 1, SIZE).tolist())),
    "a vector": Shape(Vector, group_means, lambda rng: group_means(rng.normal(0, 1, SIZE))),
    "two extras": Shape(Normal, with_extras, lambda rng: with_extras(rng.normal(0, 1, SIZE))),
    "a `Draw`": Shape(RandomCentre, mean, _bare_draw),
    "a shared step, two estimators": Shape(Normal, SHARING, _bare_shared),
    "a curve with a metric": Shape(TwoGroups, shifted_curve, _bare_curve, (largest_gap,)),
    "a slower fit": Shape(Normal, slow, lambda rng: slow(rng.normal(0, 1, SIZE))),
}


def against_bare_loops() -> Iterator[Row]:
    with cores(1):
        for name, shape in SHAPES.items():
            count = int(SECONDS / _bare_seconds(shape, FEW))
            bare = _bare_seconds(shape, count)
            ours = (_run_seconds(shape, FEW + count) - _run_seconds(shape, FEW)) / count
            yield {
                "function": name,
                "bare loop, µs": figure(bare * 1e6),
                "ours, µs": figure(ours * 1e6),
                "ratio": f"{ours / bare:.2f}×",
            }


def _bare_seconds(shape: Shape, count: int) -> float:
    rng, replication = np.random.default_rng(1), shape.bare
    return timed(lambda: [replication(rng) for _ in range(count)])[0] / count


def _run_seconds(shape: Shape, count: int) -> float:
    def run() -> None:
        shutil.rmtree("out", ignore_errors=True)
        study = {"scenario": shape.scenario, "estimators": shape.estimators, "metrics": shape.metrics}
        simstudy.run(study, sizes=SIZE, replications=count, output="out", jobs=1, report=False, quiet=True)

    return timed(run)[0]
