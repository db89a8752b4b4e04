"""The files that follow from stored work: the rows, summaries, tables, figures and the report."""

import functools
import json
import sys
from dataclasses import replace
from pathlib import Path

from simstudy.config.study import Study
from simstudy.errors import FolderError
from simstudy.plan.build import Plan
from simstudy.plan.fingerprint import digest_of
from simstudy.report.tables import write_tables
from simstudy.runner.replay_commands import replay_command
from simstudy.store.assembly import Assembly
from simstudy.store.folder import Folder, claimed
from simstudy.store.manifest import Note
from simstudy.store.pairing import unpaired
from simstudy.store.publish import publish_rows
from simstudy.store.reader import StoredRun, unfinished
from simstudy.store.rows import NOT_RUN
from simstudy.store.tally import tally
from simstudy.summarise.custom import write_custom_measures
from simstudy.summarise.results import Results, write_summary


def write_outputs(
    study: Study, plan: Plan, folder: Folder, assembly: Assembly, *, has_new_rows: bool
) -> Results:
    """Write whatever is missing, damaged or out of date."""
    publish(folder, assembly, has_new_rows=has_new_rows)
    if measures := {measure.name: measure.function for measure in plan.measures}:
        folder.ensure("measures", lambda: write_custom_measures(folder, measures))
    return derive_files(folder, report=study.report, jobs=study.jobs)


def publish(folder: Folder, assembly: Assembly, *, has_new_rows: bool) -> None:
    untried = [
        f"{reason.removeprefix(NOT_RUN)}. Rows never tried count as neither attempts nor failures."
        for reason in assembly.abandoned.values()
    ]
    assembly.manifest = replace(assembly.manifest, cautions=[*assembly.manifest.cautions, *untried])
    design = digest_of(json.dumps(assembly.manifest.to_json()), str(folder.path))
    if has_new_rows or folder.index.design != design or not folder.is_current("rows"):
        publish_rows(folder, assembly, notes_of(assembly, folder.path), design)


def require_paired(assembly: Assembly) -> None:
    """For work that no run has checked as a whole."""
    if example := next(
        unpaired(assembly.work, [cell.replications for cell in assembly.manifest.cells]), None
    ):
        raise FolderError(
            f"{example}. Run the study into this folder without shard=, to compute those again."
        )


def notes_of(assembly: Assembly, folder: Path) -> list[Note]:
    return tally(assembly, functools.partial(replay_command, folder, assembly.manifest))


def rewrite_files(path: Path) -> tuple[Results, list[Path]]:
    """Make every derived file again, from the stored rows alone."""
    with claimed(StoredRun(path).folder) as folder:
        if state := unfinished(folder.path):
            print(f"The study in {path} {state}. This is the report of an earlier run.", file=sys.stderr)
        # Users' own measures cannot be made again without their code.
        folder.index.finished = ["rows", *{"measures"}.intersection(folder.index.finished)]
        return derive_files(folder, report=True), folder.files()


def derive_files(folder: Folder, *, report: bool, jobs: int | None = None) -> Results:
    folder.ensure("summary", lambda: write_summary(StoredRun(folder.path)))
    results = Results(folder.path)
    folder.ensure("tables", lambda: write_tables(results))
    if report:
        folder.ensure("report", lambda: _write_report(results, jobs))
    return results


def _write_report(results: Results, jobs: int | None) -> list[Path]:
    # A run with report=false, or with nothing to do, never loads matplotlib.
    from simstudy.report.write import write_report

    return write_report(results, jobs)
