"""What can be wrong with an estimator on one kind of sample."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simstudy.config.study import FIELDS
from simstudy.draw.samples import draw
from simstudy.draw.trouble import Warnings
from simstudy.estimate.calls import Caller
from simstudy.estimate.curves import is_curve
from simstudy.estimate.estimates import Estimates
from simstudy.plan.cells import Cell
from simstudy.plan.fingerprint import fingerprint
from simstudy.plan.methods import Method

ROWS = range(6)
GRID = np.linspace(0, 1, 401)
ROUNDING = 1e-9
# FE and SFE, for two, may dip this much between their nodes.
ALLOWED_DIP = 1e-3


@dataclass(frozen=True)
class Probe:
    faults: list[str]
    failures: list[str]
    """The reason of each row that failed."""
    gave_curves: bool


def probe(estimator: Method, cell: Cell, caught: Warnings) -> Probe:
    samples = draw(cell, ROWS, ROWS.stop, caught)
    watched = _Watched(estimator.function)
    caller = Caller(replace(estimator, function=watched), cell, samples, caught)
    results = _results(caller)
    if watched.estimands and "" in cell.truths:
        caller = replace(caller, cell=replace(cell, truths=dict.fromkeys(watched.estimands)))
        results = _results(caller)
    curves = [result for result in results if isinstance(result, np.ndarray)]
    faults = [fault for heights in curves for fault in _curve_faults(heights)]
    if watched.changed_inputs:
        faults.append("changed inputs: it alters the data that it is given; work on a copy")
    if not _same(results, _results(caller), 0):
        faults.append(
            "unseeded randomness: the same data gave different results; name an `rng` argument and use it, "
            "and keep no state between calls"
        )
    elif estimator.blockwise and not _same(results, _results(_singly(caller)), 1e-9):
        faults.append("rows mix: a row's result depends on the other rows of its block; check each `axis`")
    return Probe(faults, [result for result in results if isinstance(result, str)], bool(curves))


class _Watched:
    """An estimator that notes what it does to its arguments."""

    def __init__(self, function: Any) -> None:
        self.function = function
        self.changed_inputs = False
        self.estimands: list[str] = []

    def __call__(self, *data: Any, **rng: Any) -> Any:
        before = fingerprint(data)
        try:
            result = self.function(*data, **rng)
        finally:
            self.changed_inputs |= not before.doubt and fingerprint(data).digest != before.digest
        if isinstance(result, Mapping) and not is_curve(result) and not result.keys() & {*FIELDS, "error"}:
            self.estimands = list(map(str, result))
        return result


def _singly(caller: Caller) -> Caller:
    return replace(caller, estimator=replace(caller.estimator, max_rows=1))


def _results(caller: Caller) -> list[Any]:
    """For each row and estimand: a reason, a curve's heights, or a list of numbers."""
    batches = caller.batches(ROWS.start, ROWS.stop, float("inf"))
    return [
        _result(estimates, row)
        for batch in batches
        for row in range(len(batch.replications))
        for estimates in batch.estimates.values()
    ]


def _result(estimates: Estimates, row: int) -> Any:
    if row in estimates.errors:
        return estimates.errors[row]
    if estimates.block is None and row not in estimates.curves:
        return [values[row] for values in estimates.fields.values()]
    try:
        return (estimates.curves or estimates.block)[row](GRID)  # type: ignore[index]
    except Exception as error:
        return f"its curve cannot be evaluated on all of [0, 1]: {error}"


def _curve_faults(heights: np.ndarray) -> Iterator[str]:
    if np.isnan(heights).any():
        yield "range: its curve is NaN at some t in [0, 1]"
    elif heights.min() < -ROUNDING or heights.max() > 1 + ROUNDING:
        yield "range: its curve goes outside [0, 1]"
    if (np.maximum.accumulate(heights) - heights > ALLOWED_DIP).any():
        yield "monotonicity: its curve decreases as t rises"


def _same(first: list[Any], second: list[Any], tolerance: float) -> bool:
    def same(one: Any, other: Any) -> bool:
        if isinstance(one, str) or isinstance(other, str):
            return type(one) is type(other)
        return len(one) == len(other) and np.allclose(one, other, tolerance, tolerance, equal_nan=True)

    return all(map(same, first, second))
