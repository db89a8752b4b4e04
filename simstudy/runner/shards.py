"""A shard's share of a study: a stretch of every cell, whatever is stored and however long fits take."""

from collections.abc import Iterable, Iterator

from simstudy.plan.build import Plan
from simstudy.plan.cells import Cell
from simstudy.plan.methods import Method
from simstudy.runner.messages import Need, WorkItem
from simstudy.runner.task import call_around


def share_of(
    items: Iterable[WorkItem], plan: Plan, replications: int, shard: tuple[int, int]
) -> Iterator[WorkItem]:
    """The part of each item that falls to a shard. Its estimators stay together, and share their draws."""
    number, count = shard
    for item in items:
        # Stretches differ a little in length, so the shards take them in turn from cell to cell.
        turn = (number - 1 + item.cell) % count
        cell = plan.cells[item.cell]
        by_stretch: dict[tuple[int, int], list[Need]] = {}
        for need in item.needs:
            estimator = plan.estimators[need.estimator]
            start, stop = (_edge(cell, estimator, replications, each, count) for each in (turn, turn + 1))
            by_stretch.setdefault((max(start, item.start), min(stop, item.stop)), []).append(need)
        for (start, stop), needs in by_stretch.items():
            if start < stop:
                yield item._replace(needs=tuple(needs), start=start, stop=stop)


def _edge(cell: Cell, estimator: Method, replications: int, turn: int, count: int) -> int:
    """A block-wise estimator's call is never cut, since both shards would make all of it."""
    edge = replications * turn // count
    if not estimator.blockwise or edge == replications:
        return edge
    call = call_around(edge, cell.blocks.around(edge), estimator.max_rows)
    return min(call.start, min(call.stop, replications), key=lambda end: abs(end - edge))
