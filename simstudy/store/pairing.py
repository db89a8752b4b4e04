"""Whether the estimators of a cell saw the same data. This needs no plan, and runs no user code."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from simstudy.estimate.batch import DATA_CHECK
from simstudy.store.outline import CellOutline
from simstudy.store.work import Piece, Work

# Far above what another processor's last bits can move the check of a data set.
CHECK_TOLERANCE = 1e-6


class Unpaired(NamedTuple):
    """A replication on which two estimators saw different data."""

    cell: CellOutline
    estimator: str
    other: str
    replication: int

    def __str__(self) -> str:
        return (
            f"{self.estimator} and {self.other} saw different data at {self.cell.text}, "
            f"replication {self.replication}"
        )


def other_data(checks: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which data sets differ by more than their last bits. One that has no check differs from none."""
    differ: np.ndarray = np.abs(checks - others) > CHECK_TOLERANCE
    return differ


def unpaired(work: Work, counts: Sequence[int]) -> Iterator[Unpaired]:
    """The first example in each cell, among the rows that serve for its first `counts` replications."""
    estimators = work.outline.estimators
    for cell, count in zip(work.outline.cells, counts, strict=True) if len(estimators) > 1 else ():
        pieces = {each.name: work.pieces(cell, each, count) for each in estimators}
        if example := _first_unpaired(work, cell, pieces, count):
            yield example


def _first_unpaired(
    work: Work, cell: CellOutline, pieces: Mapping[str, list[Piece]], count: int
) -> Unpaired | None:
    known, seen_by = np.full(count, np.nan), np.zeros(count, np.int32)
    for position, (name, own) in enumerate(pieces.items()):
        for piece in (each for each in own if each.complete):
            rows = slice(piece.replications.start, piece.replications.stop)
            checks = _checks(work, piece)
            if (differ := other_data(checks, known[rows])).any():
                replication = piece.replications[differ.argmax()]
                return Unpaired(cell, list(pieces)[seen_by[replication]], name, replication)
            unknown = np.isnan(known[rows])
            known[rows][unknown], seen_by[rows][unknown] = checks[unknown], position
    return None


def _checks(work: Work, piece: Piece) -> np.ndarray:
    """NaN where the draw failed."""
    fits = piece.fits
    assert fits is not None
    table = work.read(fits, [name for name in (DATA_CHECK, "error") if name in fits.columns])
    rows = slice(
        (piece.replications.start - fits.start) * fits.width,
        (piece.replications.stop - fits.start) * fits.width,
        fits.width,
    )
    checks: np.ndarray = table[DATA_CHECK].to_numpy()[rows]
    if "error" not in fits.columns:
        return checks
    failed = pc.starts_with(table["error"], "scenario: ").fill_null(False).to_numpy()[rows]
    return np.where(failed, np.nan, checks)
