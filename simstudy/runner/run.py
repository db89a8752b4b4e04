"""A run from end to end."""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator

from simstudy.config.study import Study
from simstudy.draw.trial import try_scenarios
from simstudy.errors import ConfigError, FolderError, RunError, shell_command
from simstudy.plan.build import Plan, planned
from simstudy.plan.opened_files import watching_files
from simstudy.runner.final_summary import MOST_LISTED, Finished, total_failures
from simstudy.runner.progress import Progress
from simstudy.runner.provenance import describe_run
from simstudy.runner.replay_commands import replay_command
from simstudy.store.folder import Folder, claimed
from simstudy.store.jobs import Job, reporting
from simstudy.store.manifest import FORMAT_VERSION, Manifest


class Terminated(KeyboardInterrupt):
    """SIGTERM, raised so that it stops the workers just as Ctrl-C does."""

    signal = signal.SIGTERM


def run_study(study: Study, command: str, *, quiet: bool = False, isolate: bool = False) -> Finished | None:
    """With `isolate`, even jobs=1 uses a worker, so that a crash is survived. A shard returns None."""
    progress = Progress(quiet=quiet)
    with sigterm_raises(), naming_slow_fits(progress), contextlib.ExitStack() as stack:
        with watching_files() as opened:
            plan = stack.enter_context(planned(study))
            _check_shard(study, plan)
            # A mistake in the config is reported without waiting for Arrow and joblib to load.
            from simstudy.runner.workers import workers_for

            get_workers = stack.enter_context(workers_for(study, plan, isolate=isolate))
            try_scenarios(plan, study.null_value, study.replications)
            manifest = describe_run(study, plan, command)

        from simstudy.runner.compute import compute

        with (
            claimed(study.output, study.shard) as folder,
            _job(study, plan, manifest, folder, progress) as job,
        ):
            assembly, given_up = compute(study, plan, manifest, folder, progress, opened, get_workers)
            job.abandoned = dict(assembly.abandoned)
            problems = [
                f"{first.explain(name, str(plan.cells[first.cell]))}, and was given up. See it with:\n  "
                + replay_command(study.output, manifest, first.cell, name, first.replication)
                for name, first in given_up.items()
            ]
            if study.shard is None:
                from simstudy.runner.outputs import write_outputs

                results = write_outputs(study, plan, folder, assembly, has_new_rows=progress.rows > 0)
                return Finished(results, folder.files(), problems + total_failures(results, excused=given_up))
    if problems:
        raise RunError("\n".join(problems))
    merge = shell_command(["simstudy", "merge", str(study.output)])
    progress.say(f"Shard {study.shard[0]} of {study.shard[1]} has finished. Once all have: {merge}")
    return None


def _check_shard(study: Study, plan: Plan) -> None:
    if study.shard is None:
        return
    if study.precision is not None:
        raise ConfigError(
            "precision needs all of a cell's rows, and a shard has only some. Run the shards with "
            "precision=null. Then run the study with precision and without shard=, to add what is lacking."
        )
    for name, code in plan.code:
        if code.uncacheable_reason:
            raise ConfigError(
                f"Shards cannot tell that they run the same {name}, as {code.uncacheable_reason}. "
                "Change that, or run without shard=."
            )


@contextlib.contextmanager
def _job(study: Study, plan: Plan, manifest: Manifest, folder: Folder, progress: Progress) -> Iterator[Job]:
    """Leave in the folder what `status`, a partial load and `merge` need."""
    from simstudy.store.outline import Outline
    from simstudy.store.stored_study import StoredStudy

    def update(job: Job) -> None:
        job.seconds_left, job.slow_fits = progress.seconds_left(), progress.slow_fits[:MOST_LISTED]

    if study.shard and folder.index.format != FORMAT_VERSION:
        raise FolderError(f"{folder.path} holds an older release's results. Give shards another output=….")
    if moved := folder.set_aside_older_format():
        print(f"An older release's results have moved to {moved}, and open from there.", file=sys.stderr)
    job = StoredStudy(manifest, Outline.of(plan, study.timeout), study.report).start_job(
        folder.path, study.shard
    )
    with reporting(job, folder.path, update):
        yield job


@contextlib.contextmanager
def naming_slow_fits(progress: Progress) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as stop:
        for fit in progress.slow_fits[:MOST_LISTED]:
            stop.add_note(f"Still running: {fit}")
        if progress.slow_fits:
            stop.add_note("If such a fit never ends, set timeout=SECONDS: it then fails that row alone.")
        raise


@contextlib.contextmanager
def sigterm_raises() -> Iterator[None]:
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
