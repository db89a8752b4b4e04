"""The work that is still to do, and how it is cut into tasks."""

import itertools
from collections import deque
from collections.abc import Container, Iterable, Iterator, Sequence

import numpy as np

from simstudy.plan.build import Plan
from simstudy.runner.task import TASK_ROWS, Need, Task, WorkItem
from simstudy.store.work import Piece, Work

MAX_ITEMS_A_TASK = 500


def missing_items(
    plan: Plan, work: Work, counts: Sequence[int], abandoned: Container[str] = ()
) -> list[WorkItem]:
    """What the stored work lacks of each cell's first `counts` replications."""
    items: list[WorkItem] = []
    for position, (cell, count) in enumerate(zip(work.outline.cells, counts, strict=True)):
        lacking = [
            (piece.replications, _need(plan, index, piece))
            for index, estimator in enumerate(work.outline.estimators)
            if count and estimator.name not in abandoned
            for piece in work.pieces(cell, estimator, count)
            if not piece.complete
        ]
        items += _shared_items(position, lacking)
    return items


def total_rows(items: Iterable[WorkItem]) -> int:
    return sum(item.rows for item in items)


def as_task(items: Sequence[WorkItem], work: Work) -> Task:
    stored = {need.stored.fits_id: need.stored for item in items for need in item.needs if need.stored}
    tables = {key: work.read(segment) for key, segment in stored.items()}
    # Pickling a slice would send all of the table that it was cut from.
    return Task(items, {key: table.take(np.arange(len(table))) for key, table in tables.items()})


class WorkQueue:
    def __init__(self, plan: Plan, items: Iterable[WorkItem]) -> None:
        self._plan = plan
        self._items = deque(items)
        self.rows = total_rows(self._items)

    def take(self, rows: int) -> list[WorkItem]:
        """The next items, of about this many rows in all."""
        taken: list[WorkItem] = []
        stored_rows = 0
        while self._items and rows > 0 and len(taken) < MAX_ITEMS_A_TASK and stored_rows < TASK_ROWS:
            item = self._items.popleft()
            cut = self._cut(item, rows)
            if cut < item.stop:
                self._items.appendleft(item._replace(start=cut))
                item = item._replace(stop=cut)
            taken.append(item)
            rows -= item.rows
            self.rows -= item.rows
            stored_rows += sum(
                len(need.stored.replications) * need.stored.width for need in item.needs if need.stored
            )
        return taken

    def give_back(self, items: Sequence[WorkItem]) -> None:
        self._items.extendleft(reversed(items))
        self.rows += total_rows(items)

    def _cut(self, item: WorkItem, rows: int) -> int:
        """Where to end an item after so many rows. A block that is cut is drawn by both workers."""
        cell = self._plan.cells[item.cell]
        cut = item.start + max(1, rows // len(item.needs))
        block = cell.blocks.around(cut - 1)
        if any(self._plan.estimators[need.estimator].blockwise for need in item.needs):
            return block.stop
        return cut if not cell.blockwise or (item.divisible and block.start <= item.start) else block.stop


def _need(plan: Plan, estimator: int, piece: Piece) -> Need:
    metrics = tuple(index for index, metric in enumerate(plan.metrics) if metric.name not in piece.metrics)
    return Need(estimator, metrics, piece.fits, check_data=piece.fits is not None and not piece.current)


def _shared_items(cell: int, lacking: list[tuple[range, Need]]) -> Iterator[WorkItem]:
    """Estimators that lack the same replications share an item, and so one draw."""
    edges = sorted({edge for replications, _ in lacking for edge in (replications.start, replications.stop)})
    position = {edge: index for index, edge in enumerate(edges)}
    needs: list[list[Need]] = [[] for _ in edges[1:]]
    for replications, need in lacking:
        for each in needs[position[replications.start] : position[replications.stop]]:
            each.append(need)
    for (start, stop), own in zip(itertools.pairwise(edges), needs, strict=True):
        if own:
            yield WorkItem(cell, tuple(own), start, stop)
