"""The true value of a metric: what it gives for the truth itself."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from simstudy.draw.capture import FAILURES, Capture, capturing
from simstudy.draw.global_rngs import GlobalRngs, seed
from simstudy.errors import ConfigError, describe
from simstudy.plan.build import Plan
from simstudy.plan.cells import Cell
from simstudy.plan.loading import users_line
from simstudy.plan.methods import Method
from simstudy.plan.quantities import Quantity

TrueValues = dict[str | None, dict[str, float]]


def metric_caller(metric: Method) -> Callable[..., Any]:
    """The metric as a function of (estimate, truth, **other inputs), whichever of them it takes, and how."""
    if metric.positional == ("estimate", "truth"):
        return metric.function
    by_name = [name for name in ("estimate", "truth") if name in metric.inputs]

    def call(estimate: Any, truth: Any, **named: Any) -> Any:
        pair = {"estimate": estimate, "truth": truth}
        for name in by_name:
            named[name] = pair[name]
        return metric.function(*map(pair.get, metric.positional), **named)

    return call


def checked_values(values: Any, shape: tuple[int, ...]) -> np.ndarray:
    array = np.asarray(values)
    if array.shape != shape or array.dtype.kind not in "fiub":
        raise TypeError(f"a metric must return one number{' a row' if shape else ''}")
    return array


def as_block(estimate: Any) -> Any:
    """One estimate as a block-wise metric takes it."""
    return estimate.as_block() if callable(estimate) else np.array([estimate])


def true_value(metric: Method, cell: Cell, part: Quantity, truth: Any, capture: Capture) -> float:
    """`metric(truth, truth)`, or NaN if that is not a number."""
    seed(capture.rngs.of(metric.function), "truth", 0)
    named = {"scenario": cell.scenario} if "scenario" in metric.inputs else {}
    estimate, truth = (part.as_given(truth, blockwise=metric.blockwise) for _ in range(2))
    try:
        given = metric_caller(metric)(as_block(estimate) if metric.blockwise else estimate, truth, **named)
        value = float(checked_values(given, (1,) if metric.blockwise else ()).item())
    finally:
        capture.warnings.clear()
    return value if math.isfinite(value) else math.nan


def fixed_true_values(plan: Plan) -> list[TrueValues]:
    """For each cell, by estimand or vector and then by metric. A number's own is under "estimate"."""
    # Cells that differ only in size share their scenario.
    known: dict[int, TrueValues] = {}
    with capturing(GlobalRngs(plan)) as capture:
        for cell in plan.cells:
            if id(cell.scenario) not in known:
                known[id(cell.scenario)] = _true_values(plan, cell, capture)
    return [known[id(cell.scenario)] for cell in plan.cells]


def _true_values(plan: Plan, cell: Cell, capture: Capture) -> TrueValues:
    parts = [pair for pair in zip(cell.quantity.parts, cell.truth, strict=True) if pair[1] is not None]
    values: TrueValues = {part.name: {} for part, _ in parts}
    for part, truth in parts:
        if part.kind != "curve":
            names = ["estimate", *(metric.name for metric in plan.estimands)]
            for estimand, number in zip(part.estimands, np.ravel(truth).tolist(), strict=True):
                values[estimand] = dict.fromkeys(names, number)
    for metric in {
        each.name: each for each in (*plan.estimands, *plan.metrics) if each.has_true_value
    }.values():
        measured = any(metric is each for each in plan.metrics)
        subjects = [(part, truth) for part, truth in parts if measured or part.kind == "curve"]
        errors = []
        for part, truth in subjects:
            try:
                if not math.isnan(value := true_value(metric, cell, part, truth, capture)):
                    values[part.name][metric.name] = value
            except ArithmeticError:
                continue  # such as a ratio that is 0/0 for the truth itself: it has no true value
            except FAILURES as error:
                errors.append(error)
        if errors and len(errors) == len(subjects):
            raise ConfigError(
                f"The metric {metric.name} cannot measure the truth of {cell} against itself"
                f"{users_line(errors[0])}: {describe(errors[0])}. Mend it, or choose other metrics."
            )
    return values
