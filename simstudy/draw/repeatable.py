"""The check that a scenario's only randomness is its `rng`, on which pairing and resuming rest."""

import math
from collections.abc import Iterable
from dataclasses import replace

from simstudy.draw.samples import draw
from simstudy.draw.trouble import recording_warnings
from simstudy.errors import ConfigError
from simstudy.plan.cells import Cell, checked_truths, truth_of
from simstudy.plan.fingerprint import Fingerprint, fingerprint


def require_repeatable(cells: Iterable[Cell]) -> None:
    """Make each scenario's smallest cell again, and compare."""
    smallest = {cell.name: cell for cell in sorted(cells, key=lambda cell: cell.blocks.length)}
    for cell in smallest.values():
        with recording_warnings():
            remade = replace(cell, scenario=type(cell.scenario)(**cell.options))
            _require_same_data(cell, remade)
            _require_same_truth(cell, remade)


def _require_same_data(cell: Cell, remade: Cell) -> None:
    # Going on to a second data set shows a scenario that fills the same array again.
    count = 1 if cell.blockwise else min(2, cell.blocks.length)
    draws = [_first(cell, 1), _first(cell, count), _first(remade, 1)]
    if len({each.digest for each in draws}) > 1 and not draws[0].doubt:
        raise ConfigError(
            f"{cell.name}.draw gives different data from the same stream. Take every random number from "
            "its `rng` (random_state=rng in SciPy), seed a fixed design, and alter nothing that it keeps."
        )


def _require_same_truth(cell: Cell, remade: Cell) -> None:
    numbers = {name: truth for name, truth in cell.truths.items() if isinstance(truth, float)}
    again = checked_truths(cell.name, truth_of(remade.scenario)) if numbers else {}
    if not all(math.isclose(truth, again[name], abs_tol=1e-12) for name, truth in numbers.items()):
        raise ConfigError(
            f"{cell.name}.truth differs each time. Simulate it with a fixed seed: np.random.default_rng(0)."
        )


def _first(cell: Cell, count: int) -> Fingerprint:
    with recording_warnings() as caught:
        samples = draw(cell, range(count), count, caught)
    return fingerprint(samples.rows[:1], samples.columns)
