"""The work that is still to do, and how it is cut into tasks."""

import heapq
import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from simstudy.plan.build import Plan
from simstudy.runner.messages import Need, WorkItem
from simstudy.runner.position import SCENARIO, Place
from simstudy.runner.task import TASK_ROWS
from simstudy.store.work import Piece, Work

MAX_ITEMS_A_TASK = 500
# In a long run every cell reaches about 20 replications, then 100, then 500, and so on.
FIRST_STAGE, STAGE_GROWTH = 20, 5


def missing_items(plan: Plan, work: Work, counts: Sequence[int]) -> list[WorkItem]:
    """What the stored work lacks of each cell's first `counts` replications."""
    items: list[WorkItem] = []
    for position, (cell, count) in enumerate(zip(work.outline.cells, counts, strict=True)):
        lacking = [
            (piece.replications, _need(plan, index, piece))
            for index, estimator in enumerate(work.outline.estimators)
            if count
            for piece in work.pieces(cell, estimator, count)
            if not piece.complete
        ]
        items += _shared_items(position, lacking)
    return items


def total_rows(items: Iterable[WorkItem]) -> int:
    return sum(item.rows for item in items)


def only(items: Iterable[WorkItem], is_wanted: Callable[[int, int], bool]) -> list[WorkItem]:
    """The items with just the needs that are wanted, by cell and estimator."""
    narrowed = (
        item._replace(needs=tuple(need for need in item.needs if is_wanted(item.cell, need.estimator)))
        for item in items
    )
    return [item for item in narrowed if item.rows]


def stored_fits(items: Sequence[WorkItem], work: Work) -> dict[str, pa.Table]:
    stored = {need.stored.fits_id: need.stored for item in items for need in item.needs if need.stored}
    tables = {key: work.read(segment) for key, segment in stored.items()}
    # Pickling a slice would send all of the table that it was cut from.
    return {key: table.take(np.arange(len(table))) for key, table in tables.items()}


class WorkQueue:
    """The least advanced cells come first, so that an early look covers the whole design."""

    def __init__(self, plan: Plan, items: Iterable[WorkItem], *, in_order: bool = False) -> None:
        self._plan, self._in_order = plan, in_order
        self._heap: list[tuple[int, int, WorkItem]] = []
        self._tasks: deque[list[WorkItem]] = deque()
        """These go out first, and just as they are."""
        self._arrivals = itertools.count(0, -1)
        self.rows = 0
        self.give_back(list(items))

    def take(self, rows: int, *, in_stages: bool = False) -> list[WorkItem]:
        """The next items, of about this many rows in all. `in_stages` lets no cell get far ahead."""
        taken = self._tasks.popleft() if self._tasks else self._gather(rows, in_stages)
        self.rows -= total_rows(taken)
        return taken

    def give_back(self, items: Sequence[WorkItem]) -> None:
        """Those whose data a worker holds are the next task."""
        if held := [item._replace(held=False) for item in items if item.held]:
            self._tasks.appendleft(held)
        for item in reversed(items):
            if not item.held:
                self._push(item)
        self.rows += total_rows(items)

    def redo(self, items: Sequence[WorkItem], place: Place) -> None:
        """Give back a task that was lost in one call. What came before it is a task, and the call another."""
        for index, item in enumerate(items):
            before, call, after = self._split(item, place)
            if call.rows:
                for task in ([call], [*items[:index], *before]):
                    if task := [each for each in task if each.rows]:
                        self._tasks.appendleft(task)
                        self.rows += total_rows(task)
                items = [each for each in (*after, *items[index + 1 :]) if each.rows]
                break
        self.give_back(items)

    def keep(self, is_wanted: Callable[[int, int], bool]) -> None:
        tasks, items = self._tasks, [item for *_, item in sorted(self._heap)]
        self._tasks = deque(filter(None, (only(task, is_wanted) for task in tasks)))
        self._heap, self.rows = [], sum(map(total_rows, self._tasks))
        self.give_back(only(items, is_wanted))

    def _push(self, item: WorkItem) -> None:
        heapq.heappush(self._heap, (0 if self._in_order else item.start, next(self._arrivals), item))

    def _gather(self, rows: int, in_stages: bool) -> list[WorkItem]:
        taken: list[WorkItem] = []
        stored_rows = 0
        while self._heap and rows > 0 and len(taken) < MAX_ITEMS_A_TASK and stored_rows < TASK_ROWS:
            *_, item = heapq.heappop(self._heap)
            stage = max(FIRST_STAGE, (STAGE_GROWTH - 1) * item.start) * len(item.needs)
            cut = self._cut(item, min(rows, stage) if in_stages else rows)
            if cut < item.stop:
                self._push(item._replace(start=cut))
                item = item._replace(stop=cut)
            taken.append(item)
            rows -= item.rows
            stored_rows += sum(
                len(need.stored.replications) * need.stored.width for need in item.needs if need.stored
            )
        return taken

    def _split(self, item: WorkItem, place: Place) -> tuple[list[WorkItem], WorkItem, list[WorkItem]]:
        """The parts of an item before a call, in it, and after it. Any of them may be empty."""
        cell, row = self._plan.cells[item.cell], range(place.replication, place.replication + 1)
        own = [
            need
            for need in item.needs
            if item.cell == place.cell and place.estimator in (need.estimator, SCENARIO)
        ]
        others = [need for need in item.needs if need not in own]
        block = cell.blocks.around(row.start)
        is_block = self._any_blockwise(own) or (place.estimator == SCENARIO and cell.blockwise)
        call = block if is_block else row
        shared = block if self._any_blockwise(others) else call

        def part(needs: Sequence[Need], start: int, stop: int) -> WorkItem:
            return item._replace(needs=tuple(needs), start=max(start, item.start), stop=min(stop, item.stop))

        before = [part(item.needs, 0, shared.start), part(own, shared.start, call.start)]
        after = [
            part(others, shared.start, shared.stop),
            part(own, call.stop, shared.stop),
            part(item.needs, shared.stop, item.stop),
        ]
        return before, part(own, call.start, call.stop), after

    def _any_blockwise(self, needs: Iterable[Need]) -> bool:
        return any(self._plan.estimators[need.estimator].blockwise for need in needs)

    def _cut(self, item: WorkItem, rows: int) -> int:
        """Where to end an item after so many rows. A block that is cut is drawn by both workers."""
        cell = self._plan.cells[item.cell]
        cut = item.start + max(1, rows // len(item.needs))
        block = cell.blocks.around(cut - 1)
        if self._any_blockwise(item.needs):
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
