"""All the work ever finished in a folder, and which of it serves a study."""

import copy
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

import pyarrow as pa

from simstudy.estimate.batch import CURVE
from simstudy.store.outline import CellOutline, MethodOutline, Outline
from simstudy.store.records import (
    ADOPTED,
    OUTDATED,
    SUPERSEDED,
    Record,
    Records,
    as_table,
    holds_records,
    records_in,
)
from simstudy.store.segments import Segment, uses_truth
from simstudy.store.work_files import WorkFiles


@dataclass(frozen=True)
class Piece:
    """What is stored for consecutive replications of one estimator in one cell."""

    replications: range
    fits: Segment | None = None
    metrics: dict[str, Segment] = field(default_factory=dict)
    """By name, for those of the plan's metrics that are stored."""
    current: bool = False
    """Whether the fits are of the scenario's present code. If not, the data must be compared."""
    complete: bool = False


class Work:
    """The stored segments, as they serve one outline."""

    def __init__(self, folder: Path, outline: Outline, *, provisional: bool = False) -> None:
        """`provisional` says whether an earlier job's rows with temporary failures count, failing others."""
        self.folder, self.outline = folder, outline
        self._files = WorkFiles(folder)
        segments, records = self._files.scan()
        self.records = Records(records)
        self._segments = [each for each in segments if provisional or not each.provisional]
        self._index_all()

    def add(self, tables: Iterable[pa.Table], *, durable: bool = False) -> None:
        for table in tables:
            if holds_records(table):
                self.record(self.records.unknown_files(records_in(table), self.folder))
                continue
            segments = self._files.write(table, durable=durable)
            self._segments += segments
            self._index(segments)

    def record(self, records: Sequence[Record]) -> None:
        """Keep what a run has learnt, and serve the work accordingly."""
        if not records:
            return
        # Lost rows are only computed again, but a lost record could let stale ones serve.
        self._files.write(as_table(records), durable=True)
        self.records.extend(records)
        if any(each.kind in (SUPERSEDED, OUTDATED, ADOPTED) for each in records):
            self._index_all()

    def supposing(self, records: Sequence[Record]) -> "Work":
        """The work as it would serve with these records too, which are not stored."""
        supposed = copy.copy(self)
        supposed.records = Records([*self.records, *records])
        supposed._index_all()
        return supposed

    def read(self, segment: Segment, columns: Sequence[str] | None = None) -> pa.Table:
        """A segment's rows, without their keys."""
        return self._files.read(segment, segment.columns if columns is None else columns)

    def pieces(self, cell: CellOutline, estimator: MethodOutline, count: int) -> list[Piece]:
        """The first `count` replications in order, each with the most complete work that is stored."""
        key = (cell.key, estimator.name)
        if key not in self._pieces:
            self._pieces[key] = self._candidates(cell, estimator)
        pieces = [Piece(range(count))]
        for wanted in (_is_lasting, _is_complete, _is_current, _has_fits):
            candidates = list(filter(wanted, self._pieces[key]))
            pieces = [
                new
                for old in pieces
                for new in (_fill(old.replications, candidates) if old.fits is None else [old])
            ]
        return pieces

    def fits_of(self, cell_key: str, estimator: str) -> list[Segment]:
        """Under any code."""
        return self._fits[cell_key, estimator]

    def metrics_of(self, fits_id: str) -> list[Segment]:
        """Under any code."""
        return self._metrics[fits_id]

    def segments(self) -> list[Segment]:
        """All that are not superseded, of any design and any code."""
        return [each for each in self._segments if self.records.versions(each)]

    def draw_code(self, fits: Segment, cell: CellOutline, estimator: MethodOutline) -> str:
        """That which these fits would have if the scenario's present code had drawn their data."""
        codes = (
            cell.codes.draws_with_truth if uses_truth(estimator.inputs, fits.columns) else cell.codes.draws
        )
        return codes[estimator.name]

    def _candidates(self, cell: CellOutline, estimator: MethodOutline) -> list[Piece]:
        stored, candidates = self.fits_of(cell.key, estimator.name), []
        code = cell.codes.fits[estimator.name]
        # Where segments overlap, the earliest serves, whatever the order of their files.
        for fits in sorted((each for each in stored if each.code == code), key=lambda each: each.made):
            if fits.limits and not self.outline.would_lose_again(cell, fits.limits):
                continue
            if fits.draw_code == self.draw_code(fits, cell, estimator):
                candidates += self._with_metrics(fits, cell)
            elif not fits.limits and CURVE not in fits.forms and set(estimator.inputs) <= {"rng"}:
                # The check of the data covers neither hidden items nor the truth.
                candidates.append(Piece(fits.replications, fits))
        return sorted(candidates, key=lambda piece: piece.replications.start)

    def _with_metrics(self, fits: Segment, cell: CellOutline) -> list[Piece]:
        pieces = [Piece(fits.replications, fits, current=True)]
        for metric in self.outline.metrics:
            code = cell.codes.metrics[metric.name]
            stored = sorted(
                (each for each in self._metrics[fits.fits_id] if each.code == code),
                key=lambda each: (each.start, each.provisional),
            )
            pieces = [
                replace(
                    piece,
                    replications=part,
                    metrics=piece.metrics | ({metric.name: values} if values else {}),
                )
                for piece in pieces
                for part, values in _cover(piece.replications, stored)
            ]
        return [replace(piece, complete=len(piece.metrics) == len(self.outline.metrics)) for piece in pieces]

    def _index_all(self) -> None:
        self._fits: dict[tuple[str, str], list[Segment]] = defaultdict(list)
        self._metrics: dict[str, list[Segment]] = defaultdict(list)
        self._pieces: dict[tuple[str, str], list[Piece]] = {}
        self._index(self._segments)

    def _index(self, segments: Iterable[Segment]) -> None:
        for segment in itertools.chain.from_iterable(map(self.records.versions, segments)):
            key = (segment.cell, segment.estimator)
            (self._fits[key] if segment.metric is None else self._metrics[segment.fits_id]).append(segment)
            self._pieces.pop(key, None)


def _is_lasting(piece: Piece) -> bool:
    segments = filter(None, (piece.fits, *piece.metrics.values()))
    return piece.complete and not any(each.provisional for each in segments)


def _is_complete(piece: Piece) -> bool:
    return piece.complete


def _is_current(piece: Piece) -> bool:
    return piece.current


def _has_fits(piece: Piece) -> bool:
    return piece.fits is not None


Stored = TypeVar("Stored", Piece, Segment)


def _cover(wanted: range, stored: Sequence[Stored]) -> Iterator[tuple[range, Stored | None]]:
    """`wanted` in parts, each with something stored that holds it, or None. `stored` is in order of start."""
    position = wanted.start
    for each in stored:
        start, stop = min(each.replications.start, wanted.stop), min(each.replications.stop, wanted.stop)
        if position < start:
            yield range(position, start), None
            position = start
        if position < stop:
            yield range(position, stop), each
            position = stop
    if position < wanted.stop:
        yield range(position, wanted.stop), None


def _fill(wanted: range, candidates: Sequence[Piece]) -> list[Piece]:
    return [
        replace(piece, replications=part) if piece else Piece(part)
        for part, piece in _cover(wanted, candidates)
    ]
