"""A trial draw of each scenario: it must repeat, and give the hidden items that the methods ask for."""

from dataclasses import replace

import numpy as np

from simstudy.draw.capture import Capture, capturing
from simstudy.draw.datasets import Datasets, draw
from simstudy.draw.global_rngs import GlobalRngs
from simstudy.errors import ConfigError
from simstudy.plan.analysis import check_null_value
from simstudy.plan.build import Plan
from simstudy.plan.cells import Cell, attribute_of
from simstudy.plan.fingerprint import Fingerprint, fingerprint
from simstudy.plan.methods import missing_option
from simstudy.plan.quantities import read_truth


def try_scenarios(plan: Plan, null_value: float | dict[str, float] = 0.0) -> None:
    smallest = {cell.name: cell for cell in sorted(plan.cells, key=lambda cell: cell.blocks.length)}
    # Nothing is seeded here, so that a scenario that draws from another generator is found out.
    rngs = GlobalRngs(replace(plan, cells=()))
    rngs.include_numpy = False
    with capturing(rngs) as capture:
        trials = [_try(cell, capture) for cell in smallest.values()]
    if any(trial.errors for trial in trials):
        return  # the rows will say why
    check_null_value(
        null_value, [*(cell.quantity for cell in plan.cells), *(each.quantity for each in trials)]
    )
    hidden = {name for trial in trials for name in _hidden_names(trial)}
    for group, methods in (("estimator", plan.estimators), ("metric", plan.metrics)):
        for method in methods:
            if missing := [name for name in method.hidden_inputs if name not in hidden]:
                raise missing_option(group, method.name, missing[0])


def _try(cell: Cell, capture: Capture) -> Datasets:
    remade = replace(cell, scenario=type(cell.scenario)(**cell.options))
    first = draw(cell, range(1), capture)
    before = _fingerprint(first)
    # A second draw shows a scenario that alters what it keeps, or fills the same array again.
    draw(cell, range(1, 2), capture)
    after = [
        _fingerprint(first),
        _fingerprint(draw(cell, range(1), capture)),
        _fingerprint(draw(remade, range(1), capture)),
    ]
    if not before.uncacheable_reason and any(each.digest != before.digest for each in after):
        raise ConfigError(
            f"{cell.name}.draw gives different data from the same stream. Take every random number from "
            "its `rng` (random_state=rng in SciPy), seed a fixed design, and alter nothing that it keeps."
        )
    if any(map(_is_numeric, cell.truth)):
        _, again = read_truth(attribute_of(remade.scenario, "truth"), cell.grid, cell.curves)
        pairs = (pair for pair in zip(cell.truth, again, strict=True) if _is_numeric(pair[0]))
        if not all(np.allclose(*pair, rtol=1e-9, atol=1e-12) for pair in pairs):
            raise ConfigError(
                f"{cell.name}.truth differs each time. Simulate it with a seed: np.random.default_rng(0)."
            )
    return first


def _fingerprint(datasets: Datasets) -> Fingerprint:
    truths = [value for truth in datasets.truths or () for value in truth if _is_numeric(value)]
    return fingerprint(datasets.data, datasets.hidden, truths)


def _is_numeric(truth: object) -> bool:
    return isinstance(truth, float | np.ndarray)


def _hidden_names(datasets: Datasets) -> list[str]:
    if datasets.hidden is None:
        return []
    return list(datasets.hidden if datasets.cell.blockwise else datasets.hidden[0])
