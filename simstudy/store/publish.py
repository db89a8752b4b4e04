"""Publishing the rows of the current design, a piece at a time, from the work that is stored."""

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from simstudy.config.study import FIELDS
from simstudy.estimate.curves import CURVE_GRID
from simstudy.measure.sheet import weighted_median
from simstudy.measure.truths import true_curve
from simstudy.plan.build import Plan
from simstudy.store.files import replacing
from simstudy.store.folder import Folder
from simstudy.store.index import CURVES, FITS, ROWS
from simstudy.store.manifest import Manifest
from simstudy.store.pieces import pieces
from simstudy.store.row_writer import RowWriter, as_type, label_type
from simstudy.store.tally import Tally
from simstudy.store.worklog import WorkLog

CURVE_SCHEMA = pa.schema({"cell": pa.int32(), "estimator": pa.string(), "heights": pa.list_(pa.float32())})
CURVE_GROUP_VALUES = 1_000_000
CONFIG = "config.yaml"


def publish_rows(
    folder: Folder,
    log: WorkLog,
    plan: Plan,
    manifest: Manifest,
    design: str,
    abandoned: Mapping[str, str],
    replay_command: Callable[[int, str, int], str],
) -> None:
    """Replace the folder's rows. `abandoned` says why an estimator's rows are incomplete."""
    manifest = _with_one_type_a_column(replace(manifest, fields=_returned_fields(log, plan, manifest)))
    paths = [folder.path / name for name in (ROWS, CURVES, FITS, CONFIG)]
    tally = Tally()
    fits = []
    with contextlib.ExitStack() as files:
        rows_file, curves_file, fits_file, config_file = (
            files.enter_context(replacing(path)) for path in paths
        )
        with contextlib.closing(RowWriter(rows_file, manifest)) as rows, _CurveWriter(curves_file) as curves:
            for position, (cell, record) in enumerate(zip(plan.cells, manifest.cells, strict=True)):
                for estimand in cell.truths:
                    for estimator in plan.estimators:
                        name = estimator.name
                        labels = {**record.labels, "estimand": estimand, "estimator": name}
                        timings = []
                        absent = abandoned.get(name, "")
                        for piece in pieces(
                            log, plan, cell, estimand, estimator, record.replications, absent
                        ):
                            rows.add(labels, piece)
                            curves.add(position, name, piece.curves)
                            tally.add("error", name, position, piece.errors)
                            tally.add("warning", name, position, piece.warnings)
                            if piece.seconds is not None:
                                timings.append((piece.seconds, len(piece.replications)))
                        if estimand == next(iter(cell.truths)):
                            fits.append(
                                {"cell": position, "estimator": name, "seconds": weighted_median(timings)}
                            )
                curves.add(position, None, true_curve(cell))
            rows.flush()
        pq.write_table(pa.Table.from_pylist(fits), fits_file)
        config_file.write_text(yaml.safe_dump(manifest.config, sort_keys=False, allow_unicode=True), "utf-8")
        # The old results stay whole until the new ones are ready, and are never described by the new index.
        folder.index.manifest = None
        folder.index.write(folder.path)
        for step in list(folder.index.files):
            folder.discard(step)
    folder.index.manifest, folder.index.design = manifest, design
    folder.index.notes = tally.notes(replay_command)
    folder.finish("rows", paths)


class _CurveWriter(contextlib.AbstractContextManager["_CurveWriter"]):
    """Rows of curves laid end to end on `CURVE_GRID`. The truth has no estimator."""

    def __init__(self, path: Path) -> None:
        schema = CURVE_SCHEMA.with_metadata({"t": " ".join(map(str, CURVE_GRID))})
        self._writer = pq.ParquetWriter(path, schema, use_dictionary=False, compression="none")
        self._pending: list[tuple[int, str | None, np.ndarray]] = []
        self._size = 0

    def add(self, cell: int, estimator: str | None, curves: np.ndarray | None) -> None:
        if curves is not None and curves.size:
            self._pending.append((cell, estimator, curves.ravel()))
            self._size += curves.size
        if self._size > CURVE_GROUP_VALUES:
            self._flush()

    def _flush(self) -> None:
        if self._pending:
            self._writer.write_table(
                pa.table(list(map(list, zip(*self._pending, strict=True))), schema=CURVE_SCHEMA)
            )
        self._pending, self._size = [], 0

    def __exit__(self, *failure: object) -> None:
        with self._writer:
            self._flush()


def _returned_fields(log: WorkLog, plan: Plan, manifest: Manifest) -> list[str]:
    columns = {
        column
        for cell, record in zip(plan.cells, manifest.cells, strict=True)
        for estimator in plan.estimators
        for _, stored in log.cover(cell, estimator, record.replications)
        for _, column, _, _ in (stored.header.arrays if stored else ())
    }
    return [name for name in FIELDS if name in columns]


def _with_one_type_a_column(manifest: Manifest) -> Manifest:
    types = {
        column: label_type([cell.labels[column] for cell in manifest.cells if column in cell.labels])
        for column in manifest.cell_columns
    }
    cells = [
        replace(cell, labels={column: as_type(value, types[column]) for column, value in cell.labels.items()})
        for cell in manifest.cells
    ]
    return replace(manifest, cells=cells)
