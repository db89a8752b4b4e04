"""A cell's rows as arrays: the form in which the store hands them to the summaries."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Fits the processor's cache, and is too short for BLAS to use threads, which would change the last bits.
CHUNK = 8192


class Column(Protocol):
    """One value a replication: an array, or something that makes any slice of one."""

    def __len__(self) -> int: ...
    def __getitem__(self, part: slice, /) -> Floats: ...


def chunks(length: int) -> Iterator[slice]:
    return (slice(start, start + CHUNK) for start in range(0, length, CHUNK))


@dataclass(frozen=True)
class Rows:
    """One estimator's results in one cell. Position i is replication i."""

    values: Mapping[str, Column]
    """By metric or returned field; NaN where it failed. A column that it never filled is absent."""
    failed: NDArray[np.bool_]

    @classmethod
    def of(cls, columns: Mapping[str, Column], count: int) -> "Rows":
        """A row that succeeded has a value in some column, and a row that failed has none."""
        failed = np.ones(count, bool)
        values = {}
        for name, column in columns.items():
            for part in chunks(count):
                empty = np.isnan(column[part])
                if not empty.all():
                    values[name] = column
                    failed[part] &= empty
        return cls(values, failed)


@dataclass(frozen=True)
class CellRows:
    """Every estimator's results for one estimand of one cell, all of one length."""

    cell: int
    """The cell's position in the manifest."""
    estimand: str
    truths: dict[str, float]
    """By metric, and under "estimate" where the truth is a number."""
    estimators: dict[str, Rows]
