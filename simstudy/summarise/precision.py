"""Whether a cell has run long enough for the study's target precision."""

import math
from collections.abc import Callable, Container, Iterator

import numpy as np

from simstudy.plan.analysis import split_level
from simstudy.plan.build import PRECISION_MEASURES
from simstudy.store.manifest import Manifest
from simstudy.store.rows import CellRows
from simstudy.summarise.levels import null_cells
from simstudy.summarise.moments import Statistic, is_binary, moments, tally
from simstudy.summarise.outcomes import ESTIMATE, Outcome, contests
from simstudy.summarise.power import NullCells

# With fewer successes than this, a small SD may be luck.
FEW = 10


def is_precise(rows: CellRows, manifest: Manifest, excused: Container[str] = ()) -> bool:
    """Whether every mean, coverage and rejection rate that has a target has an MCSE below it."""
    with np.errstate(all="ignore"):
        return all(
            mcse < target
            for contest in contests(rows, manifest)
            for estimator, outcome in contest.outcomes.items()
            if estimator not in excused
            for measure, mcse in _mcses(outcome)
            if (target := _target(manifest.precision, contest.metric, measure, outcome)) is not None
        )


@np.errstate(all="ignore")
def imprecise_powers(
    rows_of: Callable[[int], CellRows], manifest: Manifest, excused: Container[str] = ()
) -> set[int]:
    """The cells whose size-adjusted power misses its target, and the null cells that it depends on."""
    targets = manifest.precision if isinstance(manifest.precision, dict) else {}
    if not any(name.startswith("size_adjusted_power") for name in targets):
        return set()
    partners = null_cells(manifest)
    nulls = NullCells(map(rows_of, set(partners)), manifest)
    cells = {
        cell
        for cell, partner in enumerate(partners)
        if cell != partner
        for estimand, metric, outcomes in contests(rows_of(cell), manifest)
        for estimator, outcome in outcomes.items()
        if estimator not in excused and outcome.p_values is not None
        if outcome.attempted - outcome.failures > 1
        for measure, power in nulls.powers(cell, estimand, metric, estimator, outcome)
        if measure in targets and not _power_mcse(power) < targets[measure]
    }
    return cells | {partners[cell] for cell in cells}


def _power_mcse(power: Statistic) -> float:
    return share_mcse(0, power.used) if power.mcse == 0 else power.mcse


def _target(
    precision: float | dict[str, float] | None, metric: str, measure: str, outcome: Outcome
) -> float | None:
    """An extra has its own scale, so it has a target only if it is named."""
    if measure == "relative_bias":  # it is in per cent, so it too has a target only if it is named
        return precision.get(measure) if isinstance(precision, dict) else None
    if not isinstance(precision, dict):
        return None if outcome.source == "extra" else precision
    names = [metric]
    if outcome.source != "extra":
        named = [name for name in precision if split_level(name)[0] in PRECISION_MEASURES]
        names += named if measure == "failure_rate" else [measure]
    if outcome.source == "fields":
        names += [ESTIMATE, "bias"] if measure == "mean" else [ESTIMATE]
    return min((precision[name] for name in names if name in precision), default=None)


def _mcses(outcome: Outcome) -> Iterator[tuple[str, float]]:
    successes = outcome.attempted - outcome.failures
    if successes < FEW:
        unknown = successes < 2 and not outcome.failures
        yield "failure_rate", math.inf if unknown else share_mcse(outcome.failures, outcome.attempted)
    if successes < 2:
        return  # it has no mean to pin down: all there is to learn is how often it fails
    if isinstance(outcome.truth, float) and outcome.truth and outcome.value is not None:
        yield "relative_bias", 100 * moments(outcome.value).mcse / abs(outcome.truth)
    columns = {"mean": outcome.spread, "coverage": outcome.coverage(), "rejection": outcome.rejections}
    for measure, column in (columns | dict(outcome.averaged)).items():
        if column is None or split_level(measure)[0] not in PRECISION_MEASURES:
            continue
        is_count, (hits, used) = is_binary(column), tally(column)
        if measure == "mean" or not is_count:
            yield measure, moments(column).mcse
        if is_count and used:  # an interval alone has no rejections at further levels
            yield measure, share_mcse(hits, used)


def share_mcse(hits: int, used: int) -> float:
    """With two hits and two misses added (Agresti and Coull), so that a share of 0 or 1 is not exact."""
    p = (hits + 2) / (used + 4)
    return math.sqrt(p * (1 - p) / used) if used else math.inf
