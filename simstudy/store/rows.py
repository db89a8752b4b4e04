"""A cell's rows as arrays: the form in which the store hands them to the summaries."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Rows:
    """One estimator's results in one cell. Position i is replication i."""

    values: dict[str, NDArray[np.float64]]
    """By metric or returned field; NaN where it failed. A column that it never filled is absent."""
    failed: NDArray[np.bool_]


@dataclass(frozen=True)
class CellRows:
    """Every estimator's results for one estimand of one cell, all of one length."""

    cell: int
    """The cell's position in the manifest."""
    estimand: str
    truths: dict[str, float]
    """By metric, and under "estimate" where the truth is a number."""
    estimators: dict[str, Rows]
