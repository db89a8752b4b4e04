"""What can be wrong with an estimator on one kind of sample."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simstudy.config.study import FIELDS
from simstudy.draw.capture import Capture
from simstudy.draw.containers import take_from_result
from simstudy.draw.datasets import Datasets, draw
from simstudy.estimate.batch import Fits, Rows
from simstudy.estimate.calls import Caller
from simstudy.estimate.returns import KNOWN_KEYS
from simstudy.estimate.shared_steps import StepScope, sharing
from simstudy.plan.cells import Cell
from simstudy.plan.fingerprint import fingerprint
from simstudy.plan.methods import Method
from simstudy.plan.quantities import Quantity, curve_module, read_truth

ROWS = range(6)


@dataclass(frozen=True)
class Probe:
    faults: list[str]
    failures: list[str]
    """The reason of each row that failed."""
    gave_curves: bool


def probe(estimator: Method, cell: Cell, capture: Capture) -> Probe:
    datasets = draw(cell, ROWS, capture)
    watched = _Watched(estimator.function, estimator.blockwise)
    estimator = replace(estimator, function=watched)
    results = _results(estimator, datasets, capture)
    curves = [result for result in results if isinstance(result, np.ndarray)]
    faults = [fault for heights in curves for fault in curve_module(cell.curves).faults(heights)]
    if watched.changed_inputs:
        faults.append("changed inputs: it alters the data that it is given; work on a copy")
    if not _same(results, _results(estimator, datasets, capture), 0):
        faults.append(
            "unseeded randomness: the same data gave different results; name an `rng` argument and use it, "
            "and keep no state between calls"
        )
    elif estimator.blockwise:
        singly = [
            each for row in ROWS for each in _results(estimator, datasets.only(range(row, row + 1)), capture)
        ]
        if not _same(results, singly, 1e-9):
            faults.append(
                "rows mix: a row's result depends on the other rows of its block; check each `axis`"
            )
    return Probe(faults, [result for result in results if isinstance(result, str)], bool(curves))


class _Watched:
    """An estimator that notes what it does to its arguments, and the first row that it returns."""

    def __init__(self, function: Any, blockwise: bool) -> None:
        self.function, self.blockwise = function, blockwise
        self.changed_inputs = False
        self.first_result: Any = None

    def __call__(self, *data: Any, **named: Any) -> Any:
        before = fingerprint(data)
        try:
            result = self.function(*data, **named)
        finally:
            self.changed_inputs |= not before.uncacheable_reason and fingerprint(data).digest != before.digest
        if self.first_result is None:
            with contextlib.suppress(Exception):
                self.first_result = take_from_result(result, 0, len(data[0])) if self.blockwise else result
        return result


def implied_quantity(estimator: Method, cell: Cell, capture: Capture) -> Quantity:
    """The form of a truth that would suit the estimator's first result, such as a dict or a vector."""
    datasets = draw(cell, ROWS, capture)
    watched = _Watched(estimator.function, estimator.blockwise)
    _results(replace(estimator, function=watched), datasets, capture)
    with contextlib.suppress(ValueError):
        return read_truth(_truth_like(watched.first_result, datasets), None, cell.curves)[0]
    return cell.quantity


def _truth_like(result: Any, datasets: Datasets) -> Any:
    curves = curve_module(datasets.cell.curves)
    # Beside an estimate or a p-value, an unknown key is a misspelt field, and no estimand.
    if isinstance(result, Mapping) and (
        result.keys() <= KNOWN_KEYS or result.keys() & {"estimate", "p_value"}
    ):
        result = next((result[field] for field in FIELDS if field in result), None)
    if isinstance(result, Mapping) and not curves.vertex_keys(result):
        estimands = (key for key in result if key not in ("extra", "error"))
        return {key: _truth_like(result[key], datasets) for key in estimands}
    if hasattr(result, "iloc"):
        labels = result.get("term", result.index) if result.ndim == 2 else result.index
        return None if KNOWN_KEYS.issuperset(labels) else dict.fromkeys(labels)
    if np.ndim(result) != 1 or type(result) is tuple:
        return None
    # One value for each observation is more likely a slip than a vector of estimates.
    return None if len(result) in map(len, datasets.arguments(0)) else np.zeros(len(result))


def _results(estimator: Method, datasets: Datasets, capture: Capture) -> list[Any]:
    """For each row and estimand: a reason, a curve's heights, or a list of numbers."""
    fits = Fits(datasets.replications, datasets.quantity)
    heights: dict[tuple[int, int], Any] = {}

    def keep_curves(rows: Rows, result: Any) -> None:
        for position, curve in fits.curves.items():
            for row in [rows] if isinstance(rows, int) else range(rows.start, rows.stop):
                try:
                    own = curve if isinstance(rows, int) else curve[row - rows.start]
                    heights[row, position] = own(curve_module(datasets.cell.curves).CHECK_GRID)
                except Exception as error:
                    heights[row, position] = f"its curve cannot be evaluated on all of [0, 1]: {error}"

    with sharing(StepScope(datasets.cell.key, {}, capture)):
        Caller(estimator, datasets, fits, capture).run(keep_curves)
    errors, fields = fits.column("error"), [fits.column(field) for field in FIELDS]
    return [errors[at] or heights.get(at, [field[at] for field in fields]) for at in np.ndindex(errors.shape)]


def _same(first: list[Any], second: list[Any], tolerance: float) -> bool:
    def same(one: Any, other: Any) -> bool:
        if isinstance(one, str) or isinstance(other, str):
            return type(one) is type(other)
        return len(one) == len(other) and np.allclose(one, other, tolerance, tolerance, equal_nan=True)

    return all(map(same, first, second))
