"""Small studies of every shape that the plots and the report must handle."""

import contextlib
import math
from dataclasses import dataclass

import numpy as np

import simstudy
from estimators import blockwise
from simstudy.errors import RunError

AWKWARD = ["<b>", "a_b%", "$x", "$x$", "_x", "=1+1"]


@dataclass(frozen=True)
class Normal:
    shift: float = 0
    scale: float = 1
    tag: str = "plain"

    @blockwise
    def draw(self, rng, replications, n):
        return rng.normal(self.shift, self.scale, (replications, n))

    @property
    def truth(self):
        return self.shift


@dataclass(frozen=True)
class Unsized:
    """It has no sizes and no truth."""

    rate: float = 1
    flipped: bool = False

    def draw(self, rng):
        return rng.exponential(1 / self.rate, 10) * (-1 if self.flipped else 1)


@dataclass(frozen=True)
class TwoEstimands:
    def draw(self, rng, n):
        return rng.normal(1, 2, n)

    @property
    def truth(self):
        return {"$a$": 1, "$a!": 2}


@blockwise
def mean(x, *, offset=0.0, se_factor=1.0):
    se = x.std(axis=1, ddof=1) / np.sqrt(x.shape[1])
    return {"estimate": x.mean(axis=1) + offset, "se": se_factor * se}


@blockwise
def median(x):
    return np.median(x, axis=1)


@blockwise
def shrunk(x):
    return x.mean(axis=1) / 2


def flaky(x):
    if x[0] > x[1]:
        raise ValueError("<i>out of order</i>")
    return {"estimate": x.mean(), "lower": x.mean() - 0.5}


def broken(x):
    raise RuntimeError("never works")


def zero(x):
    return 0.0


def moments(x):
    return {"$a$": x.mean(), "$a!": x.std()}


def first_two(x):
    return {"$a$": x[0], "$a!": abs(x[0] - x[1])}


@dataclass(frozen=True)
class Arms:
    ns: tuple = (4, 4)
    truth = 0.0

    def draw(self, rng):
        return rng.normal(size=sum(self.ns))


@dataclass(frozen=True)
class Lifetimes:
    grid = (0.1, 0.5, 2)

    def draw(self, rng, n):
        return rng.exponential(1, n)

    def truth(self, t):
        return np.exp(-t)


def first(x):
    return x[0]


def survival(x):
    return lambda t: np.mean(x > t)


def exponential(x):
    return lambda t: np.exp(-t / x.mean())


def closeness(estimate, truth):
    return 1 - np.abs(estimate - truth).max()


closeness.better = "higher"


def z_test(x):
    return {"p_value": math.erfc(abs(x.sum()) / math.sqrt(2 * len(x)))}


def entry(target, **options):
    return {"_target_": target, **options}


def run(folder, **study):
    with contextlib.suppress(RunError):  # an estimator that always fails
        simstudy.run(**{"replications": 40, "report": False, **study}, output=folder, jobs=1, quiet=True)
    return simstudy.load(folder)


SHAPES = {
    "grid": {
        "scenario": entry(Normal, shift=[0, 2]),
        "sizes": [40, 10, 20],
        "estimators": [mean, shrunk, entry(mean, name="cocky", se_factor=0.5, offset=0.3)],
        "replications": 400,
    },
    "awkward": {
        "name": "<b>",
        "scenario": entry(Normal, tag=["$x$", r"$\nonsense$ <b>"]),
        "sizes": [10],
        "estimators": [
            entry(function, name=name)
            for function, name in zip([mean, median, flaky, broken, shrunk, mean], AWKWARD, strict=True)
        ],
    },
    "crowded": {
        "scenario": entry(Normal, shift=[0, 1, 2, 3], scale=[1, 2, 3, 4]),
        "sizes": [5, 10, 20, 40],
        "estimators": [entry(mean, offset=[i / 10 for i in range(11)])],
        "replications": 10,
    },
    "mixed": {
        "scenario": [entry(Normal, scale=[1, 2]), entry(Unsized, rate=[1, 100], flipped=[False, True])],
        "sizes": [5, 20],
        "estimators": [mean, flaky, broken],
    },
    "estimands": {"scenario": entry(TwoEstimands), "sizes": [5, 20], "estimators": [moments, first_two]},
    "single": {"scenario": entry(Normal), "sizes": [5], "estimators": [mean], "replications": 1},
    "hopeless": {"scenario": entry(Normal), "sizes": [5, 10], "estimators": [broken]},
    "exact": {"scenario": entry(Normal), "sizes": [5, 10], "estimators": [zero, median]},
    "extreme": {
        "scenario": entry(Normal, scale=[1e-100, 1e100]),
        "sizes": [5, 10],
        "estimators": [median, shrunk],
    },
    "arms": {
        "scenario": entry(
            Arms, ns=[(4, 4, 4, 4), (10, 10, 10, 10), (4, 8, 16, 32), (32, 16, 8, 4), (50, 50)]
        ),
        "estimators": [first, zero],
    },
    "vector": {
        "scenario": entry(Lifetimes),
        "sizes": [10, 20],
        "estimators": [survival, exponential],
        "metrics": [closeness],
    },
    "power": {"scenario": entry(Normal, shift=[0, 0.5, 1]), "sizes": [5, 20], "estimators": [z_test]},
    "band": {
        "scenario": entry("binormal", mu=1),
        "sizes": {"total": [30, 60], "prevalence": [0.2, 0.5]},
        "estimators": ["band"],
    },
    "curves": {
        "scenario": entry("binormal", mu=[0, 2], sigma=[1, 2]),
        "sizes": [15, 10, [10, 30], 40],
        "estimators": ["EE1", "WRE"],
        "exhibits": "paper",
    },
}
