"""The numeric columns of the rows' file, read a stretch at a time."""

import bisect
import functools
import itertools
from dataclasses import dataclass

import numpy as np
import pyarrow.parquet as pq

from simstudy.store.rows import Floats


class Columns:
    """`kept` row groups stay decoded: at least one for each column that is read side by side."""

    def __init__(self, file: pq.ParquetFile, kept: int) -> None:
        lengths = (file.metadata.row_group(index).num_rows for index in range(file.num_row_groups))
        self._edges = [0, *itertools.accumulate(lengths)]

        @functools.lru_cache(kept)
        def group(name: str, index: int) -> Floats:
            return file.read_row_group(index, [name], use_threads=False)[name].to_numpy()

        self._group = group

    def read(self, name: str, start: int, stop: int) -> Floats:
        values = np.empty(stop - start)
        row = start
        while row < stop:
            index = bisect.bisect(self._edges, row) - 1
            part = self._group(name, index)[row - self._edges[index] : stop - self._edges[index]]
            values[row - start : row - start + len(part)] = part
            row += len(part)
        return values


@dataclass(frozen=True)
class StoredColumn:
    """Some rows of a column, which stay on disk until a slice of them is asked for."""

    columns: Columns
    name: str
    rows: range

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice) -> Floats:
        rows = self.rows[part]
        return self.columns.read(self.name, rows.start, rows.stop)
