"""Counting failures and warnings by reason, and keeping the first example of each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstudy.store.assembly import Assembly
from simstudy.store.manifest import Note
from simstudy.store.work import Piece, Work

MAX_REASONS = 50
OTHER_REASONS = "other reasons"
NUMBER = r"(^|[^\w.])[-+]?\d[\d.]*(e[-+]?\d+)?"


@dataclass
class _Reason:
    text: str
    cell: int
    replication: int
    count: int = 0


def tally(assembly: Assembly, replay_command: Callable[[int, str, int], str]) -> list[Note]:
    found: dict[tuple[str, str], dict[str, _Reason]] = {}
    for cell, by_estimator in enumerate(assembly.pieces):
        for estimator, pieces in by_estimator.items():
            for piece in pieces:
                for kind, pattern, reason in _reasons(assembly.work, piece, cell):
                    reasons = found.setdefault((kind, estimator), {})
                    if pattern not in reasons and len(reasons) >= MAX_REASONS:
                        pattern = reason.text = OTHER_REASONS
                    if reasons.setdefault(pattern, reason) is not reason:
                        reasons[pattern].count += reason.count
    notes = [
        Note(kind, estimator, each.text, each.count, replay_command(each.cell, estimator, each.replication))
        for (kind, estimator), reasons in found.items()
        for each in reasons.values()
    ]
    return sorted(notes, key=lambda note: (note.kind, -note.count))


def _reasons(work: Work, piece: Piece, cell: int) -> Iterator[tuple[str, str, _Reason]]:
    """Each kind and pattern of text in the piece, with its first example and its number of fits."""
    start, count = piece.replications.start, len(piece.replications)
    if piece.fits is None or not piece.complete:
        return  # a row that was never tried has not failed
    for metric, segment in [(None, piece.fits), *sorted(piece.metrics.items())]:
        prefix = "" if metric is None else f"metric {metric}: "
        for column in ("error", "warning"):
            if column not in segment.columns:
                continue
            kind = "metric" if metric and column == "error" else column
            texts = work.read(segment, [column])[0].slice(
                (start - segment.start) * segment.width, count * segment.width
            )
            for pattern, text, first, fits in _patterns(texts.combine_chunks(), segment.width):
                yield kind, prefix + pattern, _Reason(prefix + text, cell, start + first, fits)


def _patterns(texts: pa.Array, width: int) -> Iterator[tuple[str, str, int, int]]:
    """Messages that differ only in their numbers are one reason, which counts once in each replication."""
    rows = np.flatnonzero(texts.is_valid().to_numpy(zero_copy_only=False))
    distinct = texts.take(rows).dictionary_encode()
    patterns = pc.replace_substring_regex(distinct.dictionary, NUMBER, r"\1#").dictionary_encode()
    codes = patterns.indices.take(distinct.indices).to_numpy().astype(np.int64)
    firsts = rows[np.unique(codes, return_index=True)[1]]
    counts = np.bincount(np.unique(codes * len(texts) + rows // width) // len(texts))
    examples = texts.take(firsts).to_pylist()
    return zip(
        patterns.dictionary.to_pylist(), examples, (firsts // width).tolist(), counts.tolist(), strict=True
    )
