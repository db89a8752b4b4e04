"""Writing the rows of the current design, with their curves, timings and config."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from simstudy.config.yaml_text import as_yaml
from simstudy.estimate.batch import TRACE
from simstudy.plan.quantities import curve_module
from simstudy.store.assembly import TABLE_ROWS, Assembly
from simstudy.store.files import replacing
from simstudy.store.folder import Folder
from simstudy.store.manifest import CURVES, FITS, ROWS, Note
from simstudy.store.segments import weighted_median
from simstudy.store.work import Piece, Work

CONFIG = "config.yaml"
CURVE_SCHEMA = pa.schema(
    {
        "cell": pa.int32(),
        "estimator": pa.string(),
        "heights": pa.list_(pa.float32()),
        "coverage": pa.list_(pa.float32()),
    }
)
CURVE_GROUP_VALUES = 1_000_000


def publish_rows(folder: Folder, assembly: Assembly, notes: list[Note], design: str) -> None:
    writers = {ROWS: _write_rows, CURVES: _write_curves, FITS: _write_seconds, CONFIG: _write_config}
    with contextlib.ExitStack() as files:
        for name, write in writers.items():
            with pa.OSFile(str(files.enter_context(replacing(folder.path / name))), "w") as file:
                write(assembly, file)
        # The old results stay whole until the new ones are ready, and are never described by the new index.
        folder.index.manifest = None
        folder.discard(*folder.index.files)
    folder.index.manifest, folder.index.design = assembly.manifest.to_json(), design
    folder.index.notes = list(map(vars, notes))
    folder.finish("rows", [folder.path / name for name in writers])


def _write_rows(assembly: Assembly, file: pa.NativeFile) -> None:
    with contextlib.ExitStack() as closing:
        writer = None
        for table in assembly.tables():
            writer = writer or closing.enter_context(_row_writer(file, table.schema))
            writer.write_table(table, row_group_size=2 * TABLE_ROWS)


def _row_writer(file: pa.NativeFile, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(
        file,
        schema,
        use_dictionary=[
            column.name
            for column in schema
            if not pa.types.is_primitive(column.type) or column.name == "truth"
        ],
        column_encoding={"replication": "DELTA_BINARY_PACKED"},
        compression="none",
        write_statistics=False,
        write_page_checksum=True,
        # Without Arrow's own schema, readers get plain text columns in place of categories.
        store_schema=False,
        write_batch_size=2**16,
    )


def _write_curves(assembly: Assembly, file: pa.NativeFile) -> None:
    """A row for each cell and estimator, with its curves laid end to end. The truth has no estimator."""
    with contextlib.ExitStack() as closing:
        writer, pending, size = None, [], 0
        for grid, row in _curve_rows(assembly):
            if writer is None:
                schema = CURVE_SCHEMA.with_metadata({"t": " ".join(map(str, grid))})
                writer = closing.enter_context(
                    pq.ParquetWriter(file, schema, use_dictionary=False, compression="none")
                )
            pending.append(row)
            size += len(row["heights"])
            if size > CURVE_GROUP_VALUES:
                writer.write_table(pa.Table.from_pylist(pending, schema))
                pending, size = [], 0
        if writer is None:
            pq.write_table(CURVE_SCHEMA.with_metadata({"t": ""}).empty_table(), file)
        elif pending:
            writer.write_table(pa.Table.from_pylist(pending, schema))


def _curve_rows(assembly: Assembly) -> Iterator[tuple[np.ndarray, dict[str, Any]]]:
    outline = assembly.work.outline
    for position, (cell, by_estimator) in enumerate(zip(outline.cells, assembly.pieces, strict=True)):
        traced = False
        for estimator, pieces in by_estimator.items():
            if len(heights := _traces(assembly.work, pieces, "heights")):
                grid, traced = curve_module(cell.curves).GRID, True
                covered = _traces(assembly.work, pieces, "coverage").reshape(-1, len(grid))
                coverage = covered.mean(axis=0) if len(covered) else None
                yield (
                    grid,
                    {"cell": position, "estimator": estimator, "heights": heights, "coverage": coverage},
                )
        fixed = traced and not assembly.manifest.cells[position].truth_varies
        if fixed and (truth := outline.true_curve(position)):
            yield grid, {"cell": position, "heights": truth}


def _traces(work: Work, pieces: list[Piece], name: str) -> np.ndarray:
    """Of the replications that succeeded, end to end."""
    traces = []
    for piece in pieces:
        if piece.fits and piece.complete and TRACE + name in piece.fits.columns:
            rows = work.read(piece.fits).slice(
                piece.replications.start - piece.fits.start, len(piece.replications)
            )
            column = rows[TRACE + name]
            traces += (
                (column.filter(rows["error"].is_null()) if "error" in piece.fits.columns else column)
                .drop_null()
                .to_pylist()
            )
    return np.frombuffer(b"".join(traces), np.float32)


def _write_seconds(assembly: Assembly, file: pa.NativeFile) -> None:
    rows = [
        {
            "cell": position,
            "estimator": estimator,
            "seconds": weighted_median(
                (piece.fits.seconds, len(piece.replications)) for piece in pieces if piece.fits
            ),
        }
        for position, by_estimator in enumerate(assembly.pieces)
        for estimator, pieces in by_estimator.items()
    ]
    pq.write_table(pa.Table.from_pylist(rows), file)


def _write_config(assembly: Assembly, file: pa.NativeFile) -> None:
    file.write(as_yaml(assembly.manifest.config).encode())
