"""How a cell's replications fall into blocks. It depends on the cell's sizes alone.

A block has one random stream, and block-wise code always sees a whole one. So a row's data and result do not
depend on how many replications were asked for, or on how the work was shared out.
"""

from dataclasses import dataclass

LENGTHS = (250, 100, 50, 25, 10, 5, 2, 1)
MAX_VALUES = 250_000
# The first block is cut here, so that a short trial run does not pay for a whole one.
EARLY_EDGES = (20, 100)


@dataclass(frozen=True)
class Blocks:
    length: int

    @classmethod
    def for_sample_size(cls, size: int) -> "Blocks":
        return cls(next((length for length in LENGTHS if length * size <= MAX_VALUES), 1))

    def around(self, replication: int) -> range:
        """The block that holds a replication."""
        start = replication - replication % self.length
        stop = start + self.length
        for edge in EARLY_EDGES if start == 0 else ():
            if edge <= replication:
                start = edge
            else:
                stop = min(stop, edge)
        return range(start, stop)
