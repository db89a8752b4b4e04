"""The true value of each measured quantity in a cell."""

import math
from typing import Any

import numpy as np

from simstudy.draw.strays import restoring, seed, with_strays
from simstudy.draw.trouble import recording_warnings
from simstudy.errors import ConfigError, describe
from simstudy.estimate.curves import CURVE_GRID, wrapped
from simstudy.measure.metrics import measure_one
from simstudy.plan.build import Plan
from simstudy.plan.cells import Cell
from simstudy.plan.loading import users_line
from simstudy.plan.methods import Method


def true_values(plan: Plan) -> list[dict[str, dict[str, float]]]:
    """For each cell and estimand: `metric(truth, truth)` by metric, and a number itself as "estimate"."""
    # Cells that differ only in size share their scenario.
    known: dict[int, dict[str, dict[str, float]]] = {}
    plan = with_strays(plan, numpys=True)
    with recording_warnings(), restoring(plan):
        for cell in plan.cells:
            if id(cell.scenario) not in known:
                known[id(cell.scenario)] = {
                    name: _values(plan, cell, truth) for name, truth in cell.truths.items()
                }
    return [known[id(cell.scenario)] for cell in plan.cells]


def true_curve(cell: Cell) -> np.ndarray | None:
    truth = cell.truths.get("")
    if not callable(truth):
        return None
    with recording_warnings():
        return np.asarray(wrapped(truth)(CURVE_GRID), np.float32)


def _values(plan: Plan, cell: Cell, truth: Any) -> dict[str, float]:
    if truth is None:
        return {}
    if callable(truth):
        curve = wrapped(truth)
        return {metric.name: _true_value(metric, curve, cell) for metric in (*plan.metrics, *plan.estimands)}
    values = dict.fromkeys(["estimate", *(metric.name for metric in plan.estimands)], truth)
    return values | {metric.name: _true_value(metric, truth, cell) for metric in plan.metrics}


def _true_value(metric: Method, truth: Any, cell: Cell) -> float:
    seed(metric.strays, "truth")
    try:
        value = measure_one(metric, truth, truth)
        if not math.isfinite(value):
            raise ValueError(f"it gave {value}")
    except Exception as error:
        raise ConfigError(
            f"The metric {metric.name} cannot measure the truth of {cell} against itself{users_line(error)}: "
            f"{describe(error)}. Mend it, or choose other metrics."
        ) from None
    return value
