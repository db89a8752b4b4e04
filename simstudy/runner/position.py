"""Where users' code is at. A worker keeps this in memory that its parent can read, even after a crash."""

import mmap
import os
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from simstudy.plan.build import Plan

# The first two are those of `Capture.position`.
REPLICATION, DRAWING, CELL, ESTIMATOR, TOGETHER, PAUSES = SLOTS = range(6)
NOWHERE = -1
SCENARIO = -1
"""In place of an estimator, while data are being drawn."""

slots: Any = [0, 0, NOWHERE, 0, 0, 0]
"""This process's own."""


class Place(NamedTuple):
    """One call of users' code. The cell and the estimator are positions in the plan."""

    cell: int
    estimator: int
    replication: int
    together: bool
    """Whether it is a block-wise estimator's call on several rows, of which any may be at fault."""

    def describe(self, plan: Plan) -> str:
        name = "the draw" if self.estimator == SCENARIO else plan.estimators[self.estimator].name
        rows = "the block from replication" if self.together else "replication"
        return f"{name} at {plan.cells[self.cell]}, {rows} {self.replication}"


def place_in(values: Any) -> Place | None:
    replication, drawing, cell, estimator, together, _ = values
    if cell == NOWHERE:
        return None
    return Place(cell, SCENARIO if drawing else estimator, replication, bool(together and not drawing))


def new_file() -> Path:
    descriptor, name = tempfile.mkstemp(prefix="simstudy-position-")
    with os.fdopen(descriptor, "wb") as file:
        file.write(bytes(8 * len(SLOTS)))
    return Path(name)


def shared_slots(path: Path) -> memoryview:
    with path.open("r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
