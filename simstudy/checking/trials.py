"""The samples on which an estimator is tried."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Change = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]

UNEQUAL = "unequal sizes"
ORDINARY: dict[str, Change] = {
    "size 30": lambda x, y: (x[:30], y[:30]),
    UNEQUAL: lambda x, y: (x[:25], y[:60]),
    "size 200": lambda x, y: (x, y),
}
AWKWARD: dict[str, Change] = {
    "size 1": lambda x, y: (x[:1], y[:1]),
    "size 2": lambda x, y: (x[:2], y[:2]),
    "size 4": lambda x, y: (x[:4], y[:4]),
    "ties": lambda x, y: (x[:30].round(), y[:30].round()),
    "constant samples": lambda x, y: (np.full(10, 7.0), np.full(10, 7.0)),
    "perfect separation": lambda x, y: (x[:20], y[:20] + 20),
    "reversed groups": lambda x, y: (x[:30], y[:30] - 3),
    "an outlier": lambda x, y: (np.append(x[:29], 1e6), y[:30]),
    "huge values": lambda x, y: (x[:30] * 1e100, y[:30] * 1e100),
    "tiny values": lambda x, y: (x[:30] * 1e-100, y[:30] * 1e-100),
}


@dataclass(frozen=True)
class Trial:
    """A scenario that draws one kind of sample: controls and cases, or for one group the controls alone."""

    kind: str
    groups: int = 2

    def draw(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        change = (ORDINARY | AWKWARD)[self.kind]
        return change(rng.normal(0, 1, 200), rng.normal(1, 1, 200))[: self.groups]
