"""What stored work is matched against: a plan's names and codes, without any of its code.

An outline can be kept in a folder, so that its work is read and merged where the user's modules are absent.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from simstudy.plan.build import Plan
from simstudy.plan.cells import Cell
from simstudy.plan.code_versions import is_ours
from simstudy.plan.methods import Method, mark
from simstudy.plan.quantities import curve_module
from simstudy.store.segments import Limits, draw_code, fit_code, metric_code


@dataclass(frozen=True)
class Codes:
    """The codes that a cell's segments must have, by the name of the estimator or metric."""

    fits: dict[str, str]
    draws: dict[str, str]
    draws_with_truth: dict[str, str]
    metrics: dict[str, str]


@dataclass(frozen=True)
class CellOutline:
    key: str
    name: str
    text: str
    """The name with the parameters and sizes."""
    curves: str
    cacheable: bool
    codes: Codes


@dataclass(frozen=True)
class MethodOutline:
    name: str
    inputs: list[str]
    cacheable: bool
    better: str | None
    takes_estimate: bool
    has_true_value: bool
    built_in: bool


@dataclass(frozen=True)
class Outline:
    cells: list[CellOutline]
    estimators: list[MethodOutline]
    metrics: list[MethodOutline]
    true_curve: Callable[[int], list[float] | None]
    """The truth of the cell at a position, on the grid of the plots, if it is one fixed curve."""
    timeout: float | None

    @classmethod
    def of(cls, plan: Plan, timeout: float | None = None) -> "Outline":
        shared: dict[Any, Codes] = {}
        cells = []
        for cell in plan.cells:
            kind = (cell.code, cell.draw_code, cell.quantity, cell.grid)
            if kind not in shared:
                shared[kind] = _codes(plan, cell)
            cacheable = not cell.code.uncacheable_reason
            cells.append(CellOutline(cell.key, cell.name, str(cell), cell.curves, cacheable, shared[kind]))
        estimators, metrics = (list(map(_method, each)) for each in (plan.estimators, plan.metrics))
        return cls(cells, estimators, metrics, functools.partial(_true_curve, plan), timeout)

    def would_lose_again(self, cell: CellOutline, limits: Limits) -> bool:
        """Whether a row that hung or crashed under these limits has no better chance now."""
        has_more_time = limits["timeout"] is not None and (self.timeout or math.inf) > limits["timeout"]
        return not has_more_time and limits["metrics"] == sorted(cell.codes.metrics.values())

    def to_json(self) -> dict[str, Any]:
        """Cells that share their codes refer to one copy."""
        codes = {id(cell.codes): cell.codes for cell in self.cells}
        positions = {key: position for position, key in enumerate(codes)}
        return {
            "codes": list(map(vars, codes.values())),
            "cells": [vars(cell) | {"codes": positions[id(cell.codes)]} for cell in self.cells],
            "estimators": list(map(vars, self.estimators)),
            "metrics": list(map(vars, self.metrics)),
            "true_curves": list(map(self.true_curve, range(len(self.cells)))),
            "timeout": self.timeout,
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Outline":
        codes = [Codes(**each) for each in stored["codes"]]
        return cls(
            [CellOutline(**cell | {"codes": codes[cell["codes"]]}) for cell in stored["cells"]],
            [MethodOutline(**each) for each in stored["estimators"]],
            [MethodOutline(**each) for each in stored["metrics"]],
            stored["true_curves"].__getitem__,
            stored["timeout"],
        )


def _codes(plan: Plan, cell: Cell) -> Codes:
    estimands = {each.name: plan.estimand_of(each) for each in plan.estimators}
    return Codes(
        fits={each.name: fit_code(cell, each) for each in plan.estimators},
        draws={name: draw_code(cell, each, uses_truth=False) for name, each in estimands.items()},
        draws_with_truth={name: draw_code(cell, each, uses_truth=True) for name, each in estimands.items()},
        metrics={each.name: metric_code(cell, each) for each in plan.metrics},
    )


def _method(method: Method) -> MethodOutline:
    return MethodOutline(
        name=method.name,
        inputs=list(method.inputs),
        cacheable=not method.code.uncacheable_reason,
        better=method.better,
        takes_estimate=method.takes_estimate,
        has_true_value=method.has_true_value,
        built_in=is_ours(str(mark(method.function, "__module__"))),
    )


def _true_curve(plan: Plan, position: int) -> list[float] | None:
    cell = plan.cells[position]
    if cell.quantity.kind != "curve":
        return None
    with np.errstate(all="ignore"):
        heights: list[float] = np.asarray(cell.truth[0](curve_module(cell.curves).GRID), np.float32).tolist()
    return heights
