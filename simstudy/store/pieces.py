"""From stored slices to the rows of the current design."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from simstudy.config.study import FIELDS
from simstudy.measure.sheet import CURVES
from simstudy.plan.build import Plan
from simstudy.plan.cells import Cell
from simstudy.plan.methods import Method
from simstudy.store.rows import Rows
from simstudy.store.worklog import Slice, WorkLog

MAX_PIECE_ROWS = 250_000


@dataclass
class Piece:
    """Consecutive rows of one estimator for one estimand. Notes are keyed by replication."""

    replications: range
    values: dict[str, np.ndarray] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)
    warnings: dict[int, str] = field(default_factory=dict)
    curves: np.ndarray | None = None
    seconds: float | None = None


def pieces(
    log: WorkLog,
    plan: Plan,
    cell: Cell,
    estimand: str,
    estimator: Method,
    count: int,
    absent: str = "not run",
) -> Iterator[Piece]:
    """The first `count` rows in order. Those that are not stored fail with the reason `absent`."""
    for replications, stored in log.cover(cell, estimator, count):
        if stored is not None:
            yield _piece(stored, plan, estimand, replications)
            continue
        for start in range(0, len(replications), MAX_PIECE_ROWS):
            part = replications[start : start + MAX_PIECE_ROWS]
            yield Piece(part, errors=dict.fromkeys(part, absent))


def as_rows(parts: Iterator[Piece], count: int) -> Rows:
    values: dict[str, np.ndarray] = defaultdict(lambda: np.full(count, np.nan))
    for piece in parts:
        for column, array in piece.values.items():
            values[column][piece.replications.start : piece.replications.stop] = array
    return Rows.of(values, count)


def _piece(stored: Slice, plan: Plan, estimand: str, replications: range) -> Piece:
    body = stored.read()
    rows = slice(replications.start - stored.header.start, replications.stop - stored.header.start)
    piece = Piece(replications, seconds=stored.header.seconds)
    # In order of name, so that a row's reason does not depend on the order of the list of metrics.
    metrics = sorted((metric.name, metric.code.digest) for metric in plan.metrics)
    for name, source in [("", ""), *metrics]:
        for owner, kind, origin, text, concerned in body.notes:
            if (owner, origin) == (estimand, source):
                notes = piece.errors if kind == "error" else piece.warnings
                new = (each for each in concerned if each in replications and each not in notes)
                notes.update(dict.fromkeys(new, f"metric {name}: {text}" if source else text))
    failed = np.fromiter(piece.errors, np.intp, len(piece.errors)) - replications.start
    for name, column in [*metrics, *zip(FIELDS, FIELDS, strict=True)]:
        if (estimand, column) in body.arrays:
            piece.values[name] = body.arrays[estimand, column][rows].copy()
            piece.values[name][failed] = np.nan
    if (estimand, CURVES) in body.arrays:
        curves = body.arrays[estimand, CURVES][rows]
        piece.curves = np.delete(curves, failed[failed < len(curves)], axis=0)
    return piece
