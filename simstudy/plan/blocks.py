"""How a cell's replications fall into blocks.

Block-wise code always sees a whole block, and a block-wise scenario has one random stream for it. So a row
does not depend on how many replications were asked for, or on how the work was shared out.
"""

from dataclasses import dataclass, replace

LENGTHS = (250, 100, 50, 25, 10, 5, 2, 1)
MAX_VALUES = 250_000
# The first block is cut here, so that a short trial run does not pay for a whole one.
EARLY_EDGES = (20, 100)
# Gradual blocks: below each replication number, the longest that one may be.
GRADUAL_LENGTHS = {100: 20, 500: 50, 1000: 100}


@dataclass(frozen=True)
class Blocks:
    length: int
    gradual: bool = False
    """Whether blocks start short and grow. A plain scenario's do, as each of its draws may be slow."""

    @classmethod
    def for_sample_size(cls, size: int, *, gradual: bool = False) -> "Blocks":
        return cls(LENGTHS[0], gradual).at_most(MAX_VALUES // max(1, size))

    def at_most(self, rows: int | None) -> "Blocks":
        longest = self.length if rows is None else min(self.length, rows)
        return replace(self, length=next((length for length in LENGTHS if length <= longest), 1))

    def around(self, replication: int) -> range:
        """The block that holds a replication."""
        limits = (most for edge, most in GRADUAL_LENGTHS.items() if self.gradual and replication < edge)
        length = min(self.length, next(limits, self.length))
        start = replication - replication % length
        stop = start + length
        for edge in EARLY_EDGES if start == 0 else ():
            if edge <= replication:
                start = edge
            else:
                stop = min(stop, edge)
        return range(start, stop)
