"""Computing samples afresh, and telling code that has changed from code that does not repeat."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from simstudy.estimate.batch import DATA_CHECK, EXTRA
from simstudy.runner.messages import Need, WorkItem
from simstudy.runner.reuse.comparison import Recomputed, Rows, differences, shared_replications
from simstudy.runner.reuse.sampling import SampledRows
from simstudy.store.records import UNREPEATABLE, repeat_subject
from simstudy.store.segments import Segment
from simstudy.store.work import Work

DRAWN_COLUMNS = (DATA_CHECK, "truth")

Rerun = Callable[[Sequence[WorkItem]], list[pa.Table]]


@dataclass(frozen=True)
class Finding:
    """A stored segment that gives other values now."""

    sample: SampledRows
    segment: Segment
    columns: dict[str, int]
    """Each with the first replication on which it differs."""
    unrepeatable: tuple[str, ...] = ()
    """The columns that differ between fresh computations too."""

    @property
    def of_data(self) -> bool:
        return self.segment.metric is None and not self.columns.keys().isdisjoint(DRAWN_COLUMNS)

    @property
    def culprit(self) -> tuple[str, ...]:
        segment = self.segment
        return (
            (segment.scenario,) if self.of_data else (segment.estimator, segment.metric or "", segment.method)
        )

    @property
    def replication(self) -> int:
        return min(self.columns.values())

    @property
    def changed(self) -> bool:
        """Whether it differs by more than not repeating explains."""
        return bool(_unexplained(self.columns, self.unrepeatable))


def examine(
    work: Work, samples: Sequence[SampledRows], rerun: Rerun, *, refit: Callable[[SampledRows], bool]
) -> tuple[list[Finding], set[int]]:
    """One finding for each culprit, and the estimators of which nothing could be compared.

    A sample that `refit` refuses is only measured again.
    """
    if not samples:
        return [], set()
    fresh = Recomputed(rerun(_items(work, samples, refit)))
    found: dict[tuple[str, ...], Finding] = {}
    for sample in samples:
        for finding in _compare(work, sample, fresh):
            found.setdefault(finding.culprit, finding)
    compared = {each.estimator for each in samples if _was_compared(each, fresh)}
    unchecked = {each.estimator for each in samples} - compared
    if not found:
        return [], unchecked
    # Twice on one draw and then on another, since state that is kept shows only within one process.
    rows = dict.fromkeys(
        (each.sample.cell, each.sample.estimator, each.replication) for each in found.values()
    )
    items = [WorkItem(cell, (_need(work, index),) * 2, row, row + 1) for cell, index, row in rows]
    again = Recomputed(rerun(items * 2))
    return [_with_repeats(each, fresh, again) for each in found.values()], unchecked


def _need(work: Work, estimator: int, stored: Segment | None = None) -> Need:
    return Need(estimator, tuple(range(len(work.outline.metrics))), stored)


def _items(
    work: Work, samples: Sequence[SampledRows], refit: Callable[[SampledRows], bool]
) -> list[WorkItem]:
    needs: dict[tuple[int, int, int], list[Need]] = defaultdict(list)
    for each in samples:
        rows = each.piece.replications
        needs[each.cell, rows.start, rows.stop].append(
            _need(work, each.estimator, None if refit(each) else each.fits)
        )
    return [WorkItem(cell, tuple(own), start, stop) for (cell, start, stop), own in sorted(needs.items())]


def _was_compared(sample: SampledRows, fresh: Recomputed) -> bool:
    rows = fresh.like(sample.fits) or [each for own in sample.segments for each in fresh.like(own)]
    return any(each.comparable().any() for each in rows)


def _compare(work: Work, sample: SampledRows, fresh: Recomputed) -> Iterator[Finding]:
    """Other data explain other fits, and those explain other metrics, so only the first is a finding."""
    replications = sample.piece.replications
    for rows in fresh.like(sample.fits):
        if not rows.comparable().all():
            replications = range(0)  # its metrics lack values for that reason alone
    for segment in sample.segments:
        stored = Rows(segment, work.read(segment))
        columns: dict[str, int] = {}
        for rows in fresh.like(segment):
            among = replications if segment.metric else sample.piece.replications
            columns |= differences(stored, rows, shared_replications(stored, rows, among))
        if not sample.piece.current:
            # The scenario is known to have changed, and each of its data sets is compared before use.
            columns = {} if DATA_CHECK in columns else {k: v for k, v in columns.items() if k != "truth"}
        if drawn := {name: columns[name] for name in DRAWN_COLUMNS if name in columns}:
            yield Finding(sample, segment, drawn)
            return
        known = work.records.of(UNREPEATABLE, repeat_subject(sample.fits, segment))
        if news := _unexplained(columns, [name for each in known for name in each.details["columns"]]):
            yield Finding(sample, segment, news)
        if segment.metric is None and (news or not all(name.startswith(EXTRA) for name in columns)):
            return


def _unexplained(columns: dict[str, int], unrepeatable: Sequence[str]) -> dict[str, int]:
    """An extra that does not repeat, such as a time, excuses only itself. Any other column excuses all."""
    if not all(name.startswith(EXTRA) for name in unrepeatable):
        return {}
    return {name: row for name, row in columns.items() if name not in unrepeatable}


def _with_repeats(finding: Finding, fresh: Recomputed, again: Recomputed) -> Finding:
    row = range(finding.replication, finding.replication + 1)
    columns: dict[str, int] = {}
    for first in fresh.like(finding.segment):
        for second in again.like(finding.segment):
            columns |= differences(first, second, shared_replications(first, second, row))
    kept = (name for name in columns if (name in DRAWN_COLUMNS) == finding.of_data)
    return replace(finding, unrepeatable=tuple(sorted(kept)))
