"""A run from end to end."""

import contextlib
import functools
import hashlib
import json
import signal
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from simstudy.config.study import Study
from simstudy.draw.repeatable import require_repeatable
from simstudy.errors import counted
from simstudy.plan.build import Plan, planned
from simstudy.plan.loading import outdated_files
from simstudy.runner.backlog import missing_jobs, total_rows
from simstudy.runner.progress import Progress
from simstudy.runner.provenance import describe_run, replay_command
from simstudy.runner.scheduler import Scheduler
from simstudy.runner.stopping import run_cells
from simstudy.runner.workers import JoblibWorkers, ThisProcess, Workers
from simstudy.store.folder import claimed
from simstudy.store.manifest import Manifest
from simstudy.store.worklog import WorkLog

if TYPE_CHECKING:
    from simstudy.summarise.results import Results


class Terminated(KeyboardInterrupt):
    """SIGTERM, raised so that it stops the workers just as Ctrl-C does."""

    signal = signal.SIGTERM


@dataclass(frozen=True)
class Finished:
    results: "Results"
    files: list[Path]
    problems: list[str]
    """Estimators that gave nothing usable. The run counts as failed, though the rest is saved."""


def run_study(study: Study, command: str, *, quiet: bool = False, isolate: bool = False) -> Finished:
    """With `isolate`, even jobs=1 uses a worker process, so that a crash in an estimator is survived."""
    progress = Progress(quiet=quiet)
    with _sigterm_raises(), planned(study) as plan:
        require_repeatable(plan.cells)
        manifest = describe_run(study, plan, command)
        with claimed(study.output) as folder, contextlib.closing(WorkLog(folder.work, plan)) as log:
            _announce(study, plan, log, progress)
            scheduler = Scheduler(plan, log, progress, functools.partial(_workers, study, plan, isolate))
            with contextlib.closing(scheduler), contextlib.closing(progress):
                manifest = replace(manifest, cells=run_cells(study, plan, manifest, log, scheduler))

            from simstudy.runner.outputs import derive_files, hopeless_estimators
            from simstudy.store.publish import publish_rows

            replay = functools.partial(replay_command, study, plan)
            crashes = {
                name: f"killed its process at {plan.cells[crash.cell]}, replication {crash.replication}"
                for name, crash in scheduler.crashes.items()
            }
            design = _digest(manifest, crashes, study.output)
            if progress.rows or folder.index.design != design or not folder.is_current("rows"):
                abandoned = {name: f"not run: {name} {crash}" for name, crash in crashes.items()}
                publish_rows(folder, log, plan, manifest, design, abandoned, replay)
            results = derive_files(folder, report=study.report)
            problems = [
                f"{name} {crashes[name]}, and was not run further. See it with:\n  "
                + replay(crash.cell, name, crash.replication)
                for name, crash in scheduler.crashes.items()
            ]
            problems += hopeless_estimators(results, excused=crashes)
            return Finished(results, folder.files(), problems)


def _announce(study: Study, plan: Plan, log: WorkLog, progress: Progress) -> None:
    floor = "at least " if study.precision else ""
    counts = (counted(len(plan.cells), "cell"), counted(len(plan.estimators), "estimator"))
    progress.say(f"{study.name}: {' × '.join(counts)} × {floor}{counted(study.replications, 'replication')}")
    for file in sorted(outdated_files(plan.reach().namespaces.values())):
        progress.say(f"{file.name} was edited after Python imported it, so the old code runs. Reload it.")
    doubts = {name: code.doubt for name, code in plan.code if code.doubt}
    for name, doubt in doubts.items():
        progress.say(f"Changes to {name} cannot be seen, as {doubt}: it is computed again on every run.")
    for change in log.changes():
        progress.say(f"The {change}: its results are computed again.")
    wanted = len(plan.cells) * len(plan.estimators) * study.replications
    missing = total_rows(missing_jobs(plan, log, [study.replications] * len(plan.cells)))
    if not missing and not study.precision:
        progress.say("Nothing to compute: every result is stored.")
    elif missing < wanted:
        progress.say(f"{wanted - missing:,} of {wanted:,} fits are stored already.")


def _workers(study: Study, plan: Plan, isolate: bool) -> Workers:
    if study.backend.name == "joblib" and study.jobs == 1 and not isolate:
        return ThisProcess(plan)
    import joblib

    count = study.jobs or joblib.cpu_count()
    if study.backend.name == "joblib":
        return JoblibWorkers(plan, count)
    from simstudy.runner.dask_workers import DaskWorkers

    return DaskWorkers(plan, study.backend.address, count)


def _digest(manifest: Manifest, crashes: dict[str, str], output: Path) -> str:
    return hashlib.sha256(json.dumps([manifest, crashes, str(output)], default=vars).encode()).hexdigest()


@contextlib.contextmanager
def _sigterm_raises() -> Iterator[None]:
    def terminate(*_: object) -> None:
        raise Terminated

    if (
        threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
    ):
        yield
        return
    signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
