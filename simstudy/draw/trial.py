"""Trial draws of each scenario: it must repeat, vary, and give the hidden items that the methods ask for."""

import time
from dataclasses import replace

import numpy as np

from simstudy.draw.capture import FAILURES, Capture, capturing
from simstudy.draw.containers import copy_of
from simstudy.draw.datasets import Datasets, draw
from simstudy.draw.global_rngs import GlobalRngs
from simstudy.draw.streams import row_streams
from simstudy.errors import ConfigError, describe
from simstudy.plan.analysis import check_null_value
from simstudy.plan.build import Plan
from simstudy.plan.cells import Cell, attribute_of
from simstudy.plan.fingerprint import Fingerprint, fingerprint
from simstudy.plan.methods import Method, missing_option
from simstudy.plan.quantities import read_truth

# Further cells are tried while that costs this share of the study's draws, and little time.
SHARE_OF_DRAWS = 0.02
LEAST_CELLS = 50
MOST_SECONDS = 2.0


def try_scenarios(plan: Plan, null_value: float | dict[str, float] = 0.0, replications: int = 1) -> None:
    smallest = {
        cell.name: cell for cell in sorted(plan.cells, key=lambda cell: (cell.blocks.length, cell.key))
    }
    # Nothing is seeded here, so that a scenario that draws from another generator is found out.
    rngs = GlobalRngs(replace(plan, cells=()))
    rngs.include_numpy = False
    with capturing(rngs) as capture:
        tried = [_try(cell, capture) for cell in smallest.values()]
        _try_other_cells(plan, list(smallest.values()), replications, capture)
        for trial, varies in tried:
            if replications > 1 and not varies:
                _require_variation(plan, trial)
    trials = [trial for trial, _ in tried]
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


def _try(cell: Cell, capture: Capture) -> tuple[Datasets, bool]:
    """The first data set, and whether the second differs from it."""
    remade = replace(cell, scenario=type(cell.scenario)(**cell.options))
    first = draw(cell, range(1), capture)
    _require_copies(first)
    before = _fingerprint(first)
    # A second draw shows a scenario that alters what it keeps, or fills the same array again.
    second = _fingerprint(draw(cell, range(1, 2), capture))
    after = [
        _fingerprint(first),
        _fingerprint(draw(cell, range(1), capture)),
        _fingerprint(draw(remade, range(1), capture)),
    ]
    if not before.uncacheable_reason and any(each.digest != before.digest for each in after):
        raise _does_not_repeat(cell)
    if any(map(_is_numeric, cell.truth)):
        _, again = read_truth(attribute_of(remade.scenario, "truth"), cell.grid, cell.curves)
        pairs = (pair for pair in zip(cell.truth, again, strict=True) if _is_numeric(pair[0]))
        if not all(np.allclose(*pair, rtol=1e-9, atol=1e-12) for pair in pairs):
            raise ConfigError(
                f"{cell.name}.truth differs each time. Simulate it with a seed: np.random.default_rng(0)."
            )
    return first, second.digest != before.digest


def _require_copies(trial: Datasets) -> None:
    try:
        copy_of((trial.data, trial.hidden))
    except Exception as error:
        raise ConfigError(
            f"{trial.cell.name}.draw returns what cannot be copied for each estimator ({describe(error)}). "
            "Return arrays, lists or frames."
        ) from None


def _try_other_cells(plan: Plan, tried: list[Cell], replications: int, capture: Capture) -> None:
    """Only some cells may take a branch. Those with a value of a parameter or size that is new come first."""
    seen = {(cell.name, *label) for cell in tried for label in cell.labels.items()}
    keys = {cell.key for cell in tried}
    first: list[Cell] = []
    later: list[Cell] = []
    for cell in sorted(plan.cells, key=lambda cell: cell.key):
        if cell.key not in keys and not cell.code.built_in:
            labels = {(cell.name, *label) for label in cell.labels.items()}
            (later if labels <= seen else first).append(cell)
            seen |= labels
    deadline = time.monotonic() + MOST_SECONDS
    for cell in (first + later)[: max(LEAST_CELLS, int(len(plan.cells) * replications * SHARE_OF_DRAWS / 2))]:
        once, again = (_fingerprint(draw(cell, range(1), capture)) for _ in range(2))
        if not once.uncacheable_reason and once.digest != again.digest:
            raise _does_not_repeat(cell)
        if time.monotonic() > deadline:
            return


def _does_not_repeat(cell: Cell) -> ConfigError:
    return ConfigError(
        f"{cell.name}.draw gives different data from the same stream, at {cell}. Take every random "
        "number from its `rng` (random_state=rng in SciPy), seed a fixed design, and alter nothing that it "
        "keeps."
    )


def _require_variation(plan: Plan, trial: Datasets) -> None:
    """Equal replications would be summarised with no Monte Carlo error at all."""
    if any(_uses_rng(cell) for cell in plan.cells if cell.name == trial.cell.name):
        return
    if not any(_is_random(estimator, trial) for estimator in plan.estimators):
        raise ConfigError(
            f"{trial.cell.name}.draw never uses its `rng`, so every replication would be the same. Take the "
            "random numbers from `rng` and set no seed, or else use replications=1."
        )


def _uses_rng(cell: Cell) -> bool:
    """Equal data alone prove nothing: a rare event may be absent from both draws."""
    rng = next(row_streams("trial", range(1)))
    before = repr(rng.bit_generator.state)
    try:
        cell.scenario.draw(rng, **cell.sizes, **({"replications": 1} if cell.blockwise else {}))
    except FAILURES:
        return True  # the rows will say why
    return repr(rng.bit_generator.state) != before


def _is_random(estimator: Method, trial: Datasets) -> bool:
    if "rng" in estimator.inputs:
        return True
    rows = slice(0, 1) if estimator.blockwise else 0

    def result() -> str:
        named = {name: trial.copy(name, rows) for name in estimator.inputs}
        return fingerprint(estimator.function(*trial.arguments(rows), **named)).digest

    try:
        return result() != result()
    except FAILURES:
        return True  # the rows will say why


def _fingerprint(datasets: Datasets) -> Fingerprint:
    truths = [value for truth in datasets.truths or () for value in truth if _is_numeric(value)]
    return fingerprint(datasets.data, datasets.hidden, truths)


def _is_numeric(truth: object) -> bool:
    return isinstance(truth, float | np.ndarray)


def _hidden_names(datasets: Datasets) -> list[str]:
    if datasets.hidden is None:
        return []
    return list(datasets.hidden if datasets.cell.blockwise else datasets.hidden[0])
