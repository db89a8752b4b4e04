"""Measure the coverage of the 95% band, and of every interval that `simstudy fit` prints.

Usage: python scripts/interval_coverage.py band|curve|auc|paired|cutoffs
"""

import itertools
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import estimators
from estimators import Polyline
from estimators.auc.delong import INTERVALS
from simstudy.roc.fitting.cutoffs import cutoff_for_sensitivity, cutoff_for_specificity, youden_cutoffs
from simstudy.roc.fitting.empirical import Sample
from simstudy.scenarios.binormal import Binormal
from simstudy.scenarios.families import Gamma, Lognormal, StudentT
from simstudy.scenarios.mixtures import Contaminated, TwoMode
from simstudy.scenarios.rounded import Rounded

Family = Callable[..., Any]

# All these intervals use ranks alone, so the normal families stand for the lognormal ones too.
FIT_FAMILIES: list[Family] = [Binormal, partial(Binormal, sigma=2), partial(Gamma, shape=1), Rounded]
FIT_SIZES = [(20, 20), (30, 30), (50, 50), (100, 20), (20, 100), (200, 200)]
FIT_CELLS = list(itertools.product(FIT_FAMILIES, [0.55, 0.8, 0.9, 0.95], FIT_SIZES))
ROBUSTNESS_FAMILIES: list[Family] = [Binormal, Lognormal, Gamma, StudentT, Contaminated, TwoMode]
BAND_CELLS = list(
    itertools.product(ROBUSTNESS_FAMILIES, [0.75, 0.9], [(20, 20), (50, 50), (200, 200), (40, 15)])
)
RATES = np.sin(np.linspace(0, np.pi / 2, 1001)) ** 2
POPULATION = 400_000  # scores that stand for a law whose distribution function a scenario does not give
RNG = np.random.default_rng(2012)


def covered(fields: dict[str, Any], truth: Any, prefix: str = "") -> np.ndarray:
    return (fields[f"{prefix}lower"] <= truth) & (truth <= fields[f"{prefix}upper"])


def population(scenario: Any) -> list[np.ndarray]:
    return [np.sort(scores[0]) for scores in scenario.draw(RNG, 1, POPULATION, POPULATION)]


def band_limits(x: np.ndarray, y: np.ndarray) -> dict[str, np.ndarray]:
    found = estimators.band(x, y)
    return {side: Polyline(found["fpr"], found[side])(RATES) for side in ("lower", "upper")}


def band(family: Family, auc: float, m: int, n: int) -> dict[str, float]:
    scenario = family(true_auc=auc)
    x, y = scenario.draw(RNG, 4000, m, n)
    limits, empirical = band_limits(x, y), estimators.ee2(x, y)
    across, up = stats.kstwo.ppf(0.95, [m, n])
    highest = (empirical((RATES + across).clip(0, 1)) + up).clip(0, 1)
    lowest = (empirical((RATES - across).clip(0, 1)) - up).clip(0, 1) * (across < RATES)
    area, smirnov = (
        np.trapezoid(gap, RATES).mean() for gap in (limits["upper"] - limits["lower"], highest - lowest)
    )
    return {
        "band": covered(limits, scenario.truth(RATES)).all(axis=1).mean(),
        "its area over Kolmogorov-Smirnov's": area / smirnov,
    }


def curve(family: Family, auc: float, m: int, n: int) -> dict[str, float]:
    scenario = family(true_auc=auc)
    x, y = scenario.draw(RNG, 4000, m, n)
    truth = scenario.truth(RATES)
    found = {"band": covered(band_limits(x, y), truth).all(axis=1).mean()}
    for rate in (0.8, 0.95):
        interval = estimators.sensitivity_interval(x, y, specificity=rate)
        found[f"sensitivity at specificity {rate}"] = covered(interval, scenario.truth(1 - rate)).mean()
        interval = estimators.sensitivity_interval(-y, -x, specificity=rate)
        found[f"specificity at sensitivity {rate}"] = covered(
            interval, 1 - np.interp(rate, truth, RATES)
        ).mean()
    return found


def auc(family: Family, auc: float, m: int, n: int) -> dict[str, float]:
    x, y = family(true_auc=auc).draw(RNG, 20_000, m, n)
    return {name: covered(interval(x, y), auc).mean() for name, interval in INTERVALS.items()}


def paired(family: Family, auc: float, m: int, n: int) -> dict[str, float]:
    """Two markers of one family, whose AUCs differ by 0.05, joined by a normal copula."""
    first, second = population(family(true_auc=auc)), population(family(true_auc=auc - 0.05))
    truth = estimators.ee2(*first).auc - estimators.ee2(*second).auc
    found = {}
    for rho in (0.3, 0.9):
        groups = []
        for size, one, other in zip((m, n), first, second, strict=True):
            normal = RNG.multivariate_normal([0, 0], [[1, rho], [rho, 1]], (4000, size), method="cholesky")
            places = (stats.norm.cdf(normal) * POPULATION).astype(int)
            groups.append(np.stack([one[places[..., 0]], other[places[..., 1]]], axis=-1))
        for name in ("delong_adjusted", "delong"):
            found[f"{name}, rho {rho}"] = covered(
                estimators.delong_paired(*groups, interval=name), truth
            ).mean()
    return found


def cutoffs(family: Family, auc: float, m: int, n: int) -> dict[str, float]:
    """The true rates are those of the cut-off that each sample chose."""
    scenario = family(true_auc=auc)
    controls, cases = population(scenario)
    rows = []
    for x, y in zip(*scenario.draw(RNG, 500, m, n), strict=True):
        sample, row = Sample(x, y), {}
        for name, found in (
            ("Youden's", youden_cutoffs(sample, 0.95)),
            ("specificity 0.9", cutoff_for_specificity(sample, 0.9, 0.95)),
            ("sensitivity 0.9", cutoff_for_sensitivity(sample, 0.9, 0.95)),
        ):
            if np.isfinite(found["cutoff"]).any():
                truths = {
                    "sensitivity": 1 - cases.searchsorted(found["cutoff"]) / POPULATION,
                    "specificity": controls.searchsorted(found["cutoff"]) / POPULATION,
                }
                for rate, truth in truths.items():
                    row[f"{name} cut-off: {rate}"] = covered(found, truth, f"{rate}_").mean()
                if name == "Youden's":
                    for index in ("youden", "youden_corrected"):
                        row[f"{index} less the cut-off's true index"] = np.mean(
                            found[index] - sum(truths.values()) + 1
                        )
        rows.append(row)
    return dict(pd.DataFrame(rows).mean())


def main(part: str) -> None:
    measure = {function.__name__: function for function in (band, curve, auc, paired, cutoffs)}[part]
    cells = BAND_CELLS if part == "band" else FIT_CELLS
    table = pd.DataFrame(
        {f"{family(true_auc=area)}, {m} + {n}": measure(family, area, m, n) for family, area, (m, n) in cells}
    )
    summary = table.agg(["min", "median", "max"], axis=1).assign(lowest_in=table.idxmin(axis=1))
    print(summary.round(3).to_string())


if __name__ == "__main__":
    main(sys.argv[1])
