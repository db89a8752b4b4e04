"""Opening a results folder. Nothing here imports user code or unpickles anything."""

import contextlib
import functools
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from simstudy.errors import FolderError
from simstudy.store.index import CURVES, FITS, INDEX, ROWS, Index
from simstudy.store.manifest import Manifest, Note
from simstudy.store.rows import CellRows, Rows

if TYPE_CHECKING:
    import pandas as pd

SNAPSHOT_BYTES = 32_000_000


@dataclass(frozen=True)
class CellCurves:
    """A cell's curves on the grid `t`: the truth, and each estimator's among the first 200 replications."""

    t: np.ndarray
    truth: np.ndarray | None
    estimates: dict[str, np.ndarray]


class StoredRun:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        if not (self.folder / INDEX).is_file():
            raise FolderError(
                f"{self.folder} holds no results. Give the folder that a run wrote, results/NAME."
            )
        self._index = Index.read(self.folder)
        if self._index.manifest is None:
            raise FolderError(
                f"The run in {self.folder} is unfinished or damaged. Run it again: its work is kept."
            )
        self.manifest: Manifest = self._index.manifest
        place = self.folder.resolve()
        tables = [
            place / name
            for files in self._index.files.values()
            for name in files
            if name.endswith(".parquet")
        ]
        self._tables = {path.name: _snapshot(path) for path in tables if path.is_file()}

    def notes(self) -> list[Note]:
        return self._index.notes

    def table(self, name: str) -> pa.Table:
        """One of the folder's Parquet files, as it was when the folder was opened."""
        with self._reading(name) as file:
            return file.read()

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        table = self.table(ROWS)
        frame = table.to_pandas()
        for column in self.manifest.cell_columns:
            if table[column].null_count and pa.types.is_integer(table[column].type):
                frame[column] = frame[column].astype(pd.Int64Dtype())
        return frame

    def seconds(self) -> "pd.DataFrame":
        return self.table(FITS).to_pandas()

    def cells(self) -> Iterator[CellRows]:
        """Each cell's rows in turn. Only one cell is in memory at a time."""
        with self._reading(ROWS) as file:
            columns = _Columns(file, [*self.manifest.metrics, *self.manifest.fields])
            for position, cell in enumerate(self.manifest.cells):
                for estimand, truths in cell.truths.items():
                    count = cell.replications
                    rows = {name: Rows.of(columns.take(count), count) for name in self.manifest.estimators}
                    yield CellRows(position, estimand, truths, rows)
                    del rows

    def curves(self, cell: int) -> CellCurves | None:
        with self._reading(CURVES) as file:
            t = np.array(file.schema_arrow.metadata[b"t"].split(), float)
            groups = range(file.num_row_groups)
            spans = ((group, file.metadata.row_group(group).column(0).statistics) for group in groups)
            table = file.read_row_groups([group for group, span in spans if span.min <= cell <= span.max])
        parts = defaultdict(list)
        for row in np.flatnonzero(table["cell"].to_numpy() == cell):
            heights = table["heights"][row].values.to_numpy()
            parts[table["estimator"][row].as_py()].append(heights.reshape(-1, len(t)))
        truth = parts.pop(None, [[None]])[0][0]
        estimates = {name: np.concatenate(curves) for name, curves in parts.items()}
        return CellCurves(t, truth, estimates) if estimates else None

    @contextlib.contextmanager
    def _reading(self, name: str) -> Iterator[pq.ParquetFile]:
        try:
            file = pq.ParquetFile(self._tables[name]())
        except (KeyError, OSError, pa.ArrowInvalid):
            raise FolderError(
                f"{self.folder / name} is missing or damaged. Run the study again to restore it."
            ) from None
        with file:
            yield file


def _snapshot(path: Path) -> Callable[[], Any]:
    """A way to read a file as it is now, though a later run may replace it. A large one is then refused."""
    written = path.stat()
    if written.st_size <= SNAPSHOT_BYTES:
        return functools.partial(pa.BufferReader, path.read_bytes())
    return functools.partial(_unless_replaced, path, written.st_mtime_ns)


def _unless_replaced(path: Path, written: int) -> Path:
    if path.stat().st_mtime_ns != written:
        raise FolderError(f"A later run has replaced the results in {path.parent}. Load the folder again.")
    return path


class _Columns:
    """Hands out the rows of some columns in order, reading a row group at a time."""

    def __init__(self, file: pq.ParquetFile, names: list[str]) -> None:
        self._names = names
        self._groups = (
            file.read_row_group(index, names, use_threads=False) for index in range(file.num_row_groups)
        )
        self._rest = dict.fromkeys(names, np.empty(0))

    def take(self, count: int) -> dict[str, np.ndarray]:
        taken = {name: np.empty(count) for name in self._names}
        filled = 0
        while self._names and filled < count:
            if not len(self._rest[self._names[0]]):
                group = next(self._groups)
                self._rest = {name: group[name].to_numpy() for name in self._names}
            step = min(count - filled, len(self._rest[self._names[0]]))
            for name, rest in self._rest.items():
                taken[name][filled : filled + step] = rest[:step]
                self._rest[name] = rest[step:]
            filled += step
        return taken
