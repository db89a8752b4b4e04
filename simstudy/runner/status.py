"""A look at a study that is running or was stopped. It imports no user code, and changes nothing."""

import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from simstudy.errors import counted, listed_numbers, shell_command
from simstudy.runner.final_summary import MOST_LISTED, failure_sections
from simstudy.runner.outputs import notes_of, require_paired
from simstudy.store.assembly import Assembly
from simstudy.store.folder import WORK, Folder
from simstudy.store.jobs import FINISHED, Job, latest, read_jobs
from simstudy.store.manifest import Index
from simstudy.store.publish import publish_rows
from simstudy.store.reader import StoredRun, unfinished
from simstudy.store.rows import NOT_RUN
from simstudy.store.stored_study import StoredStudy
from simstudy.store.work import Work

if TYPE_CHECKING:
    import pandas as pd

NOT_YET = f"{NOT_RUN}the study had not come to this row"


def status(folder: Path) -> str:
    jobs = latest(read_jobs(folder))
    if unfinished(folder) is None:
        run = StoredRun(folder)
        fits = sum(cell.replications for cell in run.manifest.cells) * len(run.manifest.estimators)
        untried = [reason.removeprefix(NOT_RUN) for job in jobs for reason in job.abandoned.values()]
        heading = "\n".join([f"{run.manifest.name}: finished, with {counted(fits, 'fit')}.", *untried])
        return "\n\n".join([heading, *failure_sections(run.notes())])
    assembly = _so_far(folder, jobs[0])
    lines = [*_state(assembly.manifest.name, folder, jobs), *_share_done(assembly)]
    lines += [f"Waiting for {fit}" for job in jobs if job.is_running for fit in job.slow_fits][:MOST_LISTED]
    return "\n\n".join(["\n".join(lines), *failure_sections(notes_of(assembly, folder))])


def open_run(folder: Path, *, partial: bool) -> StoredRun:
    if (state := unfinished(folder)) is None:
        return StoredRun(folder)
    if partial:
        return PartialRun(folder, state)
    run = StoredRun(folder)
    message = (
        f"The study in {folder} {state}. These are an earlier run's results; partial=True gives the new."
    )
    warnings.warn(message, stacklevel=3)
    return run


class PartialRun(StoredRun):
    """The rows that are finished so far, published to a temporary folder that lasts as long as this does."""

    def __init__(self, folder: Path, state: str) -> None:
        whole = _so_far(folder, read_jobs(folder)[0])
        # A cell ends at its last finished row, so that an early look at a huge study is small.
        cells = [
            replace(cell, replications=max(1, _last_finished(whole, position)))
            for position, cell in enumerate(whole.manifest.cells)
        ]
        caution = f"These results are partial: the study {state}. {next(_share_done(whole))}"
        manifest = replace(whole.manifest, cells=cells, cautions=[caution, *whole.manifest.cautions])
        assembly = Assembly(whole.work, manifest, whole.abandoned)
        require_paired(assembly)
        self._temporary = tempfile.TemporaryDirectory(prefix="simstudy-", ignore_cleanup_errors=True)
        place = Path(self._temporary.name)
        Index().write(place)
        publish_rows(Folder(place), assembly, notes_of(assembly, folder), design="")
        super().__init__(place)
        self.folder = folder

    def frame(self) -> "pd.DataFrame":
        rows = super().frame()
        return rows[rows["error"] != NOT_YET].reset_index(drop=True)


def _so_far(folder: Path, job: Job) -> Assembly:
    study = StoredStudy.of(job, folder)
    manifest, work = study.manifest, Work(folder / WORK, study.outline, provisional=True)
    reasons = dict.fromkeys(manifest.estimators, NOT_YET)
    if manifest.precision is None:
        return Assembly(work, manifest, reasons)
    # How far a cell must go is not known yet, so it counts as far as it has come.
    cap = [replace(cell, replications=manifest.config["max_replications"]) for cell in manifest.cells]
    longest = Assembly(work, replace(manifest, cells=cap), reasons)
    cells = [
        replace(cell, replications=max(cell.replications, _last_finished(longest, position)))
        for position, cell in enumerate(manifest.cells)
    ]
    return Assembly(work, replace(manifest, cells=cells), reasons)


def _last_finished(assembly: Assembly, cell: int) -> int:
    pieces = (piece for own in assembly.pieces[cell].values() for piece in own)
    return max((piece.replications.stop for piece in pieces if piece.complete), default=0)


def _state(name: str, folder: Path, jobs: list[Job]) -> Iterator[str]:
    running = [job for job in jobs if job.is_running]
    if running:
        left = [job.seconds_left for job in running if job.seconds_left is not None]
        since = _duration(time.time() - min(job.started for job in running))
        yield f"{name}: running for {since}" + (f", with about {_duration(max(left))} left." if left else ".")
    if (shard := jobs[0].shard) is None:
        if not running:
            yield f"{name}: stopped. To go on: {jobs[0].command}"
        return
    states = {
        job.shard[0]: "running" if job in running else "finished" if job.state == FINISHED else "stopped"
        for job in jobs
        if job.shard and job.study == jobs[0].study
    }
    numbers: dict[str, list[int]] = {"finished": [], "running": [], "stopped": [], "not started": []}
    for number in range(1, shard[1] + 1):
        numbers[states.get(number, "not started")].append(number)
    if len(numbers["finished"]) == shard[1]:
        yield f"{name}: every shard has finished. Next: {shell_command(['simstudy', 'merge', str(folder)])}"
        return
    if not running:
        yield f"{name}: no shard is running."
    yield from (f"  Shards {state}: {listed_numbers(own)}" for state, own in numbers.items() if own)


def _share_done(assembly: Assembly) -> Iterator[str]:
    manifest = assembly.manifest
    done: Counter[str] = Counter()
    for by_estimator in assembly.pieces:
        for name, pieces in by_estimator.items():
            done[name] += sum(len(piece.replications) for piece in pieces if piece.complete)
    each = sum(cell.replications for cell in manifest.cells)
    total, floor = each * len(manifest.estimators), "at least " if manifest.precision else ""
    yield f"{done.total():,} of {floor}{total:,} fits are done ({100 * done.total() // total}%)."
    if len(set(done.values())) > 1:
        behind = sorted(done, key=done.__getitem__)[:MOST_LISTED]
        yield from (f"  {name}: {done[name]:,} of {each:,}" for name in behind)


def _duration(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return counted(round(seconds), "second")
