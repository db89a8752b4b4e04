"""Results from a table that was made elsewhere, in memory or written as a folder with its report."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from simstudy.errors import DataError, FolderError
from simstudy.plan.build import MOVABLE_COLUMNS, RESERVED_COLUMNS
from simstudy.runner.outputs import derive_files
from simstudy.store.files import replacing
from simstudy.store.folder import claimed
from simstudy.store.manifest import CURVES, FITS, ROWS
from simstudy.store.publish import CURVE_SCHEMA
from simstudy.summarise.results import Results
from simstudy.summarise.table_checks import checked_settings
from simstudy.summarise.table_run import TableRun, Truth


def from_table(
    frame: pd.DataFrame,
    truth: Truth = None,
    *,
    by: str | Sequence[str] | None = None,
    losses: str | Sequence[str] = (),
    level: float = 0.95,
    alpha: float | Sequence[float] = (),
    null_value: float | Mapping[str, float] = 0.0,
    null_when: Mapping[str, Any] | None = None,
    reference: str | None = None,
    output: str | os.PathLike[str] | None = None,
) -> Results:
    """Anyone's replications as `Results`, with comparisons, a ranking, tables and plots.

    Parameters
    ----------
    frame, truth, by, losses, level, alpha, null_value, null_when, reference
        As for `summarize`.
    output : path, optional
        A folder for the rows, the tables, the figures and report.html. `load` opens it again.

    Returns
    -------
    Results

    Examples
    --------
    >>> rows = pd.DataFrame({"method": ["a", "a", "b", "b"], "dataset": [1, 2, 1, 2], "b": [1, 2, 2, 4]})
    >>> from_table(rows, truth=1).ranking["rank"].tolist()
    [1, 2]
    """
    run = TableRun(frame, truth, by, losses, checked_settings(level, alpha, null_value, null_when, reference))
    for name in run.manifest.parameters + run.manifest.metrics:
        if name in RESERVED_COLUMNS and name not in (*MOVABLE_COLUMNS, "estimand"):
            raise DataError(f"The column {name!r} is named like a column of the results. Rename it.")
    if output is not None:
        return _stored(run, Path(output).expanduser())
    results = Results(run)
    results.summary  # noqa: B018 - faults in the rows show now, and not at some later use
    return results


def _stored(run: TableRun, path: Path) -> Results:
    tables = {
        name: pa.Table.from_pandas(frame, preserve_index=False)
        for name, frame in ((ROWS, run.frame()), (FITS, run.seconds()))
    }
    tables[CURVES] = CURVE_SCHEMA.with_metadata({"t": ""}).empty_table()
    notes = run.notes()
    with claimed(path) as folder:
        if folder.work.exists() or (folder.index.manifest or {}).get("config"):
            raise FolderError(f"{path} holds a study's results. Choose another output=….")
        for step in list(folder.index.files):
            folder.discard(step)
        for name, table in tables.items():
            with replacing(path / name) as temporary, temporary.open("wb") as file:
                pq.write_table(table, file, write_page_checksum=True)
        folder.index.manifest = replace(run.manifest, name=path.resolve().name).to_json()
        folder.index.notes = list(map(vars, notes))
        folder.finish("rows", [path / name for name in tables])
        return derive_files(folder, report=True)
