"""The files that follow from the stored rows: summaries, tables, figures and the report."""

from collections import Counter
from collections.abc import Callable, Container
from pathlib import Path

from simstudy.store.folder import Folder, claimed
from simstudy.store.reader import StoredRun
from simstudy.summarise.results import Results


def derive_files(folder: Folder, *, report: bool) -> Results:
    """Write whatever is missing, damaged or out of date."""
    steps: dict[str, Callable[[Path], list[Path]]] = {"summary": _summary, "tables": _tables}
    if report:
        steps["report"] = _report
    for step, write in steps.items():
        if not folder.is_current(step):
            folder.discard(step)
            folder.finish(step, write(folder.path))
    return Results(folder.path)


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


def _summary(path: Path) -> list[Path]:
    from simstudy.summarise.write import write_summary

    return write_summary(StoredRun(path))


def _tables(path: Path) -> list[Path]:
    from simstudy.report.tables import write_tables

    return write_tables(Results(path))


def _report(path: Path) -> list[Path]:
    from simstudy.report.write import write_report

    return write_report(Results(path))
