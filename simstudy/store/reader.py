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
from simstudy.store.columns import Columns, StoredColumn
from simstudy.store.index import CURVES, FITS, INDEX, ROWS, Index
from simstudy.store.manifest import Manifest, Note
from simstudy.store.rows import CellRows, Column, Rows

if TYPE_CHECKING:
    import pandas as pd

SNAPSHOT_BYTES = 32_000_000
MOST_VALUES_IN_MEMORY = 8_000_000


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
        """Each cell's rows in turn. Use them before going on: a large cell's are read as they are needed."""
        names, estimators = [*self.manifest.metrics, *self.manifest.fields], self.manifest.estimators
        with self._reading(ROWS) as file:
            columns, rows = Columns(file, kept=len(names) + len(estimators)), range(0)
            for position, cell in enumerate(self.manifest.cells):
                large = cell.replications * len(names) * len(estimators) > MOST_VALUES_IN_MEMORY
                for estimand, truths in cell.truths.items():
                    found = {}
                    for estimator in estimators:
                        rows = range(rows.stop, rows.stop + cell.replications)
                        stored = (StoredColumn(columns, name, rows) for name in names)
                        values: dict[str, Column] = {each.name: each if large else each[:] for each in stored}
                        found[estimator] = Rows.of(values, len(rows))
                    yield CellRows(position, estimand, truths, found)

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
