"""What a run prints when it is over: the headline table, what went wrong, and where the files are."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from simstudy.measure.metrics import NO_ESTIMATE
from simstudy.plan.options import spelled
from simstudy.store.manifest import CURVES, FITS, Manifest, Note

if TYPE_CHECKING:
    from simstudy.summarise.results import Results

MOST_LISTED = 10


@dataclass(frozen=True)
class Finished:
    results: "Results"
    files: list[Path]
    problems: list[str]
    """Estimators and metrics that gave nothing usable. The run counts as failed, though the rest is saved."""


def final_summary(results: "Results", files: Sequence[Path]) -> str:
    from simstudy.report.terminal import headline

    sections = [
        headline(results).rstrip(),
        failure_summary(results),
        "\n".join(_written(results.run.folder, files)),
    ]
    return "\n" + "\n\n".join(filter(None, sections))


def failure_summary(results: "Results") -> str:
    """Failures and warnings by reason, and the cells that fell short of the precision."""
    sections = [*failure_sections(results.run.notes()), "\n".join(_capped(results.run.manifest))]
    return "\n\n".join(filter(None, sections))


def failure_sections(notes: Sequence[Note]) -> list[str]:
    sections = [
        _tally("Failures", [note for note in notes if note.kind == "error"]),
        _tally("Missing values of metrics", [note for note in notes if note.kind == "metric"]),
        _tally("Missing values of measures", [note for note in notes if note.kind == "measure"]),
        _tally("Warnings", [note for note in notes if note.kind == "warning"]),
    ]
    return list(filter(None, map("\n".join, sections)))


def total_failures(results: "Results", excused: Container[str]) -> list[str]:
    """The estimators that failed on every estimand of every replication, and the metrics that always did."""
    notes, summary = results.run.notes(), results.summary
    commonest = {note.estimator: note.reason for note in reversed(notes) if note.kind == "error"}
    rates = summary[summary["measure"] == "failure_rate"].groupby("estimator", sort=False)["value"].min()
    problems = [
        f"{name} failed on every replication: {commonest[name]}"
        for name, rate in rates.items()
        if rate == 1 and name not in excused
    ]
    measured = set(summary["metric"])
    for metric in (name for name in results.run.manifest.metrics if name not in measured):
        own = [
            note.reason
            for note in notes
            if note.kind == "metric" and note.reason.startswith(f"metric {metric}: ")
        ]
        if own and not own[0].endswith(NO_ESTIMATE):
            problems.append(f"The metric {metric} failed on every replication: {own[0].partition(': ')[2]}")
    return problems


def _tally(title: str, notes: Sequence[Note]) -> Iterator[str]:
    if notes:
        yield f"{title}, by reason"
    for note in notes[:MOST_LISTED]:
        yield f"  {note.count:,} × {note.estimator}: {note.reason}"
        yield f"      {note.replay}"
    if rest := notes[MOST_LISTED:]:
        yield f"  {sum(note.count for note in rest):,} more, for {len(rest)} other reasons"


def _capped(manifest: Manifest) -> Iterator[str]:
    capped = [cell for cell in manifest.cells if cell.capped]
    if capped:
        yield f"Cells that hit the cap, max_replications={capped[0].replications}, short of the precision"
    for cell in capped[: 5 * MOST_LISTED]:
        yield "  " + " ".join(f"{key}={spelled(value)}" for key, value in cell.labels.items())
    if rest := capped[5 * MOST_LISTED :]:
        yield f"  and {len(rest):,} more"


def _written(folder: Path, files: Sequence[Path]) -> Iterator[str]:
    yield "Written"
    yield from (f"  {file}" for file in files if file.parent == folder and file.name not in (CURVES, FITS))
    for subfolder, count in Counter(file.parent for file in files if file.parent != folder).items():
        yield f"  {subfolder}/ ({count} files)"
