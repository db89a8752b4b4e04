"""What can be wrong with an estimator on one kind of sample."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simstudy.config.study import FIELDS
from simstudy.draw.capture import Capture
from simstudy.draw.containers import take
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


def probe(estimator: Method, cell: Cell, capture: Capture, *, any_estimands: bool) -> Probe:
    """With `any_estimands`, the estimator's own first result says what it estimates."""
    datasets = draw(cell, ROWS, capture)
    watched = _Watched(estimator.function, estimator.blockwise)
    estimator = replace(estimator, function=watched)
    results = _results(estimator, datasets, capture)
    if any_estimands and (quantity := _implied_quantity(watched.first_result, datasets)):
        datasets = replace(datasets, quantity=quantity)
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
                self.first_result = take(result, 0) if self.blockwise else result
        return result


def _implied_quantity(result: Any, datasets: Datasets) -> Quantity | None:
    """The form of a truth that would suit a dict of estimands or a vector."""
    cell = datasets.cell

    def zeros(value: Any) -> Any:
        if isinstance(value, Mapping) and not value.keys() - KNOWN_KEYS:
            value = next((value[field] for field in FIELDS if field in value), None)
        if isinstance(value, Mapping) and not curve_module(cell.curves).vertex_keys(value):
            return {key: zeros(each) for key, each in value.items() if key not in ("extra", "error")}
        if hasattr(value, "index") and not isinstance(value, list | tuple | str):
            labels = value.get("term", value.index) if value.ndim == 2 else value.index
            return None if KNOWN_KEYS.issuperset(labels) else dict.fromkeys(labels)
        # One value for each observation is more likely a slip than a vector of estimates.
        is_vector = (
            np.ndim(value) == 1
            and type(value) is not tuple
            and len(value) not in map(len, datasets.arguments(0))
        )
        return np.zeros(len(value)) if is_vector else None

    with contextlib.suppress(ValueError):
        return read_truth(zeros(result), None, cell.curves)[0]
    return None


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
