"""What runs have learnt about stored work. Its files never change, so this is kept beside them.

A record has a kind, a subject and details:

superseded    the id of a segment or record that no longer counts
outdated      the id of fits whose scenario may now draw other data, which must be compared
adopted       the id of a segment that `reuse` lets serve under other codes too
file          the fingerprint of the code that opened a file; for a scenario, its name
unrepeatable  the fingerprints of an estimator and perhaps a metric that gave other values a second time
environment   a digest of the processor and the libraries on which the work was made or last verified
"""

import contextlib
import json
import os
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from simstudy.store.segments import Segment

SUPERSEDED, OUTDATED, ADOPTED = "superseded", "outdated", "adopted"
FILE, UNREPEATABLE, ENVIRONMENT = "file", "unrepeatable", "environment"
REUSED = (
    "Rows of {name} were made with earlier code or libraries, and kept with reuse={name} after a sample of "
    "them gave the same results."
)


@dataclass(frozen=True)
class Record:
    kind: str
    subject: str
    details: dict[str, Any] = field(default_factory=dict)
    id: str = field(default_factory=lambda: uuid.uuid4().hex, compare=False)


class Records:
    def __init__(self, records: Iterable[Record] = ()) -> None:
        self._by_kind: dict[str, dict[str, list[Record]]] = defaultdict(dict)
        self._files: dict[tuple[str, ...], Record] = {}
        self.extend(records)

    def __iter__(self) -> Iterator[Record]:
        return (each for kind in self._by_kind.values() for own in kind.values() for each in own)

    def extend(self, records: Iterable[Record]) -> None:
        for record in records:
            self._by_kind[record.kind].setdefault(record.subject, []).append(record)
            if record.kind == FILE and record.id not in self._by_kind[SUPERSEDED]:
                self._files[record.subject, *record.details.values()] = record

    def of(self, kind: str, subject: str | None = None) -> list[Record]:
        """Those that still count."""
        by_subject, superseded = self._by_kind[kind], self._by_kind[SUPERSEDED]
        lists = by_subject.values() if subject is None else [by_subject.get(subject, [])]
        return [each for own in lists for each in own if each.id not in superseded]

    def unknown_files(self, records: Iterable[Record], folder: Path) -> list[Record]:
        """Every task reports all that it read. These are the new ones, with their paths from `folder`."""
        news = []
        for record in records:
            details = record.details | {"relative": record.details["path"]}
            with contextlib.suppress(ValueError):  # on another drive
                details["relative"] = os.path.relpath(details["path"], folder)
            known = self._files.get((record.subject, *details.values()))
            if known is None or known.id in self._by_kind[SUPERSEDED]:
                news.append(replace(record, details=details))
        return news

    def versions(self, segment: Segment) -> list[Segment]:
        """The segment under each pair of codes for which it may serve."""
        if segment.id in self._by_kind[SUPERSEDED]:
            return []
        versions = [segment]
        if segment.id in self._by_kind[ADOPTED]:
            versions += [replace(segment, **each.details["codes"]) for each in self.of(ADOPTED, segment.id)]
        if segment.id in self._by_kind[OUTDATED]:
            return [replace(each, draw_code="") for each in versions]
        return versions

    def cautions(self, served: Iterable[tuple[Segment, Segment]]) -> list[str]:
        """What a reader must know of these segments, each given after the fits that it belongs to."""
        sentences: set[str] = set()
        for fits, segment in served if self._by_kind[ADOPTED] or self._by_kind[UNREPEATABLE] else ():
            found = self.of(UNREPEATABLE, repeat_subject(fits, segment))
            sentences.update(each.details["caution"] for each in found)
            adoptions = [each.details for each in self.of(ADOPTED, segment.id)]
            if any(each["codes"].items() <= vars(segment).items() for each in adoptions):
                sentences.update(REUSED.format(name=name) for each in adoptions for name in each["names"])
        return sorted(sentences)


def repeat_subject(fits: Segment, segment: Segment) -> str:
    return f"{fits.method} {segment.method}"


def holds_records(table: pa.Table) -> bool:
    return "subject" in table.column_names


def as_table(records: Iterable[Record]) -> pa.Table:
    rows = [vars(each) | {"details": json.dumps(each.details)} for each in records]
    return pa.Table.from_pylist(rows, metadata={"segments": "[]"})


def records_in(table: pa.Table) -> list[Record]:
    return [Record(**row | {"details": json.loads(row["details"])}) for row in table.to_pylist()]
