"""Whether a cell has run long enough for the study's target precision."""

import math
from collections.abc import Container, Iterator

import numpy as np

from simstudy.plan.build import PRECISION_MEASURES
from simstudy.store.manifest import Manifest
from simstudy.store.rows import CellRows, Column, chunks
from simstudy.summarise.moments import moments, tally
from simstudy.summarise.outcomes import ESTIMATE, Outcome, contests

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


def _target(
    precision: float | dict[str, float] | None, metric: str, measure: str, outcome: Outcome
) -> float | None:
    """An extra has its own scale, so it has a target only if it is named."""
    if not isinstance(precision, dict):
        return None if outcome.source == "extra" else precision
    names = [metric]
    if outcome.source != "extra":
        names += PRECISION_MEASURES if measure == "failure_rate" else [measure]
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
    columns = {"mean": outcome.spread, "coverage": outcome.coverage(), "rejection": outcome.rejections}
    for measure, column in (columns | dict(outcome.averaged)).items():
        if column is not None and measure in PRECISION_MEASURES:
            if measure == "mean" or not _is_binary(column):
                yield measure, moments(column).mcse
            if _is_binary(column):
                yield measure, share_mcse(*tally(column))


def share_mcse(hits: int, used: int) -> float:
    """With two hits and two misses added (Agresti and Coull), so that a share of 0 or 1 is not exact."""
    p = (hits + 2) / (used + 4)
    return math.sqrt(p * (1 - p) / used) if used else math.inf


def _is_binary(values: Column) -> bool:
    blocks = (values[part] for part in chunks(len(values)))
    return all(((block == 0) | (block == 1) | np.isnan(block)).all() for block in blocks)
