"""The files that follow from stored work: the rows, summaries, tables, figures and the report."""

import functools
import json
from pathlib import Path

from simstudy.config.study import Study
from simstudy.plan.build import Plan
from simstudy.plan.fingerprint import digest_of
from simstudy.report.tables import write_tables
from simstudy.runner.provenance import replay_command
from simstudy.store.assembly import Assembly
from simstudy.store.folder import Folder, claimed
from simstudy.store.publish import publish_rows
from simstudy.store.reader import StoredRun
from simstudy.store.tally import tally
from simstudy.summarise.custom import write_custom_measures
from simstudy.summarise.results import Results, write_summary


def write_outputs(
    study: Study, plan: Plan, folder: Folder, assembly: Assembly, *, has_new_rows: bool
) -> Results:
    """Write whatever is missing, damaged or out of date."""
    design = digest_of(json.dumps(assembly.manifest.to_json()), assembly.abandoned, str(study.output))
    if has_new_rows or folder.index.design != design or not folder.is_current("rows"):
        notes = tally(assembly, functools.partial(replay_command, study, plan))
        publish_rows(folder, assembly, notes, design)
    if measures := {measure.name: measure.function for measure in plan.measures}:
        folder.ensure("measures", lambda: write_custom_measures(folder, measures))
    return derive_files(folder, report=study.report)


def rewrite_files(path: Path) -> tuple[Results, list[Path]]:
    """Make every derived file again, from the stored rows alone."""
    with claimed(StoredRun(path).folder) as folder:
        # Users' own measures cannot be made again without their code.
        folder.index.finished = ["rows", *{"measures"}.intersection(folder.index.finished)]
        return derive_files(folder, report=True), folder.files()


def derive_files(folder: Folder, *, report: bool) -> Results:
    folder.ensure("summary", lambda: write_summary(StoredRun(folder.path)))
    results = Results(folder.path)
    folder.ensure("tables", lambda: write_tables(results))
    if report:
        folder.ensure("report", lambda: _write_report(results))
    return results


def _write_report(results: Results) -> list[Path]:
    # A run with report=false, or with nothing to do, never loads matplotlib.
    from simstudy.report.write import write_report

    return write_report(results)
