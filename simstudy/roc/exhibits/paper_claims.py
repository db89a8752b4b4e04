"""The twelve conclusions of the estimator study, each as limits on measured figures."""

from dataclasses import dataclass
from itertools import product
from math import inf
from typing import NamedTuple

Cell = tuple[int, int]
"""The paper's cells have σ = 1 and m = n, so μ and n name one."""


def _cells(mus: tuple[int, ...] = (0, 1, 2), least: int = 10, most: int = 500) -> tuple[Cell, ...]:
    return tuple((mu, n) for mu, n in product(mus, (10, 15, 30, 50, 100, 500)) if least <= n <= most)


DESIGN = _cells()


class Ratio(NamedTuple):
    """One estimator's mean or SD of the Levy distance, over another's."""

    cell: Cell
    top: str
    bottom: str
    measure: str
    low: float
    high: float


class Rate(NamedTuple):
    """An estimator's failure rate, less its rate in a second cell if there is one."""

    cell: Cell
    estimator: str
    low: float
    high: float
    minus: Cell | None = None


@dataclass(frozen=True)
class Claim:
    id: str
    text: str
    test: str
    limits: list[Ratio] | list[Rate]

    @property
    def quantity(self) -> str:
        first = self.limits[0]
        return "ratio" if isinstance(first, Ratio) else "fall" if first.minus else "rate"


def _ratios(
    tops: str, bottoms: str, measures: str, *, low: float = -inf, high: float = inf, cells: tuple = DESIGN
) -> list[Ratio]:
    combinations = product(cells, tops.split(), bottoms.split(), measures.split())
    return [Ratio(cell, top, bottom, measure, low, high) for cell, top, bottom, measure in combinations]


CLAIMS = [
    Claim(
        "C1",
        "EE1 is close to EE5",
        "means, and SDs, within 10% in every cell",
        _ratios("EE1", "EE5", "mean sd", low=0.9, high=1.1),
    ),
    Claim(
        "C2",
        "EE2–EE4 have the largest mean distance",
        "each above all the other five, in every cell",
        _ratios("EE2 EE3 EE4", "EE1 EE5 WRE FE SFE", "mean", low=1),
    ),
    Claim(
        "C3",
        "The piecewise-linear estimate beats the sample one",
        "EE4 below EE2 in every cell",
        _ratios("EE4", "EE2", "mean", high=1),
    ),
    Claim(
        "C4",
        "Functional modelling improves on the piecewise-linear estimate",
        "FE and SFE below EE4 in every cell",
        _ratios("FE SFE", "EE4", "mean", high=1),
    ),
    Claim(
        "C5",
        "FE and SFE are like WRE or slightly worse",
        "means at most 35% above WRE's in every cell",
        _ratios("FE SFE", "WRE", "mean", high=1.35),
    ),
    Claim(
        "C6",
        "WRE has a considerable SD",
        "above EE1's in every cell with n ≤ 100",
        _ratios("WRE", "EE1", "sd", low=1, cells=_cells(most=100)),
    ),
    Claim(
        "C7",
        "WRE fails in 30% of runs at n = 15, μ = 2",
        "a rate of 21–39%. Our reading of WRE was chosen to come near it, so this is no independent check",
        [Rate((2, 15), "WRE", 0.21, 0.39)],
    ),
    Claim(
        "C8",
        "WRE fails less with smaller μ and larger n",
        "less at μ = 0 than at μ = 2 for n ≤ 30, and less at n = 50 than at n = 10 for μ = 2",
        [Rate((2, n), "WRE", 0, inf, minus=(0, n)) for n in (10, 15, 30)]
        + [Rate((2, 10), "WRE", 0, inf, minus=(2, 50))],
    ),
    Claim(
        "C9",
        "The functional method rarely fails",
        "FE and SFE at most 2% in every cell",
        [Rate(cell, estimator, -inf, 0.02) for cell in DESIGN for estimator in ("FE", "SFE")],
    ),
    Claim(
        "C10",
        "With large samples and μ = 2, the elementary estimator beats WRE",
        "EE1 below WRE for μ = 2 and n ≥ 100",
        _ratios("EE1", "WRE", "mean", high=1, cells=_cells((2,), least=100)),
    ),
    Claim(
        "C11",
        "With small samples and small μ, WRE is preferable",
        "WRE below EE1 for μ = 0 and n ≤ 30",
        _ratios("WRE", "EE1", "mean", high=1, cells=_cells((0,), most=30)),
    ),
    Claim(
        "C12",
        "FE and SFE have very small SDs",
        "below every other estimator's in every cell",
        _ratios("FE SFE", "EE1 EE2 EE3 EE4 EE5 WRE", "sd", high=1),
    ),
]
