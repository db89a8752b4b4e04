"""The files that follow from the stored rows: summaries, tables, figures and the report."""

from collections import Counter
from collections.abc import Container
from pathlib import Path

from simstudy.report.tables import write_tables
from simstudy.store.folder import Folder, claimed
from simstudy.store.reader import StoredRun
from simstudy.summarise.results import Results
from simstudy.summarise.write import write_summary


def derive_files(folder: Folder, *, report: bool) -> Results:
    """Write whatever is missing, damaged or out of date."""
    folder.ensure("summary", lambda: write_summary(StoredRun(folder.path)))
    results = Results(folder.path)
    folder.ensure("tables", lambda: write_tables(results))
    if report:
        folder.ensure("report", lambda: _write_report(results))
    return results


def rewrite_files(path: Path) -> tuple[Results, list[Path]]:
    """Make every derived file again, from the stored rows alone."""
    with claimed(StoredRun(path).folder) as folder:
        folder.index.finished = ["rows"]
        return derive_files(folder, report=True), folder.files()


def hopeless_estimators(results: Results, excused: Container[str]) -> list[str]:
    manifest = results.run.manifest
    attempts = sum(cell.replications * len(cell.truths) for cell in manifest.cells)
    failures: Counter[str] = Counter()
    errors = [note for note in results.run.notes() if note.kind == "error"]
    for note in errors:
        failures[note.estimator] += note.count
    commonest = {note.estimator: note.reason for note in reversed(errors)}
    return [
        f"{name} failed on every replication: {commonest[name]}"
        for name, count in failures.items()
        if count == attempts and name not in excused
    ]


def _write_report(results: Results) -> list[Path]:
    # A run with report=false, or with nothing to do, never loads matplotlib.
    from simstudy.report.write import write_report

    return write_report(results)
