"""Size-adjusted power: how often a test rejects at the critical value that gives it exactly its level.

The critical value is a quantile of the p-values in the null cell. Where p-values tie there, the test rejects
with the probability that makes its size exact, so a discrete test is neither favoured nor penalised.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from simstudy.plan.analysis import at_level
from simstudy.store.manifest import Manifest
from simstudy.store.rows import CellRows, Column, Floats
from simstudy.summarise.inference import alpha_of
from simstudy.summarise.levels import null_cells, null_holds
from simstudy.summarise.moments import Derived, Statistic, moments
from simstudy.summarise.outcomes import Outcome, contests


class Cutoff(NamedTuple):
    """A test that rejects below `p_value`, and at it with probability `chance`."""

    size: float
    p_value: float
    chance: float
    is_tied: bool

    def rejections(self, p_values: Column) -> Column:
        return Derived(lambda p: np.heaviside(self.p_value - p, self.chance), p_values)


class CriticalValue(NamedTuple):
    """The cut-off of the wanted size, the MCSE of its real size, and cut-offs two such MCSEs either side."""

    cutoff: Cutoff
    size_mcse: float
    stricter: Cutoff
    looser: Cutoff


def critical_value(null_p_values: Column, alpha: float) -> CriticalValue | None:
    """None if the null cell has too few replications to expect one rejection."""
    values = null_p_values[:]
    ordered = np.sort(values[values == values])
    if len(ordered) * alpha < 1:
        return None
    cutoff = _cutoff(ordered, alpha)
    mcse = moments(cutoff.rejections(ordered)).mcse
    sizes = (max(alpha - 2 * mcse, 0.0), min(alpha + 2 * mcse, 1.0))
    return CriticalValue(cutoff, mcse, *(_cutoff(ordered, size) for size in sizes))


def _cutoff(ordered: Floats, size: float) -> Cutoff:
    wanted = size * len(ordered)
    value = ordered[max(math.ceil(wanted - 1e-9), 1) - 1]
    below, through = (int(np.searchsorted(ordered, value, side)) for side in ("left", "right"))
    return Cutoff(size, float(value), (wanted - below) / (through - below), through - below > 1)


def size_adjusted_power(p_values: Column | None, critical: CriticalValue | None) -> Statistic:
    """The two cells are independent, so MCSE² = var(rejections)/K + (slope · MCSE of the size)².

    The slope of power against size is measured between the stricter and the looser cut-off. Where p-values
    tie, that curve has corners, and the steeper side is taken.
    """
    if p_values is None or critical is None:
        return Statistic(math.nan, math.nan, 0)
    p_values = p_values[:]  # Student's are slow, and are needed three times
    cutoff, stricter, looser = critical.cutoff, critical.stricter, critical.looser
    powers = {each: moments(each.rejections(p_values)) for each in (cutoff, stricter, looser)}
    spans = [(stricter, cutoff), (cutoff, looser)] if cutoff.is_tied else [(stricter, looser)]
    slopes = [(powers[b].mean - powers[a].mean) / (b.size - a.size) for a, b in spans if b.size > a.size]
    power, slope = powers[cutoff], max(slopes, default=0.0)
    return Statistic(power.mean, math.hypot(power.mcse, slope * critical.size_mcse), power.used)


class NullCells:
    """The critical values of a study's null cells, which give the other cells their size-adjusted power."""

    def __init__(self, cells: Iterable[CellRows], manifest: Manifest) -> None:
        self._manifest, self._partners = manifest, null_cells(manifest)
        self._critical = {
            (cell.cell, estimand, metric, estimator): self._critical_values(outcome)
            for cell in cells
            if self._partners[cell.cell] == cell.cell
            for estimand, metric, outcomes in contests(cell, manifest)
            if null_holds(manifest, cell.cell, estimand, metric)
            for estimator, outcome in outcomes.items()
            if outcome.rejections is not None
        }

    def _critical_values(self, outcome: Outcome) -> dict[str, CriticalValue | None]:
        alphas = {None: alpha_of(self._manifest.level)} | {alpha: alpha for alpha in self._manifest.alpha}
        return {
            at_level("size_adjusted_power", further): None
            if outcome.p_values is None
            else critical_value(outcome.p_values, alpha)
            for further, alpha in alphas.items()
        }

    def powers(
        self, cell: int, estimand: str | None, metric: str, estimator: str, outcome: Outcome
    ) -> Iterator[tuple[str, Statistic]]:
        """At each level, if the null holds in the cell's partner and not in the cell."""
        critical = self._critical.get((self._partners[cell], estimand, metric, estimator))
        if critical and not null_holds(self._manifest, cell, estimand, metric):
            for measure, value in critical.items():
                yield measure, size_adjusted_power(outcome.p_values, value)
