"""The check that a scenario draws from its `rng` alone, on which pairing and resuming rest."""

from collections.abc import Iterable

from simstudy.draw.samples import draw
from simstudy.draw.trouble import recording_warnings
from simstudy.errors import ConfigError
from simstudy.plan.cells import Cell
from simstudy.plan.fingerprint import fingerprint


def require_repeatable(cells: Iterable[Cell]) -> None:
    """Draw the first data set of each scenario's smallest cell twice, and compare."""
    smallest = {cell.name: cell for cell in sorted(cells, key=lambda cell: cell.blocks.length)}
    for cell in smallest.values():
        with recording_warnings() as caught:
            first, second = (draw(cell, range(1), 1, caught) for _ in range(2))
        one, other = fingerprint(first.rows, first.columns), fingerprint(second.rows, second.columns)
        if one.digest != other.digest and not one.doubt:
            raise ConfigError(
                f"{cell.name}.draw gives different data from the same stream. Take every random number from "
                "its `rng` (random_state=rng in SciPy), not from np.random or a generator of its own."
            )
