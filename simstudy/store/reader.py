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
from simstudy.store.jobs import FINISHED, latest, read_jobs
from simstudy.store.manifest import CURVES, FITS, INDEX, ROWS, SOLVE_FOLDER, Index, Manifest, Note
from simstudy.store.rows import CellRows, cell_rows

if TYPE_CHECKING:
    import pandas as pd

SNAPSHOT_BYTES = 32_000_000


@dataclass(frozen=True)
class CellCurves:
    """A cell's curves on the grid `t`: the truth, and each estimator's among the first 200 replications."""

    t: np.ndarray
    truth: np.ndarray | None
    estimates: dict[str, np.ndarray]
    coverage: dict[str, np.ndarray]
    """For each estimator with a band, the share of its first 5,000 that held the truth at each t."""


class StoredRun:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        if not (self.folder / INDEX).is_file():
            raise FolderError(
                f"{self.folder} holds no results. Give the folder that a run wrote, results/NAME."
            )
        self._index = Index.read(self.folder)
        if (manifest := self._index.read_manifest()) is None:
            if state := unfinished(self.folder):
                raise FolderError(
                    f"The study in {self.folder} {state}. `simstudy status` says how far it has come, and "
                    "load(…, partial=True) opens what is finished."
                )
            if self.folder.name == SOLVE_FOLDER or (self.folder / SOLVE_FOLDER).is_dir():
                raise FolderError(f"{self.folder} holds a solve and no run. Its answers are its CSV files.")
            raise FolderError(
                f"The run in {self.folder} is unfinished or damaged. Run it again: its work is kept."
            )
        self.manifest: Manifest = manifest
        self.format = self._index.format
        place = self.folder.resolve()
        tables = [
            place / name
            for files in self._index.files.values()
            for name in files
            if name.endswith(".parquet")
        ]
        self._tables = {path.name: _snapshot(path) for path in tables if path.is_file()}

    def notes(self) -> list[Note]:
        return [Note(**note) for note in self._index.notes]

    def table(self, name: str) -> pa.Table:
        """One of the folder's Parquet files, as it was when the folder was opened."""
        with self._reading(name) as file, self._checked(name):
            return file.read()

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        table = self.table(ROWS)
        frame = table.to_pandas()
        # pandas would make floats of integers, and objects of booleans, where some are missing.
        nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
        for name in [*self.manifest.cell_columns, *self.manifest.extras]:
            if table[name].null_count and table[name].type in nullable:
                frame[name] = table[name].to_pandas(types_mapper=nullable.get)
        return frame

    def seconds(self) -> "pd.DataFrame":
        return self.table(FITS).to_pandas()

    def cells(self) -> Iterator[CellRows]:
        """Each cell's rows in turn. Use them before going on: a large cell's are read as they are needed."""
        with self._reading(ROWS) as file:

            def read_group(name: str, group: int) -> pa.ChunkedArray:
                with self._checked(ROWS):
                    return file.read_row_group(group, [name], use_threads=False)[name]

            lengths = (file.metadata.row_group(group).num_rows for group in range(file.num_row_groups))
            yield from cell_rows(lengths, read_group, self.manifest, range(len(self.manifest.cells)))

    def curves(self, cell: int) -> CellCurves | None:
        with self._reading(CURVES) as file:
            t = np.array(file.schema_arrow.metadata[b"t"].split(), float)
            groups = range(file.num_row_groups)
            spans = ((group, file.metadata.row_group(group).column(0).statistics) for group in groups)
            table = file.read_row_groups(
                [group for group, span in spans if span and span.min <= cell <= span.max]
            )
        parts, coverage = defaultdict(list), {}
        for row in np.flatnonzero(table["cell"].to_numpy() == cell):
            estimator = table["estimator"][row].as_py()
            parts[estimator].append(table["heights"][row].values.to_numpy().reshape(-1, len(t)))
            if "coverage" in table.column_names and table["coverage"][row].is_valid:
                coverage[estimator] = table["coverage"][row].values.to_numpy()
        truth = parts.pop(None, [[None]])[0][0]
        estimates = {name: np.concatenate(curves) for name, curves in parts.items()}
        return CellCurves(t, truth, estimates, coverage) if estimates else None

    @contextlib.contextmanager
    def _reading(self, name: str) -> Iterator[pq.ParquetFile]:
        with self._checked(name):
            source = self._tables[name]()
            file = pq.ParquetFile(source, page_checksum_verification=True)
        with source, file:
            yield file

    @contextlib.contextmanager
    def _checked(self, name: str) -> Iterator[None]:
        try:
            yield
        except (KeyError, OSError, pa.ArrowInvalid):
            raise FolderError(
                f"{self.folder / name} is missing or damaged. Run the study again to restore it."
            ) from None


def unfinished(folder: Path) -> str | None:
    """Why the folder's latest study has no whole results, as the end of a sentence."""
    jobs = latest(read_jobs(folder))
    if any(job.is_running for job in jobs):
        return "is running"
    if jobs and jobs[0].shard:
        return "has shards that are not merged"
    return "was stopped before it finished" if jobs and jobs[0].state != FINISHED else None


def _snapshot(path: Path) -> Callable[[], Any]:
    """A way to read a file as it is now, though a later run may replace it. A large one is then refused."""
    written = path.stat()
    if written.st_size <= SNAPSHOT_BYTES:
        return functools.partial(pa.BufferReader, path.read_bytes())
    return functools.partial(_unless_replaced, path, written.st_mtime_ns)


def _unless_replaced(path: Path, written: int) -> pa.NativeFile:
    if path.stat().st_mtime_ns != written:
        raise FolderError(f"A later run has replaced the results in {path.parent}. Load the folder again.")
    return pa.OSFile(str(path))
