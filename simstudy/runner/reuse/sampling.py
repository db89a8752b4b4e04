"""Choosing the stored rows that are computed afresh: about 1% of each scenario's and estimator's."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from simstudy.plan.build import Plan
from simstudy.runner.reuse.comparison import Rows
from simstudy.store.segments import Segment
from simstudy.store.work import Piece, Work

ONE_IN = 100
# A changed input may affect only some cells. Beyond the 1%, this many get a fit each while that is cheap.
SPREAD_CELLS = 200
SPREAD_SECONDS = 0.5
# New rows are only tested for whether they repeat, which a few of each cell show.
MOST_NEW_ROWS = 5


class SampledRows(NamedTuple):
    """Stored rows of one estimator. It and the cell are named by their position in the plan."""

    cell: int
    estimator: int
    piece: Piece

    @property
    def fits(self) -> Segment:
        assert self.piece.fits is not None
        return self.piece.fits

    @property
    def segments(self) -> list[Segment]:
        return [self.fits, *self.piece.metrics.values()]

    def only(self, replications: range) -> "SampledRows":
        return self._replace(piece=replace(self.piece, replications=replications))


def stored_rows(work: Work, count: int) -> list[SampledRows]:
    """All that may serve for each cell's first `count` replications, but for fits that hung or crashed."""
    return [
        SampledRows(position, index, piece)
        for position, cell in enumerate(work.outline.cells)
        for index, estimator in enumerate(work.outline.estimators)
        if work.fits_of(cell.key, estimator.name)
        for piece in work.pieces(cell, estimator, count)
        if piece.fits is not None and not piece.fits.limits
    ]


def choose(
    plan: Plan,
    work: Work,
    stored: Iterable[SampledRows],
    kind: Callable[[SampledRows], Hashable],
    *,
    new: bool,
) -> list[SampledRows]:
    """At least one fit of each scenario, estimator and `kind`. Estimators share their draws."""
    groups: dict[Hashable, dict[int, list[SampledRows]]] = defaultdict(lambda: defaultdict(list))
    for each in stored:
        groups[plan.cells[each.cell].name, each.estimator, kind(each)][each.cell].append(each)
    return [each for cells in groups.values() for each in _from_group(plan, work, cells, new)]


def _from_group(
    plan: Plan, work: Work, cells: dict[int, list[SampledRows]], new: bool
) -> Iterator[SampledRows]:
    allowed = sum(len(each.piece.replications) for own in cells.values() for each in own) / ONE_IN
    rows, seconds = 0, 0.0
    # A cell's key is a digest, so this order is as good as random.
    for taken, position in enumerate(sorted(cells, key=lambda each: plan.cells[each].key)):
        is_cheap = taken < SPREAD_CELLS and seconds + cells[position][0].fits.seconds < SPREAD_SECONDS
        if rows >= allowed and (new or not is_cheap):
            return
        for sample in _from_cell(plan, work, cells[position], new):
            yield sample
            called = sample.piece.replications
            if plan.estimators[sample.estimator].blockwise:
                called = max(called, plan.cells[position].blocks.around(called.start), key=len)
            rows, seconds = rows + len(called), seconds + len(called) * sample.fits.seconds


def _from_cell(plan: Plan, work: Work, stored: list[SampledRows], new: bool) -> Iterator[SampledRows]:
    """A stretch of replications, which costs far less than as many scattered ones."""
    cell, estimator = plan.cells[stored[0].cell], plan.estimators[stored[0].estimator]
    usable = [_usable(work, each) for each in stored]
    replications = np.concatenate([own for own, _ in usable])
    succeeded = np.concatenate([own for _, own in usable])
    if not len(replications):
        return
    count = max(1, len(replications) // ONE_IN)
    count = min(count, MOST_NEW_ROWS) if new else count
    # Block-wise code computes whole blocks, of which the first are the shortest.
    start = (
        0 if estimator.blockwise or cell.blockwise else int(cell.key, 16) % (len(replications) - count + 1)
    )
    chosen = replications[start : start + count]
    if len(succeeded) and not np.isin(chosen, succeeded).any():
        chosen = np.union1d(chosen[1:], succeeded[:1])
    for stretch in np.split(chosen, np.flatnonzero(np.diff(chosen) > 1) + 1):
        for each in stored:
            held = each.piece.replications
            if shared := range(max(held.start, int(stretch[0])), min(held.stop, int(stretch[-1]) + 1)):
                yield each.only(shared)


def _usable(work: Work, sample: SampledRows) -> tuple[np.ndarray, np.ndarray]:
    """The replications that can be compared, and those among them that succeeded."""
    fits = sample.fits
    replications = np.arange(sample.piece.replications.start, sample.piece.replications.stop)
    if "error" not in fits.columns:
        return replications, replications
    rows = Rows(fits, work.read(fits, ["error"]))
    replications = replications[rows.comparable()[replications - fits.start]]
    failed = rows.table["error"].is_valid().to_numpy().reshape(-1, fits.width).all(axis=1)
    return replications, replications[~failed[replications - fits.start]]
