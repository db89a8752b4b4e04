"""Comparing two computations of the same rows, with a tolerance for the last bits."""

import warnings
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstudy.estimate.batch import DATA_CHECK, TRACE
from simstudy.store.pairing import other_data
from simstudy.store.segments import TEMPORARY_FAILURE, Segment, segments_of

RELATIVE_TOLERANCE = 1e-8
# These failures say nothing about the code's values.
CIRCUMSTANCES = f"^({TEMPORARY_FAILURE.pattern})"


class Rows(NamedTuple):
    """A segment with its rows."""

    segment: Segment
    table: pa.Table

    def values(self, column: str) -> np.ndarray | None:
        """With a row a replication. Of an error only its presence counts, as its text may hold an address."""
        if column not in self.segment.columns:
            return None
        values = self.table[column]
        if column == "error":
            values = pc.if_else(values.is_valid(), 1.0, None)
        elif not pa.types.is_string(values.type):
            values = values.cast(pa.float64(), safe=False)
        shaped: np.ndarray = values.to_numpy().reshape(-1, self.segment.width)
        return shaped

    def comparable(self) -> np.ndarray:
        """Whether each replication's result is the code's own doing."""
        if self.segment.limits or "error" not in self.segment.columns:
            return np.full(len(self.segment.replications), not self.segment.limits)
        matches = pc.match_substring_regex(self.table["error"], CIRCUMSTANCES).fill_null(False)
        return np.asarray(~matches.to_numpy().reshape(-1, self.segment.width).any(axis=1))


class Recomputed:
    """What workers returned, by cell, estimator and metric."""

    def __init__(self, tables: Iterable[pa.Table]) -> None:
        self._rows: dict[tuple[str, str, str | None], list[Rows]] = defaultdict(list)
        for table in tables:
            for each in segments_of(table.schema):
                rows = Rows(each, table.slice(each.offset, len(each.replications) * each.width))
                self._rows[each.cell, each.estimator, each.metric].append(rows)

    def like(self, segment: Segment) -> list[Rows]:
        return self._rows[segment.cell, segment.estimator, segment.metric]


def shared_replications(first: Rows, second: Rows, among: range) -> np.ndarray:
    """Those on which the two can be compared."""
    spans = (first.segment, second.segment, among)
    shared = np.arange(max(each.start for each in spans), min(each.stop for each in spans))
    for each in (first, second):
        shared = shared[each.comparable()[shared - each.segment.start]]
    return shared


def differences(first: Rows, second: Rows, replications: np.ndarray) -> dict[str, int]:
    """The columns that differ on these replications, each with the first on which it does."""
    if first.segment.width != second.segment.width:
        return {"estimate": int(replications[0])} if len(replications) else {}
    found = {}
    for column in dict.fromkeys(first.segment.columns + second.segment.columns):
        # Libraries warn once a process, and a metric's truth is left out of batches where it is 0.
        if column == "warning" or column.startswith(TRACE) or (column == "truth" and first.segment.metric):
            continue
        if (differ := _differ(column, first, second, replications).any(axis=1)).any():
            found[column] = int(replications[differ.argmax()])
    return found


def _differ(column: str, first: Rows, second: Rows, replications: np.ndarray) -> np.ndarray:
    whole = [(values, each) for each in (first, second) if (values := each.values(column)) is not None]
    one, *others = (values[replications - each.segment.start] for values, each in whole)
    if one.dtype.hasobject:
        return np.asarray(one != (others[0] if others else None))
    if not others:
        return np.asarray(~np.isnan(one))
    if column == DATA_CHECK:
        return other_data(one, others[0])
    if np.array_equal(one, others[0], equal_nan=True):
        return np.zeros(one.shape, bool)
    with warnings.catch_warnings(action="ignore"):
        # A value that happens to be near 0 has the rounding error of the usual ones.
        usual = np.nan_to_num(np.nanmedian(np.abs(whole[0][0]), axis=0), posinf=0)
    return ~np.isclose(one, others[0], RELATIVE_TOLERANCE, RELATIVE_TOLERANCE * usual, equal_nan=True)
