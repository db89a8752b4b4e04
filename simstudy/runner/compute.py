"""Computing what a folder lacks of a plan, to the precision that the study asks."""

import contextlib
import importlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from simstudy.config.study import Study
from simstudy.errors import counted
from simstudy.plan.build import Plan, check_precision
from simstudy.plan.loading import outdated_files
from simstudy.plan.opened_files import OpenedFiles
from simstudy.runner.incidents import GivenUp
from simstudy.runner.progress import Progress
from simstudy.runner.reuse.input_files import file_tables
from simstudy.runner.reuse.verification import Verifier
from simstudy.runner.scheduler import Scheduler
from simstudy.runner.work_queue import missing_items, total_rows
from simstudy.runner.workers import Workers
from simstudy.store.assembly import Assembly
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest
from simstudy.store.outline import Outline
from simstudy.store.rows import NOT_RUN
from simstudy.store.work import Work

# Precision is checked at counts that follow from the floor and the cap alone.
GROWTH = 1.2
ROUND_TO = 50


def compute(
    study: Study,
    plan: Plan,
    manifest: Manifest,
    folder: Folder,
    progress: Progress,
    opened: OpenedFiles,
    get_workers: Callable[[], Workers],
) -> tuple[Assembly, dict[str, GivenUp]]:
    """Returns the study's rows, and where each estimator that was given up on crashed."""
    _announce(study, plan, progress)
    with scheduled(study, plan, folder, progress, opened, get_workers) as (work, scheduler, verifier):
        _say_what_is_stored(study, plan, work, progress)
        if study.report and study.shard is None:
            scheduler.while_waiting.append(lambda: importlib.import_module("simstudy.report.write"))
        assembly = _run_cells(study, plan, manifest, work, scheduler)
        while verifier.has_unpaired_rows([cell.replications for cell in assembly.manifest.cells]):
            assembly = _run_cells(study, plan, manifest, work, scheduler)
    assembly.add_cautions()
    for caution in assembly.manifest.cautions:
        progress.say(caution)
    return assembly, scheduler.given_up()


@contextlib.contextmanager
def scheduled(
    study: Study,
    plan: Plan,
    folder: Folder,
    progress: Progress,
    opened: OpenedFiles,
    get_workers: Callable[[], Workers],
) -> Iterator[tuple[Work, Scheduler, Verifier]]:
    """A folder's work, checked before and after the block, with the workers that add to it."""
    work = Work(folder.work, Outline.of(plan, study.timeout))
    scheduler = Scheduler(study, plan, work, progress, get_workers)
    with contextlib.closing(scheduler), contextlib.closing(progress):
        verifier = Verifier(study, plan, work, scheduler, progress.say)
        _warn_about_code(plan, progress)
        files = file_tables(plan, opened)
        verifier.check_stored()
        work.add(files)
        yield work, scheduler, verifier
        verifier.check_new()


def _run_cells(study: Study, plan: Plan, manifest: Manifest, work: Work, scheduler: Scheduler) -> Assembly:
    """Run every cell, and go on with those that are less precise than the study asks."""
    records = list(manifest.cells)
    open_cells: Sequence[int] = range(len(records))
    while True:
        counts = [0] * len(records)
        for position in open_cells:
            counts[position] = records[position].replications
        scheduler.complete(counts)
        abandoned = {
            name: NOT_RUN + first.explain(name, str(plan.cells[first.cell]))
            for name, first in scheduler.given_up().items()
        }
        assembly = Assembly(work, replace(manifest, cells=records), abandoned)
        if study.precision is None or not open_cells:
            return assembly
        imprecise = _imprecise(study, assembly, open_cells)
        open_cells = [position for position in imprecise if counts[position] < study.max_replications]
        for position in imprecise:
            count = min(study.max_replications, ROUND_TO * math.ceil(counts[position] * GROWTH / ROUND_TO))
            records[position] = replace(
                records[position], replications=count, capped=count == counts[position]
            )


def _imprecise(study: Study, assembly: Assembly, cells: Sequence[int]) -> list[int]:
    from simstudy.summarise.precision import imprecise_powers, is_precise

    manifest = assembly.manifest
    check_precision(study, [*manifest.metrics, *manifest.estimands.values(), *manifest.extras, "band"])
    rows_of, excused = assembly.cell_rows, assembly.abandoned
    powers = imprecise_powers(rows_of, manifest, excused)
    return [cell for cell in cells if cell in powers or not is_precise(rows_of(cell), manifest, excused)]


def _announce(study: Study, plan: Plan, progress: Progress) -> None:
    floor = "at least " if study.precision else ""
    counts = (counted(len(plan.cells), "cell"), counted(len(plan.estimators), "estimator"))
    progress.say(f"{study.name}: {' × '.join(counts)} × {floor}{counted(study.replications, 'replication')}")


def _warn_about_code(plan: Plan, progress: Progress) -> None:
    for file in sorted(outdated_files(plan.reach().namespaces.values())):
        progress.say(f"{file.name} was edited after Python imported it, so the old code runs. Reload it.")
    uncacheable = {name: code.uncacheable_reason for name, code in plan.code if code.uncacheable_reason}
    for name, reason in uncacheable.items():
        progress.say(f"Changes to {name} cannot be seen, as {reason}: it is computed again on every run.")


def _say_what_is_stored(study: Study, plan: Plan, work: Work, progress: Progress) -> None:
    wanted = len(plan.cells) * len(plan.estimators) * study.replications
    missing = total_rows(missing_items(plan, work, [study.replications] * len(plan.cells)))
    if not missing and not study.precision:
        progress.say("Nothing to compute: every result is stored.")
    elif missing < wanted:
        progress.say(f"{wanted - missing:,} of {wanted:,} fits are stored already.")
