"""A cell's part of the table of rows, as NumPy columns. A large cell's stay on disk until they are sliced."""

import bisect
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from simstudy.store.manifest import Manifest, truth_column

Floats = NDArray[np.float64]

# Fits the processor's cache, and is too short for BLAS to use threads, which would change the last bits.
CHUNK = 8192
MOST_VALUES_IN_MEMORY = 8_000_000
# The `error` of a row that was never tried starts with this.
NOT_RUN = "not run: "
SUCCEEDED, FAILED, UNTRIED = range(3)


class Column(Protocol):
    """One value a replication: an array, or something that makes any slice of one."""

    def __len__(self) -> int: ...
    def __getitem__(self, part: slice, /) -> Floats: ...


def chunks(length: int) -> Iterator[slice]:
    return (slice(start, start + CHUNK) for start in range(0, length, CHUNK))


@dataclass(frozen=True)
class EstimatorRows:
    """One estimator's results for one estimand of one cell. Position i is replication i."""

    values: Mapping[str, Column]
    """By metric, field, extra or truth; NaN where there is none. A column that it never filled is absent."""
    failed: NDArray[np.bool_]
    untried: NDArray[np.bool_] | None = None
    """Those of the `failed` rows that were never run, if any. They count as neither attempts nor failures."""


@dataclass(frozen=True)
class CellRows:
    cell: int
    """The cell's position in the manifest."""
    estimands: Sequence[dict[str, EstimatorRows]]
    """For each estimand in order, the rows by estimator."""


class ColumnReader:
    """Reads any stretch of a column of a table that comes in groups of rows."""

    def __init__(
        self, lengths: Iterable[int], read_group: Callable[[str, int], pa.ChunkedArray], kept: int
    ) -> None:
        """`kept` groups stay decoded: at least one for each column that is read side by side."""
        self._edges = [0, *itertools.accumulate(lengths)]

        @functools.lru_cache(kept)
        def group(name: str, index: int) -> np.ndarray:
            column = read_group(name, index)
            return _states(column) if name == "error" else column.cast(pa.float64(), safe=False).to_numpy()

        self._group = group

    def read(self, name: str, rows: range) -> np.ndarray:
        """Floats, or for `error` one of `SUCCEEDED`, `FAILED` and `UNTRIED`."""
        values = np.empty(len(rows), np.int8 if name == "error" else float)
        row = rows.start
        while row < rows.stop:
            index = bisect.bisect(self._edges, row) - 1
            part = self._group(name, index)[row - self._edges[index] : rows.stop - self._edges[index]]
            values[row - rows.start : row - rows.start + len(part)] = part
            row += len(part)
        return values


@dataclass(frozen=True)
class StoredColumn:
    reader: ColumnReader
    name: str
    rows: range

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice) -> Floats:
        return self.reader.read(self.name, self.rows[part])


def cell_rows(
    lengths: Iterable[int],
    read_group: Callable[[str, int], pa.ChunkedArray],
    manifest: Manifest,
    positions: Iterable[int],
) -> Iterator[CellRows]:
    """The cells at these positions, which are all that the table holds. Use each before taking the next."""
    numbers = [
        *manifest.metrics,
        *manifest.fields,
        *(name for name, kind in manifest.extras.items() if kind != "text"),
    ]
    truths = ["truth", *map(truth_column, manifest.varying_metrics)]
    reader = ColumnReader(lengths, read_group, kept=len(numbers) + len(truths) + len(manifest.estimators))
    rows = range(0)
    for position in positions:
        record = manifest.cells[position]
        names, count = numbers + truths if record.truth_varies else numbers, record.replications
        rows = range(rows.stop, rows.stop + count * len(record.quantity.estimands) * len(manifest.estimators))
        large = len(rows) * len(names) > MOST_VALUES_IN_MEMORY
        whole = {name: reader.read(manifest.column(name), rows) for name in ([] if large else names)}
        states, starts = reader.read("error", rows), itertools.count(0, count)
        failed, untried = states != SUCCEEDED, states == UNTRIED
        estimands: list[dict[str, EstimatorRows]] = []
        for _ in record.quantity.estimands:
            estimands.append({})
            for estimator, start in zip(manifest.estimators, starts, strict=False):
                own = slice(start, start + count)
                columns = {
                    name: StoredColumn(reader, manifest.column(name), rows[own])
                    if large
                    else whole[name][own]
                    for name in names
                }
                filled = {name: column for name, column in columns.items() if _has_values(column)}
                estimands[-1][estimator] = EstimatorRows(
                    filled, failed[own], untried[own] if untried[own].any() else None
                )
        yield CellRows(position, estimands)


def _states(errors: pa.ChunkedArray) -> np.ndarray:
    states = errors.is_valid().to_numpy().astype(np.int8)
    if errors.null_count < len(errors):
        states[pc.starts_with(errors, NOT_RUN).fill_null(False).to_numpy()] = UNTRIED
    return states


def _has_values(column: Column) -> bool:
    return not all(np.isnan(column[part]).all() for part in chunks(len(column)))
