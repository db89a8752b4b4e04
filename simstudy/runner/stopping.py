"""Running each cell until its means are as precise as asked."""

import math
from collections.abc import Sequence
from dataclasses import replace

from simstudy.config.study import Study
from simstudy.plan.build import Plan
from simstudy.runner.scheduler import Scheduler
from simstudy.store.manifest import CellRecord, Manifest
from simstudy.store.pieces import as_rows, pieces
from simstudy.store.rows import CellRows
from simstudy.store.worklog import WorkLog

GROWTH = 1.2
ROUND_TO = 50


def next_count(count: int, cap: int) -> int:
    """The counts at which precision is checked follow from the floor and the cap alone."""
    return min(cap, ROUND_TO * math.ceil(count * GROWTH / ROUND_TO))


def run_cells(
    study: Study, plan: Plan, manifest: Manifest, log: WorkLog, scheduler: Scheduler
) -> list[CellRecord]:
    """Compute every cell, and return the manifest's records with the counts at which they stopped."""
    records = list(manifest.cells)
    open_cells: Sequence[int] = range(len(records))
    while open_cells:
        counts = [0] * len(records)
        for position in open_cells:
            counts[position] = records[position].replications
        scheduler.complete(counts)
        if study.precision is None:
            break
        imprecise = [
            each for each in open_cells if not _is_precise(each, counts[each], plan, manifest, log, scheduler)
        ]
        open_cells = [position for position in imprecise if counts[position] < study.max_replications]
        for position in imprecise:
            count = next_count(counts[position], study.max_replications)
            records[position] = replace(
                records[position], replications=count, capped=count == counts[position]
            )
    return records


def _is_precise(
    position: int, count: int, plan: Plan, manifest: Manifest, log: WorkLog, scheduler: Scheduler
) -> bool:
    from simstudy.summarise.precision import is_precise

    cell = plan.cells[position]
    running = [estimator for estimator in plan.estimators if estimator.name not in scheduler.crashes]
    for estimand, truths in manifest.cells[position].truths.items():
        rows = {each.name: as_rows(pieces(log, plan, cell, estimand, each, count), count) for each in running}
        if not is_precise(CellRows(position, estimand, truths, rows), manifest):
            return False
    return True
