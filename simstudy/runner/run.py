"""A run from end to end."""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from simstudy.config.study import Study
from simstudy.draw.trial import try_scenarios
from simstudy.plan.build import planned
from simstudy.runner.final_summary import MOST_LISTED, total_failures
from simstudy.runner.progress import Progress
from simstudy.runner.provenance import describe_run, replay_command
from simstudy.store.folder import claimed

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
    """Estimators and metrics that gave nothing usable. The run counts as failed, though the rest is saved."""


def run_study(study: Study, command: str, *, quiet: bool = False, isolate: bool = False) -> Finished:
    """With `isolate`, even jobs=1 uses a worker process, so that a crash in an estimator is survived."""
    progress = Progress(quiet=quiet)
    with _sigterm_raises(), _naming_slow_fits(progress), planned(study) as plan:
        try_scenarios(plan, study.null_value)
        manifest = describe_run(study, plan, command)

        # A mistake in the study is reported without waiting for Arrow and pandas to load.
        from simstudy.runner.compute import compute

        with claimed(study.output) as folder:
            if moved := folder.set_aside_older_format():
                print(
                    f"An older release's results have moved to {moved}, and open from there.", file=sys.stderr
                )
            assembly, given_up = compute(study, plan, manifest, folder, progress, isolate=isolate)

            from simstudy.runner.outputs import write_outputs
            from simstudy.store.rows import NOT_RUN

            results = write_outputs(study, plan, folder, assembly, has_new_rows=progress.rows > 0)
            problems = [
                assembly.abandoned[name].removeprefix(NOT_RUN)
                + ", and was not run further. See it with:\n  "
                + replay_command(study, plan, first.cell, name, first.replication)
                for name, first in given_up.items()
            ]
            return Finished(results, folder.files(), problems + total_failures(results, excused=given_up))


@contextlib.contextmanager
def _naming_slow_fits(progress: Progress) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as stop:
        for fit in progress.slow_fits[:MOST_LISTED]:
            stop.add_note(f"Still running: {fit}")
        if progress.slow_fits:
            stop.add_note("If such a fit never ends, set timeout=SECONDS: it then fails that row alone.")
        raise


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
