"""Joining stored fits with their metrics and their truth, into the rows of the current design."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstudy.config.study import BAND_FIELDS, FIELDS, Label
from simstudy.draw.datasets import varying_estimands
from simstudy.estimate.batch import EXTRA
from simstudy.plan.build import RESERVED_COLUMNS
from simstudy.plan.options import spelled
from simstudy.plan.quantities import Quantity
from simstudy.store.manifest import CellRecord, Manifest, truth_column
from simstudy.store.outline import Outline
from simstudy.store.rows import CellRows, cell_rows
from simstudy.store.segments import EXTRA_TYPES, Segment, concatenate, repeated
from simstudy.store.work import Piece, Work

TABLE_ROWS = 250_000
# Rows are stored by replication and published by estimand. This many are reordered at a time.
REORDERED_ROWS = 1_000_000


class Assembly:
    """`manifest` is the given one, completed with what the stored rows turn out to hold."""

    def __init__(self, work: Work, manifest: Manifest, abandoned: Mapping[str, str]) -> None:
        """`abandoned` says why an estimator's rows are incomplete."""
        self.work, self.abandoned, outline = work, abandoned, work.outline
        self.pieces = [
            {each.name: work.pieces(cell, each, record.replications) for each in outline.estimators}
            for cell, record in zip(outline.cells, manifest.cells, strict=True)
        ]
        stored = [piece for cell in self.pieces for own in cell.values() for piece in own if piece.complete]
        columns = dict.fromkeys(name for piece in stored if piece.fits for name in piece.fits.columns)
        measured = {
            (name, column)
            for piece in stored
            for name, each in piece.metrics.items()
            for column in each.columns
        }
        cells = _with_one_type_a_column([self._record(*each) for each in enumerate(manifest.cells)])
        self._extra_names = _extra_names(list(columns), manifest)
        self.manifest = replace(
            manifest,
            cells=cells,
            fields=[name for name in FIELDS + BAND_FIELDS if name in columns],
            extras=_extra_types(self._extra_names),
            better=_directions(outline, cells),
            fit_metrics=[metric.name for metric in outline.metrics if not metric.takes_estimate],
            varying_metrics=[name for name in manifest.metrics if (name, "truth") in measured],
        )
        self.add_cautions()
        self._types = self._value_types(any(column == "error" for _, column in measured))

    def add_cautions(self) -> None:
        """Bring the manifest up to date with what the folder's records say of these rows."""
        pieces = (piece for cell in self.pieces for own in cell.values() for piece in own if piece.complete)
        served = (
            (each.fits, one) for each in pieces if each.fits for one in (each.fits, *each.metrics.values())
        )
        cautions = [*self.manifest.cautions, *self.work.records.cautions(served)]
        self.manifest = replace(self.manifest, cautions=list(dict.fromkeys(cautions)))

    def tables(self, positions: Sequence[int] | None = None) -> Iterator[pa.Table]:
        """The rows of these cells, or of all, in order of cell, estimand, estimator and replication."""
        pending: list[tuple[int, range, int, Piece]] = []
        rows = 0
        for position in range(len(self.pieces)) if positions is None else positions:
            record = self.manifest.cells[position]
            count = len(record.quantity.estimands)
            step = max(1, REORDERED_ROWS // (record.replications * len(self.manifest.estimators)))
            for estimands in (range(start, min(start + step, count)) for start in range(0, count, step)):
                for estimator, pieces in enumerate(self.pieces[position].values()):
                    for piece in _short(pieces):
                        if rows >= TABLE_ROWS and (
                            len(estimands) == 1 or pending[-1][:2] != (position, estimands)
                        ):
                            yield self._table(pending)
                            pending, rows = [], 0
                        pending.append((position, estimands, estimator, piece))
                        rows += len(estimands) * len(piece.replications)
        yield self._table(pending)

    def cell_rows(self, position: int) -> CellRows:
        """One cell as the summaries take it."""
        tables = list(self.tables([position]))
        return next(
            cell_rows(map(len, tables), lambda name, index: tables[index][name], self.manifest, [position])
        )

    def _record(self, position: int, record: CellRecord) -> CellRecord:
        """The record with the form of the truth that the cell's data sets brought, if they did."""
        pieces = (piece for own in self.pieces[position].values() for piece in own)
        segments = [piece.fits for piece in pieces if piece.fits and piece.complete]
        quantity = next((each.quantity for each in segments if each.quantity is not None), None)
        if quantity is None:
            return record
        # A segment has no truth of its own where all its draws failed.
        if any(
            each.quantity != quantity and (each.quantity or "estimate" in each.columns) for each in segments
        ):
            raise varying_estimands(self.work.outline.cells[position].text)
        return replace(record, quantity=Quantity.from_json(quantity), truths={}, truth_varies=True)

    def _value_types(self, has_metric_errors: bool) -> dict[str, pa.DataType]:
        manifest, keys = self.manifest, {"estimate", *self.manifest.estimands.values()}
        has_truth = any(
            cell.truth_varies or any(keys & values.keys() for values in cell.truths.values())
            for cell in manifest.cells
        )
        numbers = [*manifest.metrics, *map(truth_column, manifest.varying_metrics), *manifest.fields]
        types = dict.fromkeys(["truth", *numbers] if has_truth else numbers, pa.float64())
        types |= {name: EXTRA_TYPES[kind] for name, kind in manifest.extras.items()}
        notes = ["error", "metric_error", "warning"] if has_metric_errors else ["error", "warning"]
        return types | dict.fromkeys(notes, pa.string())

    def _table(self, parts: list[tuple[int, range, int, Piece]]) -> pa.Table:
        manifest = self.manifest
        # A label belongs to each estimand of each part, and stands on all its replications.
        labelled = [
            (manifest.cells[cell], each, estimator, piece)
            for cell, estimands, estimator, piece in parts
            for each in estimands
        ]
        codes = np.arange(len(labelled), dtype=np.int32).repeat(
            [len(piece.replications) for *_, piece in labelled]
        )
        columns = {}
        for name in manifest.cell_columns:
            kind = pa.scalar(next(cell.labels[name] for cell in manifest.cells if name in cell.labels)).type
            columns[name] = repeated([record.labels.get(name) for record, *_ in labelled], codes, kind)
        if manifest.has_estimand_column:
            names = [record.quantity.estimands[estimand] for record, estimand, *_ in labelled]
            columns["estimand"] = repeated(names, codes, pa.string())
        columns["estimator"] = repeated(
            [manifest.estimators[each] for _, _, each, _ in labelled], codes, pa.string()
        )
        columns["replication"] = np.concatenate(
            [np.arange(piece.replications.start, piece.replications.stop) for *_, piece in labelled]
        )
        values = [(len(part[1]) * len(part[3].replications), self._values(*part)) for part in parts]
        for name, array in concatenate(values, self._types).items():
            # Stored work has NaN where it has no number.
            is_float = array.type == pa.float64()
            columns[manifest.column(name)] = (
                pa.array(array.to_numpy(zero_copy_only=False), from_pandas=True) if is_float else array
            )
        table = pa.table(columns)
        if len(labelled) == len(parts):
            return table
        order = np.array([(cell, each) for cell, estimands, *_ in parts for each in estimands])[codes]
        return table.take(np.lexsort((order[:, 1], order[:, 0])))

    def _values(self, position: int, estimands: range, estimator: int, piece: Piece) -> dict[str, pa.Array]:
        record, name, count = (
            self.manifest.cells[position],
            self.manifest.estimators[estimator],
            len(piece.replications),
        )
        values = {}
        if "truth" in self._types and not record.truth_varies:
            key = self.manifest.estimands.get(name, "estimate")
            truths = [
                record.truths.get(record.quantity.estimands[each], {}).get(key, np.nan) for each in estimands
            ]
            values["truth"] = pa.array(np.repeat(truths, count))
        if piece.fits is None or not piece.complete:
            return values | {"error": pa.repeat(self.abandoned[name], len(estimands) * count)}
        for column, array in self._selected(piece.fits, piece.replications, np.array(estimands)).items():
            if column in self._extra_names:
                extra = self._extra_names[column]
                _fill_in(values, extra, array.cast(self._types[extra], safe=False))
            else:
                values[column] = array
        starts = [part.start for part in record.quantity.parts] if piece.metrics else []
        # In order of name, so that a row's reason does not depend on the order of the list of metrics.
        for metric, segment in sorted(piece.metrics.items()):
            measured = self._selected(
                segment, piece.replications, np.searchsorted(starts, estimands, "right") - 1
            )
            values[metric] = measured["value"]
            if "truth" in measured:
                values[truth_column(metric)] = measured["truth"]
            for note, column in (("error", "metric_error"), ("warning", "warning")):
                if note in measured:
                    _fill_in(
                        values, column, pc.binary_join_element_wise(f"metric {metric}", measured[note], ": ")
                    )
        return values

    def _selected(self, segment: Segment, replications: range, positions: np.ndarray) -> dict[str, pa.Array]:
        """A segment's rows at these positions of each replication. One row serves for all positions."""
        table, first = self.work.read(segment), replications.start - segment.start
        if segment.width == len(positions) == 1:
            table = table.slice(first, len(replications))
        else:
            rows = np.arange(first, first + len(replications)) * segment.width
            table = table.take(np.add.outer(np.minimum(positions, segment.width - 1), rows).ravel())
        return {name: _whole(column) for name, column in zip(segment.columns, table.columns, strict=True)}


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _fill_in(values: dict[str, pa.Array], name: str, array: pa.Array) -> None:
    values[name] = pc.coalesce(values[name], array) if name in values else array


def _short(pieces: list[Piece]) -> Iterator[Piece]:
    """A stored piece is one task's at most, but a missing one may be of any length."""
    for piece in pieces:
        for start in range(0, len(piece.replications), 4 * TABLE_ROWS):
            yield replace(piece, replications=piece.replications[start : start + 4 * TABLE_ROWS])


def _extra_names(columns: list[str], manifest: Manifest) -> dict[str, str]:
    """The published name of each stored column of extras. One that is taken gains an underscore."""
    taken = {
        *RESERVED_COLUMNS,
        "band",
        *manifest.cell_columns,
        *manifest.metrics,
        *manifest.estimands.values(),
    }
    taken |= {manifest.column(name) for name in RESERVED_COLUMNS}
    returned = {column: column.split(".", 2)[2] for column in columns if column.startswith(EXTRA)}
    names = {}
    for column, name in returned.items():
        names[column] = name
        while names[column] in taken or (names[column] != name and names[column] in returned.values()):
            names[column] += "_"
    return names


def _extra_types(names: dict[str, str]) -> dict[str, str]:
    """The widest type that each was returned in."""
    types: dict[str, str] = {}
    for column, name in names.items():
        types[name] = max(column.split(".")[1], types.get(name, "bool"), key=list(EXTRA_TYPES).index)
    return types


def _directions(outline: Outline, cells: list[CellRecord]) -> dict[str, str]:
    """A user's metric that has no true value is a loss, unless it says otherwise."""
    with_truth = {name for cell in cells for values in cell.truths.values() for name in values}
    varies = any(cell.truth_varies for cell in cells)
    better = {}
    for metric in outline.metrics:
        has_truth = metric.name in with_truth or (varies and metric.has_true_value)
        if metric.better or not (has_truth or metric.built_in):
            better[metric.name] = metric.better or "lower"
    return better


def _with_one_type_a_column(cells: list[CellRecord]) -> list[CellRecord]:
    columns = {name for cell in cells for name in cell.labels}
    convert = {
        name: _converter([cell.labels[name] for cell in cells if name in cell.labels]) for name in columns
    }
    return [
        replace(cell, labels={name: convert[name](value) for name, value in cell.labels.items()})
        for cell in cells
    ]


def _converter(labels: list[Label]) -> Any:
    kinds = set(map(type, labels))
    if kinds == {bool} or (kinds == {int} and all(abs(int(label)) < 2**63 for label in labels)):
        return kinds.pop()
    return float if float in kinds and kinds <= {int, float} else spelled
