"""Writing `replications.parquet` in row groups of bounded size."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from simstudy.config.study import Label
from simstudy.plan.options import spelled
from simstudy.store.manifest import Manifest
from simstudy.store.pieces import Piece

GROUP_ROWS = 250_000


def label_type(values: Sequence[Label]) -> type:
    """The one type that a column of labels takes."""
    kinds = {type(value) for value in values}
    if kinds == {int} and all(abs(int(value)) < 2**63 for value in values):
        return int
    return bool if kinds == {bool} else float if float in kinds and kinds <= {int, float} else str


def as_type(value: Label, kind: type) -> Any:
    return spelled(value) if kind is str else kind(value)


class RowWriter:
    def __init__(self, path: Path, manifest: Manifest) -> None:
        self._path = path
        self._types = {
            column: pa.scalar(
                next(cell.labels[column] for cell in manifest.cells if column in cell.labels)
            ).type
            for column in manifest.cell_columns
        }
        self._types |= dict.fromkeys(["estimand"] * manifest.has_estimand_column + ["estimator"], pa.string())
        self._values = [*manifest.metrics, *manifest.fields]
        self._pending: list[tuple[dict[str, Label], Piece]] = []
        self._pending_rows = 0
        self._writer: pq.ParquetWriter | None = None

    def add(self, labels: dict[str, Label], piece: Piece) -> None:
        self._pending.append((labels, piece))
        self._pending_rows += len(piece.replications)
        if self._pending_rows >= GROUP_ROWS:
            self.flush()

    def flush(self) -> None:
        if not self._pending:
            return
        table = self._table()
        if self._writer is None:
            self._writer = pq.ParquetWriter(
                self._path,
                table.schema,
                use_dictionary=[*self._types, "error", "warning"],
                column_encoding={"replication": "DELTA_BINARY_PACKED"},
                compression="none",
                write_statistics=False,
                # Without Arrow's own schema, readers get plain text columns in place of categories.
                store_schema=False,
                write_batch_size=2**16,
            )
        self._writer.write_table(table)
        self._pending, self._pending_rows = [], 0

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()

    def _table(self) -> pa.Table:
        pieces = [piece for _, piece in self._pending]
        lengths = [len(piece.replications) for piece in pieces]
        columns = {}
        for name, kind in self._types.items():
            labels = pa.array([labels.get(name) for labels, _ in self._pending], kind)
            encoded = labels.dictionary_encode()
            codes = np.repeat(encoded.indices.fill_null(-1).to_numpy(), lengths)
            indices = pa.array(codes, mask=codes < 0 if labels.null_count else None)
            columns[name] = pa.DictionaryArray.from_arrays(indices, encoded.dictionary, safe=False)
        ranges = [piece.replications for piece in pieces]
        columns["replication"] = np.concatenate([np.arange(each.start, each.stop) for each in ranges])
        for name in self._values:
            parts = [
                piece.values[name] if name in piece.values else np.full(length, np.nan)
                for piece, length in zip(pieces, lengths, strict=True)
            ]
            columns[name] = pa.array(np.concatenate(parts), from_pandas=True)
        columns["error"] = _notes([piece.errors for piece in pieces], ranges)
        columns["warning"] = _notes([piece.warnings for piece in pieces], ranges)
        return pa.table(columns)


def _notes(notes: list[dict[int, str]], ranges: list[range]) -> pa.DictionaryArray:
    codes = np.full(sum(map(len, ranges)), -1, np.int32)
    texts: dict[str, int] = {}
    offset = 0
    for by_replication, replications in zip(notes, ranges, strict=True):
        if by_replication:
            rows = np.fromiter(by_replication, np.intp) + (offset - replications.start)
            codes[rows] = [texts.setdefault(text, len(texts)) for text in by_replication.values()]
        offset += len(replications)
    return pa.DictionaryArray.from_arrays(
        pa.array(codes, mask=codes < 0), pa.array(list(texts), pa.string()), safe=False
    )
