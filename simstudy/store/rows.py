"""A cell's rows as arrays: the form in which the store hands them to the summaries."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Rows:
    """One estimator's results in one cell. Position i is replication i."""

    values: dict[str, NDArray[np.float64]]
    """By metric or returned field; NaN where it failed. A column that it never filled is absent."""
    failed: NDArray[np.bool_]

    @classmethod
    def of(cls, columns: Mapping[str, NDArray[np.float64]], count: int) -> "Rows":
        """A row that succeeded has a value in some column, and a row that failed has none."""
        failed = np.ones(count, bool)
        values = {}
        for name, column in columns.items():
            empty = np.isnan(column)
            if not empty.all():
                values[name] = column
                failed &= empty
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
