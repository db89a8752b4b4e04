"""Whether a cell has run long enough for the study's target precision."""

import math

import numpy as np

from simstudy.store.manifest import Manifest
from simstudy.store.rows import CellRows, Column, chunks
from simstudy.summarise.moments import moments, tally
from simstudy.summarise.outcomes import ESTIMATE, Outcome, outcomes

# With fewer successes than this, a small SD may be luck.
FEW = 10


def is_precise(rows: CellRows, manifest: Manifest) -> bool:
    """Whether every mean, coverage and rejection rate that has a target has an MCSE below it."""
    with np.errstate(all="ignore"):
        return all(
            _largest_mcse(outcome) < target
            for metric, by_estimator in outcomes(rows, manifest).items()
            for outcome in by_estimator.values()
            if (target := _target(manifest.precision, metric, outcome)) < math.inf
        )


def _target(precision: float | dict[str, float] | None, metric: str, outcome: Outcome) -> float:
    if not isinstance(precision, dict):
        return math.inf if precision is None else precision
    names = (metric, ESTIMATE) if outcome.returned else (metric,)
    return min(precision.get(name, math.inf) for name in names)


def _largest_mcse(outcome: Outcome) -> float:
    successes = outcome.attempted - outcome.failures
    errors = [share_mcse(outcome.failures, outcome.attempted) if successes < FEW else 0.0]
    if successes < 2:
        # It has no mean to pin down: all there is to learn is how often it fails.
        return errors[0] if outcome.failures else math.inf
    if outcome.value is not None:
        errors.append(moments(outcome.value).mcse)
        if _is_binary(outcome.value):
            errors.append(share_mcse(*tally(outcome.value)))
    for flags in (outcome.coverage(outcome.truth), outcome.rejections):
        if flags is not None:
            errors.append(share_mcse(*tally(flags)))
    return float(np.max(errors))  # unlike max(), it keeps a NaN, which is below no target


def share_mcse(hits: int, used: int) -> float:
    """With two hits and two misses added (Agresti and Coull), so that a share of 0 or 1 is not exact."""
    p = (hits + 2) / (used + 4)
    return math.sqrt(p * (1 - p) / used) if used else math.inf


def _is_binary(values: Column) -> bool:
    blocks = (values[part] for part in chunks(len(values)))
    return all(((block == 0) | (block == 1) | np.isnan(block)).all() for block in blocks)
